// Package doctor answers "why is nothing moving?". It reads the evidence that
// package team gathers, the checkouts and the agents' settings, and names each
// cause with its fix. It holds no rule of the team: a fix that changes tasks or
// mail is an ordinary operation, and anyone may repair the store and the checkouts.
package doctor

import (
	"context"
	"slices"
	"strings"

	"teamctl/internal/team/insight"
	"teamctl/internal/team/state"
	"teamctl/internal/words"
)

// Scenario names a kind of trouble. Scenarios never change.
type Scenario string

// The scenarios.
const (
	DamagedBus          Scenario = "damaged-bus"
	StaleLock           Scenario = "stale-lock"
	RemoteTrouble       Scenario = "remote-trouble"
	Paused              Scenario = "paused"
	WorktreeMissing     Scenario = "worktree-missing"
	MissingTool         Scenario = "missing-tool"
	Deadlock            Scenario = "deadlock"
	IdleHolder          Scenario = "idle-holder"
	FileWait            Scenario = "file-wait"
	MissingRequestID    Scenario = "missing-request-id"
	ShutdownRejected    Scenario = "shutdown-rejected"
	Unresponsive        Scenario = "unresponsive"
	ExcessiveBroadcasts Scenario = "excessive-broadcasts"
	UnreportedEdits     Scenario = "unreported-edits"
	HooksDisplaced      Scenario = "hooks-displaced"
	SlowCheck           Scenario = "slow-check"
	BrokenBase          Scenario = "broken-base"
	FailedTask          Scenario = "failed-task"
	RunKilled           Scenario = "run-killed"
)

// Scenarios lists them with causes before their effects, which is the order
// that findings come in.
func Scenarios() []Scenario {
	return []Scenario{
		DamagedBus, StaleLock, RemoteTrouble, Paused, RunKilled, WorktreeMissing, MissingTool, Deadlock, IdleHolder, MissingRequestID,
		ShutdownRejected, Unresponsive, FileWait, ExcessiveBroadcasts, UnreportedEdits, HooksDisplaced, SlowCheck, BrokenBase, FailedTask,
	}
}

// Finding is one cause of trouble.
type Finding struct {
	Scenario Scenario           `json:"scenario"`
	Members  []state.MemberName `json:"members"`         // whom it concerns; of a deadlock, the cycle in order
	State    State              `json:"state,omitempty"` // of an unresponsive member
	Summary  string             `json:"summary"`
	Evidence []Evidence         `json:"evidence"`
	Advice   string             `json:"advice"`
	Fix      string             `json:"fix"`              // a command
	RunBy    state.MemberName   `json:"run_by,omitempty"` // the member whose command it is, if not the lead's
	Safe     bool               `json:"safe"`             // --fix applies it
	Fixed    bool               `json:"fixed"`
	Outcome  string             `json:"outcome,omitempty"` // what --fix has to add

	apply func(context.Context) error
}

// Evidence is a fact and where it was read.
type Evidence struct {
	Source string `json:"source"`
	Fact   string `json:"fact"`
}

func newFinding(scenario Scenario, about state.MemberName, format string, args ...any) *Finding {
	f := &Finding{Scenario: scenario, Members: []state.MemberName{}, Summary: words.Sprintf(format, args...)}
	if about != "" {
		f.Members = append(f.Members, about)
	}
	return f
}

func (f *Finding) cite(source, format string, args ...any) *Finding {
	f.Evidence = append(f.Evidence, Evidence{source, strings.ReplaceAll(words.Sprintf(format, args...), "\n", " ")})
	return f
}

// prescribe gives the advice, and the fix as the words of a command.
func (f *Finding) prescribe(advice string, command ...string) *Finding {
	f.Advice, f.Fix = advice, words.Shell(command...)
	return f
}

// prescribeFor gives a teamctl command that the member itself must run.
func (f *Finding) prescribeFor(m *insight.Vitals, advice string, args ...string) *Finding {
	command := []string{"teamctl"}
	if m.Worktree != "" {
		command = append(command, "-C", m.Worktree)
	} else if m.Local {
		command = append(command, "--as", string(m.Name))
	}
	f.RunBy = m.Name
	return f.prescribe(advice, append(command, args...)...)
}

// safely lets --fix apply the fix, which must lose nothing and take nothing from anyone at work.
func (f *Finding) safely(apply func(context.Context) error) *Finding {
	f.Safe, f.apply = true, apply
	return f
}

// prescribeFix is for a safe fix that has no command of its own.
func (f *Finding) prescribeFix(advice string, apply func(context.Context) error) *Finding {
	command := []string{"teamctl", "doctor"}
	for _, name := range f.Members {
		command = append(command, string(name))
	}
	return f.prescribe(advice, append(command, "--symptom", string(f.Scenario), "--fix")...).safely(apply)
}

func (f *Finding) same(other *Finding) bool {
	return f.Scenario == other.Scenario && slices.Equal(f.Members, other.Members) && f.Fix == other.Fix
}
