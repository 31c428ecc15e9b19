package flow

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"teamctl/internal/fail"
	"teamctl/internal/git"
	"teamctl/internal/team/branches"
	"teamctl/internal/team/state"
	"teamctl/ownership"
	"teamctl/worktree"
)

// Cancel closes a task without completing it. Its commits are parked, and tasks
// that waited for it go ahead.
func Cancel(ctx context.Context, s Session, id state.TaskID, reason string, force bool) (*state.Finished, error) {
	if err := state.CheckText("reason", reason); err != nil {
		return nil, err
	}
	var finished *state.Finished
	var published *state.Parking
	var keeper *state.Member
	op := takeBack{task: id, event: state.EventCancel, what: "cancel a task", force: force, note: reason}
	op.prepare = func(v *state.View) (err error) {
		published, keeper, err = undoHandovers(ctx, s, v, id)
		return err
	}
	err := op.run(ctx, s, func(t *state.Txn, task *state.Task) (err error) {
		if err := parkHandovers(t, task, published); err != nil {
			return err
		}
		t.Tell(task.Owner, state.Message{Kind: state.KindNotice, Task: id,
			Body: fmt.Sprintf("Task %d (%s), which was assigned to you, is cancelled.\n%s", id, task.Subject, reason)})
		t.Describe(state.EventCancel, "cancel task %d: %s", id, task.Subject)
		finished, err = t.Finish(task, state.Cancelled)
		return err
	})
	if err == nil && keeper != nil && published.Undo != "" {
		// The parked work is taken back on its branch now, before it builds on that.
		if _, err := branches.TakeIn(ctx, s, branches.Intake{Member: keeper.Name}); err != nil {
			s.Notef("%s must run `teamctl pull` before it changes the files of task %d again: %v", keeper.Name, id, err)
		}
	}
	return finished, err
}

// undoHandovers makes the commit that takes back what a task has handed over,
// unless that could conflict. If the task's holder keeps some of those files,
// it is returned too: its branch must get the commit at once.
func undoHandovers(ctx context.Context, s Session, v *state.View, id state.TaskID) (p *state.Parking, keeper *state.Member, err error) {
	own, err := v.HandoversOf(id)
	p = &state.Parking{Task: id, Commits: state.CommitsOf(own)}
	if err != nil || len(own) == 0 {
		return p, nil, err
	}
	if builtOn, err := builtOn(v, own); err != nil || builtOn {
		return p, nil, err
	}
	if keeper, err = keeperOf(v, own); err != nil {
		return nil, nil, err
	}
	if keeper != nil {
		// Out of reach, or in the middle of an edit, it would go on from what is taken back.
		w, err := branches.WorkOf(ctx, s, v, keeper)
		if err != nil {
			return nil, nil, err
		}
		if reachable := w.Tip != "" && w.Seat != nil && w.Unsaved.Empty() && branches.RequireOwnBranch(ctx, w.Seat, keeper) == nil; !reachable {
			return p, nil, nil
		}
	}
	p.Undo, err = revertHandovers(ctx, s, v, own)
	return p, keeper, err
}

// keeperOf returns the holder of the handovers' task, if it holds any of their
// files by more than that task.
func keeperOf(v *state.View, own []*state.Handover) (*state.Member, error) {
	task, err := v.OpenTask(own[0].Task)
	if err != nil || task.Status != state.InProgress {
		return nil, err
	}
	m := v.Charter.Members[task.Owner]
	kept := v.Exclusive(m, ownership.Union(ownership.Of(m.Owns), state.RegionOf(m.Absorbed)))
	if !slices.ContainsFunc(state.FilesOf(own), kept.Match) {
		return nil, nil
	}
	return m, nil
}

// revertHandovers returns no commit if taking them back conflicts.
func revertHandovers(ctx context.Context, s Session, v *state.View, own []*state.Handover) (undo git.Hash, err error) {
	var changes []worktree.Change
	for _, h := range own {
		more, err := branches.HandedChanges(ctx, s, v, h)
		if err != nil {
			return "", err
		}
		changes = append(changes, more...)
	}
	opts, err := branches.UndoOptions(s, v, s.Me(), "")
	if err != nil {
		return "", err
	}
	commits := state.CommitsOf(own)
	tip, err := worktree.Combine(ctx, s.Here(), commits[0], commits[1:], opts)
	if err == nil {
		undo, err = worktree.Revert(ctx, s.Here(), tip, changes, branches.UndoMessage(own[0].Task), opts)
	}
	if _, conflict := errors.AsType[*worktree.ConflictError](err); conflict {
		return "", nil
	}
	return undo, err
}

// builtOn reports whether another task has changed, or holds, a file that one
// task's handovers changed. Taking them back would then conflict with its work.
func builtOn(v *state.View, own []*state.Handover) (bool, error) {
	var files []string
	for _, h := range own {
		files = append(files, h.ExclusiveFiles()...)
	}
	holders, err := v.Holders("")
	if err != nil {
		return false, err
	}
	later, err := v.UnlandedSince(own[0].ID)
	return slices.ContainsFunc(holders, func(h state.Holder) bool {
		return h.Task != own[0].Task && slices.ContainsFunc(files, h.Region.Match)
	}) || slices.ContainsFunc(later, func(h *state.Handover) bool {
		return h.Task != own[0].Task && slices.ContainsFunc(h.Files, func(path string) bool { return slices.Contains(files, path) })
	}), err
}

// parkHandovers closes a cancelled task's handovers, which stay pinned.
func parkHandovers(t *state.Txn, task *state.Task, p *state.Parking) error {
	own, err := t.HandoversOf(task.ID)
	if err != nil || len(own) == 0 {
		return err
	}
	if !slices.Equal(state.CommitsOf(own), p.Commits) {
		return fail.TaskTaken.Errorf("more of task %d has just been handed over", task.ID).Hintf("run the command again if you still mean it")
	}
	for _, h := range own {
		state.Handovers.Close(t, h)
	}
	t.Park(*p)
	fate := "are taken back on every branch that has them"
	if p.Undo == "" {
		fate = "land with the other work that was built on them"
	}
	t.AddNote(task, fmt.Sprintf("Its handed-over commits are kept under %s/%s, and %s.", t.Charter.Name.Pins(),
		p.Commits[len(p.Commits)-1], fate))
	return nil
}
