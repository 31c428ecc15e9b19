package merge

import (
	"context"
	"errors"
	"strings"

	"teamctl/internal/fail"
	"teamctl/internal/team/branches"
	"teamctl/worktree"
)

func (m *merger) push(ctx context.Context) (err error) {
	if m.opts.PR {
		if err := branches.FetchUpstreams(ctx, m.s, m.Branch); err != nil {
			return err
		}
	}
	if err := m.catchUp(ctx); err != nil {
		return err
	}
	m.progressf("pushing %s", m.Branch)
	upstream, err := branches.PushBranch(ctx, m.s, m.v, m.Branch, true)
	if err == nil {
		m.Pushed = upstream.String()
	}
	return err
}

// catchUp gives the branch what its upstream has gained, without which no push
// can succeed. A merge of the two must pass the check like any other.
func (m *merger) catchUp(ctx context.Context) error {
	repo := m.s.Here().Repo()
	tips, err := repo.BranchAndUpstream(ctx, m.Branch)
	if err != nil || len(tips) < 2 {
		return err
	}
	local, tip := tips[0], tips[1]
	if ahead, err := repo.IsAncestor(ctx, tip, local); err != nil || ahead {
		return err
	}
	if m.gathers() && branches.Superseded(ctx, m.s, tip) {
		return nil
	}
	behind, err := repo.IsAncestor(ctx, local, tip)
	if err != nil {
		return err
	}
	if !behind {
		const byHand = "nothing was pushed; with %s checked out, run `git merge %s --ff --no-edit`, %s and commit, then run this again"
		upstream := tip
		m.checker.SetUpAt = local
		tip, err = worktree.Combine(ctx, m.s.Here(), local, tips[1:], m.merges)
		if conflict, ok := errors.AsType[*worktree.ConflictError](err); ok {
			return fail.MergeConflict.Errorf("%s does not merge with its upstream: %v", m.Branch, conflict).Hintf(byHand, m.Branch, upstream.Short(), "settle the conflict")
		}
		if err != nil {
			return err
		}
		if passed, err := m.passes(ctx, trial{commit: tip, of: string(m.Branch) + " with its upstream"}, twice); err != nil {
			return err
		} else if !passed {
			failure := m.judge.verdicts[tip].failure
			return fail.CheckFailed.Errorf("%s fails the check once merged with its upstream: %s", m.Branch, strings.TrimSpace(failure.Reason+"\n"+failure.Output)).
				Hintf(byHand, m.Branch, upstream.Short(), "make the check pass")
		}
	}
	if err := worktree.Advance(ctx, m.s.Here(), m.Branch, local, tip); err != nil {
		return branches.ExplainConflict(err, "teamctl merge --push")
	}
	branches.Resetup(ctx, m.s, m.s.Here())
	m.After = tip
	return nil
}
