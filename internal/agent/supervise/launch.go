package supervise

import (
	"cmp"
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"teamctl/internal/agent/allowlist"
	"teamctl/internal/agent/cli"
	"teamctl/internal/agent/life"
	"teamctl/internal/agent/setup"
	"teamctl/internal/agentspec"
	"teamctl/internal/fail"
	"teamctl/internal/git"
	"teamctl/internal/sys/logfile"
	"teamctl/internal/sys/proc"
	"teamctl/internal/team"
	"teamctl/internal/team/clone"
	"teamctl/internal/team/insight"
	"teamctl/internal/team/lifecycle"
	"teamctl/internal/team/state"
)

// Request asks for a member's agent. What it leaves open is as it was last time.
type Request struct {
	Member   string
	Agent    string
	Headless *bool
	Allow    *bool
	AllowCmd []string // more commands for one without a sandbox, besides those that it has
	Fresh    bool     // start a new conversation
	Model    *string  // empty leaves the choice to the agent's CLI
	// FreshPerTask starts a new conversation for each task.
	FreshPerTask *bool
	// ByRun marks an agent of the run command. Unless it has an errand, spawn.max_turns
	// then counts for each task, which is given up when it has had them.
	ByRun *bool
	// Errand is all that the agent is started for. It may then use teamctl, and change no file.
	Errand *string
}

// Launch is an agent that can be started.
type Launch struct {
	Record   *clone.Agent
	Agent    cli.Agent
	Checkout git.Checkout
	Running  bool // already, so that starting it does nothing

	reviving bool // after a kill, which gives it no new turns and forgives no crash
	local    clone.Local
}

// Prepare checks a request and fills in what it leaves open. It changes nothing.
func Prepare(ctx context.Context, s *team.Session, r Request) (*Launch, error) {
	place, err := lifecycle.PlaceAgent(ctx, s, r.Member)
	if err != nil {
		return nil, err
	}
	local, localErr := s.Local()
	last, err := clone.AgentOf(s, place.Member)
	if err := cmp.Or(localErr, err); err != nil {
		return nil, err
	}
	p := &Launch{Record: cmp.Or(last, &clone.Agent{Member: place.Member}), Checkout: place.Checkout, Running: last.Running(), local: local}
	if p.Running {
		return p, nil
	}
	if err := clone.RequireNoWorker(s, place.Member); err != nil {
		return nil, err
	}
	grants := r.Allow != nil && *r.Allow || len(r.AllowCmd) > 0
	if place.ByAgent && (last != nil || grants) {
		return nil, fail.PersonOnly.Errorf("an agent may not grant permissions, or start an agent that has stopped").
			Hintf("ask the person leading the team to run `teamctl spawn %s` in their own terminal", place.Member)
	}
	name := cmp.Or(r.Agent, string(p.Record.CLI))
	if installed := setup.Installed(p.Checkout); name == "" && len(installed) == 1 {
		name = string(installed[0])
	}
	if err := p.settle(r, name); err != nil {
		return nil, err
	}
	spent, err := insight.Spending(s)
	if err != nil {
		return nil, err
	}
	return p, requireBudget(p.local, spent, p.Record)
}

// Sketch is a Launch that can be shown before its member has a checkout.
func Sketch(local clone.Local, run *clone.Agent, r Request) (*Launch, error) {
	p := &Launch{Record: run, local: local, Checkout: git.Checkout{GitDir: ".git/worktrees/" + r.Member, CommonDir: ".git"}}
	if err := p.settle(r, cmp.Or(r.Agent, string(run.CLI))); err != nil || !run.Since.IsZero() {
		return p, err
	}
	return p, RequirePrice(local, run.CLI, run.Model, run.Headless)
}

// Beside lets the user's checkout stand in for the worktree of a Sketch, so that its tools and settings are found.
func (p *Launch) Beside(users git.Checkout) {
	p.Checkout = users
	p.Checkout.GitDir = filepath.Join(users.CommonDir, "worktrees", string(p.Record.Member))
}

// settle lays a request over the way in which the agent last ran.
func (p *Launch) settle(r Request, name string) (err error) {
	p.Agent, err = cli.Find(p.local.Agents, cmp.Or(name, cli.Default(p.local.Spawn.Agent)))
	if err != nil {
		return err
	}
	a := p.Record
	if r.Fresh || a.CLI != p.Agent.Name {
		a.Session, a.Conversation, a.AtRest = "", clone.Conversation{}, false
	}
	if a.CLI != p.Agent.Name {
		a.Allow, a.AllowCmd, a.Model = false, "", "" // they were given to another program
	}
	if a.Errand != "" && r.Errand == nil {
		a.Allow, a.ByRun = false, false // they went with that errand
	}
	a.CLI, a.Custom, a.MaxTurns = p.Agent.Name, !p.Agent.Traits().Terminal, p.local.Spawn.MaxTurns
	a.Model, a.Errand = valueOr(r.Model, a.Model), valueOr(r.Errand, "")
	a.Headless, a.Allow, a.ByRun = valueOr(r.Headless, a.Headless), valueOr(r.Allow, a.Allow), valueOr(r.ByRun, a.ByRun)
	a.FreshPerTask = valueOr(r.FreshPerTask, a.FreshPerTask || p.local.Spawn.FreshPerTask)
	a.TurnsPerTask = a.ByRun && a.Errand == ""
	return cmp.Or(p.allowCommands(r.AllowCmd), p.check())
}

// allowCommands adds to those that the agent has, which go when it loses --allow.
func (p *Launch) allowCommands(more []string) error {
	a := p.Record
	if _, err := allowlist.Parse(more); err != nil {
		return fail.Usage.Errorf("--allow-cmd: %v", err).Hintf("pass the first words of one command, as in --allow-cmd 'make *'")
	}
	if len(more) > 0 && !a.Allow {
		return fail.Usage.Errorf("--allow-cmd adds to what --allow permits").Hintf("pass --allow too")
	}
	all := slices.Concat(a.AllowedCommands(), more)
	slices.Sort(all)
	a.AllowCmd = ""
	if a.Allow {
		a.AllowCmd = strings.Join(slices.Compact(all), "\n")
	}
	return nil
}

func valueOr[T any](given *T, otherwise T) T {
	if given == nil {
		return otherwise
	}
	return *given
}

func (p *Launch) check() (err error) {
	if p.Record.Model != "" {
		p.Record.Model, err = agentspec.ParseModel(p.Record.Model)
	}
	if err != nil {
		return fail.BadModel.Errorf("%v", err).Hintf("pass --model NAME, or --model '' for the agent's own choice")
	}
	if p.Agent.NeedsModel() && p.Record.Model == "" {
		return fail.BadModel.Errorf("the command of %s has a place for {model}, and none is given", p.Agent.Name).Hintf("pass --model NAME")
	}
	if err := cli.RequireInstalled(p.Agent); err != nil {
		return err
	}
	if _, err := exec.LookPath("tmux"); err != nil && !p.Record.Headless {
		return fail.TmuxMissing.Errorf("tmux is not installed").Hintf("install it, or pass --headless")
	}
	return nil
}

// Command is the agent's command line, for showing.
func (p *Launch) Command() []string {
	turn := grant(p.Record, p.local, p.Checkout, "teamctl")
	turn.Prompt, turn.Session, turn.Model = "PROMPT", p.Record.Session, p.Record.Model
	return p.Agent.Preview(turn, !p.Record.Headless)
}

// Confinement says what the agent may do if it is a teammate with --allow, and is else zero.
func (p *Launch) Confinement() cli.Confinement {
	if turn := grant(p.Record, p.local, p.Checkout, "teamctl"); turn.Rights == cli.Teammate {
		return p.Agent.Confinement(turn.Consent)
	}
	return cli.Confinement{}
}

// grant is the part of a turn that says what the agent may do.
func grant(a *clone.Agent, local clone.Local, c git.Checkout, binary string) cli.Turn {
	turn := cli.Turn{Dir: c.Root, Rights: cli.Teammate, Program: binary, Consent: cli.NewConsent(c, local, a.AllowedCommands())}
	switch {
	case !a.Allow:
		turn.Rights = cli.OwnSettings
	case a.Errand != "":
		turn.Rights = cli.Lead
	}
	return turn
}

// Started is an agent whose supervisor has taken over.
type Started struct {
	*clone.Agent
	Already  bool           `json:"already_running"`
	Settings []setup.Change `json:"settings"`
	Attach   []string       `json:"attach,omitempty"` // the command that shows its window
	Asks     bool           `json:"-"`                // teamctl for permission, which has none to give
}

// Start sets the agent's CLI up in its checkout and starts its supervisor,
// which is binary. It returns once that runs.
func (p *Launch) Start(ctx context.Context, s *team.Session, binary string) (*Started, error) {
	started := &Started{Agent: p.Record, Already: p.Running, Settings: []setup.Change{}, Asks: p.Agent.SpeaksACP() && !p.Record.Allow}
	if p.Running {
		return started, nil
	}
	var err error
	settings := setup.Setup{CLI: p.Agent.Name, Checkout: p.Checkout, Binary: binary, Spawning: true}
	if started.Settings, err = settings.Install(ctx); err != nil {
		return nil, err
	}
	if err := settings.CopyInstructions(ctx, s.Here()); err != nil {
		return nil, err
	}
	if err := p.recordStart(ctx, s); err != nil {
		return nil, err
	}
	command := superviseCommand(binary, p.Checkout, s.Team())
	env := append(git.Environ(), "TEAMCTL_MEMBER="+string(p.Record.Member), "TEAMCTL_TEAM="+string(s.Team()), "TEAMCTL_AS=")
	if p.Record.Headless {
		err = detach(command, env, clone.AgentLog(s, p.Record.Member))
	} else {
		var file string
		file, err = saveEnvironment(env)
		if err == nil {
			defer os.Remove(file)
			started.Attach, err = tmux{p.local.Spawn.TmuxSocket}.open(ctx, s.Team(), p.Record.Member, append(command, "--environment", file))
		}
	}
	if err != nil {
		return started, errors.Join(err, clone.SaveAgent(s, crashed(*p.Record, err)))
	}
	started.Agent, err = awaitSupervisor(ctx, s, p.Record.Member)
	return started, err
}

func superviseCommand(binary string, c git.Checkout, name state.Name) []string {
	return []string{binary, "supervise", "-C", c.Root, "--team", string(name)}
}

func (p *Launch) recordStart(ctx context.Context, s *team.Session) error {
	unlock, err := clone.LockAgent(ctx, s, p.Record.Member, 8*time.Second) // a warden may be ending the last agent
	defer unlock()
	if err != nil {
		return err
	}
	event := life.Event{Kind: life.Started}
	if p.reviving {
		if stored, _ := clone.AgentOf(s, p.Record.Member); !stored.Returning() {
			return errors.New("it has been stopped or started meanwhile")
		}
		event.Kind = life.Revived
	}
	*p.Record, _ = life.PolicyOf(p.local).Next(*p.Record, event, s.Now())
	return clone.SaveAgent(s, p.Record)
}

// detach starts a process whose own failures go to the agent's log.
func detach(command, env []string, logPath string) error {
	log, err := logfile.Append(logPath)
	if err != nil {
		return err
	}
	defer log.Close()
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Env, cmd.Stderr = env, log
	proc.Detach(cmd)
	if err := cmd.Start(); err != nil {
		return err
	}
	return cmd.Process.Release()
}

func awaitSupervisor(ctx context.Context, s *team.Session, name state.MemberName) (*clone.Agent, error) {
	for {
		run, err := clone.AgentOf(s, name)
		switch {
		case err != nil:
			return nil, err
		case run.Crashed():
			return nil, fail.AgentCrashed.Errorf("the agent of %s did not start: %s", name, run.Problem).Hintf("read %s", run.Log)
		case !run.Starting():
			return run, nil
		}
		if err := sleep(ctx, 10*time.Millisecond); err != nil {
			return nil, err
		}
	}
}
