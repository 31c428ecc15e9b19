package run

import (
	"cmp"
	"context"
	"fmt"

	"teamctl/internal/fail"
	"teamctl/internal/team/clone"
	"teamctl/internal/team/notify"
	"teamctl/internal/team/recap"
	"teamctl/internal/team/state"
	"teamctl/internal/team/state/progress"
	"teamctl/internal/words"
)

// emptySummary has only what the proposal says.
func (p *Proposal) emptySummary(stop recap.Stop) *recap.Summary {
	s := recap.NewSummary(p.Team, cmp.Or(p.Into, p.Base))
	s.StoppedBy, s.LeftOut = stop, append(s.LeftOut, p.LeftOut...)
	return s
}

func (r *runner) summarise(ctx context.Context, stop recap.Stop) (*recap.Summary, error) {
	situation, err := r.look(ctx)
	if err != nil {
		return nil, err
	}
	n := r.last
	s := r.emptySummary(stop)
	s.PullRequests = r.lander.pullRequests
	s.SetUsage(n.spent)
	s.Kept, s.Stays, s.Deletion = !n.Charter.Deleted(), r.stays, r.deletion
	if r.Joining {
		s.Kept = !r.cleanedUp
	}
	if r.PR || r.over && len(n.progress.Unlanded()) > 0 {
		s.Branch = ""
	}
	now := situation.Progress
	if r.over {
		now = &progress.Progress{} // nothing is left to a team that has ended
	}
	err = s.Fill(n.View, now, func(item *progress.Item) (why, hint string) {
		why, hint = r.whyLeft(situation, item, stop)
		return why, r.aim(hint)
	})
	if err := fail.First(err, s.SetUndoneApart(r.Checkout, n.Charter.ID)); err != nil {
		return nil, err
	}
	if !r.over && !r.Joining {
		s.Check, s.Unchecked = r.Check, r.Check == "" && len(s.Landed) > 0
	}
	if s.Refused, err = clone.AllRefused(r.s); err != nil {
		return nil, err
	}
	saved, err := r.savedWork(ctx)
	if err != nil {
		return nil, err
	}
	s.Leftovers = state.OrEmpty(append(r.late, saved...))
	s.Cause, s.Hint = r.cause(situation, stop)
	if stop.Unasked() {
		r.notify(notify.Event{
			Kind: notify.RunStopped, Key: fmt.Sprint(situation.Now.UnixMilli()),
			Message: fmt.Sprintf("The run has stopped with %s left: %s.", words.Count(len(s.Left), "task"), cmp.Or(s.Cause, stop.Words())),
			Hint:    cmp.Or(s.Hint, "see what is left with `teamctl status`"),
		})
	}
	s.Hint = r.aim(s.Hint)
	return s, nil
}
