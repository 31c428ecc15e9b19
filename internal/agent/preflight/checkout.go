package preflight

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"teamctl/internal/git"
	"teamctl/internal/team/state"
	"teamctl/internal/words"
	"teamctl/ownership"
)

// uncommitted looks where the branch is checked out, since landing updates the
// files there and writes over nothing.
func (j Job) uncommitted(ctx context.Context) (warnings []Warning, err error) {
	holder, held, err := j.Checkout.Holding(ctx, j.Lands)
	if err != nil {
		return nil, err
	}
	held = held && j.Lands != ""
	if !held {
		holder = j.Checkout
	}
	checkouts := []git.Checkout{j.Checkout}
	if holder.GitDir != j.Checkout.GitDir {
		checkouts = append(checkouts, holder)
	}
	for _, c := range checkouts {
		if operation, err := c.Operation(ctx); err != nil {
			return nil, err
		} else if operation != "" {
			warnings = append(warnings, Warning{
				Kind: Uncommitted, Message: fmt.Sprintf("a git %s is unfinished in %s, which blocks landing", operation, c.Root),
				Hint: words.Sprintf("conclude or abort it; `git -C %s status` says how", c.Root),
			})
		}
	}
	if !held || len(warnings) > 0 {
		return warnings, nil
	}
	status, err := holder.Repo().Status(ctx)
	// Most untracked files, the plan among them, are in nobody's way.
	named := slices.DeleteFunc(status.Untracked, func(file string) bool { return !j.concerns(file) })
	files := slices.Concat(status.Changed, named)
	if len(files) == 0 {
		return nil, err
	}
	hint := words.Sprintf("commit them, or set them aside with `git -C %s stash push --include-untracked -- %s`",
		holder.Root, git.Pathspecs(files))
	if len(files) > 20 {
		hint = words.Sprintf("commit them, or set them aside with `git -C %s stash push`", holder.Root)
	}
	return []Warning{{
		Kind: Uncommitted, Hint: hint + "; or pass --into BRANCH",
		Message: "uncommitted changes block the landing of work on the same files, and the agents do not see them: " + words.Some(files),
	}}, err
}

// concerns reports whether a task holds a file, or names it.
func (j Job) concerns(file string) bool {
	name := path.Base(file)
	return slices.ContainsFunc(j.Tasks, func(t *state.Task) bool {
		return ownership.Of(t.Owns).Match(file) || strings.Contains(name, ".") && strings.Contains(t.Subject, name) ||
			strings.ContainsAny(file, "./") && strings.Contains(t.Description, file)
	})
}
