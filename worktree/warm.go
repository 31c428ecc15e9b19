package worktree

import (
	"context"
	"os"
	"path"
	"path/filepath"
	"strings"

	"teamctl/internal/git"
)

// A warm working tree is a temporary one that outlives its process, so that one
// check after another can run in it without a new checkout and set-up.
const warmPrefix = "teamctl-check-"

// NewWarmRoot makes a private folder, and returns the place in it for AddWarm.
func NewWarmRoot() (string, error) {
	parent, err := os.MkdirTemp("", warmPrefix)
	return filepath.Join(git.RealPath(parent), "tree"), err
}

// IsWarm reports whether root is such a place.
func IsWarm(root string) bool {
	return filepath.Base(root) == "tree" && strings.HasPrefix(filepath.Base(filepath.Dir(root)), warmPrefix)
}

// AddWarm checks out commit at a root from NewWarmRoot.
func AddWarm(ctx context.Context, repo git.Checkout, root string, commit git.Hash) (git.Checkout, error) {
	if err := alone(ctx, repo, func() error { return repo.AddWorktree(ctx, root, "", commit, false) }); err != nil {
		return git.Checkout{}, err
	}
	return git.Discover(root)
}

// DiscardWarm removes a warm working tree, whole or half made, as far as it can.
func DiscardWarm(ctx context.Context, repo git.Checkout, root string) {
	if !IsWarm(root) {
		return
	}
	endServers(root)
	// Without its files git forgets it at once, and others wait less for the lock.
	_ = os.RemoveAll(filepath.Dir(root))
	linked, _ := repo.Linked()
	for _, c := range linked {
		if c.Root == root {
			_ = os.Remove(filepath.Join(c.GitDir, "locked")) // git locks a working tree while it makes it
			_ = discard(context.WithoutCancel(ctx), repo, root)
		}
	}
}

// Strip makes a temporary working tree hold commit and nothing else, and ends what its set-up started.
func Strip(ctx context.Context, c git.Checkout, commit git.Hash) error {
	endServers(c.Root)
	_, err := Overwrite(ctx, c, commit, nil)
	return err
}

// Overwrite makes a temporary working tree hold commit, and of all else, ignored
// or not, only the entries in keep. It reports whether those are all still there.
func Overwrite(ctx context.Context, c git.Checkout, commit git.Hash, keep []string) (whole bool, err error) {
	if err := c.Repo().ForceCheckout(ctx, commit); err != nil {
		return false, err
	}
	extras, err := c.Repo().Extras(ctx)
	if err != nil {
		return false, err
	}
	kept := keptSet{entries: map[string]bool{}, parents: map[string]bool{}}
	whole = true
	for _, entry := range keep {
		kept.add(path.Clean(entry))
		whole = whole && exists(filepath.Join(c.Root, entry))
	}
	for _, entry := range extras {
		if err := kept.sweep(c.Root, path.Clean(entry)); err != nil {
			return false, err
		}
	}
	return whole, nil
}

// keptSet is files and folders that stay, and the folders that hold them.
type keptSet struct{ entries, parents map[string]bool }

func (k keptSet) add(name string) {
	k.entries[name] = true
	for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
		k.parents[dir] = true
	}
}

// sweep removes an entry of root, but for what is kept.
func (k keptSet) sweep(root, name string) error {
	for above := name; above != "."; above = path.Dir(above) {
		if k.entries[above] {
			return nil
		}
	}
	file := filepath.Join(root, name)
	if info, err := os.Lstat(file); err != nil || !info.IsDir() || !k.parents[name] {
		return os.RemoveAll(file)
	}
	children, err := os.ReadDir(file)
	for _, child := range children {
		if err := k.sweep(root, path.Join(name, child.Name())); err != nil {
			return err
		}
	}
	return err
}
