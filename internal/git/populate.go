package git

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// cryptFolder is where git-crypt looks for its keys: in each working tree's own
// git directory, so a new one starts without them and cannot be checked out.
const cryptFolder = "git-crypt"

const sparsePatterns = "info/sparse-checkout"

// AddWorktree makes a working tree at path, on a branch that exists or else
// detached at commit. It has every file, also when c is sparse, and c's
// git-crypt keys. The post-checkout hook runs if hooks is set.
func (c Checkout) AddWorktree(ctx context.Context, path string, branch Branch, commit Hash, hooks bool) error {
	r, target := c.Repo(), []string{"--", path, string(branch)}
	if branch == "" {
		target = []string{"--detach", "--", path, string(commit)}
	}
	if !hooks {
		r = r.WithoutHooks()
	}
	if !c.hasState(sparsePatterns) && c.cryptKeys() == "" {
		return r.do(ctx, append([]string{"worktree", "add", "--quiet"}, target...)...)
	}
	made, err := c.register(ctx, r, path, target)
	if err != nil {
		return err
	}
	r.dir, r.checkout = made.Root, made
	if err := r.WithoutHooks().do(ctx, "reset", "--quiet", "--hard", "--no-recurse-submodules"); err != nil || !hooks {
		return err
	}
	head, err := r.Resolve(ctx, "HEAD")
	if err != nil {
		return err
	}
	return r.do(ctx, "hook", "run", "--ignore-missing", "post-checkout", "--", strings.Repeat("0", len(head)), string(head), "1")
}

// register makes a working tree with no index and no files, ready to be checked out.
func (c Checkout) register(ctx context.Context, r Repo, path string, target []string) (Checkout, error) {
	if err := r.do(ctx, append([]string{"worktree", "add", "--quiet", "--no-checkout"}, target...)...); err != nil {
		return Checkout{}, err
	}
	made, err := Discover(path)
	if err != nil {
		return made, err
	}
	if keys := c.cryptKeys(); keys != "" {
		// A link leaves no copy of a key behind when the repository is locked again.
		relative, err := filepath.Rel(made.GitDir, keys)
		if err == nil {
			err = Symlink(relative, filepath.Join(made.GitDir, cryptFolder))
		}
		if err != nil {
			return made, err
		}
	}
	// Git has copied c's patterns and its settings for them.
	if err := os.Remove(filepath.Join(made.GitDir, sparsePatterns)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return made, err
	}
	if !made.hasState("config.worktree") {
		return made, nil
	}
	for _, key := range []string{"core.sparseCheckout", "core.sparseCheckoutCone", "index.sparse"} {
		if err := r.do(ctx, "config", "--file", filepath.Join(made.GitDir, "config.worktree"), "--unset-all", key); err != nil &&
			!exited(err, 5) { // 5: it was not set
			return made, err
		}
	}
	return made, nil
}

// cryptKeys finds the folder of an unlocked git-crypt, or returns "". A bare
// repository is unlocked in one of its working trees.
func (c Checkout) cryptKeys() string {
	dirs := []string{c.CommonDir, c.GitDir}
	linked, _ := c.Linked() // git reports what is wrong with them
	for _, other := range linked {
		dirs = append(dirs, other.GitDir)
	}
	for _, dir := range dirs {
		if keys, _ := os.ReadDir(filepath.Join(dir, cryptFolder, "keys")); len(keys) > 0 {
			return RealPath(filepath.Join(dir, cryptFolder))
		}
	}
	return ""
}

// Forgot reports whether the folder at root was a working tree of c's
// repository until its registration was pruned. Reregister mends that.
func (c Checkout) Forgot(root string) bool {
	target, err := readPointer(filepath.Join(root, ".git"), gitfilePrefix)
	if err != nil || RealPath(filepath.Dir(target)) != filepath.Join(c.CommonDir, "worktrees") {
		return false
	}
	// A later working tree may have been given the same name.
	owner, err := followPointer(filepath.Join(target, "gitdir"), "")
	return !isGitDir(target) || err == nil && filepath.Dir(owner) != RealPath(root)
}

// Reregister makes the folder at root a working tree on branch again. Its files
// stay as they are, with nothing staged.
func (c Checkout) Reregister(ctx context.Context, root string, branch Branch) (Checkout, error) {
	// Git registers only an empty folder, so one stands in.
	parent, err := os.MkdirTemp("", "teamctl-")
	if err != nil {
		return Checkout{}, err
	}
	defer os.RemoveAll(parent)
	ctx = context.WithoutCancel(ctx)
	r, standIn := c.Repo().WithoutHooks(), filepath.Join(parent, filepath.Base(root))
	made, err := c.register(ctx, r, standIn, []string{"--", standIn, string(branch)})
	if err == nil {
		err = made.Repo().WithoutHooks().do(ctx, "read-tree", "HEAD")
	}
	if err != nil {
		_ = r.DiscardWorktree(ctx, standIn) // there may be none
		return Checkout{}, err
	}
	made.Root = RealPath(root)
	dotGit := filepath.Join(made.Root, ".git")
	if err := errors.Join(
		os.WriteFile(filepath.Join(made.GitDir, "gitdir"), []byte(filepath.ToSlash(dotGit)+"\n"), 0o666),
		os.WriteFile(dotGit, []byte(gitfilePrefix+filepath.ToSlash(made.GitDir)+"\n"), 0o666),
	); err != nil {
		return made, err
	}
	// Its submodules' git directories went too, and a pointer to one stops git status.
	unwatched, err := made.Repo().Unwatched(ctx)
	for _, path := range unwatched.Submodules {
		if _, lost := Discover(filepath.Join(made.Root, path)); errors.Is(lost, ErrDisconnected) {
			err = errors.Join(err, os.Remove(filepath.Join(made.Root, path, ".git")))
		}
	}
	return made, err
}

// Sparse lists the tracked files that a sparse checkout leaves out. In any
// other checkout it starts no process.
func (c Checkout) Sparse(ctx context.Context) ([]string, error) {
	if c.Root == "" || !c.hasState(sparsePatterns) {
		return nil, nil
	}
	out, err := c.Repo().run(ctx, "ls-files", "-z", "-t")
	var absent []string
	for _, entry := range split(out, 0) {
		if path, skipped := strings.CutPrefix(entry, "S "); skipped {
			if _, err := os.Lstat(filepath.Join(c.Root, path)); err != nil {
				absent = append(absent, path)
			}
		}
	}
	return absent, err
}

// Widen adds tracked files to a sparse checkout, and in cone mode their folders.
func (c Checkout) Widen(ctx context.Context, paths []string) error {
	r := c.Repo().WithoutHooks()
	cone, err := r.run(ctx, "config", "--type=bool", "--default=false", "core.sparseCheckoutCone")
	if err != nil {
		return err
	}
	var lines strings.Builder
	seen := map[string]bool{}
	for _, path := range paths {
		line := IgnoreRule(path)
		if cone == "true" {
			line = quoted(filepath.ToSlash(filepath.Dir(path)))
		}
		if !seen[line] {
			seen[line] = true
			lines.WriteString(line + "\n")
		}
	}
	_, err = r.output(ctx, strings.NewReader(lines.String()), "sparse-checkout", "add", "--stdin")
	return err
}
