package clone

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"time"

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

func agentPath(s Session, name state.MemberName) string { return AgentFile(s, name, "agent.toml") }

// AgentLock is one of the locks in a member's AgentDir.
func AgentLock(s Session, name state.MemberName, purpose string) Lock {
	return Lock(AgentFile(s, name, purpose+".lock"))
}

// An agent's supervisor holds this lock for as long as it lives.
func supervisorLock(s Session, name state.MemberName) Lock { return AgentLock(s, name, "run") }

// LockAgent makes this process the only one that may start, supervise or end a member's agent.
func LockAgent(ctx context.Context, s Session, name state.MemberName, patience time.Duration) (unlock func(), err error) {
	unlock, err = supervisorLock(s, name).Take(ctx, patience)
	if errors.Is(err, ErrLocked) {
		err = fail.AgentRunning.Errorf("the agent of %s is running", name).
			Hintf("see it with `teamctl status`, or end it with `teamctl stop %s`", name)
	}
	return unlock, err
}

// AgentOf returns a member's Agent, or nil if none was ever started for it here.
func AgentOf(s Session, name state.MemberName) (*Agent, error) {
	a, err := readAgent(s, name)
	if a.Returning() && s.Now().Sub(a.Until) > StartupTime {
		a.Until = time.Time{} // whatever was to start it has been killed too
	}
	awaitsSupervisor := a.Starting() && s.Now().Sub(a.Since) < StartupTime
	if !a.Running() || awaitsSupervisor || supervisorLock(s, name).Held() {
		return a, err
	}
	// The process may have ended in good order since the first reading.
	a, err = readAgent(s, name)
	if a.Running() {
		a.State, a.PID, a.Until = AgentCrashed, 0, time.Time{}
		a.Problem = "its process was killed, or the machine restarted"
	}
	return a, err
}

func readAgent(s Session, name state.MemberName) (*Agent, error) {
	path, a := agentPath(s, name), &Agent{Member: name, Log: AgentLog(s, name)}
	_, err := readTOML(path, a)
	if errors.Is(err, fs.ErrNotExist) {
		path = AgentFile(s, name, earlierRecord)
		err = readEarlierAgent(s, a)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w", path, err)
	}
	return a, nil
}

// SaveAgent replaces a member's Agent. The caller holds LockAgent, and the agent has no process.
func SaveAgent(s Session, a *Agent) error {
	data, err := state.Encode(a)
	if err != nil {
		return err
	}
	return WriteFile(agentPath(s, a.Member), data)
}

// UpdateAgent changes a member's Agent in one step, and returns it. It does
// nothing if there is none. It may call change twice, so that must have no other effect.
func UpdateAgent(s Session, name state.MemberName, change func(*Agent)) (*Agent, error) {
	try := func() (a *Agent, changed bool, err error) {
		a, err = readAgent(s, name)
		if a == nil {
			return nil, false, err
		}
		before := *a
		change(a)
		return a, *a != before, nil
	}
	// Most calls change nothing, and those take no lock.
	a, changed, err := try()
	if !changed {
		return a, err
	}
	unlock, err := LockRecords(s, name)
	defer unlock()
	if err != nil {
		return nil, err
	}
	a, changed, err = try()
	if !changed {
		return a, err
	}
	return a, SaveAgent(s, a)
}

// LockRecords is held while a file in a member's AgentDir is read, changed and written.
func LockRecords(s Session, name state.MemberName) (unlock func(), err error) {
	return AgentLock(s, name, "record").Take(context.Background(), 10*time.Second)
}

// StopAgent ends a member's agent, and returns it unless none was alive.
func StopAgent(ctx context.Context, s Session, name state.MemberName) (*Agent, error) {
	return endAgent(ctx, s, name, AgentStopped)
}

// PauseAgent is StopAgent for an agent that resuming the team is to start again.
func PauseAgent(ctx context.Context, s Session, name state.MemberName) (*Agent, error) {
	return endAgent(ctx, s, name, AgentPaused)
}

func endAgent(ctx context.Context, s Session, name state.MemberName, next AgentState) (*Agent, error) {
	const patience = 10 * time.Second
	a, err := AgentOf(s, name)
	if !a.Alive() {
		return nil, err
	}
	// The lock proves that the ID is still the supervisor's. One that has yet to
	// start finds the new state and exits.
	end := func(signal func(int) error) (func(), error) {
		now, _ := readAgent(s, name)
		if now != nil && now.PID > 0 && supervisorLock(s, name).Held() {
			_ = signal(now.PID) // it may just have ended by itself
		}
		return LockAgent(ctx, s, name, patience)
	}
	unlock, err := end(proc.End)
	if err != nil {
		unlock, err = end(proc.KillGroup)
	}
	defer unlock()
	if err != nil {
		return nil, err
	}
	return UpdateAgent(s, name, func(a *Agent) {
		a.State, a.Since, a.PID, a.Until = next, s.Now(), 0, time.Time{}
	})
}
