package guard

import (
	"context"
	"strings"

	"teamctl/internal/fail"
	"teamctl/internal/git"
	"teamctl/internal/team/state"
	"teamctl/internal/words"
)

// Transaction is the backstop: git calls it before any branch moves, whichever
// command moves it and whatever hooks that command skips.
func (g *Guard) Transaction(ctx context.Context, updates []git.RefUpdate) error {
	update, err := g.firstRefused(ctx, updates)
	if err != nil {
		return g.withWayBack(ctx, update, err)
	}
	return nil
}

// Aborted reports what Transaction refused. That has to wait until git has let
// go of its locks, one of which may cover the team's branch.
func (g *Guard) Aborted(ctx context.Context, updates []git.RefUpdate) error {
	if update, err := g.firstRefused(ctx, updates); update.Ref != g.s.Team().Ref() {
		g.report(ctx, err)
	}
	return nil
}

func (g *Guard) firstRefused(ctx context.Context, updates []git.RefUpdate) (git.RefUpdate, error) {
	for _, update := range updates {
		if err := g.branchUpdate(ctx, update, updates); err != nil {
			return update, err
		}
	}
	return git.RefUpdate{}, nil
}

func (g *Guard) branchUpdate(ctx context.Context, update git.RefUpdate, transaction []git.RefUpdate) error {
	branch, isBranch := update.Ref.Branch()
	kept, mine := g.keptFrom(branch), branch == g.me.Branch
	if !isBranch || kept == "" && !mine || g.v.Charter.Commands(g.me) {
		return nil
	}
	if update.Old == "" {
		var err error
		if update.Old, err = g.s.Here().Repo().Resolve(ctx, string(update.Ref)); err != nil {
			return err
		}
	}
	switch {
	case update.Old == update.New:
		return nil
	case kept == "" && update.New == "":
		return fail.OwnBranch.Errorf("%s is where the team looks for %s's work, so it cannot be deleted or renamed", branch, g.me.Name).
			Hintf("keep working on it; `git branch NAME` gives the same commits a second name")
	case kept == "":
		return g.ownUpdate(ctx, update)
	}
	// Another clone's member has no work here to lose, so its branch may be looked at and dropped.
	if owner := g.v.Charter.OnBranch(branch); owner != nil && owner.Clone != g.me.Clone && !g.v.Charter.Protects(branch) {
		return nil
	}
	if g.v.Charter.Protects(branch) && update.New != "" {
		if follows, err := g.followsUpstream(ctx, branch, update, transaction); follows || err != nil {
			return err
		}
	}
	return fail.ProtectedBranch.Errorf("%s may not commit to, move or delete %s: %s", g.me.Name, branch, kept).
		Hintf("work on your own branch (`git switch %s`) and finish with `teamctl done`; the lead lands it", g.me.Branch)
}

// keptFrom says why a teammate must leave a branch alone, or is empty.
func (g *Guard) keptFrom(branch git.Branch) string {
	switch owner := g.v.Charter.OnBranch(branch); {
	case g.v.Charter.Protects(branch):
		return "it is protected"
	case strings.HasPrefix(string(branch.Ref()), string(state.Name("").Ref())):
		return "it holds a team's messages and tasks"
	case owner != nil && owner.Name != g.me.Name:
		return "it is " + string(owner.Name) + "'s branch"
	}
	return ""
}

// followsUpstream reports whether an update only catches up with the remote.
func (g *Guard) followsUpstream(ctx context.Context, branch git.Branch, update git.RefUpdate, transaction []git.RefUpdate) (bool, error) {
	if update.Old != "" {
		if forward, err := g.s.Here().Repo().IsAncestor(ctx, update.Old, update.New); !forward {
			return false, err
		}
	}
	return g.s.Here().IsUpstream(ctx, branch, update.New, transaction)
}

// withWayBack adds how to leave the command that was stopped half-way: git has
// changed the index and the files by the time it moves the branch.
func (g *Guard) withWayBack(ctx context.Context, update git.RefUpdate, err error) error {
	refusal := fail.Explain(err)
	if refusal.Class != fail.Refused || update.New == "" {
		return err
	}
	if operation, _ := g.s.Here().Operation(ctx); operation != "" && operation != "bisect" {
		refusal.Hint += words.Sprintf("\nthe branch did not move; back out with `git %s --abort`", operation)
	} else if current, _ := g.s.Here().Repo().CurrentBranch(ctx); current.Ref() == update.Ref {
		refusal.Hint += "\nthe branch did not move, and your changes are kept: `git restore --staged FILE` unstages a file, `git stash -u` sets everything aside"
	}
	return refusal
}
