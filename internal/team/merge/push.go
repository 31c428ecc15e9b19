package merge

import (
	"context"
	"strings"

	"teamctl/internal/fail"
	"teamctl/internal/git"
	"teamctl/internal/team/branches"
	"teamctl/internal/team/state"
	"teamctl/worktree"
)

func (m *merger) pushesBase() bool { return m.opts.Push && !m.opts.PR && !m.gathers() }

// pushAhead gives the remote a commit before the base here gets it. If a colleague
// has pushed meanwhile, the work then starts again on top of that, and the base
// never parts from its upstream. Any other failure holds nothing up.
func (m *merger) pushAhead(ctx context.Context, tip git.Hash) error {
	if !m.pushesBase() || m.pushFailure != nil || tip == m.tip {
		return nil //nolint:nilerr // an earlier failure is reported at the end
	}
	upstream, known, err := m.upstream(ctx)
	if err != nil || upstream.Remote == "" {
		return err
	}
	if known != m.upstreamAtStart && known != m.pushedAhead {
		return moved(upstream.String()) // someone has fetched during the check
	}
	if missing, err := m.s.Here().Repo().Beyond(ctx, state.NonEmpty(known), string(tip)); err != nil || len(missing) > 0 {
		return err // they had parted before, and push says how to join them
	}
	m.progressf("pushing %s", m.Branch)
	switch err := branches.PushCommit(ctx, m.s, upstream, tip); {
	case fail.BranchBehind.Is(err):
		return moved(upstream.String())
	case err != nil:
		m.pushFailure = err
	default:
		m.pushedAhead, m.Pushed = tip, upstream.String()
	}
	return ctx.Err()
}

// upstream returns what the branch follows, if anything, and where this clone last saw that.
func (m *merger) upstream(ctx context.Context) (followed git.Tracked, tip git.Hash, err error) {
	repo := m.s.Here().Repo()
	if followed, err = repo.Tracking(ctx, m.Branch); err != nil || followed.Remote == "" {
		return followed, "", err
	}
	tip, err = repo.Resolve(ctx, string(followed.Copy))
	return followed, tip, err
}

func (m *merger) push(ctx context.Context) (err error) {
	if m.pushFailure != nil || m.pushedAhead == m.After {
		return m.pushFailure
	}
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

// rejoinUpstream merges the base with its upstream if each has commits of its own,
// so that work is checked with both. Where that takes a person, the work lands
// here all the same, and push says what is left to do.
func (m *merger) rejoinUpstream(ctx context.Context) (err error) {
	if _, m.upstreamAtStart, err = m.upstream(ctx); err != nil {
		return err
	}
	repo := m.s.Here().Repo()
	tips, err := repo.BranchAndUpstream(ctx, m.Branch)
	if err != nil || len(tips) < 2 {
		return err
	}
	if behind, err := repo.IsAncestor(ctx, tips[0], tips[1]); err != nil || behind {
		return err
	}
	if m.merges, err = branches.MergeOptions(m.s, m.v, m.s.Me(), m.Branch); err != nil {
		return err
	}
	if err := m.catchUp(ctx); !fail.MergeConflict.Is(err) && !fail.CheckFailed.Is(err) {
		return err
	}
	return nil
}

// catchUp gives the branch what its upstream has gained, without which no push can succeed.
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
	if err == nil && !behind {
		tip, err = m.mergeUpstream(ctx, local, tip)
	}
	if err == nil {
		err = advanceBranch(ctx, m.s, m.Branch, local, tip, "teamctl merge --push")
	}
	if err == nil {
		m.After = tip
	}
	return err
}

// mergeUpstream returns a merge of the two that has passed the check, like any other.
func (m *merger) mergeUpstream(ctx context.Context, local, upstream git.Hash) (git.Hash, error) {
	const byHand = "nothing was pushed; with %s checked out, run `git merge %s --ff --no-edit`, %s and commit, then run this again"
	tip, err := worktree.Combine(ctx, m.s.Here(), local, []git.Hash{upstream}, m.merges)
	if isConflict(err) {
		return "", fail.MergeConflict.Errorf("%s does not merge with its upstream: %v", m.Branch, err).
			Hintf(byHand, m.Branch, upstream.Short(), "settle the conflict")
	} else if err != nil {
		return "", err
	}
	m.checker.SetUpAt = local
	passed, err := m.passes(ctx, trial{commit: tip, of: string(m.Branch) + " with its upstream"}, twice)
	if err != nil || passed {
		return tip, err
	}
	failure := m.judge.verdicts[tip].failure
	why := strings.TrimSpace(failure.Reason + "\n" + failure.Output)
	return "", fail.CheckFailed.Errorf("%s fails the check once merged with its upstream: %s", m.Branch, why).
		Hintf(byHand, m.Branch, upstream.Short(), "make the check pass")
}
