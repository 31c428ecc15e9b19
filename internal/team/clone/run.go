package clone

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"teamctl/internal/agentspec"
	"teamctl/internal/fail"
	"teamctl/internal/sys/proc"
	"teamctl/internal/team/state"
)

// RunState is what a spawned agent's process is doing.
type RunState string

// The states of a Run that has a process.
const (
	RunStarting    RunState = "starting"
	RunWorking     RunState = "running"
	RunWaiting     RunState = "waiting"     // for mail or work
	RunLimited     RunState = "limited"     // by its provider, until Run.Until
	RunAPIError    RunState = "api_error"   // it tries again at Run.Until
	RunAsking      RunState = "permission"  // in its window, it asks for one
	RunInterrupted RunState = "interrupted" // by the person at its window
)

// The states of a Run that has none.
const (
	RunPaused     RunState = "paused"
	RunStopped    RunState = "stopped" // by a person, or after its shutdown
	RunCrashed    RunState = "crashed"
	RunCapped     RunState = "capped" // it has used up its turns
	RunSignedOut  RunState = "signed_out"
	RunOverBudget RunState = "over_budget"
)

// Live reports whether a Run in this state has a process.
func (s RunState) Live() bool {
	return s == RunStarting || s == RunWorking || s == RunWaiting || s.HeldUp()
}

// HeldUp reports whether it has a process that can do nothing for now.
func (s RunState) HeldUp() bool {
	return s == RunLimited || s == RunAPIError || s == RunAsking || s == RunInterrupted
}

// Down reports whether it has ended although nobody asked it to.
func (s RunState) Down() bool {
	return s == RunCrashed || s == RunCapped || s == RunSignedOut || s == RunOverBudget
}

// StartupTime is how long a Run may take to get its process.
const StartupTime = 30 * time.Second

// Run is the record, in this clone alone, of the agent spawned for a member.
type Run struct {
	Member   state.MemberName `toml:"-"                 json:"name"`
	Agent    agentspec.Name   `toml:"agent"             json:"agent"`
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

	Model        string    `toml:"model,omitempty"          json:"model,omitempty"`
	FreshPerTask bool      `toml:"fresh_per_task,omitempty" json:"fresh_per_task,omitempty"` // each task gets a new conversation
	TurnsPerTask bool      `toml:"turns_per_task,omitempty" json:"turns_per_task,omitempty"` // and MaxTurns of its own
	Errand       string    `toml:"errand,omitempty"         json:"-"`                        // all that it was started for
	Until        time.Time `toml:"until,omitempty"          json:"until,omitzero"`           // when it is tried again
}

// Returning reports whether a Run that has crashed is about to be started again.
func (r *Run) Returning() bool { return r.State == RunCrashed && !r.Until.IsZero() }

// Condition is the state in words, such as "limited until 03:10".
func (r *Run) Condition(now time.Time) string {
	until := r.Until.Local().Format("15:04")
	if r.Until.Sub(now) > 20*time.Hour {
		until = r.Until.Local().Format("Jan 2 15:04")
	}
	switch {
	case r.State == RunAsking:
		return "at a permission prompt"
	case r.State == RunLimited:
		return "limited until " + until
	case r.State == RunAPIError:
		return "API error, retry at " + until
	case r.Returning():
		return "crashed, starts again at " + until
	}
	return strings.ReplaceAll(string(r.State), "_", " ")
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

// Ledger is the file that counts what a member's agents have spent.
func Ledger(s Session, name state.MemberName) string { return AgentFile(s, name, "usage.json") }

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
	if run != nil && run.Returning() && s.Now().Sub(run.Until) > StartupTime {
		run.Until = time.Time{} // whatever was to start it has been killed too
	}
	if run == nil || !run.State.Live() || run.State == RunStarting && s.Now().Sub(run.Since) < StartupTime || runLocked(s, name) {
		return run, err
	}
	// The process may have ended in good order since the first reading.
	if run, err = readRun(s, name); run != nil && run.State.Live() {
		run.State, run.Problem, run.PID, run.Until = RunCrashed, "its process was killed, or the machine restarted", 0, time.Time{}
	}
	return run, err
}

func readRun(s Session, name state.MemberName) (*Run, error) {
	path, run := AgentFile(s, name, "run.toml"), &Run{Member: name}
	if _, err := readTOML(path, run); errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("reading %s: %w", path, err)
	}
	run.Turns, run.Log = TurnsOf(s, name), AgentLog(s, name)
	return run, nil
}

// SaveRun records a Run in a new state. The caller holds LockRun.
func SaveRun(s Session, run *Run, next RunState) error {
	if run.State, run.Since = next, s.Now(); !next.Live() {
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
	if run == nil || !run.State.Live() && !run.Returning() {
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
	run.Until = time.Time{}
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

// ConversationTask is the task to which a member's agent has given its
// conversation, if it gets a new one for each. Otherwise it is zero.
func ConversationTask(s Session, name state.MemberName) state.TaskID {
	data, _ := os.ReadFile(AgentFile(s, name, "conversation-task"))
	id, _ := strconv.Atoi(string(data))
	if id == 0 {
		return 0
	}
	if run, _ := RunOf(s, name); run == nil || !run.State.Live() || !run.FreshPerTask {
		return 0
	}
	return state.TaskID(id)
}

// SetConversationTask records it, unless the agent keeps one conversation.
func SetConversationTask(s Session, name state.MemberName, id state.TaskID) error {
	if run, err := readRun(s, name); run == nil || !run.FreshPerTask {
		return err
	}
	return WriteFile(AgentFile(s, name, "conversation-task"), []byte(strconv.Itoa(int(id))))
}
