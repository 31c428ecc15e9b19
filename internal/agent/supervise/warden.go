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
	"teamctl/internal/sys/proc"
	"teamctl/internal/team"
	"teamctl/internal/team/announce"
	"teamctl/internal/team/clone"
)

// A supervisor that is killed can neither end its agent nor say so. Each has a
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
	run, err := bury(ctx, s, supervisor, endAgent)
	if run == nil || !run.Returning() || err != nil {
		return err
	}
	if err := sleep(ctx, time.Until(run.Until)); err != nil {
		return err
	}
	return revive(ctx, s, opts.Binary, run.Since)
}

// bury records the crash of a supervisor, unless another has taken its place.
func bury(ctx context.Context, s *team.Session, supervisor int, endAgent func()) (*clone.Agent, error) {
	unlock, err := clone.LockAgent(ctx, s, s.Me(), time.Second)
	if err != nil {
		return nil, err
	}
	defer unlock()
	run, err := clone.AgentOf(s, s.Me())
	if run == nil || run.PID != supervisor {
		return nil, err
	}
	local, err := s.Local()
	if err != nil {
		return nil, err
	}
	run.Problem, run.Until = "its supervisor was killed", time.Time{}
	if run.Crashes++; run.Crashes >= local.Spawn.MaxCrashes {
		endAgent()
		return run, reportDown(ctx, s, run, clone.AgentCrashed)
	}
	run.Until = s.Now().Add(pace(local.Spawn.Backoff).backoff(run.Crashes))
	if err := clone.SaveAgent(s, run, clone.AgentCrashed); err != nil {
		return nil, err
	}
	endAgent()
	s.Notify(announce.AgentDown(s, run))
	return clone.AgentOf(s, s.Me())
}

// revive starts the agent again, unless someone has seen to it since it crashed.
func revive(ctx context.Context, s *team.Session, binary string, crashed time.Time) error {
	run, err := clone.AgentOf(s, s.Me())
	if run == nil || !run.Returning() || !run.Since.Equal(crashed) {
		return err
	}
	p := &Launch{Run: run, Checkout: s.Here(), reviving: true}
	if p.local, err = s.Local(); err == nil {
		p.Agent, err = cli.Find(p.local.Agents, string(run.CLI))
	}
	if err == nil {
		_, err = p.Start(ctx, s, binary)
	}
	return err
}
