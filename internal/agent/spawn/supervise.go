package spawn

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"teamctl/internal/agent/harness"
	"teamctl/internal/agent/hook"
	"teamctl/internal/agent/setup"
	"teamctl/internal/fail"
	"teamctl/internal/git"
	"teamctl/internal/safetext"
	"teamctl/internal/team"
	"teamctl/internal/team/clone"
	"teamctl/internal/team/driver"
)

// supervisor watches over the agent of the session's member.
type supervisor struct {
	session *team.Session
	binary  string
	run     *clone.Run
	agent   harness.Agent
	limits  clone.LocalSpawn
	memory  hook.Memory
	screen  io.Writer

	hookless bool // no hook brings the agent its briefing and mail
}

// ending is why a supervisor stops, as the cause of a cancelled context.
type ending clone.RunState

func (e ending) Error() string { return string(e) }

// Supervise runs the agent that Start recorded until it has to end. An agent
// with no terminal of its own also prints to screen.
func Supervise(ctx context.Context, s *team.Session, binary string, screen io.Writer) error {
	unlock, err := clone.LockRun(ctx, s, s.Me(), 5*time.Second)
	if err != nil {
		return err
	}
	defer unlock()
	v := &supervisor{session: s, binary: binary, memory: hook.MemoryOf(s, s.Me()), screen: screen}
	if v.run, err = clone.RunOf(s, s.Me()); v.run == nil || v.run.State != clone.RunStarting {
		return err
	}
	v.run.PID, v.run.Path = os.Getpid(), agentPath(binary)

	working, end := context.WithCancelCause(ctx)
	defer end(nil)
	go func() { end(v.monitor(working)) }()
	if err = v.work(working); working.Err() != nil {
		err = context.Cause(working)
	}

	state := clone.RunCrashed
	if why, ok := errors.AsType[ending](err); ok {
		state = clone.RunState(why)
	} else if ctx.Err() != nil {
		state = clone.RunStopped
	} else {
		v.run.Problem = safetext.Excerpt(err.Error(), 700)
	}
	if err := clone.SaveRun(s, v.run, state); err != nil || state != clone.RunCrashed && state != clone.RunCapped {
		return err
	}
	return driver.ReportEnd(ctx, s, v.run)
}

// monitor returns when the team no longer wants the agent to run.
func (v *supervisor) monitor(ctx context.Context) error {
	standing, err := driver.AwaitStanding(ctx, v.session, func(now driver.Standing) bool {
		// Hooks and tools give no mail past the cap, but a shell can still read it.
		return now.Stopped || now.Paused || v.turns() > v.run.MaxTurns
	})
	lastWords := 3 * time.Second
	switch deleted := fail.TeamDeleted.Is(err); {
	case deleted && standing.Lead: // it may be the one that is cleaning up
		lastWords = time.Minute
	case deleted || standing.Stopped:
	case err != nil:
		return err
	case standing.Paused:
		return ending(clone.RunPaused)
	default:
		return ending(clone.RunCapped)
	}
	_ = sleep(ctx, lastWords) // cut short when the agent ends by itself
	return ending(clone.RunStopped)
}

func (v *supervisor) turns() int { return clone.TurnsOf(v.session, v.run.Member) }

// work runs the agent, and again after each crash, until it ends for good.
func (v *supervisor) work(ctx context.Context) error {
	local, err := v.session.Local()
	if err != nil {
		return err
	}
	if v.agent, err = local.Agent(string(v.run.Agent)); err != nil {
		return err
	}
	v.limits, v.hookless = local.Spawn, v.agent.Templated()
	for {
		if v.run.Headless || v.agent.Templated() {
			err = v.takeTurns(ctx)
		} else {
			err = v.converse(ctx)
		}
		if _, ended := errors.AsType[ending](err); ended || ctx.Err() != nil {
			return err
		}
		if v.run.Crashes++; v.run.Crashes >= v.limits.MaxCrashes {
			return err
		}
		v.run.Problem = "restarted after: " + safetext.Excerpt(err.Error(), 700)
		if err := errors.Join(clone.SaveRun(v.session, v.run, clone.RunWorking), sleep(ctx, time.Second<<min(v.run.Crashes-1, 8))); err != nil {
			return err
		}
	}
}

// launch records that the agent runs, and gives start the turn to run it with.
func (v *supervisor) launch(ctx context.Context, prompt string, start func(harness.Turn) error) error {
	here := v.session.Here()
	// A merge may have replaced a tracked settings file since the last time.
	if _, err := (setup.Setup{CLI: v.agent.Name, Checkout: here, Binary: v.binary}).Install(ctx); err != nil {
		return err
	}
	log, err := openLog(v.run.Log)
	if err != nil {
		return err
	}
	defer log.Close()
	v.memory.Forget()
	v.run.AtRest = false
	if err := clone.SaveRun(v.session, v.run, clone.RunWorking); err != nil {
		return err
	}
	fmt.Fprintf(log, "=== %s %s starts\n", v.session.Now().Format(time.DateTime), v.agent.Name)
	err = start(harness.Turn{
		Dir: here.Root, Prompt: prompt, Session: v.run.Session, Grant: grant(v.run, here, v.binary),
		Env: append(git.Environ(), "PATH="+v.run.Path, "PWD="+here.Root), Log: io.MultiWriter(log, v.screen),
	})
	if why := cmp.Or(context.Cause(ctx), err); errors.Is(why, context.Canceled) {
		fmt.Fprintf(log, "=== %s told to end\n", v.session.Now().Format(time.DateTime))
	} else if err != nil {
		fmt.Fprintf(log, "=== %s %v\n", v.session.Now().Format(time.DateTime), why)
	}
	return err
}

// opening is the prompt that starts or restarts an agent. No prompt holds a
// teammate's words outside a frame.
func (v *supervisor) opening() string {
	if v.run.Session != "" {
		return "You were stopped and have been started again. Carry on with your part on the team; if nothing is left to do, end your turn."
	}
	return fmt.Sprintf("You are %s on team %s. If you see no briefing, call the teamctl prime tool or run teamctl prime. "+
		"Then do your part. When there is nothing to do, end your turn: mail wakes you.", v.run.Member, v.session.Team())
}

// agentPath is PATH, with a way to teamctl if it has none.
func agentPath(binary string) string {
	if _, err := exec.LookPath("teamctl"); err == nil {
		return os.Getenv("PATH")
	}
	return os.Getenv("PATH") + string(os.PathListSeparator) + filepath.Dir(binary)
}
