package authority

import (
	"teamctl/internal/fail"
	"teamctl/internal/team/state"
)

func (j *judge) task(e edit[*state.Task]) error {
	old, now := orZero(e.old), e.now
	if err := fail.First(
		unless(e.closed != now.Open(), "closes task %d without ending it, or the reverse", now.ID),
		plan(old, now),
		j.awaiting(e.old, now),
		unless(extends(now.Notes, old.Notes) && state.Every(now.Notes[min(len(old.Notes), len(now.Notes)):],
			func(n state.TaskNote) bool { return j.own(n.By) }),
			"changes the notes of task %d, or adds one as another member", now.ID),
	); err != nil {
		return err
	}
	switch {
	case e.old == nil && now.Issue != "":
		return breach("imports task %d from an issue, which is for the lead's clone to do", now.ID)
	case e.old == nil:
		// A follow-up goes to the author of the work that it mends.
		return unless(j.own(now.CreatedBy) && now.Status == state.Pending && (now.Owner == "" || j.own(now.Owner) || now.Mends),
			"adds task %d as another member, or assigns it, which is for the lead's clone to do", now.ID)
	case e.wasClosed:
		want := *old
		want.FollowUps = now.FollowUps
		return unless(extends(now.FollowUps, old.FollowUps) && same(&want, now), "changes task %d, which has ended", now.ID)
	}
	return fail.First(j.wording(old, now), j.passage(old, now))
}

// plan refuses a verdict, also one carried over to another plan or holder.
func plan(old, now *state.Task) error {
	unchanged := now.PlanState == old.PlanState && now.PlanRequest == old.PlanRequest && now.Owner == old.Owner && now.Status != state.Pending
	return unless((!isVerdict(now.PlanState) || unchanged) && (old.Cleared || !now.Cleared || !now.Plan) &&
		(now.Rejections == old.Rejections || now.Status == state.Pending),
		"gives the verdict on the plan for task %d, which is for the lead's clone to do", now.ID)
}

// wording lets only its creator change what a task asks for, while it is pending.
func (j *judge) wording(old, now *state.Task) error {
	asks := func(t *state.Task) state.Task {
		return state.Task{Subject: t.Subject, Description: t.Description, Owns: t.Owns, After: t.After, Plan: t.Plan}
	}
	origin := now.CreatedBy == old.CreatedBy && now.Follows == old.Follows && now.Mends == old.Mends && now.Issue == old.Issue
	return unless(origin && (same(asks(old), asks(now)) || old.Status == state.Pending && j.own(old.CreatedBy)),
		"edits task %d, which is for the lead's clone to do", now.ID)
}

// passage lets a member claim what is free or meant for it, and finish or hand on
// what it has.
func (j *judge) passage(old, now *state.Task) error {
	mine := j.own(old.Owner)
	switch {
	case now.Status == state.Cancelled:
		return breach("cancels task %d, which is for the lead's clone to do", now.ID)
	case old.Status == state.InProgress && !mine:
		return breach("changes task %d, which %s holds", now.ID, old.Owner)
	case now.Status == state.Pending:
		return unless(mine || now.Owner == old.Owner && now.For == old.For, "assigns task %d, which is for the lead's clone to do", now.ID)
	case old.Status == state.Pending:
		return unless(now.Status == state.InProgress && j.own(now.Owner) && (mine || old.Owner == ""),
			"takes task %d for or from another member, or completes it unclaimed", now.ID)
	case now.Status == state.Completed && j.before.AwaitsPlan(old):
		return breach("completes task %d without an approved plan", now.ID)
	}
	return unless(now.Owner == old.Owner, "has %s hold task %d without claiming it", now.Owner, now.ID)
}
