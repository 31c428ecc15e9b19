package guard

import (
	"context"
	"slices"

	"teamctl/internal/fail"
	"teamctl/internal/git"
	"teamctl/internal/team/branches"
	"teamctl/internal/team/state"
	"teamctl/internal/team/state/queue"
	"teamctl/worktree"
)

// ownUpdate judges what the member's branch gains and loses.
func (g *Guard) ownUpdate(ctx context.Context, update git.RefUpdate) error {
	switch plain, err := g.plainCommit(ctx, update); {
	case err != nil:
		return err
	case plain != nil:
		return g.prepareDraft(ctx, update, plain.Paths, false)
	}
	gained, err := g.gained(ctx, update)
	if err != nil {
		return err
	}
	var lost []git.Authored
	extends := func(c worktree.Change) bool { return slices.Contains(c.Parents, update.Old) }
	if update.Old != "" && !slices.ContainsFunc(gained, extends) {
		if lost, err = g.s.Here().Repo().CommitsBeyond(ctx, update.Old, []git.Hash{update.New}); err != nil {
			return err
		}
	}
	if err := g.keepsHandovers(lost); err != nil {
		return err
	}
	if err := branches.RefuseRevival(ctx, g.s, g.v, lost, gained); err != nil {
		return err
	}
	files, judge := branches.PathsOf(gained), g.v.Judge
	if len(lost) > 0 {
		judge = g.v.JudgeCommits // an amend or a rebase makes the same changes again
	}
	verdicts, err := judge(g.me, files)
	if err != nil {
		return err
	}
	if err := queue.Refusal(g.v, g.me, verdicts); err != nil {
		return err
	}
	// A rebased commit's subject was looked at when it was first made.
	if err := branches.CheckSubjects(g.s, g.v, slices.DeleteFunc(gained, func(c worktree.Change) bool {
		return slices.ContainsFunc(lost, func(old git.Authored) bool { return old.Subject == c.Subject })
	})); err != nil {
		return err
	}
	return g.prepareDraft(ctx, update, files, len(lost) > 0)
}

// plainCommit returns an update's commit, if it is one new commit that breaks no
// rule. Most are, and they pass without a look at the base or the handovers.
func (g *Guard) plainCommit(ctx context.Context, update git.RefUpdate) (*git.Authored, error) {
	commit, err := g.s.Here().Repo().Child(ctx, update.Old, update.New)
	if commit == nil || !branches.Conventional(commit.Subject) && g.v.Charter.Policy.ConventionalCommits != state.Off {
		return nil, err
	}
	verdicts, err := g.v.Judge(g.me, commit.Paths)
	if err != nil || slices.ContainsFunc(verdicts, state.Verdict.Refused) {
		return nil, err
	}
	return commit, nil
}

// gained lists the commits that an update adds and nobody has audited. What the
// branch had already is not judged again, so a member whose plan was revoked
// can still merge the base or step back; done audits the whole branch.
func (g *Guard) gained(ctx context.Context, update git.RefUpdate) ([]worktree.Change, error) {
	return branches.OwnChanges(ctx, g.s, g.v, g.me, update.New, update.Old)
}

// keepsHandovers refuses to drop or rewrite an unlanded handover: the member's
// own, which others may have built on, or one that its task builds on.
func (g *Guard) keepsHandovers(lost []git.Authored) error {
	if len(lost) == 0 {
		return nil
	}
	unlanded, err := state.Handovers.Open(g.v)
	if err != nil {
		return err
	}
	needed, err := g.v.NeededWork(g.me)
	for _, h := range slices.Backward(unlanded) {
		at := slices.IndexFunc(lost, func(c git.Authored) bool { return c.Commit == h.Commit })
		if at >= 0 && (h.Member == g.me.Name || slices.Contains(state.CommitsOf(needed), h.Commit)) {
			return fail.HandedOver.Errorf("%s handed over commit %s (%.80s), so it is published and cannot be rewritten or dropped",
				h.Member, h.Commit.Short(), lost[at].Subject).
				Hintf("change it with a new commit, bring in the base with `teamctl pull`, and rebase only later commits: `git rebase -i %s`",
					h.Commit.Short())
		}
	}
	return err
}
