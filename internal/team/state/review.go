package state

import (
	"fmt"
	"iter"
	"slices"
	"strings"

	"teamctl/internal/fail"
	"teamctl/internal/git"
	"teamctl/internal/words"
)

// The requests of the gate. The lead answers both, and run's reviewer the first.
const (
	ReviewRequest   RequestKind = "review"   // finished work waits for a verdict
	ProposalRequest RequestKind = "proposal" // a teammate has added a task
)

// The mail and the events of the gate.
const (
	KindReviewRequest Kind = "review_request"
	KindProposal      Kind = "proposal"

	EventFlag     Event = "flag"
	EventReview   Event = "review"   // one is asked for, or left to the lead
	EventVerdict  Event = "verdict"  // the lead's
	EventReviewed Event = "reviewed" // the reviewer's
)

// Reviewer is the name on the verdicts and findings of run's reviewer, which is no member.
const Reviewer MemberName = "reviewer"

// ReviewerSeat is the name under which the reviewer's spending and log are kept. No member can have it.
const ReviewerSeat MemberName = "(reviewer)"

// PlannerSeat is the same for the planner.
const PlannerSeat MemberName = "(planner)"

// Review is what a request of the kind ReviewRequest is about. The request's Task
// is the original one, never a follow-up, and its Body is the reason for its flags.
type Review struct {
	Work     []HandoverID `toml:"work,omitempty"     json:"-"` // the verdict holds for these, and for no later ones
	Flags    []Flag       `toml:"flags,omitempty"    json:"flags,omitempty"`
	Withheld *Withheld    `toml:"withheld,omitempty" json:"withheld,omitempty"`
	Whole    bool         `toml:"whole,omitempty"    json:"whole,omitempty"` // it is of all the team's work, against the whole plan

	Diff string `toml:"-" json:"diff,omitempty"` // of the work, for whoever is to judge it; show fills it in

	ForLead string `toml:"for_lead,omitempty" json:"for_lead,omitempty"` // why it is not the reviewer's to answer
	Retry   bool   `toml:"retry,omitempty"    json:"-"`                  // the reviewer gave no verdict, and a later run asks again

	OfPlan bool `toml:"of_plan,omitempty" json:"-"` // the reviewer had all of the plan's work at once, and has approved it as a whole

	By       MemberName  `toml:"by,omitempty"       json:"by,omitempty"`
	Findings []FindingID `toml:"findings,omitempty" json:"findings,omitempty"`
	Tasks    []TaskID    `toml:"tasks,omitempty"    json:"tasks,omitempty"` // that its rejection has added
}

// Withheld is finished work that only a person can let out of its clone. It is
// parked there, so nothing builds on it and nothing pushes it.
type Withheld struct {
	Task   TaskID     `toml:"task"           json:"task"` // which awaits the verdict; it may be a follow-up
	Ref    git.Ref    `toml:"ref"            json:"ref"`
	Commit git.Hash   `toml:"commit"         json:"commit"`
	From   []git.Hash `toml:"from,omitempty" json:"-"`
	Files  []string   `toml:"files"          json:"files"`
}

func (r *Request) validateReview() error {
	if r.Review == nil {
		return Want(r.Kind != ReviewRequest, "review")
	}
	w := r.Review.Withheld
	return fail.First(
		Want(r.Kind == ReviewRequest && validOrEmpty(r.Review.By), "review"),
		Want(w == nil || w.Ref.Valid() && w.Commit.Valid() && Every(w.From, git.Hash.Valid), "withheld"),
	)
}

// Proposed reports whether the task is a teammate's idea that the lead has yet to approve.
func (task *Task) Proposed() bool {
	kind, _ := task.Awaits.Split()
	return kind == ProposalRequest
}

// Raise notes flags that the task's holder has been told of, and reports whether any is new.
func (task *Task) Raise(flags []Flag) bool {
	fresh := FlagsBeyond(flags, task.Flags)
	task.Flags = append(task.Flags, fresh...)
	return len(fresh) > 0
}

// NeedsPerson reports whether only a person can approve the request.
func (r *Request) NeedsPerson() bool {
	return r.Review != nil && slices.ContainsFunc(r.Review.Flags, Flag.NeedsPerson)
}

// WaitsForLead reports whether an open review is the lead's to answer, and not the reviewer's.
func (c *Charter) WaitsForLead(r *Request) bool {
	return !c.Policy.Review || r.NeedsPerson() || r.Review.ForLead != ""
}

// Wait says, as a clause, what the work of an open review waits for.
func (c *Charter) Wait(r *Request) string {
	switch {
	case !c.WaitsForLead(r):
		return fmt.Sprintf("waits for the reviewer's verdict on %s", r.ID)
	case r.Review.ForLead != "":
		return fmt.Sprintf("waits for the lead's verdict on %s, since %s", r.ID, r.Review.ForLead)
	case len(r.Review.Flags) == 0:
		return fmt.Sprintf("waits for the lead's verdict on %s", r.ID)
	}
	var paths []string
	for _, f := range r.Review.Flags {
		paths = append(paths, f.Path)
	}
	whose := "the lead's"
	if r.NeedsPerson() {
		whose = "a person's"
	}
	return fmt.Sprintf("is flagged for %s, and waits for %s verdict on %s", words.Some(slices.Compact(paths)), whose, r.ID)
}

// Original returns the task that a follow-up mends, through any others, or the task itself.
func (v *View) Original(task *Task) (*Task, error) {
	for task.Follows != 0 && task.Follows < task.ID {
		earlier, err := v.Task(task.Follows)
		if err != nil {
			return nil, err
		}
		task = earlier
	}
	return task, nil
}

// WithFollowUps returns a task and all that mend it, by number.
func (v *View) WithFollowUps(task *Task) ([]*Task, error) {
	all := []*Task{task}
	for i := 0; i < len(all); i++ {
		for _, id := range all[i].FollowUps {
			next, err := v.Task(id)
			if err != nil {
				return nil, err
			}
			if id > all[i].ID {
				all = append(all, next)
			}
		}
	}
	slices.SortFunc(all, func(a, b *Task) int { return int(a.ID - b.ID) })
	return all, nil
}

// WorkBehind lists the unlanded handovers that will land as one with a task: its
// own, and those that it mends. For no task, they are the member's that have none.
func (v *View) WorkBehind(name MemberName, task *Task) ([]*Handover, error) {
	if task != nil && !task.Mends {
		return v.HandoversOf(task.ID)
	}
	open, err := Handovers.Open(v)
	return slices.DeleteFunc(open, func(h *Handover) bool {
		if task == nil {
			return h.Task != 0 || h.Member != name || h.Summary != ""
		}
		return h.Task != task.ID && !slices.Contains(h.FollowUps, task.ID)
	}), err
}

// Reviews yields every review there has been, newest first.
func (v *View) Reviews() iter.Seq2[*Request, error] {
	return func(yield func(*Request, error) bool) {
		const mostMissing = 100 // a forged counter must not make this run for ever
		last, err := Requests.last(v)
		if err != nil {
			yield(nil, err)
		}
		for n, missing := last, 0; n > 0 && missing < mostMissing; n-- {
			r, err := Requests.Get(v, n)
			switch {
			case err != nil && !v.Tolerate(err):
				yield(nil, err)
				return
			case r == nil:
				missing++
			case r.Kind == ReviewRequest && !yield(r, nil):
				return
			}
		}
	}
}

// LastReview returns the newest review that matches, or nil.
func (v *View) LastReview(matches func(*Request) bool) (*Request, error) {
	for r, err := range v.Reviews() {
		if err != nil || matches(r) {
			return r, err
		}
	}
	return nil, nil
}

// Covers reports whether a request is a review of this handover.
func (r *Request) Covers(h *Handover) bool {
	return r.Review != nil && slices.Contains(r.Review.Work, h.ID)
}

// Unpassed drops the flags that have been approved.
func (v *View) Unpassed(flags []Flag) ([]Flag, error) {
	if len(flags) == 0 {
		return nil, nil
	}
	var passed []Flag
	for r, err := range v.Reviews() {
		if err != nil {
			return nil, err
		}
		if r.Status == Approved {
			passed = append(passed, r.Review.Flags...)
		}
	}
	return FlagsBeyond(flags, passed), nil
}

// OpenReviewsOf lists the open reviews that a new one of this task, author and work would replace.
func (v *View) OpenReviewsOf(task TaskID, author MemberName, work []*Handover) ([]*Request, error) {
	open, err := v.OpenRequests(ReviewRequest)
	return slices.DeleteFunc(open, func(r *Request) bool {
		if r.Review.Whole || r.Review.Withheld != nil || r.Task != task {
			return true
		}
		if len(r.Review.Work) == 0 {
			return task == 0 && r.From != author
		}
		return !slices.ContainsFunc(work, r.Covers)
	}), err
}

// AskReview opens a review of the work, and mails the lead if it is the lead's to answer.
func (t *Txn) AskReview(r *Request, work []*Handover) {
	r.Kind, r.To = ReviewRequest, t.Charter.Lead
	for _, h := range work {
		r.Review.Work = append(r.Review.Work, h.ID)
	}
	t.open(r)
	t.AboutTask(r.Task)
	if t.Charter.WaitsForLead(r) {
		t.TellOfReview(r)
	}
}

// TellOfReview mails the lead a review that waits for it. Nobody may be watching the lead's own merge, so it hears of those too.
func (t *Txn) TellOfReview(r *Request) {
	t.Wake(t.Charter.Lead, Message{Kind: KindReviewRequest, RequestID: r.ID, Task: r.Task, Body: r.Letter()})
}

// reviewLetter is Letter for a review.
func (r *Request) reviewLetter() string {
	review, what := r.Review, fmt.Sprintf("The work of %s on task %d", r.From, r.Task)
	switch {
	case review.Whole:
		what = "The whole change"
	case r.Task == 0:
		what = fmt.Sprintf("The work of %s without a task", r.From)
	}
	lines := []string{what + " is up for review."}
	if len(review.Flags) > 0 {
		lines = []string{what + " is flagged:" + ListFlags(review.Flags)}
	}
	if r.Body != "" {
		lines = append(lines, "Its author's reason: "+r.Body)
	}
	if review.ForLead != "" {
		lines = append(lines, "It is left to the lead, since "+review.ForLead+".")
	}
	if w := review.Withheld; w != nil {
		lines = append(lines, fmt.Sprintf("Only a person can pass it. Its commits are in its author's clone alone, under %s.", w.Ref))
	}
	return strings.Join(lines, "\n")
}

// withdrawAwaited closes the request that a task awaits, since the task has ended.
func (t *Txn) withdrawAwaited(task *Task) {
	if task.Awaits == "" {
		return
	}
	r, err := t.Request(string(task.Awaits))
	t.Fail(err)
	if r != nil && r.Status == Unanswered {
		t.Settle(r, Withdrawn, "")
	}
	task.Awaits = ""
}

// WholeReviewDue reports whether work has been reviewed since the whole change last was.
func (v *View) WholeReviewDue() (bool, error) {
	if !v.Charter.Policy.Review {
		return false, nil
	}
	last, err := v.LastReview(func(r *Request) bool { return r.Status != Withdrawn })
	return last != nil && !last.Review.Whole && !last.Review.OfPlan, err
}

// StillMissing lists the open findings of the last review, if that has rejected the whole change.
func (v *View) StillMissing() ([]*Finding, error) {
	last, err := v.LastReview(func(r *Request) bool { return r.Status != Withdrawn })
	if last == nil || !last.Review.Whole || last.Status != Rejected {
		return nil, err
	}
	findings, err := Collect(Findings.Each(v, last.Review.Findings))
	return slices.DeleteFunc(findings, func(x *Finding) bool { return x.Status != FindingOpen }), err
}

// NonBlank drops the texts that hold only space, and trims the others.
func NonBlank(texts ...string) (kept []string) {
	for _, text := range texts {
		text = TrimText(text)
		if text != "" {
			kept = append(kept, text)
		}
	}
	return kept
}
