package team

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"teamctl/internal/fail"
	"teamctl/internal/git"
	"teamctl/ownership"
	"teamctl/worktree"
)

// Cancel closes a task without completing it. Its commits are parked, and tasks
// that waited for it go ahead.
func (s *Session) Cancel(ctx context.Context, id TaskID, reason string, force bool) (*Finished, error) {
	if err := checkText("reason", reason); err != nil {
		return nil, err
	}
	var finished *Finished
	var published *parking
	var keeper *Member
	op := takeBack{task: id, event: EventCancel, what: "cancel a task", force: force, note: reason}
	op.prepare = func(v *view) (err error) {
		published, keeper, err = s.undoHandovers(ctx, v, id)
		return err
	}
	err := op.run(ctx, s, func(t *txn, task *Task) (err error) {
		if err := t.parkHandovers(task, published); err != nil {
			return err
		}
		t.tell(task.Owner, Message{Kind: KindNotice, Task: id, Body: fmt.Sprintf("Task %d (%s), which was assigned to you, is cancelled.\n%s", id, task.Subject, reason)})
		t.describe(EventCancel, "cancel task %d: %s", id, task.Subject)
		finished, err = t.finish(task, Cancelled)
		return err
	})
	if err == nil && keeper != nil && published.Undo != "" {
		if err := s.undoFor(ctx, keeper); err != nil {
			s.notef("%s must run `teamctl pull` before it changes the files of task %d again: %v", keeper.Name, id, err)
		}
	}
	return finished, err
}

// undoFor takes parked work back on m's branch now, before m builds on it.
func (s *Session) undoFor(ctx context.Context, m *Member) error {
	v, err := s.readLocal(ctx)
	if err != nil {
		return err
	}
	seat, err := s.SeatOf(m.Name)
	if err != nil || seat == nil {
		return err
	}
	_, err = s.bringIn(ctx, v, m, seat.Checkout, m.Branch, nil)
	return err
}

func (v *view) handoversOf(id TaskID) ([]*handover, error) {
	open, err := handovers.open(v)
	return slices.DeleteFunc(open, func(h *handover) bool { return h.Task != id }), err
}

// undoHandovers makes the commit that takes back what a task has handed over,
// unless that could conflict. If the task's holder keeps some of those files,
// it is returned too: its branch must get the commit at once.
func (s *Session) undoHandovers(ctx context.Context, v *view, id TaskID) (p *parking, keeper *Member, err error) {
	own, err := v.handoversOf(id)
	p = &parking{Task: id, Commits: commitsOf(own)}
	if err != nil || len(own) == 0 {
		return p, nil, err
	}
	if builtOn, err := v.builtOn(own); err != nil || builtOn {
		return p, nil, err
	}
	if keeper, err = v.keeperOf(own); err != nil {
		return nil, nil, err
	}
	if keeper != nil {
		// Out of reach, or in the middle of an edit, it would go on from what is taken back.
		w, err := s.workOf(ctx, v, keeper)
		if err != nil {
			return nil, nil, err
		}
		if reachable := w.tip != "" && w.seat != nil && w.unsaved.Empty() && requireOwnBranch(ctx, w.seat, keeper) == nil; !reachable {
			return p, nil, nil
		}
	}
	p.Undo, err = s.revertHandovers(ctx, v, own)
	return p, keeper, err
}

// keeperOf returns the holder of the handovers' task, if it holds any of their
// files by more than that task.
func (v *view) keeperOf(own []*handover) (*Member, error) {
	task, err := v.openTask(own[0].Task)
	if err != nil || task.Status != InProgress {
		return nil, err
	}
	m := v.charter.Members[task.Owner]
	kept := v.exclusive(m, ownership.Union(ownership.Of(m.Owns), regionOf(m.Absorbed)))
	if !slices.ContainsFunc(filesOf(own), kept.Match) {
		return nil, nil
	}
	return m, nil
}

// revertHandovers returns no commit if taking them back conflicts.
func (s *Session) revertHandovers(ctx context.Context, v *view, own []*handover) (undo git.Hash, err error) {
	var changes []worktree.Change
	for _, h := range own {
		more, err := s.changesOf(ctx, v, h)
		if err != nil {
			return "", err
		}
		changes = append(changes, more...)
	}
	opts, err := s.mergeOptions(v, s.me, "")
	if err != nil {
		return "", err
	}
	commits := commitsOf(own)
	tip, err := worktree.Combine(ctx, s.here, commits[0], commits[1:], opts)
	if err == nil {
		undo, err = worktree.Revert(ctx, s.here, tip, changes, undoMessage(own[0].Task), opts)
	}
	if _, conflict := errors.AsType[*worktree.ConflictError](err); conflict {
		return "", nil
	}
	return undo, err
}

// builtOn reports whether another task has changed, or holds, a file that one
// task's handovers changed. Taking them back would then conflict with its work.
func (v *view) builtOn(own []*handover) (bool, error) {
	var files []string
	for _, h := range own {
		files = append(files, h.exclusiveFiles()...)
	}
	holders, err := v.holders("")
	if err != nil {
		return false, err
	}
	later, err := handovers.open(v)
	return slices.ContainsFunc(holders, func(h holder) bool {
		return h.task != own[0].Task && slices.ContainsFunc(files, h.region.Match)
	}) || slices.ContainsFunc(later, func(h *handover) bool {
		return h.ID > own[0].ID && h.Task != own[0].Task && slices.ContainsFunc(h.Files, func(path string) bool { return slices.Contains(files, path) })
	}), err
}

// parkHandovers closes a cancelled task's handovers, which stay pinned.
func (t *txn) parkHandovers(task *Task, p *parking) error {
	own, err := t.handoversOf(task.ID)
	if err != nil || len(own) == 0 {
		return err
	}
	if !slices.Equal(commitsOf(own), p.Commits) {
		return fail.TaskTaken.Errorf("more of task %d has just been handed over", task.ID).Hintf("run the command again if you still mean it")
	}
	for _, h := range own {
		handovers.close(t, h)
	}
	t.park(*p)
	fate := "are taken back on every branch that has them"
	if p.Undo == "" {
		fate = "land with the other work that was built on them"
	}
	t.addNote(task, fmt.Sprintf("Its handed-over commits are kept under %s/%s, and %s.", t.charter.Name.pins(), p.Commits[len(p.Commits)-1], fate))
	return nil
}
