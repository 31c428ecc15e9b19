package branches

import (
	"context"
	"maps"
	"slices"
	"strings"

	"teamctl/internal/git"
	"teamctl/internal/team/state"
	"teamctl/worktree"
)

// LandedWork tells which commits have landed, for whoever clears a member's or a
// team's refs away. It outlives the checkout that it was made in. What it cannot
// tell has not landed.
type LandedWork struct {
	repo         git.Repo
	base, bridge git.Hash
	linear       bool
	gathered     []git.Hash // the handovers that a gathered branch has, as they are or as copies
	// Unlanded is the open handovers that the base lacks.
	Unlanded []*state.Handover
}

// ReadLandedWork looks at the base. A damaged team must not stop the clearing up, so it never fails.
func ReadLandedWork(ctx context.Context, s Session, v *state.View) *LandedWork {
	l := &LandedWork{repo: git.Inside(s.Here().CommonDir), linear: v.Charter.Linear()}
	l.Unlanded, _ = state.Handovers.Open(v)
	l.base, _ = BaseTip(ctx, s, v)
	if l.base == "" {
		return l
	}
	mark, unread := v.Landed()
	if unread != nil {
		return l
	}
	for _, g := range mark.Gathered {
		tip, _ := l.repo.Resolve(ctx, string(g.Branch.Ref()))
		if stillThere, _ := l.repo.IsAncestor(ctx, g.Commit, tip); !stillThere {
			continue
		}
		for _, h := range l.Unlanded {
			if slices.Contains(g.Handovers, h.ID) {
				l.gathered = append(l.gathered, h.Commit)
			}
		}
	}
	switch found, err := FindLanded(ctx, s, v, l.base); {
	case found != nil && err == nil:
		l.bridge = found.Tip
		l.Unlanded = slices.DeleteFunc(l.Unlanded, func(h *state.Handover) bool { return slices.Contains(found.Handovers, h.ID) })
	case err == nil:
		l.bridge = mark.Bridge()
	}
	return l
}

// Has reports whether the base has all of a commit's work, as it is or by content.
func (l *LandedWork) Has(ctx context.Context, commit git.Hash) bool {
	if l.base == "" || commit == "" {
		return false
	}
	landed, _ := worktree.LandedSince(ctx, l.repo, commit, l.base, l.bridge)
	return landed
}

// IsGathered reports whether a commit is that of a handover whose work is on a gathered branch.
func (l *LandedWork) IsGathered(commit git.Hash) bool { return slices.Contains(l.gathered, commit) }

// LandedPins lists the team's pinned commits that the base has. Where tasks land as
// one commit each, their own commits stay pinned until the team is cleaned away.
func (l *LandedWork) LandedPins(ctx context.Context, team state.Name) []git.Hash {
	pins, _ := l.repo.Refs(ctx, team.Pins())
	commits := slices.Sorted(maps.Values(pins))
	landed := state.NonEmpty(l.base)
	if !l.linear {
		landed = state.NonEmpty(l.base, l.bridge)
	}
	apart, err := l.repo.Beyond(ctx, commits, revisions(landed)...)
	if err != nil || l.base == "" {
		return nil
	}
	return slices.DeleteFunc(commits, apart.Has)
}

// ClearSaved deletes the refs under a member's prefix that keep nothing but landed
// work: parked commits, and rescues of a worktree that was clean.
func (l *LandedWork) ClearSaved(ctx context.Context, prefix git.Ref) error {
	refs, err := l.repo.Refs(ctx, prefix)
	spent := map[git.Ref]git.Hash{}
	for ref, commit := range refs {
		rescue, isHead := strings.CutSuffix(string(ref), "/head")
		if !isHead && !strings.HasPrefix(string(ref), string(prefix)+"/task-") || !l.Has(ctx, commit) {
			continue
		}
		group := []git.Ref{ref}
		if isHead {
			group = append(group, git.Ref(rescue+"/index"), git.Ref(rescue+"/files"))
		}
		if state.Every(group[1:], func(part git.Ref) bool {
			changed, err := l.repo.ChangedPaths(ctx, commit, refs[part])
			return err == nil && len(changed) == 0
		}) {
			for _, part := range group {
				spent[part] = ""
			}
		}
	}
	if len(spent) == 0 {
		return err
	}
	return l.repo.SetRefs(ctx, spent)
}
