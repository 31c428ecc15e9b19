package supervise

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"time"

	"teamctl/internal/agent/cli"
	"teamctl/internal/agent/life"
	"teamctl/internal/sys/proc"
	"teamctl/internal/team"
	"teamctl/internal/team/announce"
	"teamctl/internal/team/clone"
)

// A supervisor that is killed can neither say so nor start again. Each has a
// warden for that: a process that only reads a pipe, on which it is told the
// agent's process ID, zero between turns, and at last that all is in order.
type warden struct{ pipe io.WriteCloser }

const dismissed = "end"

func postWarden(command []string) (warden, error) {
	cmd := exec.Command(command[0], append(command[1:], "--ward", strconv.Itoa(os.Getpid()))...)
	pipe, err := cmd.StdinPipe()
	if err != nil {
		return warden{}, err
	}
	proc.Detach(cmd)
	if err := cmd.Start(); err != nil {
		return warden{}, err
	}
	go func() { _ = cmd.Wait() }()
	return warden{pipe}, nil
}

// The agent is no worse off for a warden that has itself been killed, so these ignore errors.
func (w warden) watch(pid int) { _, _ = fmt.Fprintln(w.pipe, pid) }
func (w warden) dismiss()      { _, _ = fmt.Fprintln(w.pipe, dismissed) }

// Ward waits for the supervisor with this process ID to end. If it was killed,
// Ward ends its agent, reports the crash, and starts it again as after any other.
func Ward(ctx context.Context, opts team.Options, supervisor int, pipe io.Reader) error {
	agent := 0
	for lines := bufio.NewScanner(pipe); lines.Scan(); {
		if lines.Text() == dismissed {
			return nil
		}
		agent, _ = strconv.Atoi(lines.Text())
	}
	endAgent := func() {
		if agent > 0 {
			proc.EndOrphan(agent)
			_ = proc.KillGroup(supervisor) // an agent in a terminal shares it
			agent = 0
		}
	}
	defer endAgent()
	s, err := team.Open(ctx, opts)
	if err != nil {
		return err
	}
	defer s.Close()
	a, err := recordKill(ctx, s, supervisor, endAgent)
	if !a.Returning() || err != nil {
		return err
	}
	for time.Now().Before(a.Until) {
		if err := Sleep(ctx, nil, a.Until); err != nil {
			return err
		}
	}
	return revive(ctx, s, opts.Binary, a.Since)
}

// recordKill records the death of a supervisor, unless another has taken its place.
func recordKill(ctx context.Context, s *team.Session, supervisor int, endAgent func()) (*clone.Agent, error) {
	unlock, err := clone.LockAgent(ctx, s, s.Me(), time.Second)
	defer unlock()
	if err != nil {
		return nil, err
	}
	a, err := clone.AgentOf(s, s.Me())
	if a == nil || a.PID != supervisor {
		return nil, err
	}
	local, err := s.Local()
	if err != nil {
		return nil, err
	}
	next, step := life.PolicyOf(local).Next(*a, life.Event{Kind: life.Killed}, s.Now())
	if step.Do == life.End {
		endAgent()
		return &next, recordEnd(ctx, s, &next, nil)
	}
	err = clone.SaveAgent(s, &next)
	endAgent()
	s.Notify(announce.AgentDown(s, &next))
	return &next, err
}

// revive starts the agent again, unless someone has seen to it since it was killed.
func revive(ctx context.Context, s *team.Session, binary string, killed time.Time) error {
	a, err := clone.AgentOf(s, s.Me())
	if !a.Returning() || !a.Since.Equal(killed) {
		return err
	}
	local, err := s.Local()
	if err != nil {
		return err
	}
	p := &Launch{Record: a, Checkout: s.Here(), local: local, reviving: true}
	p.Agent, err = cli.Find(local.Agents, string(a.CLI))
	if err == nil {
		_, err = p.Start(ctx, s, binary)
	}
	return err
}
