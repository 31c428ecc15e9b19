// Package spawn starts members' agents and watches over them. Each agent has a
// supervisor, a teamctl process that wakes it for mail, restarts it after a
// crash, and ends it at shutdown, pause or its cap. Nothing else depends on a
// supervisor: the team works the same without them.
package spawn

import (
	"cmp"
	"context"
	"errors"
	"os"
	"os/exec"
	"time"

	"teamctl/internal/agent/harness"
	"teamctl/internal/agent/hook"
	"teamctl/internal/agent/setup"
	"teamctl/internal/fail"
	"teamctl/internal/git"
	"teamctl/internal/sys/proc"
	"teamctl/internal/team"
	"teamctl/internal/team/clone"
	"teamctl/internal/team/driver"
	"teamctl/internal/team/state"
)

// Request asks for a member's agent. What it leaves open is as it was last time.
type Request struct {
	Member   string
	Agent    string
	Headless *bool
	Allow    *bool
	Fresh    bool // start a new conversation
}

// Plan is an agent that can be started.
type Plan struct {
	Run      *clone.Run
	Agent    harness.Agent
	Checkout git.Checkout
	Running  bool // already, so that starting it does nothing

	byAgent bool
	local   clone.Local
}

// Prepare checks a request and fills in what it leaves open. It changes nothing.
func Prepare(ctx context.Context, s *team.Session, r Request) (*Plan, error) {
	place, err := driver.Place(ctx, s, r.Member)
	if err != nil {
		return nil, err
	}
	p := &Plan{Checkout: place.Checkout, byAgent: place.ByAgent}
	if p.local, err = s.Local(); err != nil {
		return nil, err
	}
	if p.Run, err = clone.RunOf(s, place.Member); err != nil {
		return nil, err
	}
	p.Run = cmp.Or(p.Run, &clone.Run{Member: place.Member})
	if p.Running = p.Run.State.Live(); p.Running {
		return p, nil
	}
	if err := clone.RequireNoWorker(s, place.Member); err != nil {
		return nil, err
	}
	if p.byAgent && (p.Run.State != "" || r.Allow != nil && *r.Allow) {
		return nil, fail.PersonOnly.Errorf("an agent may not grant permissions, or start an agent that has stopped").
			Hintf("ask the person leading the team to run `teamctl spawn %s` in their own terminal", place.Member)
	}
	if p.Run.State == clone.RunCrashed && p.Run.Session == "" {
		// A supervisor that is killed in the first turn has not learned it yet.
		p.Run.Session = hook.MemoryOf(s, place.Member).Session()
	}
	name := cmp.Or(r.Agent, string(p.Run.Agent))
	if installed := setup.Installed(p.Checkout); name == "" && len(installed) == 1 {
		name = string(installed[0])
	}
	return p, p.settle(r, name)
}

// sketch is a Plan that can be shown before its member has a checkout.
func sketch(local clone.Local, run *clone.Run, r Request) (*Plan, error) {
	p := &Plan{Run: run, local: local, Checkout: git.Checkout{GitDir: ".git/worktrees/" + r.Member, CommonDir: ".git"}}
	return p, p.settle(r, cmp.Or(r.Agent, string(run.Agent)))
}

func (p *Plan) settle(r Request, name string) (err error) {
	if p.Agent, err = p.local.Agent(cmp.Or(name, p.local.DefaultAgent())); err != nil {
		return err
	}
	if r.Fresh || p.Run.Agent != p.Agent.Name {
		p.Run.Session, p.Run.AtRest = "", false
	}
	if p.Run.Agent != p.Agent.Name {
		p.Run.Allow = false // it was given to another program
	}
	p.Run.Agent = p.Agent.Name
	p.Run.Headless, p.Run.Allow = *cmp.Or(r.Headless, &p.Run.Headless), *cmp.Or(r.Allow, &p.Run.Allow)
	p.Run.MaxTurns = p.local.Spawn.MaxTurns
	if err := clone.RequireInstalled(p.Agent); err != nil {
		return err
	}
	if _, err := exec.LookPath("tmux"); err != nil && !p.Run.Headless {
		return fail.TmuxMissing.Errorf("tmux is not installed").Hintf("install it, or pass --headless")
	}
	return nil
}

// Command is the agent's command line, for showing.
func (p *Plan) Command() []string {
	return p.Agent.Preview(harness.Turn{Prompt: "PROMPT", Session: p.Run.Session, Grant: grant(p.Run, p.Checkout, "teamctl")}, !p.Run.Headless)
}

func grant(run *clone.Run, c git.Checkout, binary string) *harness.Grant {
	if !run.Allow {
		return nil
	}
	return &harness.Grant{GitDir: c.GitDir, CommonDir: c.CommonDir, Program: binary}
}

// Started is an agent whose supervisor has taken over.
type Started struct {
	*clone.Run
	Already  bool           `json:"already_running"`
	Settings []setup.Change `json:"settings"`
	Attach   []string       `json:"attach,omitempty"` // the command that shows its window
}

// Start sets the agent's CLI up in its checkout and starts its supervisor,
// which is binary. It returns once that runs.
func (p *Plan) Start(ctx context.Context, s *team.Session, binary string) (*Started, error) {
	started := &Started{Run: p.Run, Already: p.Running, Settings: []setup.Change{}}
	if p.Running {
		return started, nil
	}
	var err error
	if started.Settings, err = (setup.Setup{CLI: p.Agent.Name, Checkout: p.Checkout, Binary: binary}).Install(ctx); err != nil {
		return nil, err
	}
	p.Run.Problem, p.Run.Crashes, p.Run.PID = "", 0, 0
	if err := p.record(ctx, s, clone.RunStarting); err != nil {
		return nil, err
	}
	command := []string{binary, "supervise", "-C", p.Checkout.Root, "--team", string(s.Team())}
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
		started.Run, err = awaitSupervisor(ctx, s, p.Run.Member)
	} else {
		p.Run.Problem = err.Error()
		err = errors.Join(err, p.record(context.WithoutCancel(ctx), s, clone.RunCrashed))
	}
	return started, err
}

func (p *Plan) record(ctx context.Context, s *team.Session, state clone.RunState) error {
	unlock, err := clone.LockRun(ctx, s, p.Run.Member, 2*time.Second)
	if err != nil {
		return err
	}
	defer unlock()
	if err := clone.ResetTurns(s, p.Run.Member); err != nil {
		return err
	}
	return clone.SaveRun(s, p.Run, state)
}

// detach starts a process whose own failures go to the agent's log.
func detach(command, env []string, logPath string) error {
	log, err := openLog(logPath)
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

func awaitSupervisor(ctx context.Context, s *team.Session, name state.MemberName) (*clone.Run, error) {
	for {
		run, err := clone.RunOf(s, name)
		switch {
		case err != nil:
			return nil, err
		case run.State == clone.RunCrashed:
			return nil, fail.AgentCrashed.Errorf("the agent of %s did not start: %s", name, run.Problem).Hintf("read %s", run.Log)
		case run.State != clone.RunStarting:
			return run, nil
		}
		if err := sleep(ctx, 10*time.Millisecond); err != nil {
			return nil, err
		}
	}
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// openLog appends to a log, first setting one aside that has grown large.
func openLog(path string) (*os.File, error) {
	const large = 16 << 20
	if info, err := os.Stat(path); err == nil && info.Size() > large {
		_ = os.Rename(path, path+".old") // failing that, it grows on
	}
	return os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
}
