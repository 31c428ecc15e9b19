package clone

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/gofrs/flock"

	"teamctl/internal/fail"
	"teamctl/internal/sys/proc"
	"teamctl/internal/team/state"
)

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

// LockAgent makes this process the only one that may write a member's Agent.
func LockAgent(ctx context.Context, s Session, name state.MemberName, patience time.Duration) (unlock func(), err error) {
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

// AgentOf returns a member's Agent, or nil if no agent was ever spawned for it here.
func AgentOf(s Session, name state.MemberName) (*Agent, error) {
	run, err := readAgent(s, name)
	if run != nil && run.Returning() && s.Now().Sub(run.Until) > StartupTime {
		run.Until = time.Time{} // whatever was to start it has been killed too
	}
	if run == nil || !run.Running() || run.State == AgentStarting && s.Now().Sub(run.Since) < StartupTime || runLocked(s, name) {
		return run, err
	}
	// The process may have ended in good order since the first reading.
	if run, err = readAgent(s, name); run != nil && run.Running() {
		run.State, run.Problem, run.PID, run.Until = AgentCrashed, "its process was killed, or the machine restarted", 0, time.Time{}
	}
	return run, err
}

func readAgent(s Session, name state.MemberName) (*Agent, error) {
	path, run := AgentFile(s, name, "run.toml"), &Agent{Member: name}
	if _, err := readTOML(path, run); errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("reading %s: %w", path, err)
	}
	rest, _ := os.ReadFile(AgentFile(s, name, "rest"))
	run.RestsAt, run.ByRun = state.Bookmark(rest), run.ByRun || run.TurnsPerTask
	run.Turns, run.Log = TurnsOf(s, name), AgentLog(s, name)
	return run, nil
}

// SaveAgent records a Agent in a new state. The caller holds LockAgent.
func SaveAgent(s Session, run *Agent, next AgentState) error {
	if run.State, run.Since = next, s.Now(); !run.Running() {
		run.PID = 0
	}
	data, err := state.Encode(run)
	if err != nil {
		return err
	}
	return WriteFile(AgentFile(s, run.Member, "run.toml"), data)
}

// StopAgent ends a member's agent, and returns it unless none was alive.
func StopAgent(ctx context.Context, s Session, name state.MemberName) (*Agent, error) {
	return endAgent(ctx, s, name, AgentStopped)
}

// PauseAgent is StopAgent for an agent that resuming the team is to start again.
func PauseAgent(ctx context.Context, s Session, name state.MemberName) (*Agent, error) {
	return endAgent(ctx, s, name, AgentPaused)
}

// endAgent ends a member's agent, if it has one running, and records the state.
func endAgent(ctx context.Context, s Session, name state.MemberName, state AgentState) (*Agent, error) {
	const patience = 10 * time.Second
	run, err := AgentOf(s, name)
	if run == nil || !run.Running() && !run.Returning() {
		return nil, err
	}
	// The lock proves that the ID is still that process's. One that has yet to
	// start finds the new state and exits.
	end := func(signal func(int) error) (func(), error) {
		if now, _ := readAgent(s, name); now != nil && now.PID > 0 && runLocked(s, name) {
			_ = signal(now.PID) // it may just have ended by itself
		}
		return LockAgent(ctx, s, name, patience)
	}
	unlock, err := end(proc.End)
	if err != nil {
		if unlock, err = end(proc.KillGroup); err != nil {
			return nil, err
		}
	}
	defer unlock()
	if run, err = readAgent(s, name); run == nil {
		return nil, err
	}
	run.Until = time.Time{}
	return run, SaveAgent(s, run, state)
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
	if run, _ := AgentOf(s, name); run == nil || !run.Running() || !run.FreshPerTask {
		return 0
	}
	return state.TaskID(id)
}

// SetConversationTask records it, unless the agent keeps one conversation.
func SetConversationTask(s Session, name state.MemberName, id state.TaskID) error {
	if run, err := readAgent(s, name); run == nil || !run.FreshPerTask {
		return err
	}
	return WriteFile(AgentFile(s, name, "conversation-task"), []byte(strconv.Itoa(int(id))))
}
