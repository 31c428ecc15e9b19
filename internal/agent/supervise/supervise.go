// Package supervise gives agents their turns. One Loop serves them all, and asks
// package life what to do next. A member's agent has its Loop in a supervisor: a
// teamctl process that claims tasks for it, wakes it for mail, waits out limits,
// starts it again after a crash and counts what it spends. Nothing depends on a
// supervisor: the team works the same without one.
package supervise

import (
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
	"teamctl/internal/fail"
	"teamctl/internal/sys/logfile"
	"teamctl/internal/team"
	"teamctl/internal/team/announce"
	"teamctl/internal/team/clone"
	"teamctl/internal/team/filequeue"
	"teamctl/internal/team/insight"
	"teamctl/internal/words"
)

// Supervise runs the agent that Start recorded until it has to end. An agent
// with no terminal of its own also prints to screen.
func Supervise(ctx context.Context, opts team.Options, screen io.Writer) error {
	m := &member{binary: opts.Binary, screen: screen, notes: &notes{}}
	opts.Notify = m.notes.add // its terminal, if it has one, is the agent's
	s, err := team.Open(ctx, opts)
	if err != nil {
		return err
	}
	defer s.Close()
	unlock, err := clone.LockAgent(ctx, s, s.Me(), 5*time.Second)
	defer unlock()
	if err != nil {
		return err
	}
	a, err := clone.UpdateAgent(s, s.Me(), func(a *clone.Agent) {
		if a.Starting() {
			a.PID, a.Path = os.Getpid(), agentPath(opts.Binary)
		}
	})
	if !a.Starting() || err != nil {
		return err
	}
	m.s, m.memory = s, hook.MemoryOf(s, s.Me())
	m.warden, err = postWarden(superviseCommand(opts.Binary, s.Here(), s.Team()))
	if err != nil {
		return err
	}
	log := logfile.New(a.Log)
	defer log.Close()

	end, cause := m.work(ctx, a, log)
	note(log, strings.TrimSuffix(fmt.Sprintf("the agent's state is %s: %s", end.State, end.Problem), ": "))
	err = recordEnd(context.WithoutCancel(ctx), s, end, cause)
	m.warden.dismiss() // not deferred, so that a panic counts as a kill
	return err
}

// work runs the agent's Loop, beside a monitor that can end it.
func (m *member) work(ctx context.Context, a *clone.Agent, log io.Writer) (end *clone.Agent, cause error) {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	if err := m.prepare(ctx, a, log); err != nil {
		return crashed(*a, err), err
	}
	endRelay, err := m.serveRelay(ctx, a)
	if err != nil {
		return crashed(*a, err), err
	}
	defer endRelay()
	go func() { stop(monitor(ctx, m.s)) }()
	end, cause = m.loop.Run(ctx)
	if m.window != nil {
		m.window.close()
		_ = m.loop.meter.close(context.WithoutCancel(ctx)) // the next supervisor books what this one cannot
	}
	if blind, ok := errors.AsType[unreadable](context.Cause(ctx)); ok {
		return crashed(m.loop.Record, blind), blind
	}
	return end, cause
}

func (m *member) prepare(ctx context.Context, a *clone.Agent, log io.Writer) error {
	local, err := m.s.Local()
	if err != nil {
		return err
	}
	agent, err := cli.Find(local.Agents, string(a.CLI))
	if err != nil {
		return err
	}
	if m.changed, err = m.s.Watch(ctx); err != nil {
		return err
	}
	if m.port, err = clone.PortEnv(m.s.Here(), m.s.Team(), a.Member); err != nil {
		return err
	}
	if m.loop, err = NewLoop(ctx, m.s, agent, *a); err != nil {
		return err
	}
	m.loop.Role, m.loop.Log, m.loop.stored, m.hookless = m, log, true, a.Custom
	if a.InTerminal() {
		m.window = &window{agent: agent, pane: pane(os.Getenv("TMUX_PANE")), memory: m.memory, log: log}
		m.loop.run, m.loop.meter.lasting = m.window.run, true
		return nil
	}
	m.loop.limitTurns()
	if agent.SpeaksACP() {
		m.screen = readable(m.screen)
	}
	return nil
}

// limitTurns applies spawn.turn_timeout.
func (l *Loop) limitTurns() {
	l.TurnLimit = l.Settings.Spawn.TurnTimeout
	l.Overdue = fmt.Errorf("its turn took more than %s (spawn.turn_timeout)", words.Span(l.TurnLimit))
}

// unreadable is why the team cannot be followed any longer.
type unreadable struct{ error }

// monitor returns when the team no longer wants the agent to run. Until then it
// does for the member what waiting for mail would: it escalates blockers that
// are due, and takes files from their queue.
func monitor(ctx context.Context, s *team.Session) error {
	standing, err := awaitStanding(ctx, s, func(now insight.Standing) bool {
		announce.News(ctx, s)
		return now.Stopped || now.Paused
	})
	lastWords := 3 * time.Second
	switch deleted := fail.TeamDeleted.Is(err); {
	case ctx.Err() != nil:
		return ctx.Err()
	case deleted && standing.Lead: // it may be the one that is cleaning up
		lastWords = time.Minute
	case deleted || standing.Stopped:
	case err != nil:
		return unreadable{err}
	default:
		return errPaused
	}
	_ = sleep(ctx, lastWords) // cut short when the agent ends by itself
	return ErrStop
}

// awaitStanding sleeps until enough accepts the caller's Standing. With an
// error it returns the last one that it saw.
func awaitStanding(ctx context.Context, s *team.Session, enough func(insight.Standing) bool) (insight.Standing, error) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	var last insight.Standing
	changed, err := s.Bus().Watch(ctx)
	if err != nil {
		return last, err
	}
	for {
		v, err := s.ReadLocal(ctx)
		if err != nil {
			return last, err
		}
		v, due := s.EscalateDue(ctx, v)
		v, next := filequeue.Take(ctx, s, v)
		if last, err = insight.StandingIn(s, v); err != nil || enough(last) {
			return last, err
		}
		select {
		case <-changed:
		case <-due:
		case <-next:
		case <-ctx.Done():
			return last, ctx.Err()
		}
	}
}

// agentPath is PATH, with a way to teamctl if it has none.
func agentPath(binary string) string {
	if _, err := exec.LookPath("teamctl"); err == nil {
		return os.Getenv("PATH")
	}
	return os.Getenv("PATH") + string(os.PathListSeparator) + filepath.Dir(binary)
}
