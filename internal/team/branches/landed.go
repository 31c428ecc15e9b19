package branches

import (
	"cmp"
	"context"

	"teamctl/internal/git"
	"teamctl/internal/team/state"
	"teamctl/internal/words"
)

// BaseTip is the commit that work builds on and lands on: the base, or its
// upstream where that is ahead. Only the lead's clone moves the base, so in
// other clones the upstream always counts. It is empty if this clone has neither.
func BaseTip(ctx context.Context, s Session, v *state.View) (git.Hash, error) {
	tips, err := s.Here().Repo().BranchAndUpstream(ctx, v.Charter.Base)
	if err != nil || len(tips) == 0 {
		return "", err
	}
	local, upstream := tips[0], tips[len(tips)-1]
	if !inLeadsClone(s, v) {
		return unlessWithdrawn(ctx, s, v, upstream)
	}
	if local == upstream {
		return upstream, nil
	}
	if ahead, err := s.Here().Repo().IsAncestor(ctx, local, upstream); err != nil || ahead {
		return upstream, err
	}
	return local, nil
}

// unlessWithdrawn returns another clone's copy of the base, or where work last
// landed if the team knows that the lead has rewritten that copy since.
func unlessWithdrawn(ctx context.Context, s Session, v *state.View, known git.Hash) (git.Hash, error) {
	mark, err := v.Landed()
	if err != nil {
		return "", err
	}
	if mark.Bridge() == "" || mark.Base == known {
		return known, nil
	}
	superseded, err := s.Here().Repo().Beyond(ctx, []git.Hash{mark.Tip}, string(mark.Base))
	if superseded.Has(known) {
		return mark.Base, err
	}
	return known, err
}

// RefreshBase fetches the base into a clone other than the lead's, if work has
// landed on one that lacks this clone's copy. The lead may have rewritten that.
func RefreshBase(ctx context.Context, s Session, v *state.View) {
	mark, err := v.Landed()
	if err != nil || mark.Base == "" || inLeadsClone(s, v) {
		return
	}
	base, _ := BaseTip(ctx, s, v)
	if base == "" || base == mark.Base {
		return
	}
	apart, _ := s.Here().Repo().Beyond(ctx, []git.Hash{base}, string(mark.Base))
	if len(apart) == 0 || apart.BuildsOn(mark.Base) {
		return
	}
	if err := FetchUpstreams(ctx, s, v.Charter.Base); err != nil {
		s.Notef("going on with this clone's copy of %s: %v", v.Charter.Base, err)
	}
}

func inLeadsClone(s Session, v *state.View) bool {
	return s.Seat() == nil || v.Charter.Members[v.Charter.Lead].Clone == s.Seat().Clone
}

// baseOnRemote finds where the base can be fetched from, if anywhere.
func baseOnRemote(ctx context.Context, s Session, v *state.View) (remote string, branch git.Ref) {
	followed, _ := s.Here().Repo().Tracking(ctx, v.Charter.Base)
	remote = followed.Remote
	if remote == "" {
		remote, _ = remoteFor(ctx, s, v)
	}
	return remote, cmp.Or(followed.Branch, v.Charter.Base).Ref()
}

// HowToGetBase says how to give this clone the base branch.
func HowToGetBase(ctx context.Context, s Session, v *state.View) string {
	create := words.Sprintf("create it with `git branch %s COMMIT`", v.Charter.Base)
	if remote, theirs := baseOnRemote(ctx, s, v); remote != "" {
		return words.Sprintf("fetch it with `git fetch %s %s:%s`, or %s", remote, theirs, v.Charter.Base.Ref(), create)
	}
	return create
}

// howToCatchUp says how to give the base the commit that had landed on it. The
// options overrule pull.rebase, pull.ff and merge.ff.
func howToCatchUp(ctx context.Context, s Session, v *state.View, landed git.Hash) string {
	hint := words.Sprintf("bring the work back with `git merge %s --ff --no-edit`, or drop it for good with `git merge -s ours %[1]s --no-ff --no-edit`", landed.Short())
	if remote, theirs := baseOnRemote(ctx, s, v); remote != "" {
		hint = words.Sprintf("run `git pull --no-rebase --ff --no-edit %s %s`; if it was reset, %s", remote, theirs, hint)
	}
	return words.Sprintf("with %s checked out, %s", v.Charter.Base, hint)
}
