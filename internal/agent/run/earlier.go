package run

import (
	"cmp"
	"context"
	"slices"

	"teamctl/internal/fail"
	"teamctl/internal/git"
	"teamctl/internal/plan/planfile"
	"teamctl/internal/team/branches"
	"teamctl/internal/team/flow"
	"teamctl/internal/team/state"
	"teamctl/internal/team/state/progress"
	"teamctl/worktree"
)

// An outcome is how an item of a plan ended in an earlier run.
type outcome string

const (
	itemDone      outcome = "done"
	itemCancelled outcome = "cancelled"
)

// reason says why such an item gets no task.
func (o outcome) reason() string {
	if o == itemCancelled {
		return "it was cancelled in an earlier run"
	}
	return "an earlier run has done it"
}

// An endedItem is an item of the plan that an earlier team has closed.
type endedItem struct {
	planfile.Identity
	Outcome outcome      `toml:"outcome"`
	Team    state.ID     `toml:"team,omitempty"`
	Task    state.TaskID `toml:"task,omitzero"`
}

// ended returns all that earlier teams have closed, those known only by their subjects first.
func (r *record) ended() []endedItem {
	var items []endedItem
	for _, subject := range r.Earlier {
		items = append(items, endedItem{Identity: planfile.IdentityOfSubject(subject), Outcome: itemDone})
	}
	return append(items, r.Ended...)
}

func knownOf(items []endedItem) []planfile.Known {
	known := make([]planfile.Known, len(items))
	for i, item := range items {
		known[i] = planfile.Known{Identity: item.Identity, Closed: true}
	}
	return known
}

// hasRun reports whether the runs under this name were of this plan.
func (st *storedTeam) hasRun(plan *planfile.Plan) bool {
	if st.record.Origin != plan.Origin {
		return false
	}
	had := knownOf(st.record.ended())
	if st.view == nil { // the run was cut short before it had a team, or the team has been cleaned away
		return continues(plan, st.record.Plan, had, false)
	}
	imported, importsErr := flow.ImportsOf(st.view, plan.Origin)
	open, err := state.Tasks.OpenNumbers(st.view)
	if importsErr == nil && err == nil { // a damaged record fails whatever is done next
		had = append(had, imported.Known(open)...)
	}
	return continues(plan, st.record.Plan, had, st.live())
}

// continues tells a plan that had this title and these items, even if it was
// edited since, from another that has taken its file.
func continues(plan *planfile.Plan, title string, had []planfile.Known, live bool) bool {
	had = slices.DeleteFunc(slices.Clone(had), func(k planfile.Known) bool { return k.Again })
	kept := len(slices.DeleteFunc(plan.Recognise(had), func(at int) bool { return at < 0 }))
	sameTitle := plan.Name == title
	switch {
	case len(had) == 0 || live && sameTitle && (kept > 0 || len(had) == 1):
		return true
	case plan.Format != planfile.Checklist: // an export drops what is finished
		return kept > 0
	}
	return 2*(kept+plan.Finished) > len(had) && (kept > 0 || sameTitle)
}

// inherit notes what the deleted team of this name has done, unless the base has lost it since.
func (st *storedTeam) inherit(ctx context.Context, base git.Branch) error {
	r, v := st.record, st.view
	if v != nil && r.Counted != v.Charter.ID {
		ended, endedErr := endedIn(v, r.Origin)
		mark, err := v.Landed()
		changes, changesErr := v.Changes()
		if err := fail.First(endedErr, err, changesErr); err != nil {
			return err
		}
		r.Teams = append(r.Teams, v.Charter.ID)
		r.Changes = append(r.Changes, slices.DeleteFunc(changes, func(c state.Change) bool { return c.Because == state.BecauseBlocker })...)
		r.Ended = append(r.Ended, ended...)
		r.Counted, r.LandedIn = v.Charter.ID, cmp.Or(mark.Base, r.LandedIn)
	}
	if r.LandedIn == "" {
		return nil
	}
	repo := st.here.Repo()
	tip, err := repo.Resolve(ctx, string(base.Ref()))
	if err != nil {
		return err
	}
	if kept, _ := worktree.Landed(ctx, repo, r.LandedIn, tip); kept { // it may be gone altogether
		return nil
	}
	lost, canTell, err := branches.LostTasks(ctx, repo, st.name, r.LandedIn, tip)
	if err != nil && tip != "" {
		return err
	}
	r.forget(lost)
	r.LandedIn = tip
	if !canTell || !slices.ContainsFunc(r.Ended, func(item endedItem) bool { return item.Outcome == itemDone }) {
		r.Earlier, r.Ended, r.Teams, r.LandedIn = nil, nil, nil, ""
	}
	return ctx.Err()
}

// forget has tasks done again. Each run numbers its own, and the latest are the ones that a branch loses.
func (r *record) forget(ids []state.TaskID) {
	for _, id := range ids {
		for at, item := range slices.Backward(r.Ended) {
			if item.Task == id && item.Outcome == itemDone {
				r.Ended = slices.Delete(r.Ended, at, at+1)
				break
			}
		}
	}
}

// endedIn returns the items of a plan that a team has cancelled, or done and landed or gathered.
func endedIn(v *state.View, origin string) ([]endedItem, error) {
	p, progressErr := progress.Of(v, progress.AnyBranch)
	imported, err := flow.ImportsOf(v, origin)
	if err := fail.First(progressErr, err); err != nil {
		return nil, err
	}
	var ended []endedItem
	for _, item := range imported.Tasks {
		task, err := v.Task(item.ID)
		switch {
		case err != nil:
			return nil, err
		case task.Status == state.Cancelled:
			ended = append(ended, endedItem{Identity: item.Identity, Outcome: itemCancelled, Team: v.Charter.ID, Task: task.ID})
		case !task.Open() && (p.Item(task.ID) == nil || p.Item(task.ID).Settled()):
			ended = append(ended, endedItem{Identity: item.Identity, Outcome: itemDone, Team: v.Charter.ID, Task: task.ID})
		}
	}
	return ended, nil
}
