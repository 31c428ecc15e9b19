package worktree

import (
	"bytes"
	"context"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"

	"teamctl/internal/git"
)

// keepIgnored moves what git does not watch, and Remove would destroy, to a
// folder beside c: ignored files such as .env, edits hidden by assume-unchanged
// or skip-worktree, repositories that were committed as a link, and untracked
// leftovers that set-up would not make again. It leaves caches that tools
// rebuild, set-up's links, and files that the main working tree, or the one they
// were copied from, has too. The folder's name is empty when there was nothing
// to keep.
func keepIgnored(ctx context.Context, c git.Checkout, status git.Status, leftovers []string) (folder string, err error) {
	paths, err := uniqueUnwatched(ctx, c, status, leftovers)
	if err != nil {
		return "", err
	}
	for _, name := range paths {
		from := filepath.Join(c.Root, name)
		if folder == "" {
			folder = freePath(c.Root + keptSuffix)
		}
		to := filepath.Join(folder, name)
		if err := os.MkdirAll(filepath.Dir(to), 0o700); err != nil {
			return folder, err
		}
		if err := os.Rename(from, to); err != nil {
			return folder, err
		}
		if name[len(name)-1] == '/' && exists(filepath.Join(to, ".git")) {
			_ = os.Mkdir(from, 0o777) // an empty folder is a submodule not checked out; a missing one is a change
		}
	}
	return folder, nil
}

// uniqueUnwatched lists what keepIgnored moves.
func uniqueUnwatched(ctx context.Context, c git.Checkout, status git.Status, leftovers []string) ([]string, error) {
	if !exists(c.Root) {
		return nil, nil
	}
	paths, err := unwatchedPaths(ctx, c)
	if err != nil {
		return nil, err
	}
	l, mainRoot := readInventory(c), filepath.Dir(c.CommonDir)
	for _, name := range leftovers {
		// A repository's fingerprint does not cover its other branches.
		if _, tracked := status.Entries[name]; !tracked && (l.notes[name].origin != bySetup || isFolder(name)) {
			paths = append(paths, name)
		}
	}
	return slices.DeleteFunc(paths, func(name string) bool {
		from := filepath.Join(c.Root, name)
		return inCache(c.Root, from) || sameContent(from, filepath.Join(mainRoot, name)) ||
			l.source != "" && sameContent(from, filepath.Join(l.source, name)) || isLink(from) && l.holds(ctx, c, status, name)
	}), nil
}

func unwatchedPaths(ctx context.Context, c git.Checkout) ([]string, error) {
	repo := c.Repo()
	paths, err := repo.Ignored(ctx)
	if err != nil {
		return nil, err
	}
	unwatched, err := repo.Unwatched(ctx)
	if err != nil {
		return nil, err
	}
	for name, assumed := range unwatched.Files {
		if info, err := os.Lstat(filepath.Join(c.Root, name)); err != nil || !info.Mode().IsRegular() {
			continue
		}
		if actual, err := repo.HashFile(ctx, name); err != nil {
			return nil, err
		} else if actual != assumed {
			paths = append(paths, name)
		}
	}
	for _, name := range unwatched.Submodules {
		module, linked := moduleAt(c, name)
		if !linked {
			paths = append(paths, name+"/")
			continue
		}
		inner, err := unwatchedPaths(ctx, module)
		if err != nil {
			return nil, err
		}
		for _, each := range inner {
			paths = append(paths, path.Join(name, each))
		}
	}
	return paths, nil
}

// inCache also looks at the folders above name: git lists a cache file by file
// if that has a .gitignore of its own.
func inCache(root, name string) bool {
	if isCache(name) {
		return true
	}
	for dir := filepath.Dir(name); len(dir) > len(root); dir = filepath.Dir(dir) {
		if isCache(dir) {
			return true
		}
	}
	return false
}

// isCache reports whether a tool can make the file or folder again.
func isCache(name string) bool {
	return slices.Contains([]string{"node_modules", "__pycache__", ".DS_Store"}, filepath.Base(name)) ||
		exists(filepath.Join(name, "CACHEDIR.TAG")) || exists(filepath.Join(name, "pyvenv.cfg"))
}

// sameContent reports whether every file at or below name is also at other.
func sameContent(name, other string) bool {
	return filepath.WalkDir(name, func(file string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		twin := other + file[len(name):]
		mine, err := entry.Info()
		if err != nil {
			return err
		}
		// A link is no copy: it may point back here.
		if theirs, err := os.Lstat(twin); err != nil || !mine.Mode().IsRegular() || !theirs.Mode().IsRegular() ||
			mine.Size() != theirs.Size() || os.SameFile(mine, theirs) {
			return fs.ErrInvalid
		}
		a, err := os.ReadFile(file)
		if err != nil {
			return err
		}
		if b, err := os.ReadFile(twin); err != nil || !bytes.Equal(a, b) {
			return fs.ErrInvalid
		}
		return nil
	}) == nil
}
