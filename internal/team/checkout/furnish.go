package checkout

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"teamctl/internal/fail"
	"teamctl/internal/git"
	"teamctl/internal/team/clone"
	"teamctl/internal/team/state"
	"teamctl/internal/words"
	"teamctl/worktree"
)

// Furnish gives a member's new worktree the untracked files and the set-up that
// local configuration asks for, none of which is the member's work.
func Furnish(ctx context.Context, s Site, c git.Checkout, member state.MemberName, output io.Writer) error {
	f, err := fittingsOf(s)
	if err != nil {
		return err
	}
	env := []string{"TEAMCTL_WORKTREE_OF=" + string(member)}
	if f.setup != "" {
		port, err := clone.PortEnv(c, s.Team(), member)
		if err != nil {
			return err
		}
		env = append(env, port)
	}
	if err := f.apply(ctx, s, c, output, env...); err != nil {
		return explainSetup(err)
	}
	links, err := worktree.Settle(ctx, c, s.Here().Repo().Dir())
	if len(links) > 0 {
		s.Notef("git now ignores the links that a new worktree is given, through .git/info/exclude: %s", words.Some(links))
	}
	return err
}

// fittings are what a worktree gets besides its tracked files.
type fittings struct {
	copies []string // the patterns of worktree.copy
	setup  string
	stamp  string // differs when the command or the content of a copied file does
}

func fittingsOf(s Site) (fittings, error) {
	local, err := s.Local()
	if err != nil {
		return fittings{}, err
	}
	f := fittings{setup: local.Worktree.Setup}
	if hasFiles := s.Here().Root != "" || s.Here().Anchor != ""; hasFiles {
		f.copies = splitPatterns(local.Worktree.Copy)
	}
	sum := sha256.New()
	fmt.Fprintf(sum, "%q\n", f.setup)
	if err := worktree.DescribeUntracked(sum, s.Here(), f.copies); err != nil {
		return fittings{}, badCopy(err)
	}
	f.stamp = fmt.Sprintf("%x", sum.Sum(nil))
	return f, nil
}

// splitPatterns takes commas for separators, except in a pattern with braces.
func splitPatterns(typed []string) (patterns []string) {
	for _, list := range typed {
		if strings.Contains(list, "{") {
			patterns = append(patterns, list)
			continue
		}
		for pattern := range strings.SplitSeq(list, ",") {
			pattern = strings.TrimSpace(pattern)
			if pattern != "" {
				patterns = append(patterns, pattern)
			}
		}
	}
	return patterns
}

func badCopy(err error) error {
	return fail.BadConfig.Errorf("worktree.copy: %v", err).Hintf("correct it with `teamctl config set worktree.copy GLOBS`")
}

// apply copies the files into a worktree, and runs the command there with these variables.
func (f fittings) apply(ctx context.Context, s Site, c git.Checkout, output io.Writer, env ...string) error {
	excluded, err := worktree.CopyUntracked(ctx, s.Here(), c, f.copies)
	if err != nil {
		return badCopy(err)
	}
	if len(excluded) > 0 {
		s.Notef("git now ignores what worktree.copy brings, through .git/info/exclude: %s", words.Some(excluded))
	}
	if f.setup == "" {
		return nil
	}
	return worktree.RunSetup(ctx, c, f.setup, output, append(env, "TEAMCTL_SOURCE="+s.Here().Repo().Dir())...)
}

// differ reports whether set-up would do something else on one commit than on
// another. So it would if one of them is gone.
func (f fittings) differ(ctx context.Context, c git.Checkout, one, other git.Hash) bool {
	if f.setup == "" || one == other {
		return false
	}
	changed, err := c.Repo().ChangedPaths(ctx, one, other)
	return err != nil || slices.ContainsFunc(changed, func(file string) bool {
		_, notSubmodule := os.Lstat(filepath.Join(c.Root, file, ".git"))
		return notSubmodule == nil || isSetupInput(f.setup, file)
	})
}

func explainSetup(err error) error {
	failure, failed := errors.AsType[*worktree.CommandError](err)
	var refusal *fail.Error
	switch {
	case failed:
		refusal = fail.SetupFailed.Errorf("setting up a new worktree failed: %v", failure)
	case errors.Is(err, context.DeadlineExceeded):
		refusal = fail.SetupFailed.Errorf("setting up a new worktree ran out of time")
	default:
		return err
	}
	return refusal.Hintf("the worktree was removed; mend the cause, or the command with `teamctl config set worktree.setup COMMAND`")
}
