package team

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"
	"golang.org/x/sync/errgroup"

	"teamctl/internal/fail"
	"teamctl/internal/harness"
	"teamctl/internal/proc"
)

// RunState is what a spawned agent's process is doing.
type RunState string

// The states of a Run. It has a process in the first three.
const (
	RunStarting RunState = "starting"
	RunWorking  RunState = "running"
	RunWaiting  RunState = "waiting" // for mail to wake it
	RunPaused   RunState = "paused"
	RunStopped  RunState = "stopped" // by a person, or after its shutdown
	RunCrashed  RunState = "crashed"
	RunCapped   RunState = "capped" // it has used up its turns
)

// Live reports whether a Run in this state has a process.
func (state RunState) Live() bool {
	return state == RunStarting || state == RunWorking || state == RunWaiting
}

// StartupTime is how long a Run may take to get its process.
const StartupTime = 30 * time.Second

// Run is the record, in this clone alone, of the agent spawned for a member.
type Run struct {
	Member   MemberName   `toml:"-"                 json:"name"`
	Agent    harness.Name `toml:"agent"             json:"agent"`
	Headless bool         `toml:"headless"          json:"headless"`
	Allow    bool         `toml:"allow"             json:"allow"` // the user let it edit and commit unasked
	State    RunState     `toml:"state"             json:"state"`
	Since    time.Time    `toml:"since"             json:"since"`
	Problem  string       `toml:"problem,omitempty" json:"problem,omitempty"`
	PID      int          `toml:"pid,omitzero"      json:"pid,omitempty"` // of the process that watches over it
	Session  string       `toml:"session,omitempty" json:"session,omitempty"`
	Turns    int          `toml:"-"                 json:"turns"`
	MaxTurns int          `toml:"max_turns"         json:"max_turns"`
	Crashes  int          `toml:"crashes"           json:"crashes"`
	Log      string       `toml:"-"                 json:"log"`
	Path     string       `toml:"path,omitempty"    json:"-"` // the agent's PATH
	AtRest   bool         `toml:"at_rest"           json:"-"` // its last turn ran to its end
}

// AgentDir is the folder for all that is kept about a member's agent. It is
// named for the team's ID, so that a later team of the same name starts afresh.
func (s *Session) AgentDir(name MemberName) string {
	return filepath.Join(s.StateDir(), "agents", string(s.id), string(name))
}

func (s *Session) agentFile(name MemberName, file string) string {
	return filepath.Join(s.AgentDir(name), file)
}

// AgentLog is the file that gets the output of a member's agent.
func (s *Session) AgentLog(name MemberName) string { return s.agentFile(name, "log") }

// The process that watches over an agent holds this lock for as long as it lives.
func (s *Session) runLock(name MemberName) *flock.Flock {
	return flock.New(s.agentFile(name, "run.lock"), flock.SetPermissions(0o666))
}

func (s *Session) runLocked(name MemberName) bool {
	lock := s.runLock(name)
	defer lock.Close()
	free, err := lock.TryRLock()
	return !free && err == nil
}

// LockRun makes this process the only one that may write a member's Run.
func (s *Session) LockRun(ctx context.Context, name MemberName, patience time.Duration) (unlock func(), err error) {
	if err := os.MkdirAll(s.AgentDir(name), 0o777); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	lock := s.runLock(name)
	if _, err = lock.TryLockContext(ctx, 10*time.Millisecond); errors.Is(err, context.DeadlineExceeded) {
		err = fail.AgentRunning.Errorf("the agent of %s is running", name).Hintf("see it with `teamctl status`, or end it with `teamctl stop %s`", name)
	}
	return func() { _ = lock.Close() }, err
}

// RunOf returns a member's Run, or nil if no agent was ever spawned for it here.
func (s *Session) RunOf(name MemberName) (*Run, error) {
	run, err := s.readRun(name)
	if run == nil || !run.State.Live() || run.State == RunStarting && s.Now().Sub(run.Since) < StartupTime || s.runLocked(name) {
		return run, err
	}
	// The process may have ended in good order since the first reading.
	if run, err = s.readRun(name); run != nil && run.State.Live() {
		run.State, run.Problem, run.PID = RunCrashed, "its process was killed, or the machine restarted", 0
	}
	return run, err
}

func (s *Session) readRun(name MemberName) (*Run, error) {
	path, run := s.agentFile(name, "run.toml"), &Run{Member: name}
	if _, err := readTOML(path, run); errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("reading %s: %w", path, err)
	}
	run.Turns, run.Log = s.TurnsOf(name), s.AgentLog(name)
	return run, nil
}

// SaveRun records a Run in a new state. The caller holds LockRun.
func (s *Session) SaveRun(run *Run, state RunState) error {
	if run.State, run.Since = state, s.Now(); !state.Live() {
		run.PID = 0
	}
	data, err := encode(run)
	if err != nil {
		return err
	}
	return WriteFile(s.agentFile(run.Member, "run.toml"), data)
}

// endRun ends a member's agent, if it has one running, and records the state.
func (s *Session) endRun(ctx context.Context, name MemberName, state RunState) (*Run, error) {
	const patience = 10 * time.Second
	run, err := s.RunOf(name)
	if run == nil || !run.State.Live() {
		return nil, err
	}
	// The lock proves that the ID is still that process's. One that has yet to
	// start finds the new state and exits.
	end := func(signal func(int) error) (func(), error) {
		if now, _ := s.readRun(name); now != nil && now.PID > 0 && s.runLocked(name) {
			_ = signal(now.PID) // it may just have ended by itself
		}
		return s.LockRun(ctx, name, patience)
	}
	unlock, err := end(proc.End)
	if err != nil {
		if unlock, err = end(proc.KillGroup); err != nil {
			return nil, err
		}
	}
	defer unlock()
	if run, err = s.readRun(name); run == nil {
		return nil, err
	}
	return run, s.SaveRun(run, state)
}

// TurnsOf is how often a member's agent has been woken or given mail since a
// person last started it. Hooks, servers and commands all add to it, so it is
// the length of a file that is only appended to.
func (s *Session) TurnsOf(name MemberName) int {
	info, err := os.Stat(s.agentFile(name, "turns"))
	if err != nil {
		return 0
	}
	return int(info.Size())
}

// ResetTurns gives a member's agent all its turns again.
func (s *Session) ResetTurns(name MemberName) error {
	return WriteFile(s.agentFile(name, "turns"), nil)
}

// CountTurn uses up one of the caller's turns, if it is a spawned agent.
func (s *Session) CountTurn() {
	if s.opts.Agent == "" {
		return
	}
	if file, err := os.OpenFile(s.agentFile(s.me, "turns"), os.O_WRONLY|os.O_APPEND, 0); err == nil {
		_, _ = file.WriteString(".") // where .git cannot be written, no mail can be read either
		_ = file.Close()
	}
}

func (s *Session) requireTurn() error {
	if s.opts.Agent == "" {
		return nil
	}
	run, err := s.RunOf(s.me)
	if run == nil || !run.State.Live() || run.Turns < run.MaxTurns {
		return err
	}
	return fail.TurnsUsedUp.Errorf("you have used all %d of your turns", run.MaxTurns).Hintf("commit your work and end your turn; your mail is kept until a person starts you again")
}

// endRuns ends this clone's agents side by side, except one that is the caller.
func (s *Session) endRuns(ctx context.Context, c *Charter, state RunState) ([]*Run, error) {
	var group errgroup.Group
	roster := c.Roster()
	ended := make([]*Run, len(roster))
	for i, m := range roster {
		if s.opts.Agent == "" || m.Name != s.me {
			group.Go(func() (err error) {
				ended[i], err = s.endRun(ctx, m.Name, state)
				return err
			})
		}
	}
	err := group.Wait()
	return slices.DeleteFunc(ended, func(run *Run) bool { return run == nil }), err
}
