package run

import (
	"context"
	"slices"

	"teamctl/internal/git"
	"teamctl/internal/team/branches"
	"teamctl/internal/team/merge"
)

// A plan may be run again while its earlier work still waits on a branch, as
// after an undo with feedback. The new team then goes on with that branch, and
// with its pull request.

// landingOptions says where the work goes.
func (c Choices) landingOptions() merge.Options {
	return merge.Options{Into: c.Into, PR: c.PR, ForPlan: !c.PerTask, Push: c.Push}
}

// Continued returns the branch of an earlier run that this one goes on with, or "".
func (p *Proposal) Continued() git.Branch {
	isTarget := func(branch git.Branch) bool { return !p.PerTask && p.landingOptions().GathersAllOn(p.Team, branch) }
	if at := slices.IndexFunc(p.Gathered, isTarget); at >= 0 {
		return p.Gathered[at]
	}
	return ""
}

// buildOnEarlier has the tasks start from what earlier runs have gathered.
func (r *runner) buildOnEarlier(ctx context.Context) error {
	if r.record.Continues == "" || !r.landingOptions().GathersAllOn(r.Team, r.record.Continues) {
		return nil
	}
	if err := branches.BuildOn(ctx, r.s, r.record.Continues); err != nil {
		return err
	}
	r.record.Continues = ""
	return r.saveRecord()
}

// refreshPullRequest is for a run that has gathered nothing itself, on a branch that an undo may have changed.
func (r *runner) refreshPullRequest(ctx context.Context) error {
	if !r.PR || r.Continued() == "" || len(r.lander.pullRequests) > 0 {
		return nil
	}
	return merge.Refresh(ctx, r.s, r.Continued(), r.hearLanding)
}
