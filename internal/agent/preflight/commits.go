package preflight

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"teamctl/internal/fail"
	"teamctl/internal/git"
	"teamctl/internal/sys/awake"
	"teamctl/internal/team/checkout"
	"teamctl/internal/words"
	"teamctl/worktree"
)

func (j Job) identity(ctx context.Context) ([]Warning, error) {
	if len(j.Tasks) == 0 || j.Checkout.Repo().HasIdentity(ctx) || ctx.Err() != nil {
		return nil, ctx.Err()
	}
	const hint = "run `git config user.name NAME` and `git config user.email ADDRESS`"
	return []Warning{fatal(NoIdentity, fail.CommitFailed, "git does not know whom to commit as, so the agents' commits fail", hint)}, nil
}

// signer tries the user's signer, which both the agents and the landing need.
func (j Job) signer(ctx context.Context) ([]Warning, error) {
	err := j.Checkout.Repo().AsAgent().TrySigner(ctx, j.Base)
	if _, unsigned := errors.AsType[*git.SignerError](err); !unsigned {
		return nil, err
	}
	const hint = "agents have no terminal, so unlock the key in gpg-agent or ssh-agent for as long as the run lasts"
	return []Warning{fatal(NoSignature, fail.SigningFailed, err.Error(), hint)}, nil
}

// hookLimit ends a trial commit that hangs, unless merge.timeout does so sooner.
const hookLimit = time.Minute

// hooks makes a commit as an agent would, in a worktree that has been set up.
func (j Job) hooks(ctx context.Context, checkFails bool) (warnings []Warning, err error) {
	defer WhileSlow("trying a commit in a fresh worktree", j.Note)()
	scratch, discard, err := worktree.Scratch(ctx, j.Checkout, j.Base)
	if err != nil {
		return nil, err
	}
	defer discard()
	if err := checkout.Furnish(ctx, j, scratch, "", nil); err != nil {
		return nil, err
	}
	return j.tryCommit(ctx, scratch, checkFails)
}

func (j Job) tryCommit(ctx context.Context, scratch git.Checkout, checkFails bool) ([]Warning, error) {
	const file = "teamctl-trial.txt"
	path := filepath.Join(scratch.Root, file)
	if err := os.WriteFile(path, []byte("A trial of the hooks.\n"), 0o666); err != nil {
		return nil, err
	}
	limit := min(hookLimit, cmp.Or(j.Settings.Merge.Timeout, hookLimit))
	limited, cancel := awake.WithTimeout(ctx, limit)
	defer cancel()
	repo := scratch.Repo().AsAgent()
	_, err := repo.CommitFiles(limited, "chore: try the commit hooks", []string{file}, false)
	if errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil {
		return []Warning{{
			Kind: HookFails, Message: fmt.Sprintf("a trial commit was still in your hooks after %s", words.Span(limit)),
			Hint: "each commit of an agent will take as long, and for ever if a hook waits for an answer",
		}}, nil
	}
	refusal, refused := errors.AsType[*git.Error](err)
	if !refused {
		return nil, err
	}
	warning := Warning{
		Kind: HookFails, Message: "your hooks refuse a trial commit in a fresh worktree",
		Hint: "if they dislike only its message or its file, the agents are told the same and can do better",
	}
	// A hook that runs the check may pass once a task has mended that.
	if err := fail.First(os.RemoveAll(path), repo.Unstage(ctx, j.Base, []string{file})); err != nil {
		return nil, err
	}
	if _, always := errors.AsType[*git.Error](repo.TryPreCommit(limited)); always && !checkFails {
		warning = fatal(HookFails, fail.CommitFailed, "your pre-commit hook fails in a fresh worktree, even with nothing to commit",
			"if it needs something installed, pass --setup COMMAND; if it runs a check that a task is to mend, pass that as --check")
	}
	warning.Output = lastLines(refusal.Stderr, 10)
	return []Warning{warning}, nil
}
