package worktree

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"

	"teamctl/internal/git"
)

const scratchPrefix = "teamctl-scratch-"

// Scratch checks out commit in a temporary working tree, for a command whose
// changes are not wanted, and returns a function that discards it. It first
// discards any that a killed process left.
func Scratch(ctx context.Context, repo git.Checkout, commit git.Hash) (scratch git.Checkout, done func(), err error) {
	return ScratchIn(ctx, repo, "", commit)
}

// ScratchIn is Scratch below a folder that exists, in place of the temporary one.
func ScratchIn(ctx context.Context, repo git.Checkout, dir string, commit git.Hash) (scratch git.Checkout, done func(), err error) {
	SweepScratch(ctx, repo)
	parent, err := os.MkdirTemp(dir, scratchPrefix)
	if err != nil {
		return git.Checkout{}, nil, err
	}
	inUse, root := scratchLock(parent), filepath.Join(parent, "scratch")
	done = func() {
		_ = discard(context.WithoutCancel(ctx), repo, root) // else the next sweep does
		_ = inUse.Unlock()
		_ = os.RemoveAll(parent)
	}
	if err = inUse.Lock(); err == nil {
		err = alone(ctx, repo, func() error { return repo.AddWorktree(ctx, root, "", commit, false) })
	}
	if err == nil {
		scratch, err = git.Discover(root)
	}
	if err != nil {
		done()
		return git.Checkout{}, nil, err
	}
	return scratch, done, nil
}

// IsScratch reports whether root is named like a scratch working tree.
func IsScratch(root string) bool {
	return filepath.Base(root) == "scratch" && strings.HasPrefix(filepath.Base(filepath.Dir(root)), scratchPrefix)
}

// SweepScratch discards the scratch working trees whose process has died.
func SweepScratch(ctx context.Context, repo git.Checkout) {
	linked, _ := repo.Linked() // leftovers do no harm
	for _, c := range linked {
		parent := filepath.Dir(c.Root)
		if !IsScratch(c.Root) {
			continue
		}
		inUse := scratchLock(parent)
		if exists(parent) && !exists(inUse.Path()) {
			continue // it only has such a name
		}
		if free, _ := inUse.TryLock(); free || !exists(parent) {
			_ = os.Remove(filepath.Join(c.GitDir, "locked")) // git locks a working tree while it makes it
			_ = discard(ctx, repo, c.Root)
			_ = inUse.Unlock()
			_ = os.RemoveAll(parent)
		}
	}
}

func scratchLock(parent string) *flock.Flock { return flock.New(filepath.Join(parent, "lock")) }
