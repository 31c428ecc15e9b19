package supervise

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"teamctl/internal/agent/cli"
	"teamctl/internal/agent/hook"
	"teamctl/internal/agent/setup"
	"teamctl/internal/fail"
	"teamctl/internal/git"
	"teamctl/internal/safetext"
	"teamctl/internal/sys/logfile"
	"teamctl/internal/team"
	"teamctl/internal/team/announce"
	"teamctl/internal/team/clone"
	"teamctl/internal/team/insight"
	"teamctl/internal/team/state"
)

// supervisor watches over the agent of the session's member.
type supervisor struct {
	session *team.Session
	binary  string
	port    string // the variable that holds it
	run     *clone.Agent
	local   clone.Local
	agent   cli.Agent
	memory  hook.Memory
	warden  warden
	log     *logfile.Writer
	screen  io.Writer
	changed <-chan struct{} // the team has

	meter    *meter
	counted  state.TaskID // the task that its turns count for
	spell    spell
	nudges   nudges
	hookless bool // no hook brings the agent its briefing and mail
}

// ending is why a supervisor stops, as the cause of a cancelled context.
type ending clone.AgentState

func (e ending) Error() string { return string(e) }

// Supervise runs the agent that Start recorded until it has to end. An agent
// with no terminal of its own also prints to screen.
func Supervise(ctx context.Context, s *team.Session, binary string, screen io.Writer) error {
	unlock, err := clone.LockAgent(ctx, s, s.Me(), 5*time.Second)
	if err != nil {
		return err
	}
	defer unlock()
	v := &supervisor{session: s, binary: binary, memory: hook.MemoryOf(s, s.Me()), screen: screen}
	if v.run, err = clone.AgentOf(s, s.Me()); v.run == nil || v.run.State != clone.AgentStarting {
		return err
	}
	if v.warden, err = postWarden(superviseCommand(binary, s.Here(), s.Team())); err != nil {
		return err
	}
	v.run.PID, v.run.Path, v.log = os.Getpid(), agentPath(binary), logfile.New(v.run.Log)
	defer v.log.Close()

	working, end := context.WithCancelCause(ctx)
	defer end(nil)
	go func() { end(v.monitor(working)) }()
	if err = v.work(working); working.Err() != nil {
		err = context.Cause(working)
	}

	next := clone.AgentCrashed
	if why, ok := errors.AsType[ending](err); ok {
		next = clone.AgentState(why)
	} else if ctx.Err() != nil {
		next = clone.AgentStopped
	} else {
		v.run.Problem = excerpt(err.Error())
	}
	down := (&clone.Agent{State: next}).Down()
	if !down {
		v.run.Problem = ""
	}
	v.logf("%s", strings.TrimSuffix("the agent's state is "+string(next)+": "+v.run.Problem, ": "))
	if v.run.Until = (time.Time{}); down {
		err = reportDown(ctx, s, v.run, next)
	} else {
		err = clone.SaveAgent(s, v.run, next)
	}
	v.warden.dismiss() // not deferred, so that a panic counts as a kill
	return err
}

// monitor returns when the team no longer wants the agent to run.
func (v *supervisor) monitor(ctx context.Context) error {
	standing, err := awaitStanding(ctx, v.session, func(now insight.Standing) bool {
		announce.News(ctx, v.session)
		return now.Stopped || now.Paused
	})
	lastWords := 3 * time.Second
	switch deleted := fail.TeamDeleted.Is(err); {
	case deleted && standing.Lead: // it may be the one that is cleaning up
		lastWords = time.Minute
	case deleted || standing.Stopped:
	case err != nil:
		return err
	default:
		return ending(clone.AgentPaused)
	}
	_ = sleep(ctx, lastWords) // cut short when the agent ends by itself
	return ending(clone.AgentStopped)
}

func (v *supervisor) turns() int { return clone.TurnsOf(v.session, v.session.Me()) }

func (v *supervisor) pace() pace { return pace(v.local.Spawn.Backoff) }

func (v *supervisor) logf(format string, args ...any) {
	fmt.Fprintf(v.log, "%s%s %s\n", cli.NotePrefix, v.session.Now().Local().Format(time.DateTime), safetext.Line(fmt.Sprintf(format, args...)))
}

// work runs the agent, and again after whatever stops it, until it ends for good.
func (v *supervisor) work(ctx context.Context) (err error) {
	if v.local, err = v.session.Local(); err != nil {
		return err
	}
	if v.agent, err = cli.Find(v.local.Agents, string(v.run.CLI)); err != nil {
		return err
	}
	if v.changed, err = v.session.Watch(ctx); err != nil {
		return err
	}
	if v.meter, err = openMeter(ctx, v.session, v.agent, v.run.Model); err != nil {
		return err
	}
	if v.port, err = clone.PortEnv(v.session.Here(), v.session.Team(), v.run.Member); err != nil {
		return err
	}
	if v.hookless = v.agent.Custom(); v.agent.SpeaksACP() {
		v.screen = readable(v.screen)
	}
	for err == nil {
		if v.run.Headless || v.agent.Custom() {
			err = v.takeTurns(ctx)
		} else {
			err = v.converse(ctx)
		}
		if _, ended := errors.AsType[ending](err); ended || ctx.Err() != nil {
			return err
		}
		err = v.recover(ctx, err)
	}
	return err
}

func (v *supervisor) checkEdits(ctx context.Context, paths []string) error {
	return hook.CheckEdits(ctx, v.session, paths)
}

// renew leaves a conversation behind if it was for a task that the agent no longer has.
func (v *supervisor) renew(held state.TaskID) error {
	if v.outgrown(held) {
		v.run.Session = ""
	}
	if v.run.Session != "" && held == 0 {
		return nil
	}
	return clone.SetConversationTask(v.session, v.run.Member, held)
}

func (v *supervisor) outgrown(held state.TaskID) bool {
	served := clone.ConversationTask(v.session, v.run.Member)
	return served != 0 && served != held
}

// launch records that the agent runs, and gives start the turn to run it with.
// Meanwhile it calls look, on this goroutine, and ends the turn if that fails.
func (v *supervisor) launch(ctx context.Context, prompt string, start func(context.Context, cli.Turn) (cli.Answer, error), look func(context.Context) error) error {
	here := v.session.Here()
	// A merge may have replaced a tracked settings file since the last time.
	if _, err := (setup.Setup{CLI: v.agent.Name, Checkout: here, Binary: v.binary, Spawning: true}).Install(ctx); err != nil {
		return err
	}
	allowance, err := v.allowance(ctx)
	if err != nil {
		return err
	}
	v.memory.Forget()
	v.run.AtRest, v.run.Until = false, time.Time{}
	if err := errors.Join(clone.SetAllowance(v.session, v.run.Member, allowance), clone.SaveAgent(v.session, v.run, clone.AgentWorking)); err != nil {
		return err
	}
	v.logf("%s starts", v.agent.Name)
	v.meter.begin(ctx, v.run.Session)

	running, end := context.WithCancelCause(ctx)
	defer end(nil)
	var answer cli.Answer
	began, ended := make(chan string, 8), make(chan error)
	turn := cli.Turn{
		Dir: here.Root, Prompt: prompt, Session: v.run.Session, Model: v.run.Model, MaxCostUSD: allowance,
		Rights: rights(v.run), Consent: grant(v.local, here), Program: v.binary, CheckEdits: v.checkEdits,
		Env: append(git.Environ(), "PATH="+v.run.Path, "PWD="+here.Root, "TEAMCTL_MODEL="+v.run.Model, v.port), Log: io.MultiWriter(v.log, v.screen),
		Started: v.warden.watch, Began: func(session string) { began <- session },
	}
	go func() {
		var err error
		answer, err = start(running, turn)
		ended <- err
	}()
	for {
		var err error
		select {
		case session := <-began:
			err = v.enter(session)
		case <-time.After(lookEvery):
			if running.Err() == nil {
				err = look(running)
			}
		case err = <-ended:
			if err != nil {
				err = cmp.Or(context.Cause(running), err)
			}
			return v.land(ctx, answer, err)
		}
		if err != nil {
			end(err)
		}
	}
}

// enter records the conversation at once, so that it can be resumed and counted after a kill.
func (v *supervisor) enter(session string) error {
	if session == "" || session == v.run.Session {
		return nil
	}
	v.run.Session = session
	v.meter.follow(session)
	return cmp.Or(v.meter.save(), clone.SaveAgent(v.session, v.run, v.run.State))
}

// land books a turn that has ended with err.
func (v *supervisor) land(ctx context.Context, answer cli.Answer, err error) error {
	v.warden.watch(0)
	v.run.Session = cmp.Or(answer.Session, v.run.Session)
	v.meter.follow(v.run.Session)
	if errors.Is(err, context.Canceled) {
		v.logf("told to end")
	} else if err != nil {
		v.logf("%v", err)
	}
	if cli.CauseOf(err) == cli.NewConversation {
		v.run.Session = ""
	}
	return cmp.Or(err, v.meter.end(ctx, answer), clone.SetAllowance(v.session, v.run.Member, 0))
}

// opening is the prompt that starts or restarts an agent. No prompt holds a
// teammate's words outside a frame.
func (v *supervisor) opening() string {
	if v.run.Session != "" {
		return "You were stopped and have been started again. Carry on with your part on the team; if nothing is left to do, end your turn."
	}
	if v.run.Errand != "" {
		return fmt.Sprintf("You are %s, the lead of team %s. %s", v.run.Member, v.session.Team(), v.run.Errand)
	}
	return fmt.Sprintf("You are %s on team %s. If you see no briefing, call the teamctl prime tool or run teamctl prime. Use the teamctl MCP tools first, if you have them. "+
		"Then do your part. When there is nothing to do, end your turn: mail wakes you. For a server, use the ten ports from %s.", v.run.Member, v.session.Team(), v.port)
}

// agentPath is PATH, with a way to teamctl if it has none.
func agentPath(binary string) string {
	if _, err := exec.LookPath("teamctl"); err == nil {
		return os.Getenv("PATH")
	}
	return os.Getenv("PATH") + string(os.PathListSeparator) + filepath.Dir(binary)
}
