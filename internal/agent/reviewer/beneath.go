package reviewer

import (
	"context"
	"slices"

	"teamctl/internal/git"
	"teamctl/internal/team/state"
)

// A task may be built on work that is then sent back. Its commits hold that work as it
// was, and the reviewer would reject it for faults that are another's to mend.

// withoutPremature leaves out the reviews of work whose foundation is still being mended.
func withoutPremature(ctx context.Context, repo git.Repo, v *state.View, open []*state.Request) (ripe []*state.Request, err error) {
	openTasks, err := state.Tasks.OpenNumbers(v)
	if err != nil {
		return nil, err
	}
	for _, request := range open {
		work, err := state.Collect(state.Handovers.Each(v, request.Review.Work))
		if err != nil {
			return nil, err
		}
		followUps, _, err := mendsBeneath(ctx, repo, v, work)
		if err != nil {
			return nil, err
		}
		if !slices.ContainsFunc(followUps, func(id state.TaskID) bool { return slices.Contains(openTasks, id) }) {
			ripe = append(ripe, request)
		}
	}
	return ripe, nil
}

// mendsBeneath returns the follow-ups of the unlanded work that some work is built on, and what they have handed over.
func mendsBeneath(
	ctx context.Context, repo git.Repo, v *state.View, work []*state.Handover,
) (followUps []state.TaskID, mends []*state.Handover, err error) {
	unlanded, err := state.Handovers.Open(v)
	if err != nil || len(work) == 0 {
		return nil, nil, err
	}
	sentBack := slices.DeleteFunc(slices.Clone(unlanded), func(h *state.Handover) bool {
		return len(h.FollowUps) == 0 || slices.ContainsFunc(work, func(own *state.Handover) bool { return own.ID == h.ID })
	})
	var tips []string
	for _, h := range work {
		tips = append(tips, string(h.Commit))
	}
	absent, err := repo.Beyond(ctx, state.CommitsOf(sentBack), tips...)
	for _, h := range sentBack {
		if !absent.Has(h.Commit) {
			followUps = append(followUps, h.FollowUps...)
		}
	}
	return followUps, slices.DeleteFunc(unlanded, func(h *state.Handover) bool { return !slices.Contains(followUps, h.Task) }), err
}
