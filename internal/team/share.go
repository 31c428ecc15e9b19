package team

import (
	"context"
	"fmt"
	"slices"

	"teamctl/internal/fail"
	"teamctl/internal/git"
)

// EventShare is a handover that frees no files: a teammate's commits, taken mid-task.
const EventShare Event = "share"

// share hands over a teammate's commits so far, and returns all of its unlanded work.
func (s *Session) share(ctx context.Context, v *view, name string) ([]git.Hash, error) {
	from, err := v.charter.Find(name)
	if err != nil {
		return nil, err
	}
	if from.Name == s.me || from.Branch == "" {
		return nil, fail.NoBranch.Errorf("%s has no other branch to pull from", from.Name).Hintf("run `teamctl pull`, or pass --from a teammate with a worktree")
	}
	w, err := s.committedWorkOf(ctx, v, from)
	if err != nil {
		return nil, err
	}
	var work []*handover
	err = s.decide(ctx, func(t *txn) error {
		held, err := t.holding(from.Name)
		if err != nil {
			return err
		}
		if len(w.files) > 0 && held.Handed != w.tip && !from.Stopped {
			if err := t.handOver(t.charter.Members[from.Name], w, EventShare); err != nil {
				return fail.Explain(err).Hintf("ask %s to mend them: `teamctl send %[1]s TEXT`", from.Name)
			}
			t.aboutTask(held.Task)
			t.aboutMember(from.Name)
			t.tell(from.Name, Message{Kind: KindNotice, Task: held.Task, Body: fmt.Sprintf(
				"I have pulled your commits up to %s. Your files are still yours; change those commits with new ones from now on, not by amending.", w.tip.Short())})
			t.describe(EventShare, "pull %s's commits up to %s", from.Name, w.tip.Short())
		}
		work, err = handovers.open(t.view)
		return err
	})
	work = slices.DeleteFunc(work, func(h *handover) bool { return h.Member != from.Name })
	if err == nil && len(w.files) == 0 {
		how := "commit"
		if from.Clone != s.seat.Clone {
			how = "commit, then run `teamctl push`"
		}
		s.notef("%s has no new commits to hand over; if you expect some, ask it to %s", from.Name, how)
	}
	return commitsOf(work), err
}

// committedWorkOf is workOf without the checkout. Of a member in another clone
// it reads the branch that it has pushed.
func (s *Session) committedWorkOf(ctx context.Context, v *view, m *Member) (*work, error) {
	ref := m.Branch.Ref()
	if m.Clone != s.seat.Clone {
		state, _ := s.Link()
		pushed := git.OnRemote(state.Name, m.Branch)
		if err := s.fetchBranch(ctx, pushed); err != nil {
			return nil, err
		}
		ref = pushed.Copy
	}
	w := &work{}
	return w, s.findChanges(ctx, v, m, ref, w)
}
