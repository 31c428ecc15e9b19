package insight

import (
	"context"

	"teamctl/internal/fail"
	"teamctl/internal/git"
	"teamctl/internal/team/branches"
	"teamctl/internal/team/state"
	"teamctl/worktree"
)

// The most of a member's work that a Diff holds.
const (
	MostDiffBytes     = 512 << 10 // of each patch
	mostDiffUntracked = 50
)

// Diff is a teammate's work that is not on the base, as patches.
type Diff struct {
	Uncommitted string // tracked and new files
	Commits     string // its own, newest first
	Cut         bool   // there is more than is shown
	Elsewhere   bool   // it works in another clone, so this is only what it has pushed or handed over
}

// ReadDiff shows a teammate's work, without touching its checkout.
func ReadDiff(ctx context.Context, s Session, name string) (*Diff, error) {
	v, err := s.Read(ctx)
	if err != nil {
		return nil, err
	}
	m, err := v.Charter.Find(name)
	if err != nil {
		return nil, err
	}
	if m.Branch == "" {
		return nil, fail.NoWorktree.Errorf("%s has no branch of its own", m.Name).Hintf("run `git diff` in the lead's checkout")
	}
	seat, err := s.SeatOf(m.Name)
	if err != nil {
		return nil, err
	}
	files, commits := &git.Patch{Limit: MostDiffBytes}, &git.Patch{Limit: MostDiffBytes}
	if seat != nil && seat.Present() {
		err = addUncommitted(ctx, files, seat.Checkout)
	}
	err = fail.First(err, addOwnCommits(ctx, s, commits, v, m, seat != nil))
	return &Diff{Uncommitted: files.String(), Commits: commits.String(), Cut: files.Cut || commits.Cut, Elsewhere: seat == nil}, err
}

func addUncommitted(ctx context.Context, patch *git.Patch, c git.Checkout) error {
	repo := c.Repo()
	work, err := worktree.Unsaved(ctx, c)
	err = fail.First(err, patch.AddUncommitted(ctx, repo, work.Changed))
	for i, path := range work.Untracked {
		patch.Cut = patch.Cut || i == mostDiffUntracked
		if err != nil || patch.Cut {
			break
		}
		err = patch.AddUntracked(ctx, repo, path)
	}
	return err
}

// addOwnCommits leaves out what the member's branch took in from others.
func addOwnCommits(ctx context.Context, s Session, patch *git.Patch, v *state.View, m *state.Member, here bool) error {
	repo := s.Here().Repo()
	known, err := repo.BranchAndUpstream(ctx, v.Charter.Base)
	unlanded, readErr := state.Handovers.Open(v)
	if err = fail.First(err, readErr); err != nil {
		return err
	}
	var tips []git.Hash
	for _, h := range unlanded {
		if h.Member == m.Name {
			tips = append(tips, h.Commit)
		} else {
			known = append(known, h.Commit)
		}
	}
	ref := m.Branch.Ref()
	if state, linked := s.Link(); linked && !here {
		pushed := git.OnRemote(state.Name, m.Branch)
		if err := branches.FetchBranch(ctx, s, pushed); err != nil {
			s.Notef("%s may have pushed more: %v", m.Name, err)
		}
		ref = pushed.Copy
	}
	tip, err := repo.Resolve(ctx, string(ref))
	if tip != "" {
		tips = append(tips, tip)
	}
	if len(tips) == 0 || err != nil {
		return err
	}
	return patch.AddCommits(ctx, repo, tips, append(known, m.Start))
}
