package branches

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"teamctl/internal/fail"
	"teamctl/internal/git"
	"teamctl/internal/team"
	"teamctl/internal/team/clone"
	"teamctl/internal/team/state"
	"teamctl/worktree"
)

// Tidy deletes this clone's task branches that keep nothing: their work has
// landed or is parked. Those that it has pushed go too. A member who is still on
// one and has nothing in its hands goes back to its own branch. Nothing depends on
// it, so a failure is only a note.
func Tidy(ctx context.Context, s Session) {
	if err := tidy(ctx, s); err != nil && ctx.Err() == nil {
		s.Notef("landed branches could not be cleared away: %v", err)
	}
}

func tidy(ctx context.Context, s Session) error {
	v, err := s.ReadLocal(ctx)
	if err != nil || !v.Charter.MayHaveTaskBranches() || s.Seat() == nil {
		return err
	}
	var members []*state.Member
	var patterns []git.Ref
	for _, m := range v.Charter.Members {
		if m.Branch != "" && m.Clone == s.Seat().Clone {
			members, patterns = append(members, m), append(patterns, state.TaskBranches(m.OwnBranch()).Ref(), s.Team().Saved(m.Name))
			patterns = append(patterns, git.OnRemote("*", state.TaskBranches(m.OwnBranch())).Copy)
		}
	}
	if len(members) == 0 {
		return nil
	}
	refs, err := s.Here().Repo().Refs(ctx, patterns...)
	if err != nil {
		return err
	}
	for _, m := range members {
		spent, err := spentBranches(ctx, s, v, m, refs)
		if err == nil && len(spent) > 0 {
			err = dropBranches(ctx, s, m.Name, spent)
		}
		if err != nil {
			return err
		}
	}
	return tidyRemotes(ctx, s, refs)
}

// tidyRemotes deletes the task branches that this clone has pushed, once the base
// on the same remote has their work. Their copies are among the refs.
func tidyRemotes(ctx context.Context, s Session, refs map[git.Ref]git.Hash) error {
	maps.DeleteFunc(refs, func(ref git.Ref, _ git.Hash) bool { return !strings.HasPrefix(string(ref), "refs/remotes/") })
	if len(refs) == 0 {
		return nil
	}
	v, err := s.ReadLocal(ctx)
	if err != nil {
		return err
	}
	mark, err := v.Landed()
	if err != nil || mark.Tip == "" {
		return err
	}
	repo := s.Here().Repo()
	remote, base := baseOnRemote(ctx, s, v)
	// An error means that the remote has no base, as far as this clone knows.
	if pushed, _ := repo.IsAncestor(ctx, mark.Base, git.Hash(git.OnRemote(remote, base.Namesake()).Copy)); !pushed {
		return nil
	}
	spent, copies := map[git.Branch]git.Hash{}, map[git.Ref]git.Hash{}
	for ref, tip := range refs {
		branch := ref.Namesake()
		if m := v.Charter.OnBranch(branch); m == nil || m.Branch == branch || ref != git.OnRemote(remote, branch).Copy {
			continue
		}
		changes, err := worktree.OwnChanges(ctx, repo, tip, []git.Hash{mark.Tip})
		if err != nil {
			return err
		}
		if onlyMerges(changes) {
			spent[branch], copies[ref] = tip, ""
		}
	}
	if len(spent) == 0 {
		return nil
	}
	err = repo.WithoutHooks().Remote(remote, team.FetchPatience).DeleteBranches(ctx, spent)
	if failure, ok := errors.AsType[*git.TransportError](err); ok && (failure.Mishap == git.Stale || failure.Mishap == git.Refused) {
		// It is gone already, has gained commits, or must stay: there is no use in asking again.
		return repo.SetRefs(ctx, copies)
	}
	return err
}

// spentBranches lists, with their tips, those of the refs that are m's task
// branches and have nothing of their own to keep.
func spentBranches(
	ctx context.Context, s Session, v *state.View, m *state.Member, refs map[git.Ref]git.Hash,
) (map[git.Branch]git.Hash, error) {
	held, err := v.Holding(m.Name)
	if err != nil {
		return nil, err
	}
	spent := map[git.Branch]git.Hash{}
	var kept []git.Hash
	for ref, tip := range refs {
		branch, _ := ref.Branch()
		if strings.HasPrefix(string(ref), string(s.Team().Saved(m.Name))+"/") {
			kept = append(kept, tip)
		} else if id := m.TaskOn(branch); id != 0 && id != held.Task {
			spent[branch] = tip
		}
	}
	if len(spent) == 0 {
		return nil, nil
	}
	unlanded, err := state.Handovers.Open(v)
	if err != nil {
		return nil, err
	}
	for _, h := range unlanded {
		if h.Member == m.Name {
			delete(spent, m.TaskBranch(h.Task))
		}
	}
	if len(spent) == 0 {
		return nil, nil
	}
	for branch, tip := range spent {
		changes, err := OwnChanges(ctx, s, v, m, tip, kept...)
		if err != nil {
			return nil, err
		}
		if !onlyMerges(changes) {
			delete(spent, branch)
		}
	}
	return spent, nil
}

// dropBranches deletes a member's spent branches, unless it is changing branches
// itself or has come back to one.
func dropBranches(ctx context.Context, s Session, name state.MemberName, spent map[git.Branch]git.Hash) error {
	unlockCheckout, err := lockCheckout(ctx, s, &clone.Seat{Member: name}, 0)
	defer unlockCheckout()
	if fail.Busy.Is(err) {
		return nil
	} else if err != nil {
		return err
	}
	v, err := s.ReadLocal(ctx)
	if err != nil {
		return err
	}
	if m := v.Charter.Members[name]; spent[m.Branch] != "" && !goHome(ctx, s, v, m) {
		delete(spent, m.Branch)
	}
	if len(spent) == 0 {
		return nil
	}
	// Deleting a branch rewrites the configuration.
	unlock, err := clone.LockSeats(ctx, s.Here())
	if err != nil {
		return err
	}
	defer unlock()
	var refs []git.Ref
	for branch := range spent {
		refs = append(refs, branch.Ref())
	}
	now, err := s.Here().Repo().Refs(ctx, refs...)
	maps.DeleteFunc(spent, func(branch git.Branch, tip git.Hash) bool {
		// A member that has just claimed is still on its last task's branch.
		_, checkedOut, _ := s.Here().Holding(ctx, branch)
		return checkedOut || now[branch.Ref()] != tip
	})
	if err != nil || len(spent) == 0 {
		return err
	}
	return s.Here().Repo().DeleteBranches(ctx, slices.Sorted(maps.Keys(spent)))
}

// goHome takes a member with nothing in its hands and nothing uncommitted back to
// its own branch, and reports whether it has left its task's.
func goHome(ctx context.Context, s Session, v *state.View, m *state.Member) bool {
	idle := func(v *state.View) bool {
		held, err := v.Holding(m.Name)
		return err == nil && held.Task == 0 && len(held.Grants) == 0 && v.Charter.Members[m.Name].Branch == m.Branch
	}
	w := &Work{}
	if !idle(v) || FindUnsaved(ctx, s, v, m, w) != nil || !w.Unsaved.Empty() {
		return false
	}
	if _, err := follow(ctx, s, v, m.On(m.Home)); err != nil {
		return false
	}
	// If this fails, the member's next command takes its checkout back.
	home := false
	err := s.Decide(ctx, func(t *state.Txn) error {
		home = idle(t.View)
		if home {
			t.PutOnBranch(m.Name, m.Home)
			t.AboutMember(m.Name)
			t.Describe(state.EventTidy, "put %s back on %s", m.Name, m.Home)
		}
		return nil
	})
	return home && err == nil
}
