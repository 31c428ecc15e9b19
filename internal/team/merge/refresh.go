package merge

import (
	"context"

	"teamctl/internal/fail"
	"teamctl/internal/gh"
	"teamctl/internal/git"
	"teamctl/internal/team/branches"
)

// Refresh brings the open pull request of a plan's branch up to date with that
// branch, as after an undo. It writes nothing on the bus, and so works on a finished team.
func Refresh(ctx context.Context, s Session, branch git.Branch, tell func(Event)) error {
	v, err := s.ReadAny(ctx)
	if err != nil {
		return err
	}
	lock, err := awaitMerge(ctx, s)
	if err != nil {
		return err
	}
	defer lock.Unlock()
	m, err := newMerger(s, v, Options{Into: branch, PR: true, ForPlan: true, Tell: tell}, lock)
	if err != nil {
		return err
	}
	p := &proposer{merger: m, host: m.newHost()}
	if err := p.host.refresh(ctx, []git.Branch{branch}); err != nil {
		return err
	}
	pr, err := p.host.current(ctx, branch)
	switch {
	case pr == nil || pr.State != gh.Open:
		return err
	case p.host.isQueued(pr):
		s.Notef("%s is in GitHub's merge queue, and takes no commits meanwhile", pr.URL)
		return nil
	}
	var baseErr, mergesErr error
	m.base, baseErr = branches.BaseTip(ctx, s, v)
	m.merges, mergesErr = branches.MergeOptions(s, v, v.Charter.Lead, branch)
	m.After, err = s.Here().Repo().Resolve(ctx, string(branch.Ref()))
	if err := fail.First(baseErr, mergesErr, err); err != nil || m.After == "" || m.base == "" {
		return err
	}
	m.Before = pr.Head
	if m.After != pr.Head {
		if err := m.push(ctx); err != nil {
			return err
		}
	}
	account, err := m.describePlan(ctx, v)
	if err != nil {
		return err
	}
	pr, did, err := p.publish(ctx, m, nil, account, pr)
	if err == nil {
		p.report(m, pr, did, nil)
	}
	return err
}
