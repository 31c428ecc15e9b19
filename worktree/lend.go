package worktree

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"teamctl/internal/git"
	"teamctl/internal/sys/whole"
)

// Lent files are ignored in one worktree alone. The repository's info/exclude
// would hide the originals from their owner too, so the guard's configuration,
// which only this worktree reads, takes in a core.excludesFile of its own.
const (
	lentConfig   = "teamctl-lent.config"
	lentPatterns = "teamctl-lent.exclude"
	lentList     = "teamctl-lent.list"
)

// lentInclude is the part of the guard's configuration that Lend relies on.
func lentInclude() []byte { return git.IncludeConfig("../" + lentConfig) }

// LentConfig is the configuration file by which a worktree ignores what it was lent. It need not exist.
func LentConfig(c git.Checkout) string { return filepath.Join(c.GitDir, lentConfig) }

// Lend puts the files of a folder into a worktree that has the guard, in place of
// those lent before. They are read-only and ignored there, so that they are never
// committed. A file is passed over if the worktree has one of that name, or would not ignore it.
func Lend(ctx context.Context, owner git.Repo, folder string, c git.Checkout) error {
	names, err := filesIn(folder)
	if err != nil {
		return err
	}
	if err := takeBackLent(ctx, c); err != nil || len(names) == 0 {
		return err
	}
	root, err := os.OpenRoot(c.Root)
	if err != nil {
		return err
	}
	defer root.Close()
	if err := ignoreHere(ctx, owner, c, names); err != nil {
		return err
	}
	for _, name := range names {
		if ignored, _ := c.Repo().Ignores(ctx, name); !ignored || exists(filepath.Join(c.Root, name)) {
			continue
		}
		if err := copyReadOnly(filepath.Join(folder, name), root, name); err != nil {
			return err
		}
	}
	return nil
}

// LendToScratch is Lend for a worktree in which nothing is ever committed.
func LendToScratch(folder string, c git.Checkout) error {
	names, err := filesIn(folder)
	if err != nil {
		return err
	}
	root, err := os.OpenRoot(c.Root)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, name := range names {
		if exists(filepath.Join(c.Root, name)) {
			continue
		}
		if err := copyReadOnly(filepath.Join(folder, name), root, name); err != nil {
			return err
		}
	}
	return nil
}

// filesIn lists the regular files below a folder, which need not exist.
func filesIn(folder string) (names []string, err error) {
	err = fs.WalkDir(os.DirFS(folder), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			names = append(names, name)
		}
		return err
	})
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return names, err
}

// Lent lists the files that a worktree has been lent.
func Lent(c git.Checkout) []string {
	list, _ := os.ReadFile(filepath.Join(c.GitDir, lentList)) // most worktrees have none
	return strings.FieldsFunc(string(list), func(r rune) bool { return r == 0 })
}

// takeBackLent removes the copies. Without the guard they would no longer be ignored, and look like work.
func takeBackLent(ctx context.Context, c git.Checkout) error {
	names := Lent(c)
	if len(names) == 0 || !exists(c.Root) {
		return nil
	}
	root, err := os.OpenRoot(c.Root)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, name := range names {
		// Its owner may have committed the file since, and git has then replaced the copy.
		if stillLent, _ := c.Repo().Ignores(ctx, name); !stillLent {
			continue
		}
		for name != "." && root.Remove(name) == nil { // and the folders that this leaves empty
			name = path.Dir(name)
		}
	}
	return errors.Join(os.RemoveAll(LentConfig(c)), os.Remove(filepath.Join(c.GitDir, lentList)))
}

// ignoreHere has one worktree ignore some files, besides what the user ignores everywhere.
func ignoreHere(ctx context.Context, owner git.Repo, c git.Checkout, names []string) error {
	usersFile, err := owner.ExcludesFile(ctx)
	if err != nil {
		return err
	}
	patterns, _ := os.ReadFile(filepath.Clean(usersFile)) // git does without it too
	for _, name := range names {
		patterns = append(patterns, "\n"+git.IgnoreRule(name)...)
	}
	file := filepath.Join(c.GitDir, lentPatterns)
	return errors.Join(
		whole.File{Data: append(patterns, '\n')}.Replace(file),
		whole.File{Data: git.ExcludesConfig(file)}.Replace(LentConfig(c)),
		whole.File{Data: []byte(strings.Join(names, "\x00"))}.Replace(filepath.Join(c.GitDir, lentList)),
	)
}

func copyReadOnly(from string, root *os.Root, name string) error {
	info, err := os.Stat(from)
	if err != nil {
		return err
	}
	data, err := os.ReadFile(filepath.Clean(from))
	if err != nil {
		return err
	}
	if err := root.MkdirAll(path.Dir(name), 0o777); err != nil {
		return err
	}
	return root.WriteFile(name, data, info.Mode().Perm()&0o444)
}
