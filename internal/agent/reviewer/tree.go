package reviewer

import (
	"context"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"teamctl/internal/agent/cli"
	"teamctl/internal/fail"
	"teamctl/internal/git"
	"teamctl/internal/team"
	"teamctl/internal/team/branches"
	"teamctl/internal/team/checkout"
	"teamctl/internal/team/gate"
	"teamctl/internal/team/state"
	"teamctl/worktree"
)

// tree is the scratch worktree that the reviewer reads. It stays at one path, as a conversation needs.
type tree struct {
	checkout git.Checkout
	discard  func()
}

// show checks out the base merged with what is gathered and with the work, and
// returns the files that conflict. Landing will send those back by itself.
func (t *tree) show(ctx context.Context, s *team.Session, v *state.View, work []*state.Handover, agent cli.Agent) ([]string, error) {
	base, baseErr := branches.BaseTip(ctx, s, v)
	landed, err := v.Landed()
	if err := fail.First(baseErr, err); err != nil {
		return nil, err
	}
	commits := state.NonEmpty(landed.Tip, base)
	for _, g := range landed.Gathered {
		commits = append(commits, g.Commit)
	}
	repo := s.Here().Repo()
	_, mends, err := mendsBeneath(ctx, repo, v, work)
	if err != nil {
		return nil, err
	}
	commit, conflicts, err := mergeAll(ctx, repo, slices.Concat(commits, state.CommitsOf(mends), state.CommitsOf(work)))
	if err != nil {
		return nil, err
	}
	if t.discard == nil {
		if err := t.create(ctx, s, commit); err != nil {
			return nil, err
		}
	}
	if err := worktree.Strip(ctx, t.checkout, commit); err != nil {
		return nil, err
	}
	if err := worktree.LendToScratch(checkout.PlanFiles(s), t.checkout); err != nil {
		s.Notef("the reviewer cannot read the files that go with the plan: %v", err)
	}
	// The reviewer must not take its instructions, its hooks or its own script from the work that it judges.
	changed, err := repo.ChangedPaths(ctx, base, commit)
	settings := slices.DeleteFunc(changed, func(file string) bool { return !gate.InstructsAgents(file) && !runs(agent, file) })
	if err != nil || len(settings) == 0 {
		return conflicts, err
	}
	return conflicts, t.checkout.Repo().Restore(ctx, base, settings)
}

var numbered = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[Vv]?0*(\d+(?:[._-]\d+)*)[_-]+([^.]*)`) })

// twinsOf lists these files together with those beside them that have the same number and another name.
func (t *tree) twinsOf(files []string) (twins []string) {
	folders := map[string][]os.DirEntry{}
	for _, file := range files {
		dir, own := path.Dir(file), numbered().FindStringSubmatch(path.Base(file))
		if _, err := os.Lstat(filepath.Join(t.checkout.Root, file)); own == nil || err != nil {
			continue
		}
		if folders[dir] == nil {
			folders[dir], _ = os.ReadDir(filepath.Join(t.checkout.Root, dir)) // the reviewer can look for itself
		}
		for _, entry := range folders[dir] {
			if other := numbered().FindStringSubmatch(entry.Name()); other != nil && other[1] == own[1] && other[2] != own[2] {
				twins = append(twins, file, path.Join(dir, entry.Name()))
			}
		}
	}
	slices.Sort(twins)
	return slices.Compact(twins)
}

// runs reports whether a custom agent's command names a file of the repository.
func runs(agent cli.Agent, file string) bool {
	command := strings.Fields(strings.Join(slices.Concat(agent.Command, agent.Resume, agent.ACP), " "))
	return slices.ContainsFunc(command, func(word string) bool { return path.Clean(word) == file })
}

// mergeAll returns a commit that is part of no branch, with markers where the others conflict.
func mergeAll(ctx context.Context, repo git.Repo, commits []git.Hash) (git.Hash, []string, error) {
	heads, err := repo.Independent(ctx, commits)
	if err != nil {
		return "", nil, err
	}
	// Their order matters where landed work was squashed.
	slices.SortFunc(heads, func(a, b git.Hash) int { return slices.Index(commits, a) - slices.Index(commits, b) })
	if len(heads) == 1 {
		return heads[0], nil, nil
	}
	merged, err := repo.Remerge(ctx, heads, false)
	if err != nil {
		return "", nil, err
	}
	commit, err := repo.CommitTree(ctx, git.NewCommit{Tree: merged.Tree, Parents: heads, Message: "The work under review"})
	return commit, merged.Conflicts, err
}

func (t *tree) create(ctx context.Context, s *team.Session, commit git.Hash) error {
	seat, err := checkout.DefaultPath(s, state.ReviewerSeat)
	if err != nil {
		return err
	}
	// A CLI that trusts the folder of all worktrees trusts this one too.
	beside := filepath.Dir(filepath.Dir(seat))
	if err := os.MkdirAll(beside, 0o700); err != nil {
		return err
	}
	t.checkout, t.discard, err = worktree.ScratchIn(ctx, s.Here(), beside, commit)
	return err
}

func (t *tree) close() {
	if t.discard != nil {
		t.discard()
	}
}
