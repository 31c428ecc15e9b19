// Package notify gives an event to the user's own command, once, and does not
// wait for it. It knows nothing of teams, or of when a person should be told.
package notify

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"teamctl/internal/git"
	"teamctl/internal/sys/logfile"
	"teamctl/internal/sys/proc"
)

// Kind says what has happened.
type Kind string

// The kinds of event.
const (
	PlanWaits     Kind = "plan_waiting"
	QuestionWaits Kind = "question_waiting"
	VerdictWaits  Kind = "verdict_waiting" // on finished work
	TaskProposed  Kind = "task_proposed"
	AgentLimited  Kind = "agent_limited"
	AgentWaits    Kind = "agent_waiting" // at a prompt that only a person can answer
	AgentDown     Kind = "agent_down"
	TaskStuck     Kind = "task_stuck"
	BudgetReached Kind = "budget_reached"
	BaseBroken    Kind = "base_broken"
	RemoteStuck   Kind = "remote_stuck"
	AllDone       Kind = "all_done"
	RunStopped    Kind = "run_stopped" // with work left
)

// IsJudgement reports whether the lead can settle it, be that a person or an agent.
func (k Kind) IsJudgement() bool {
	return k == PlanWaits || k == QuestionWaits || k == VerdictWaits || k == TaskStuck
}

// Event is what the command reads on its standard input, as one line of JSON.
type Event struct {
	Kind Kind `json:"event"`
	// Key tells this event from others of its kind, such as a request's ID. Of
	// events with one kind and key, only the first is sent.
	Key     string    `json:"key"`
	Team    string    `json:"team"`
	Member  string    `json:"member,omitempty"`
	Task    int       `json:"task,omitempty"`
	Message string    `json:"message"`
	Hint    string    `json:"hint,omitempty"` // what a person can do about it
	Until   time.Time `json:"until,omitzero"` // when it will pass by itself
	At      time.Time `json:"at"`
}

// Notifier sends events to one command.
type Notifier struct {
	Command string // for the shell; if empty, nothing is sent
	Dir     string // where it runs
	State   string // a folder for the marks of what was sent, and for the command's output
}

// remembered is how long an event counts as sent.
const remembered = 30 * 24 * time.Hour

// Send starts the command in a process that outlives the caller's, unless any
// process has sent the event before. The error is for a failure to start it.
func (n Notifier) Send(e Event) error {
	if n.Command == "" {
		return nil
	}
	line, err := json.Marshal(e)
	if err != nil {
		return err
	}
	sent := filepath.Join(n.State, "sent")
	if err := os.MkdirAll(sent, 0o777); err != nil {
		return err
	}
	// The mark is also the command's input, so no pipe waits for a reader.
	name := filepath.Join(sent, fmt.Sprintf("%s-%.12x", e.Kind, sha256.Sum256([]byte(e.Key))))
	mark, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return nil
	} else if err != nil {
		return err
	}
	_, err = mark.Write(append(line, '\n'))
	if err = errors.Join(err, mark.Close()); err == nil {
		err = n.start(name)
	}
	if err != nil {
		_ = os.Remove(name) // whoever notices the event next tries again
		return err
	}
	forgetOld(sent)
	return nil
}

// Log is the file that gets the command's output.
func (n Notifier) Log() string { return filepath.Join(n.State, "log") }

func (n Notifier) start(event string) error {
	input, err := os.Open(event)
	if err != nil {
		return err
	}
	defer input.Close()
	log, err := logfile.Append(n.Log())
	if err != nil {
		return err
	}
	defer log.Close()
	cmd := exec.Command("sh", "-c", n.Command)
	// It is the person's command, whichever agent's process has seen the event.
	cmd.Dir, cmd.Env = n.Dir, append(git.Environ(), "TEAMCTL_MEMBER=", "TEAMCTL_AS=")
	cmd.Stdin, cmd.Stdout, cmd.Stderr = input, log, log
	proc.Detach(cmd)
	if err := cmd.Start(); err != nil {
		return err
	}
	go func() { _ = cmd.Wait() }()
	return nil
}

func forgetOld(dir string) {
	marks, _ := os.ReadDir(dir) // at worst, marks stay
	for _, mark := range marks {
		if info, err := mark.Info(); err == nil && time.Since(info.ModTime()) > remembered {
			_ = os.Remove(filepath.Join(dir, mark.Name()))
		}
	}
}
