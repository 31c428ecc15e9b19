package worktree

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"teamctl/internal/git"
)

// CopyUntracked copies the files and folders that match the patterns from one
// working tree to another, overwriting nothing. A copy that git would show as
// untracked is added to the repository's info/exclude, so that it is neither
// committed nor taken for unsaved work; those are returned.
func CopyUntracked(ctx context.Context, from, to git.Checkout, patterns []string) (excluded []string, err error) {
	from.Root = cmp.Or(from.Root, from.Anchor)
	source := os.DirFS(from.Root)
	var copied []string
	for _, pattern := range patterns {
		if !filepath.IsLocal(pattern) {
			return nil, fmt.Errorf("%q is not a path inside the repository", pattern)
		}
		// As in ownership patterns, square brackets are ordinary characters.
		glob := strings.NewReplacer("[", `\[`, "]", `\]`).Replace(filepath.ToSlash(filepath.Clean(pattern)))
		matches, err := doublestar.Glob(source, glob, doublestar.WithNoFollow())
		if err != nil {
			return nil, fmt.Errorf("%q: %w", pattern, err)
		}
		for _, match := range matches {
			if err := filepath.WalkDir(filepath.Join(from.Root, match), func(file string, entry fs.DirEntry, err error) error {
				name := filepath.ToSlash(strings.TrimPrefix(file, from.Root+string(filepath.Separator)))
				target := filepath.Join(to.Root, name)
				if err != nil || entry.IsDir() || exists(target) || slices.Contains(strings.Split(name, "/"), ".git") {
					return err
				}
				copied = append(copied, name)
				return copyEntry(file, target, entry.Type())
			}); err != nil {
				return nil, err
			}
		}
	}
	if len(copied) == 0 {
		return nil, nil
	}
	status, err := to.Repo().Status(ctx)
	if err != nil {
		return nil, err
	}
	excluded = slices.DeleteFunc(status.Untracked, func(name string) bool { return !slices.Contains(copied, name) })
	return excluded, exclude(to, excluded)
}

func copyEntry(from, to string, kind fs.FileMode) error {
	if err := os.MkdirAll(filepath.Dir(to), 0o777); err != nil {
		return err
	}
	if kind.IsRegular() {
		return copyWithTime(from, to)
	}
	if kind&fs.ModeSymlink == 0 {
		return nil
	}
	target, err := os.Readlink(from)
	if err != nil {
		return err
	}
	return git.Symlink(target, to)
}

func exclude(c git.Checkout, names []string) error {
	if len(names) == 0 {
		return nil
	}
	var rules strings.Builder
	for _, name := range names {
		rules.WriteString("\n" + git.IgnoreRule(name))
	}
	if err := os.MkdirAll(filepath.Join(c.CommonDir, "info"), 0o777); err != nil {
		return err
	}
	file, err := os.OpenFile(filepath.Join(c.CommonDir, "info", "exclude"), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o666)
	if err != nil {
		return err
	}
	_, err = file.WriteString(rules.String() + "\n")
	return errors.Join(err, file.Close())
}
