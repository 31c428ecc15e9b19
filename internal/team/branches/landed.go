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
	if local == upstream || !inLeadsClone(s, v) {
		return upstream, nil
	}
	if ahead, err := s.Here().Repo().IsAncestor(ctx, local, upstream); err != nil || ahead {
		return upstream, err
	}
	return local, nil
}

func inLeadsClone(s Session, v *state.View) bool {
	return s.Seat() == nil || v.Charter.Members[v.Charter.Lead].Clone == s.Seat().Clone
}

// baseOnRemote finds where the base can be fetched from, if anywhere.
func baseOnRemote(ctx context.Context, s Session, v *state.View) (remote string, branch git.Ref) {
	followed, _ := s.Here().Repo().Tracking(ctx, v.Charter.Base)
	if remote = followed.Remote; remote == "" {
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
