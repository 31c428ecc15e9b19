package flow

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"teamctl/internal/fail"
	"teamctl/internal/safetext"
	"teamctl/internal/team/branches"
	"teamctl/internal/team/filequeue"
	"teamctl/internal/team/state"
	"teamctl/internal/words"
)

// Answer is the lead's answer to a plan, a review or a proposal.
type Answer struct {
	ID       string // the request's; for a review or a proposal, the task's number will do
	Approve  bool
	Feedback string
	ByTool   bool // it comes through an agent's tool, and so not from a person
}

// Judge gives the lead's verdict.
func Judge(ctx context.Context, s Session, a Answer) (*PlanVerdict, error) {
	v, _, err := s.ReadAsActor(ctx)
	if err != nil {
		return nil, err
	}
	r, err := gateRequest(v, a.ID)
	switch {
	case err != nil:
		return nil, err
	case r == nil && a.Approve:
		return ApprovePlan(ctx, s, a.ID, a.Feedback)
	case r == nil:
		return RejectPlan(ctx, s, a.ID, a.Feedback)
	}
	status, verb, err := state.Approved, "approve", state.CheckText("feedback", a.Feedback)
	if !a.Approve {
		status, verb = state.Rejected, "reject"
		err = state.RequireText("feedback", a.Feedback, `teamctl reject ID --feedback "WHAT TO CHANGE"`)
	}
	if err != nil {
		return nil, err
	}
	var verdict *PlanVerdict
	err = filequeue.Decide(ctx, s, func(t *state.Txn) error {
		r, err := t.Unanswered(t.Me, r.Kind, string(r.ID))
		if err != nil {
			return err
		}
		if err := mayJudge(s, t, r, a); err != nil {
			return err
		}
		verdict = &PlanVerdict{Request: r}
		t.Describe(state.EventVerdict, "%s %s of %s", verb, r.ID, r.From)
		if r.Kind == state.ProposalRequest {
			t.Settle(r, status, a.Feedback)
			return answerProposal(t, r)
		}
		r.Review.By = t.Me.Name
		verdict.HandedToLead, err = settleReview(t, r, status, state.NonBlank(a.Feedback))
		return err
	})
	return verdict, err
}

// gateRequest finds the review or proposal that the lead means. It is nil if that may be a plan.
func gateRequest(v *state.View, text string) (*state.Request, error) {
	named, err := v.Request(text)
	switch {
	case err != nil || state.IsPermission(text):
		return nil, err
	case named != nil && (named.Kind == state.ReviewRequest || named.Kind == state.ProposalRequest):
		return named, nil
	case named != nil:
		return nil, nil
	}
	open, err := v.OpenRequests("")
	if err != nil {
		return nil, err
	}
	number, _ := strconv.Atoi(strings.TrimSpace(text))
	id, choices, plansOnly := state.TaskID(number), []string{}, true
	for _, r := range slices.DeleteFunc(open, func(r *state.Request) bool { return r.Kind == state.ShutdownRequest }) {
		withholds := r.Review != nil && r.Review.Withheld != nil && r.Review.Withheld.Task == id
		if r.Kind != state.PlanRequest && id != 0 && (r.Task == id || withholds) {
			return r, nil
		}
		choices = append(choices, fmt.Sprintf("%s (%s, task %d)", r.ID, r.From, r.Task))
		plansOnly = plansOnly && r.Kind == state.PlanRequest
	}
	if plansOnly {
		return nil, nil
	}
	refusal := fail.UnknownRequest.Errorf("nothing waits for a verdict as %q", safetext.Excerpt(text, 60))
	if strings.TrimSpace(text) == "" {
		refusal = fail.MissingRequestID.Errorf("the answer needs the ID of a request")
	}
	return nil, refusal.Hintf("open: %s. Read one with `teamctl show ID`", words.Some(choices))
}

// mayJudge keeps from agents what needs a person, and their own work. An agent may reject anything.
func mayJudge(s Session, t *state.Txn, r *state.Request, a Answer) error {
	if err := fail.First(t.Charter.RequireCommand(t.Me, "approve or reject "+string(r.ID)),
		s.RequirePerson(t.Charter, "give a verdict", false)); err != nil {
		return err
	}
	byAgent := a.ByTool || s.Options().Agent != ""
	ownWork := r.Kind == state.ReviewRequest && r.From == t.Me.Name
	if a.Approve && byAgent && (r.NeedsPerson() || ownWork) {
		return fail.PersonOnly.Errorf("only a person may approve %s", r.ID).
			Hintf("ask the person leading the team to run `teamctl show %s` and `teamctl approve %[1]s` in their own terminal", r.ID)
	}
	return nil
}

// settleReview closes a review and sets going what follows. It reports whether the work is then the lead's to mend.
func settleReview(t *state.Txn, r *state.Request, status state.RequestStatus, findings []string) (toLead bool, err error) {
	r.Status = status
	t.AboutTask(r.Task)
	feedback := strings.Join(findings, "\n")
	review := r.Review
	switch {
	case review.Withheld != nil:
		t.Settle(r, status, feedback) // before any review that follows it is opened
		return releaseWithheld(t, r)
	case review.Whole && status == state.Rejected:
		err = addMissing(t, r, findings)
	case r.Task == 0 && len(review.Work) == 0 && !review.Whole:
		t.Tell(r.From, state.Message{Kind: state.KindNotice, RequestID: r.ID, Body: fmt.Sprintf("%s is %s.\n%s", r.ID, status, feedback)})
	case status == state.Rejected:
		toLead, err = sendBack(t, r, findings)
	default:
		err = resolveFindings(t, r)
	}
	t.Settle(r, status, feedback)
	return toLead, err
}

// earlierRejections lists those of the same task's work, or of the whole change, newest first.
func earlierRejections(v *state.View, r *state.Request) ([]*state.Request, error) {
	all, err := state.Collect(v.Reviews())
	return slices.DeleteFunc(all, func(old *state.Request) bool {
		sameWork := old.Task == r.Task && old.Review.Whole == r.Review.Whole && (r.Task != 0 || old.From == r.From)
		return old.ID == r.ID || old.Status != state.Rejected || !sameWork
	}), err
}

// sendBack gives the findings to the author as a follow-up, and at the second rejection to the lead.
func sendBack(t *state.Txn, r *state.Request, findings []string) (toLead bool, err error) {
	earlier, earlierErr := earlierRejections(t.View, r)
	work, err := state.Collect(state.Handovers.Each(t.View, r.Review.Work))
	if err := fail.First(earlierErr, err); err != nil {
		return false, err
	}
	toLead = len(earlier)+1 >= mostRejections
	f := FollowUp{Of: r.Task, Subject: "commits without a task", Author: r.From, Work: work, ToLead: toLead}
	if r.Task != 0 {
		task, err := t.Task(r.Task)
		if err != nil {
			return false, err
		}
		f.Subject = task.Subject
	}
	f.Feedback = fmt.Sprintf("The work was rejected by the %s:\n- %s\n", whoRejected(r), strings.Join(findings, "\n- "))
	if len(r.Review.Flags) > 0 {
		f.Feedback += "Its flags have not been passed:" + state.ListFlags(r.Review.Flags) + "\n"
	}
	f.Feedback += "Mend it with new commits. If a finding is wrong, say why in your summary; if all are, use --no-change."
	next, err := AddFollowUp(t, f)
	if err == nil {
		r.Review.Tasks = []state.TaskID{next.ID}
	}
	return toLead, err
}

func whoRejected(r *state.Request) string {
	if r.Review.By == state.Reviewer {
		return "reviewer"
	}
	return "lead"
}

// resolveFindings closes those of the rejections that an approval has followed.
func resolveFindings(t *state.Txn, r *state.Request) error {
	open, err := state.Findings.Open(t.View)
	if err != nil || len(open) == 0 {
		return err
	}
	earlier, err := earlierRejections(t.View, r)
	for _, x := range open {
		if slices.ContainsFunc(earlier, func(old *state.Request) bool { return slices.Contains(old.Review.Findings, x.ID) }) {
			x.Status, x.ResolvedBy, x.Resolution = state.FindingResolved, r.Review.By, fmt.Sprintf("Approved in %s.", r.ID)
			state.Findings.Close(t, x)
		}
	}
	return err
}

// releaseWithheld ends the wait of a task whose commits are parked. An approval in
// their clone completes it. Otherwise it goes back to its author, who has them.
func releaseWithheld(t *state.Txn, r *state.Request) (toLead bool, err error) {
	w, author := r.Review.Withheld, t.Charter.Members[r.From]
	task, err := t.OpenTask(w.Task)
	if err != nil {
		return false, err
	}
	task.Awaits = ""
	t.AboutTask(task.ID)
	if r.Status == state.Approved && author != nil && author.Clone == t.Me.Clone {
		return false, completeWithheld(t, r, task)
	}
	note := fmt.Sprintf("%s is approved. Its author's claim brings the commits back; all that is left is to finish the task again.", r.ID)
	if r.Status == state.Rejected {
		earlier, err := earlierRejections(t.View, r)
		if err != nil {
			return false, err
		}
		toLead = len(earlier)+1 >= mostRejections
		note = fmt.Sprintf("%s is rejected: %s\nIt was flagged for:%s\n", r.ID, r.Answer, state.ListFlags(r.Review.Flags)) +
			"Its author's claim brings the commits back. What is to go must be taken out of every one of them."
	}
	t.AddNote(task, note)
	switch {
	case toLead:
		task.Owner = t.Charter.Lead
	case author != nil && state.IsActive(author):
		err = assign(t, task, author, "")
	}
	state.Tasks.Put(t, task)
	return toLead, fail.First(err, t.WakeWaiting())
}

// completeWithheld does the rest of done. The person has passed the flags, and a reviewer has yet to read the work.
func completeWithheld(t *state.Txn, r *state.Request, task *state.Task) error {
	branches.HandOverWithheld(t, r.From, r.Review.Withheld)
	handed, err := t.HandoversOf(task.ID)
	if err != nil {
		return err
	}
	task.Owner, task.Files = r.From, state.FilesOf(handed)
	if _, err := new(screened).askReview(t, r.From, task); err != nil {
		return err
	}
	_, err = t.Finish(task, state.Completed)
	return err
}
