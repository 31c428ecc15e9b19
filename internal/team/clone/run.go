package clone

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"teamctl/internal/agent/harness"
	"teamctl/internal/fail"
	"teamctl/internal/sys/proc"
	"teamctl/internal/team/state"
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
	Member   state.MemberName `toml:"-"                 json:"name"`
	Agent    harness.Name     `toml:"agent"             json:"agent"`
	Headless bool             `toml:"headless"          json:"headless"`
	Allow    bool             `toml:"allow"             json:"allow"` // the user let it edit and commit unasked
	State    RunState         `toml:"state"             json:"state"`
	Since    time.Time        `toml:"since"             json:"since"`
	Problem  string           `toml:"problem,omitempty" json:"problem,omitempty"`
	PID      int              `toml:"pid,omitzero"      json:"pid,omitempty"` // of the process that watches over it
	Session  string           `toml:"session,omitempty" json:"session,omitempty"`
	Turns    int              `toml:"-"                 json:"turns"`
	MaxTurns int              `toml:"max_turns"         json:"max_turns"`
	Crashes  int              `toml:"crashes"           json:"crashes"`
	Log      string           `toml:"-"                 json:"log"`
	Path     string           `toml:"path,omitempty"    json:"-"` // the agent's PATH
	AtRest   bool             `toml:"at_rest"           json:"-"` // its last turn ran to its end
}

// AgentDir is the folder for all that is kept about a member's agent. It is
// named for the team's ID, so that a later team of the same name starts afresh.
func AgentDir(s Session, name state.MemberName) string {
	return filepath.Join(s.StateDir(), "agents", string(s.ID()), string(name))
}

// AgentFile is the path of a file in a member's AgentDir.
func AgentFile(s Session, name state.MemberName, file string) string {
	return filepath.Join(AgentDir(s, name), file)
}

// AgentLog is the file that gets the output of a member's agent.
func AgentLog(s Session, name state.MemberName) string { return AgentFile(s, name, "log") }

// The process that watches over an agent holds this lock for as long as it lives.
func runLock(s Session, name state.MemberName) *flock.Flock {
	return flock.New(AgentFile(s, name, "run.lock"), flock.SetPermissions(0o666))
}

func runLocked(s Session, name state.MemberName) bool {
	lock := runLock(s, name)
	defer lock.Close()
	free, err := lock.TryRLock()
	return !free && err == nil
}

// LockRun makes this process the only one that may write a member's Run.
func LockRun(ctx context.Context, s Session, name state.MemberName, patience time.Duration) (unlock func(), err error) {
	if err := os.MkdirAll(AgentDir(s, name), 0o777); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	lock := runLock(s, name)
	if _, err = lock.TryLockContext(ctx, 10*time.Millisecond); errors.Is(err, context.DeadlineExceeded) {
		err = fail.AgentRunning.Errorf("the agent of %s is running", name).Hintf("see it with `teamctl status`, or end it with `teamctl stop %s`", name)
	}
	return func() { _ = lock.Close() }, err
}

// RunOf returns a member's Run, or nil if no agent was ever spawned for it here.
func RunOf(s Session, name state.MemberName) (*Run, error) {
	run, err := readRun(s, name)
	if run == nil || !run.State.Live() || run.State == RunStarting && s.Now().Sub(run.Since) < StartupTime || runLocked(s, name) {
		return run, err
	}
	// The process may have ended in good order since the first reading.
	if run, err = readRun(s, name); run != nil && run.State.Live() {
		run.State, run.Problem, run.PID = RunCrashed, "its process was killed, or the machine restarted", 0
	}
	return run, err
}

func readRun(s Session, name state.MemberName) (*Run, error) {
	path, run := AgentFile(s, name, "run.toml"), &Run{Member: name}
	if _, err := state.ReadTOML(path, run); errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("reading %s: %w", path, err)
	}
	run.Turns, run.Log = TurnsOf(s, name), AgentLog(s, name)
	return run, nil
}

// SaveRun records a Run in a new state. The caller holds LockRun.
func SaveRun(s Session, run *Run, link RunState) error {
	if run.State, run.Since = link, s.Now(); !link.Live() {
		run.PID = 0
	}
	data, err := state.Encode(run)
	if err != nil {
		return err
	}
	return WriteFile(AgentFile(s, run.Member, "run.toml"), data)
}

// EndRun ends a member's agent, if it has one running, and records the state.
func EndRun(ctx context.Context, s Session, name state.MemberName, state RunState) (*Run, error) {
	const patience = 10 * time.Second
	run, err := RunOf(s, name)
	if run == nil || !run.State.Live() {
		return nil, err
	}
	// The lock proves that the ID is still that process's. One that has yet to
	// start finds the new state and exits.
	end := func(signal func(int) error) (func(), error) {
		if now, _ := readRun(s, name); now != nil && now.PID > 0 && runLocked(s, name) {
			_ = signal(now.PID) // it may just have ended by itself
		}
		return LockRun(ctx, s, name, patience)
	}
	unlock, err := end(proc.End)
	if err != nil {
		if unlock, err = end(proc.KillGroup); err != nil {
			return nil, err
		}
	}
	defer unlock()
	if run, err = readRun(s, name); run == nil {
		return nil, err
	}
	return run, SaveRun(s, run, state)
}

// TurnsOf is how often a member's agent has been woken or given mail since a
// person last started it. Hooks, servers and commands all add to it, so it is
// the length of a file that is only appended to.
func TurnsOf(s Session, name state.MemberName) int {
	info, err := os.Stat(AgentFile(s, name, "turns"))
	if err != nil {
		return 0
	}
	return int(info.Size())
}

// ResetTurns gives a member's agent all its turns again.
func ResetTurns(s Session, name state.MemberName) error {
	return WriteFile(AgentFile(s, name, "turns"), nil)
}
