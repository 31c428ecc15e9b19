package checkout

import (
	"cmp"
	"context"
	"errors"
	"io"
	"strings"

	"teamctl/internal/fail"
	"teamctl/internal/git"
	"teamctl/internal/team/clone"
	"teamctl/internal/team/state"
	"teamctl/internal/words"
	"teamctl/worktree"
)

// Furnish gives a new worktree the untracked files and the set-up that local
// configuration asks for, none of which is the member's work. Member
// is empty for merge's scratch worktree.
func Furnish(ctx context.Context, s Site, c git.Checkout, member state.MemberName, output io.Writer) error {
	local, err := s.Local()
	if err != nil {
		return err
	}
	if s.Here().Root != "" || s.Here().Anchor != "" {
		var patterns []string
		for _, typed := range local.Worktree.Copy {
			if strings.Contains(typed, "{") {
				patterns = append(patterns, typed)
				continue
			}
			for pattern := range strings.SplitSeq(typed, ",") {
				if pattern = strings.TrimSpace(pattern); pattern != "" {
					patterns = append(patterns, pattern)
				}
			}
		}
		excluded, err := worktree.CopyUntracked(ctx, s.Here(), c, patterns)
		if err != nil {
			return fail.BadConfig.Errorf("worktree.copy: %v", err).Hintf("correct it with `teamctl config set worktree.copy GLOBS`")
		}
		if len(excluded) > 0 {
			s.Notef("git now ignores what worktree.copy brings, through .git/info/exclude: %s", words.Some(excluded))
		}
	}
	if local.Worktree.Setup != "" {
		if err := runSetup(ctx, s, local.Worktree.Setup, c, member, output); err != nil {
			return err
		}
	}
	if member == "" {
		return nil
	}
	links, err := worktree.Settle(ctx, c, s.Here().Repo().Dir())
	if len(links) > 0 {
		s.Notef("git now ignores the links that a new worktree is given, through .git/info/exclude: %s", words.Some(links))
	}
	return err
}

func runSetup(ctx context.Context, s Site, command string, c git.Checkout, member state.MemberName, output io.Writer) error {
	port, err := clone.PortEnv(c, s.Team(), cmp.Or(member, s.Me()))
	if err != nil {
		return err
	}
	err = worktree.RunSetup(ctx, c, command, output, port,
		"TEAMCTL_WORKTREE_OF="+string(member), "TEAMCTL_SOURCE="+s.Here().Repo().Dir())
	if failure, ok := errors.AsType[*worktree.CommandError](err); ok {
		return fail.SetupFailed.Errorf("setting up a new worktree failed: %v", failure).
			Hintf("the worktree was removed; mend the cause, or the command with `teamctl config set worktree.setup COMMAND`")
	}
	return err
}
