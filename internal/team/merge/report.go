package merge

import (
	"io"

	"teamctl/internal/fail"
	"teamctl/internal/git"
	"teamctl/internal/team/state"
)

// Options says where finished work goes.
type Options struct {
	Into     git.Branch // gather it here for a pull request, and leave the base alone
	Push     bool
	DryRun   bool
	Landed   []state.TaskID // tasks that the lead says the base already has
	Progress func(string)   // told each step as it starts; may be nil
	Output   io.Writer      // gets the check command's output as it comes; may be nil
}

// Fate is what became of one piece of finished work.
type Fate string

// The outcomes of a merge.
const (
	FateLanded     Fate = "landed"
	FateGathered   Fate = "gathered"   // it is on the branch of --into
	FateRecognised Fate = "recognised" // the base had it already
	FateReady      Fate = "ready"      // in a dry run
	FateHeld       Fate = "held"
	FateFailed     Fate = "failed"
)

// Landing is one task's finished work, or a member's without a task.
type Landing struct {
	Task     state.TaskID     `json:"task"`
	Subject  string           `json:"subject"`
	Author   state.MemberName `json:"author"`
	Outcome  Fate             `json:"outcome"`
	Code     fail.Code        `json:"code,omitempty"` // of a failure
	Reason   string           `json:"reason,omitempty"`
	Output   string           `json:"output,omitempty"`
	FollowUp state.TaskID     `json:"follow_up,omitempty"`
	With     []state.TaskID   `json:"with"` // other tasks whose commits go with it

	cause fail.Cause
}

// Report is what a merge did, or in a dry run would do.
type Report struct {
	Branch      git.Branch `json:"branch"`
	Before      git.Hash   `json:"before"`
	After       git.Hash   `json:"after"`
	DryRun      bool       `json:"dry_run"`
	Work        []*Landing `json:"work"`
	Pushed      string     `json:"pushed,omitempty"`      // the branch on the remote
	Description string     `json:"description,omitempty"` // for the pull request
}

// Failure is the error for the first work that failed, or nil if none did.
func (r *Report) Failure() error {
	for _, l := range r.Work {
		if l.Outcome != FateFailed {
			continue
		}
		failure := l.cause.Errorf("%s's work (%s) cannot land: %s", l.Author, l.Subject, l.Reason)
		if l.FollowUp == 0 {
			return failure.Hintf("`teamctl merge` will send it back to its author")
		}
		return failure.Hintf("run `teamctl merge` again when task %d is done; if the work is not at fault, first run `teamctl task cancel %[1]d`", l.FollowUp)
	}
	return nil
}
