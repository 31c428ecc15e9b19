package flow

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"teamctl/internal/fail"
	"teamctl/internal/safetext"
	"teamctl/internal/team/branches"
	"teamctl/internal/team/checkout"
	"teamctl/internal/team/clone"
	"teamctl/internal/team/state"
)

// passDoneCheck runs done.check on the commit that me is about to hand over, in
// a scratch worktree: only what is committed counts, and the check leaves nothing
// among the member's files.
func passDoneCheck(ctx context.Context, s Session, v *state.View, me *state.Member, w *branches.Work) error {
	local, err := s.Local()
	if err != nil || local.Done.Check == "" || w.Tip == "" {
		return err
	}
	task, err := v.CurrentTask(me.Name)
	if err != nil {
		return err
	}
	var id state.TaskID
	if task != nil {
		id = task.ID
	}
	earlier, err := v.HandoversOf(id)
	if err != nil {
		return err
	}
	// A follow-up answers for earlier commits, even if it adds none.
	hasWork := len(w.Changes) > 0 || task != nil && (task.Mends || len(earlier) > 0) ||
		slices.ContainsFunc(earlier, func(h *state.Handover) bool { return h.Member == me.Name && h.Summary == "" })
	// Whatever done refuses anyway is said at once.
	if !hasWork || !w.Unsaved.Empty() || task != nil && v.AwaitsPlan(task) || branches.AuditFiles(v, me, w) != nil {
		return nil //nolint:nilerr // the audit is made again, and then reported
	}
	checker := checkout.Checker{Command: local.Done.Check, Limit: cmp.Or(local.Merge.Timeout, checkout.UnwatchedLimit), SetUpAt: w.Tip}
	failure, err := checker.Run(ctx, s, w.Tip, func(int) {})
	if err != nil {
		return err
	}
	if failure == nil {
		return requireUnchanged(ctx, s, v, me, w)
	}
	_, _ = clone.UpdateAgent(s, me.Name, func(a *clone.Agent) { a.FailedCheck = id }) // failing that, it gets a turn more
	refusal := fail.CheckFailed.Errorf("your work at %s does not pass done.check: %s", w.Tip.Short(), failure.Reason)
	if failure.Output != "" {
		refusal.Message += "\n" + strings.TrimSuffix(safetext.Frame("the end of its output", failure.Output), "\n")
	}
	return refusal.Hintf("nothing was handed over; commit a fix and run this again, or if your work is not the cause, say so with `teamctl send %s TEXT`", v.Charter.Lead)
}

// requireUnchanged refuses to free files that were worked on while the check ran.
func requireUnchanged(ctx context.Context, s Session, v *state.View, me *state.Member, w *branches.Work) error {
	now, err := branches.WorkOf(ctx, s, v, me)
	if err != nil {
		return err
	}
	if now.Tip != w.Tip {
		return fail.CheckFailed.Errorf("%s moved to %s while done.check ran on %s", me.Branch, now.Tip.Short(), w.Tip.Short()).
			Hintf("nothing was handed over; run this again")
	}
	if unsaved := now.RequireSaved(me); unsaved != nil {
		return unsaved
	}
	return nil
}
