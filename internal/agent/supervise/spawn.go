// Package supervise starts members' agents and watches over them. Each agent has a
// supervisor, a teamctl process that wakes it for mail and work, waits out
// limits, restarts it after a crash, counts what it spends, and ends it at
// shutdown, pause, its cap or a budget. Nothing else depends on a
// supervisor: the team works the same without them.
package supervise

import (
	"cmp"
	"context"
	"errors"
	"os"
	"os/exec"
	"time"

	"teamctl/internal/agent/cli"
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
	Fresh    bool    // start a new conversation
	Model    *string // empty leaves the choice to the agent's CLI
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
	Run      *clone.Agent
	Agent    cli.Agent
	Checkout git.Checkout
	Running  bool // already, so that starting it does nothing

	byAgent  bool
	reviving bool // after a kill, which gives it no new turns and forgives no crash
	local    clone.Local
}

// Prepare checks a request and fills in what it leaves open. It changes nothing.
func Prepare(ctx context.Context, s *team.Session, r Request) (*Launch, error) {
	place, err := lifecycle.PlaceAgent(ctx, s, r.Member)
	if err != nil {
		return nil, err
	}
	p := &Launch{Checkout: place.Checkout, byAgent: place.ByAgent}
	if p.local, err = s.Local(); err != nil {
		return nil, err
	}
	if p.Run, err = clone.AgentOf(s, place.Member); err != nil {
		return nil, err
	}
	p.Run = cmp.Or(p.Run, &clone.Agent{Member: place.Member})
	if p.Running = p.Run.Running(); p.Running {
		return p, nil
	}
	if err := clone.RequireNoWorker(s, place.Member); err != nil {
		return nil, err
	}
	if p.byAgent && (p.Run.State != "" || r.Allow != nil && *r.Allow) {
		return nil, fail.PersonOnly.Errorf("an agent may not grant permissions, or start an agent that has stopped").
			Hintf("ask the person leading the team to run `teamctl spawn %s` in their own terminal", place.Member)
	}
	name := cmp.Or(r.Agent, string(p.Run.CLI))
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
	return p, requireBudget(p.local, spent, p.Run)
}

// Sketch is a Launch that can be shown before its member has a checkout.
func Sketch(local clone.Local, run *clone.Agent, r Request) (*Launch, error) {
	p := &Launch{Run: run, local: local, Checkout: git.Checkout{GitDir: ".git/worktrees/" + r.Member, CommonDir: ".git"}}
	if err := p.settle(r, cmp.Or(r.Agent, string(run.CLI))); err != nil || run.State != "" {
		return p, err
	}
	return p, RequirePrice(local, run.CLI, run.Model, run.Headless)
}

func (p *Launch) settle(r Request, name string) (err error) {
	if p.Agent, err = cli.Find(p.local.Agents, cmp.Or(name, cli.Default(p.local.Spawn.Agent))); err != nil {
		return err
	}
	if r.Fresh || p.Run.CLI != p.Agent.Name {
		p.Run.Session, p.Run.AtRest = "", false
	}
	if p.Run.CLI != p.Agent.Name {
		p.Run.Allow, p.Run.Model = false, "" // they were given to another program
	}
	if p.Run.Model = *cmp.Or(r.Model, &p.Run.Model); p.Run.Model != "" {
		if p.Run.Model, err = agentspec.ParseModel(p.Run.Model); err != nil {
			return fail.BadModel.Errorf("%v", err).Hintf("pass --model NAME, or --model '' for the agent's own choice")
		}
	}
	if p.Agent.NeedsModel() && p.Run.Model == "" {
		return fail.BadModel.Errorf("the command of %s has a place for {model}, and none is given", p.Agent.Name).Hintf("pass --model NAME")
	}
	fresh := p.Run.FreshPerTask || p.local.Spawn.FreshPerTask
	p.Run.FreshPerTask = *cmp.Or(r.FreshPerTask, &fresh)
	if p.Run.Errand != "" && r.Errand == nil {
		p.Run.Allow, p.Run.ByRun = false, false // it was given for that errand
	}
	p.Run.CLI, p.Run.Errand = p.Agent.Name, *cmp.Or(r.Errand, new(""))
	p.Run.Headless, p.Run.Allow = *cmp.Or(r.Headless, &p.Run.Headless), *cmp.Or(r.Allow, &p.Run.Allow)
	p.Run.ByRun = *cmp.Or(r.ByRun, &p.Run.ByRun)
	p.Run.TurnsPerTask = p.Run.ByRun && p.Run.Errand == ""
	p.Run.MaxTurns = p.local.Spawn.MaxTurns
	if err := cli.RequireInstalled(p.Agent); err != nil {
		return err
	}
	if _, err := exec.LookPath("tmux"); err != nil && !p.Run.Headless {
		return fail.TmuxMissing.Errorf("tmux is not installed").Hintf("install it, or pass --headless")
	}
	return nil
}

// Command is the agent's command line, for showing.
func (p *Launch) Command() []string {
	return p.Agent.Preview(cli.Turn{Prompt: "PROMPT", Session: p.Run.Session, Model: p.Run.Model, Rights: rights(p.Run), Consent: grant(p.local, p.Checkout), Program: "teamctl"}, !p.Run.Headless)
}

func rights(run *clone.Agent) cli.Rights {
	switch {
	case !run.Allow:
		return cli.OwnSettings
	case run.Errand != "":
		return cli.Lead
	}
	return cli.Teammate
}

func grant(local clone.Local, c git.Checkout) cli.Consent {
	return cli.Consent{GitDir: c.GitDir, CommonDir: c.CommonDir, Checks: []string{local.Done.Check, local.Merge.Check}}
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
	started := &Started{Agent: p.Run, Already: p.Running, Settings: []setup.Change{}, Asks: p.Agent.SpeaksACP() && !p.Run.Allow}
	if p.Running {
		return started, nil
	}
	var err error
	if started.Settings, err = (setup.Setup{CLI: p.Agent.Name, Checkout: p.Checkout, Binary: binary, Spawning: true}).Install(ctx); err != nil {
		return nil, err
	}
	if p.Run.PID, p.Run.Until = 0, (time.Time{}); !p.reviving {
		p.Run.Problem, p.Run.Crashes = "", 0
	}
	if err := p.record(ctx, s, clone.AgentStarting); err != nil {
		return nil, err
	}
	command := superviseCommand(binary, p.Checkout, s.Team())
	env := append(git.Environ(), "TEAMCTL_MEMBER="+string(p.Run.Member), "TEAMCTL_TEAM="+string(s.Team()), "TEAMCTL_AS=")
	if p.Run.Headless {
		err = detach(command, env, clone.AgentLog(s, p.Run.Member))
	} else {
		var file string
		if file, err = bequeath(env); err == nil {
			defer os.Remove(file)
			started.Attach, err = tmux{p.local.Spawn.TmuxSocket}.open(ctx, s.Team(), p.Run.Member, append(command, "--environment", file))
		}
	}
	if err == nil {
		started.Agent, err = awaitSupervisor(ctx, s, p.Run.Member)
	} else {
		p.Run.Problem = err.Error()
		err = errors.Join(err, p.record(context.WithoutCancel(ctx), s, clone.AgentCrashed))
	}
	return started, err
}

func superviseCommand(binary string, c git.Checkout, name state.Name) []string {
	return []string{binary, "supervise", "-C", c.Root, "--team", string(name)}
}

func (p *Launch) record(ctx context.Context, s *team.Session, next clone.AgentState) error {
	unlock, err := clone.LockAgent(ctx, s, p.Run.Member, 8*time.Second) // a warden may be ending the last agent
	if err != nil {
		return err
	}
	defer unlock()
	if !p.reviving {
		err = clone.ResetTurns(s, p.Run.Member)
	} else if now, _ := clone.AgentOf(s, p.Run.Member); next == clone.AgentStarting && (now == nil || !now.Returning()) {
		err = errors.New("it has been stopped or started meanwhile")
	}
	if err != nil {
		return err
	}
	// In this order, the end of the last life is never taken for that of this one.
	return errors.Join(clone.SaveAgent(s, p.Run, next), clone.BeginLife(s, p.Run.Member), clone.SetAllowance(s, p.Run.Member, 0))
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
		case run.State == clone.AgentCrashed:
			return nil, fail.AgentCrashed.Errorf("the agent of %s did not start: %s", name, run.Problem).Hintf("read %s", run.Log)
		case run.State != clone.AgentStarting:
			return run, nil
		}
		if err := sleep(ctx, 10*time.Millisecond); err != nil {
			return nil, err
		}
	}
}
