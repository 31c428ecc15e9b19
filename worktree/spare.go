package worktree

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"teamctl/internal/git"
)

// This file tells whether the folders that Remove and MoveAside have left can be spared.

// The endings of their names.
const (
	savedSuffix = ".saved"
	keptSuffix  = ".kept"
)

// SetAside lists the folders that are left of the working trees that stood at root.
func SetAside(root string) (folders []string) {
	entries, _ := os.ReadDir(filepath.Dir(root)) // usually it has gone with the last working tree
	for _, entry := range entries {
		path := filepath.Join(filepath.Dir(root), entry.Name())
		for _, suffix := range []string{savedSuffix, keptSuffix} {
			number, found := strings.CutPrefix(path, root+suffix)
			if found && entry.IsDir() && strings.Trim(number, "-0123456789") == "" {
				folders = append(folders, path)
			}
		}
	}
	return folders
}

// Contents returns a commit that has all that git sees in c, and lists what else
// would be lost with it. No ref keeps the commit.
func Contents(ctx context.Context, c git.Checkout) (files git.Hash, only []string, err error) {
	status, leftovers, err := ownStatus(ctx, c)
	if err != nil {
		return "", nil, err
	}
	work, err := workIn(ctx, c, status)
	if err != nil {
		return "", nil, err
	}
	if len(work.Changed)+len(work.Untracked) > 0 {
		_, _, files, err = snapshot(ctx, c)
	} else {
		files, err = git.Inside(c.GitDir).Resolve(ctx, "HEAD")
	}
	if err != nil {
		return "", nil, err
	}
	unwatched, err := uniqueUnwatched(ctx, c, status, leftovers)
	unwatched = slices.DeleteFunc(unwatched, func(name string) bool { return isBuilt(name) && !exists(filepath.Join(c.Root, name, ".git")) })
	return files, append(work.Nested, unwatched...), err
}

// OnlyIn lists the files of a folder of ignored files that are not build output,
// and that the repository's main working tree lacks.
func OnlyIn(repo git.Checkout, folder string) (only []string, err error) {
	err = fs.WalkDir(os.DirFS(folder), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.Name() == ".git" && entry.IsDir():
			only = append(only, name)
			return fs.SkipDir
		case !entry.IsDir() && !isBuilt(name) && !sameContent(filepath.Join(folder, name), filepath.Join(filepath.Dir(repo.CommonDir), name)):
			only = append(only, name)
		}
		return nil
	})
	return only, err
}

// isBuilt reports whether an ignored path has a name that build tools and test runners give their output.
func isBuilt(name string) bool {
	outputs := []string{
		"dist", "build", "target", "obj", "coverage", "htmlcov", "node_modules", "__pycache__", ".coverage", ".eslintcache",
		".cache", ".gradle", ".next", ".nuxt", ".nyc_output", ".parcel-cache", ".svelte-kit", ".turbo",
	}
	endings := []string{".o", ".class", ".pyc", ".tsbuildinfo", ".egg-info"}
	return slices.ContainsFunc(strings.Split(name, "/"), func(part string) bool {
		return slices.Contains(outputs, part) || slices.Contains(endings, filepath.Ext(part))
	})
}

// Discard removes a linked working tree whatever it holds. Contents says what that is.
func Discard(ctx context.Context, c git.Checkout) error {
	_ = os.Remove(spareInventory(c, c.Root)) // most have none
	return discard(ctx, c, c.Root)
}
