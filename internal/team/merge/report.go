package merge

import (
	"cmp"
	"fmt"
	"io"
	"slices"

	"teamctl/internal/fail"
	"teamctl/internal/git"
	"teamctl/internal/team/clone"
	"teamctl/internal/team/state"
)

// Options says where finished work goes.
type Options struct {
	Tasks    []state.TaskID // only these, and what they were built on
	Into     git.Branch     // gather it here for a pull request, and leave the base alone
	Push     bool
	PR       bool // gather and push it, and keep pull requests open for it
	ForPlan  bool // the work is one plan's: later tasks start from what is gathered, and one pull request tells of it all
	DryRun   bool
	Landed   []state.TaskID // tasks that the lead says the base already has
	Again    string         // the command that tries again, for hints; "teamctl merge" if empty
	Progress func(string)   // told each step as it starts; may be nil
	Output   io.Writer      // gets the check command's output as it comes; may be nil
	Tell     func(Event)    // told each event as it happens; may be nil
	// Rest is told whenever a watch has done all that it can about the team up to
	// a bookmark, with the error that it will try again after. It may be nil.
	Rest func(seen state.Bookmark, trouble error)

	// What a watch carries from merge to merge.
	watching bool
	hopeless map[string]bool         // the attempts to mend a broken base that have failed
	listings map[git.Branch]*listing // what the host has said
}

func (opts Options) branch(v *state.View) git.Branch { return cmp.Or(opts.Into, v.Charter.Base) }

// stacks reports whether a branch that gathers all work is to be the team's stack.
// A member that has one branch for all its tasks keeps its earlier work there anyway.
func (opts Options) stacks(v *state.View) bool { return opts.ForPlan && v.Charter.BranchesPerTask() }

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
	Task      state.TaskID     `json:"task"`
	Subject   string           `json:"subject"`
	Author    state.MemberName `json:"author"`
	Outcome   Fate             `json:"outcome"`
	Code      fail.Code        `json:"code,omitempty"` // of a failure
	Reason    string           `json:"reason,omitempty"`
	Output    string           `json:"output,omitempty"`
	FollowUp  state.TaskID     `json:"follow_up,omitempty"`
	With      []state.TaskID   `json:"with"`                 // other tasks whose commits go with it
	NeededBy  []state.TaskID   `json:"needed_by,omitempty"`  // it was not asked for, and these tasks were built on it
	FailsWith []state.TaskID   `json:"fails_with,omitempty"` // it passes the check without these

	// WithReviewer is set if it is held only as all work is, until run's reviewer has read it.
	WithReviewer bool `json:"-"`

	cause fail.Cause
	stuck bool // its follow-up is left to the lead
}

func (l *Landing) sentBackAs(followUp *state.Task, lead state.MemberName) {
	l.FollowUp, l.stuck = followUp.ID, followUp.Owner == lead && l.Author != lead
}

// Flake is a check that failed, and then passed on the same commit.
type Flake struct {
	Of     string         `json:"of"` // what was checked, in words
	Tasks  []state.TaskID `json:"tasks"`
	Reason string         `json:"reason"`
	Output string         `json:"output,omitempty"` // of the failure
}

func (f *Flake) String() string {
	return fmt.Sprintf("the check is flaky: on %s it failed, and passed when run again (%s)", f.Of, f.Reason)
}

// PullRequestFate is what a merge did about a pull request.
type PullRequestFate string

// The outcomes for a pull request.
const (
	PullRequestOpened    PullRequestFate = "opened"
	PullRequestUpdated   PullRequestFate = "updated"
	PullRequestUnchanged PullRequestFate = "unchanged"
	PullRequestClosed    PullRequestFate = "closed" // by someone, unmerged; it stays so until it has new work
)

// PullRequest is the one for a gathered branch.
type PullRequest struct {
	Number  int             `json:"number"`
	URL     string          `json:"url"`
	Branch  git.Branch      `json:"branch"`
	Tasks   []state.TaskID  `json:"tasks"`
	Outcome PullRequestFate `json:"outcome"`
}

func (pr *PullRequest) String() string {
	if pr.Outcome == PullRequestClosed {
		return fmt.Sprintf("the pull request of %s was closed unmerged; reopen it, or reopen the task for more work: %s", pr.Branch, pr.URL)
	}
	return fmt.Sprintf("the pull request of %s is %s: %s", pr.Branch, pr.Outcome, pr.URL)
}

// Report is what a merge did, or in a dry run would do.
type Report struct {
	Branch       git.Branch      `json:"branch"`
	Before       git.Hash        `json:"before"`
	After        git.Hash        `json:"after"`
	DryRun       bool            `json:"dry_run"`
	Work         []*Landing      `json:"work"`
	Checks       int             `json:"checks"` // how often the check ran
	Flaky        []*Flake        `json:"flaky,omitempty"`
	Broken       *clone.Breakage `json:"base_broken,omitempty"`
	Pushed       string          `json:"pushed,omitempty"` // the branch on the remote
	PullRequests []*PullRequest  `json:"pull_requests,omitempty"`
	NoGH         bool            `json:"gh_missing,omitempty"`
	Description  string          `json:"description,omitempty"` // for the pull request
}

// continues adds what an earlier attempt had settled before the branch moved under it.
func (r *Report) continues(earlier *Report) {
	if earlier == nil {
		return
	}
	settled := slices.DeleteFunc(earlier.Work, func(l *Landing) bool {
		return l.Outcome != FateLanded && l.Outcome != FateRecognised && l.FollowUp == 0
	})
	// What went back then is found waiting for its follow-up.
	r.Work = slices.DeleteFunc(r.Work, func(l *Landing) bool {
		isSame := func(old *Landing) bool { return old.Task == l.Task && old.Author == l.Author }
		return l.Outcome == FateHeld && slices.ContainsFunc(settled, isSame)
	})
	r.Work = append(settled, r.Work...)
	r.Flaky = append(earlier.Flaky, r.Flaky...)
	r.Checks += earlier.Checks
	r.Pushed = cmp.Or(r.Pushed, earlier.Pushed)
	if earlier.After != earlier.Before {
		r.Before = earlier.Before
	}
}

// Failure is the error for a broken base or the first work that failed, or nil.
func (r *Report) Failure() error {
	if r.Broken != nil {
		return fail.CheckFailed.Errorf("%s", r.Broken).Hintf(howToMend + ", then run `teamctl merge` again")
	}
	for _, l := range r.Work {
		if l.Outcome != FateFailed {
			continue
		}
		failure := l.cause.Errorf("%s's work (%s) cannot land: %s", l.Author, l.Subject, l.Reason)
		if l.FollowUp == 0 {
			return failure.Hintf("`teamctl merge` will send it back to its author")
		}
		return failure.Hintf("run `teamctl merge` again when task %d is done; "+
			"if the work is not at fault, first run `teamctl task cancel %[1]d`", l.FollowUp)
	}
	return nil
}
