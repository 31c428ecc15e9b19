package guard

import (
	"context"

	"teamctl/internal/fail"
	"teamctl/internal/git"
	"teamctl/internal/team/branches"
)

// Push lets a teammate only add commits to branches that are not kept from it.
func (g *Guard) Push(ctx context.Context, updates []git.RefUpdate) error {
	if g.v.Charter.Commands(g.me) {
		return nil
	}
	for _, update := range updates {
		if err := g.pushUpdate(ctx, update); err != nil {
			g.report(ctx, err)
			return err
		}
	}
	return nil
}

func (g *Guard) pushUpdate(ctx context.Context, update git.RefUpdate) error {
	branch, isBranch := update.Ref.Branch()
	if kept := g.keptFrom(branch); isBranch && kept != "" {
		return fail.ProtectedBranch.Errorf("%s may not push to %s: %s", g.me.Name, branch, kept).
			Hintf("push your own branch with `teamctl push`; the lead lands finished work")
	}
	if update.New == "" {
		return fail.RemoteDelete.Errorf("%s may not delete %s on the remote", g.me.Name, branch).
			Hintf("if it should go, ask with `teamctl send %s TEXT`", g.v.Charter.Lead)
	}
	if update.Old != "" {
		repo := g.s.Here().Repo()
		known, err := repo.Resolve(ctx, string(update.Old))
		forward := false
		if known != "" {
			forward, err = repo.IsAncestor(ctx, known, update.New)
		}
		if err != nil {
			return err
		}
		if !forward && (branch != g.me.Branch || !branches.Superseded(ctx, g.s, known)) {
			return fail.BehindRemote.Errorf("the remote's %s has commits that yours lacks, and a teammate may not force-push", branch).
				Hintf("run `teamctl push`, which merges them first")
		}
	}
	if err := g.requirePublishable(ctx, update.New); err != nil {
		return err
	}
	if !isBranch || branch != g.me.Branch {
		return nil
	}
	gained, err := g.gained(ctx, update)
	if err != nil {
		return err
	}
	verdicts, err := g.v.JudgeCommits(g.me, branches.PathsOf(gained))
	if err != nil {
		return err
	}
	return g.v.Refusal(g.me, verdicts)
}
