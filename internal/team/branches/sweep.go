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

// Ground tells which commits have landed, for whoever clears a member's or a
// team's refs away. It outlives the checkout that it was made in. What it cannot
// tell has not landed.
type Ground struct {
	repo         git.Repo
	base, bridge git.Hash
	// Unlanded is the open handovers that the base lacks.
	Unlanded []*state.Handover
}

// GroundOf looks at the base. A damaged team must not stop the clearing up, so it never fails.
func GroundOf(ctx context.Context, s Session, v *state.View) *Ground {
	g := &Ground{repo: git.Inside(s.Here().CommonDir)}
	g.Unlanded, _ = state.Handovers.Open(v)
	if g.base, _ = BaseTip(ctx, s, v); g.base == "" {
		return g
	}
	mark, _ := v.Landed()
	switch found, err := FindLanded(ctx, s, v, g.base); {
	case found != nil && err == nil:
		g.bridge = found.Tip
		g.Unlanded = slices.DeleteFunc(g.Unlanded, func(h *state.Handover) bool { return slices.Contains(found.Handovers, h.ID) })
	case err == nil:
		g.bridge = mark.Bridge()
	}
	return g
}

// Has reports whether the base has all of a commit's work, as it is or by content.
func (g *Ground) Has(ctx context.Context, commit git.Hash) bool {
	if g.base == "" || commit == "" {
		return false
	}
	landed, _ := worktree.LandedSince(ctx, g.repo, commit, g.base, g.bridge)
	return landed
}

// LandedPins lists the team's pinned commits that the base has.
func (g *Ground) LandedPins(ctx context.Context, team state.Name) []git.Hash {
	pins, _ := g.repo.Refs(ctx, team.Pins())
	commits := slices.Sorted(maps.Values(pins))
	apart, err := g.repo.Beyond(ctx, commits, revisions(state.NonEmpty(g.base, g.bridge))...)
	if err != nil || g.base == "" {
		return nil
	}
	return slices.DeleteFunc(commits, apart.Has)
}

// ClearSaved deletes the refs under a member's prefix that keep nothing but landed
// work: parked commits, and rescues of a worktree that was clean.
func (g *Ground) ClearSaved(ctx context.Context, prefix git.Ref) error {
	refs, err := g.repo.Refs(ctx, prefix)
	spent := map[git.Ref]git.Hash{}
	for ref, commit := range refs {
		rescue, isHead := strings.CutSuffix(string(ref), "/head")
		if !isHead && !strings.HasPrefix(string(ref), string(prefix)+"/task-") || !g.Has(ctx, commit) {
			continue
		}
		group := []git.Ref{ref}
		if isHead {
			group = append(group, git.Ref(rescue+"/index"), git.Ref(rescue+"/files"))
		}
		if state.Every(group[1:], func(part git.Ref) bool {
			changed, err := g.repo.ChangedPaths(ctx, commit, refs[part])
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
	return g.repo.SetRefs(ctx, spent)
}
