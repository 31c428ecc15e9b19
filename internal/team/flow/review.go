package flow

import (
	"context"
	"fmt"
	"strings"

	"teamctl/internal/safetext"
	"teamctl/internal/team/filequeue"
	"teamctl/internal/team/state"
)

// ReviewerVerdict is what run's reviewer has answered to one review.
type ReviewerVerdict struct {
	Request  state.RequestID
	Approve  bool
	Findings []string
	OfPlan   bool // it approves the whole change too
}

// RecordVerdict stores the reviewer's verdict and acts on it. It returns nil if the
// review has meanwhile been answered, or replaced by one of newer commits.
func RecordVerdict(ctx context.Context, s Session, verdict ReviewerVerdict) (answered *state.Request, err error) {
	err = filequeue.Decide(ctx, s, func(t *state.Txn) error {
		answered = nil
		r, err := reviewersRequest(t, verdict.Request)
		if r == nil {
			return err
		}
		status, severity := state.Approved, state.Low
		if !verdict.Approve {
			status, severity = state.Rejected, state.High
		}
		r.Review.By, r.Review.OfPlan = state.Reviewer, verdict.OfPlan
		for _, text := range verdict.Findings {
			place, _ := state.PlaceIn(text) // not every finding has one
			x := &state.Finding{
				ID: state.Findings.Next(t), By: state.Reviewer, At: t.Now, Status: state.FindingOpen,
				Task: r.Task, Place: place, Severity: severity, Text: text,
			}
			state.Findings.Put(t, x)
			r.Review.Findings = append(r.Review.Findings, x.ID)
		}
		answered = r
		t.Describe(state.EventReviewed, "record that the reviewer has %s %s", status, r.ID)
		_, err = settleReview(t, r, status, verdict.Findings)
		return err
	})
	return answered, err
}

// reviewersRequest returns a review if it is still the reviewer's to answer.
func reviewersRequest(t *state.Txn, id state.RequestID) (*state.Request, error) {
	if err := t.Charter.RequireLead(t.Me, "answer for the reviewer"); err != nil {
		return nil, err
	}
	r, err := t.Request(string(id))
	if r == nil || r.Kind != state.ReviewRequest || r.Status != state.Unanswered || t.Charter.WaitsForLead(r) {
		return nil, err
	}
	return r, nil
}

// LeaveToLead passes on reviews to which the reviewer has given no verdict.
func LeaveToLead(ctx context.Context, s Session, ids []state.RequestID) error {
	return s.Decide(ctx, func(t *state.Txn) error {
		left := 0
		for _, id := range ids {
			r, err := reviewersRequest(t, id)
			if err != nil {
				return err
			}
			if r != nil {
				r.Review.ForLead, r.Review.Retry = "the reviewer gave none", true
				state.Requests.Put(t, r)
				t.TellOfReview(r)
				left++
			}
		}
		if left > 0 {
			t.Describe(state.EventReview, "leave to the lead what the reviewer has not answered")
		}
		return nil
	})
}

// SetReviewing says whether the team has a reviewer from now on. One that has gets
// again what an earlier reviewer did not answer; in one that has not, only flagged work waits.
func SetReviewing(ctx context.Context, s Session, on bool) error {
	return s.DecideAsLead(ctx, "choose the reviewer", func(t *state.Txn) error {
		open, err := t.OpenRequests(state.ReviewRequest)
		if err != nil {
			return err
		}
		changed := t.Charter.Policy.Review != on
		if changed {
			t.EditCharter(func(c *state.Charter) { c.Policy.Review = on })
		}
		for _, r := range open {
			rejectedBefore := r.Review.ForLead != "" && !r.Review.Retry
			switch {
			case !on && len(r.Review.Flags) == 0 && !rejectedBefore:
				t.Settle(r, state.Withdrawn, "")
				changed = true
			case r.Review.Retry:
				r.Review.ForLead, r.Review.Retry = "", false
				state.Requests.Put(t, r)
				changed = true
			}
		}
		if changed {
			t.Describe(state.EventConfig, "set review to %t", on)
		}
		return nil
	})
}

// AskWholeReview opens the review of all the team's work, if that is due.
func AskWholeReview(ctx context.Context, s Session) error {
	return s.DecideAsLead(ctx, "ask for a review", func(t *state.Txn) error {
		due, err := t.WholeReviewDue()
		if due {
			t.AskReview(&state.Request{From: t.Me.Name, Review: &state.Review{Whole: true}}, nil)
			t.Describe(state.EventReview, "ask for a review of the whole change")
		}
		return err
	})
}

// addMissing makes tasks of what the whole change lacks. The reviewer gets one
// round of them: what it finds after that stays an open finding, for the lead.
func addMissing(t *state.Txn, r *state.Request, findings []string) error {
	previous, err := t.LastReview(func(old *state.Request) bool { return old.Review.Whole && old.ID != r.ID })
	if err != nil {
		return err
	}
	if err := resolveFindings(t, r); err != nil {
		return err
	}
	if previous != nil && len(previous.Review.Tasks) > 0 && r.Review.By == state.Reviewer {
		return nil
	}
	for i, text := range findings {
		subject, _, _ := strings.Cut(text, "\n")
		task := &state.Task{
			Subject: safetext.Excerpt(subject, 120), Status: state.Pending,
			Description: fmt.Sprintf("The %s has read the whole change against the plan, and found:\n%s", whoRejected(r), text),
		}
		if err := CreateTask(t, task, ""); err != nil {
			return err
		}
		r.Review.Tasks = append(r.Review.Tasks, task.ID)
		if i >= len(r.Review.Findings) {
			continue
		}
		x, err := state.Findings.Get(t.View, r.Review.Findings[i])
		if err != nil {
			return err
		}
		x.Status, x.ResolvedBy, x.Resolution = state.FindingResolved, r.Review.By, fmt.Sprintf("It is task %d.", task.ID)
		state.Findings.Close(t, x)
	}
	return t.WakeWaiting()
}
