package guard

import (
	"context"
	"io"

	"teamctl/internal/fail"
	"teamctl/internal/git"
	"teamctl/internal/team"
	"teamctl/internal/team/fence"
)

// Answer judges one call of a git hook, with its first argument and its input.
// The team's rules come first, and then the fence around an agent.
func Answer(ctx context.Context, opts team.Options, hook, stage string, input io.Reader) error {
	switch hook {
	case "pre-commit":
		return forEachTeam(ctx, opts, func(g *Guard) error { return g.Commit(ctx) })
	case "reference-transaction":
		return answerTransaction(ctx, opts, stage, input)
	case "pre-push":
		updates, err := git.ReadPush(input)
		if err == nil {
			err = forEachTeam(ctx, opts, func(g *Guard) error { return g.Push(ctx, updates) })
		}
		if err != nil {
			return err
		}
		return fence.JudgePush(ctx, updates)
	}
	return fail.Usage.Errorf("the guard has no hook named %q", hook).Hintf("run `teamctl hooks install`")
}

func answerTransaction(ctx context.Context, opts team.Options, stage string, input io.Reader) error {
	updates, err := git.ReadTransaction(input)
	if err != nil {
		return err
	}
	switch stage {
	case "aborted":
		return forEachTeam(ctx, opts, func(g *Guard) error { return g.Aborted(ctx, updates) })
	case "committed":
		return forEachTeam(ctx, opts, func(g *Guard) error { return g.Committed(ctx, updates) })
	}
	if err := forEachTeam(ctx, opts, func(g *Guard) error { return g.Transaction(ctx, updates) }); err != nil {
		return err
	}
	return fence.Judge(ctx, updates)
}
