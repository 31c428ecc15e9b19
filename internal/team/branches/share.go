package branches

import (
	"context"
	"fmt"
	"slices"

	"teamctl/internal/fail"
	"teamctl/internal/git"
	"teamctl/internal/team/state"
)

// share hands over a teammate's commits so far, and returns all of its unlanded work.
func share(ctx context.Context, s Session, v *state.View, name string) ([]git.Hash, error) {
	from, err := v.Charter.Find(name)
	if err != nil {
		return nil, err
	}
	if from.Name == s.Me() || from.Branch == "" {
		return nil, fail.NoBranch.Errorf("%s has no other branch to pull from", from.Name).
			Hintf("run `teamctl pull`, or pass --from a teammate with a worktree")
	}
	// Anybody may have pushed to its branch, so in a signed team its own push hands over.
	w := &Work{}
	if !v.Charter.Signed() || from.Clone == s.Seat().Clone {
		if w, err = committedWorkOf(ctx, s, v, from); err != nil {
			return nil, err
		}
	}
	var work []*state.Handover
	err = s.Decide(ctx, func(t *state.Txn) error {
		held, err := t.Holding(from.Name)
		if err != nil {
			return err
		}
		if len(w.Files) > 0 && held.Handed != w.Tip && !from.Stopped {
			if err := HandOver(t, t.Charter.Members[from.Name], w, state.EventShare); err != nil {
				return fail.Explain(err).Hintf("ask %s to mend them: `teamctl send %[1]s TEXT`", from.Name)
			}
			t.AboutTask(held.Task)
			t.AboutMember(from.Name)
			t.Tell(from.Name, state.Message{Kind: state.KindNotice, Task: held.Task, Body: fmt.Sprintf(
				"I have pulled your commits up to %s. Your files are still yours; change those commits with new ones from now on, not by amending.",
				w.Tip.Short())})
			t.Describe(state.EventShare, "pull %s's commits up to %s", from.Name, w.Tip.Short())
		}
		work, err = state.Handovers.Open(t.View)
		return err
	})
	work = slices.DeleteFunc(work, func(h *state.Handover) bool { return h.Member != from.Name })
	if err == nil && len(w.Files) == 0 && (len(work) == 0 || !v.Charter.Signed()) {
		how := "commit"
		if from.Clone != s.Seat().Clone {
			how = "commit, then run `teamctl push`"
		}
		s.Notef("%s has no new commits to hand over; if you expect some, ask it to %s", from.Name, how)
	}
	return state.CommitsOf(work), err
}

// vouch hands over what the caller has pushed, since in a signed team no other
// clone may do that for it.
func vouch(ctx context.Context, s Session) error {
	v, me, err := s.ReadAsActor(ctx)
	if err != nil {
		return err
	}
	w, err := committedWorkOf(ctx, s, v, me)
	if err != nil || len(w.Files) == 0 {
		return err
	}
	return s.Decide(ctx, func(t *state.Txn) error {
		held, err := t.Holding(me.Name)
		if err != nil || held.Handed == w.Tip {
			return err
		}
		t.AboutTask(held.Task)
		t.Describe(state.EventShare, "offer its commits up to %s to whoever pulls", w.Tip.Short())
		return HandOver(t, t.Me, w, state.EventShare)
	})
}

// committedWorkOf is WorkOf without the checkout. Of a member in another clone
// it reads the branch that it has pushed.
func committedWorkOf(ctx context.Context, s Session, v *state.View, m *state.Member) (*Work, error) {
	ref := m.Branch.Ref()
	if m.Clone != s.Seat().Clone {
		state, _ := s.Link()
		pushed := git.OnRemote(state.Name, m.Branch)
		if err := FetchBranch(ctx, s, pushed); err != nil {
			return nil, err
		}
		ref = pushed.Copy
	}
	w := &Work{}
	return w, findChanges(ctx, s, v, m, ref, w)
}
