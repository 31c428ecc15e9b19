package worktree

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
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
	var copied []string
	err = eachMatch(from, patterns, func(name, file string, entry fs.DirEntry) error {
		target := filepath.Join(to.Root, name)
		if exists(target) {
			return nil
		}
		copied = append(copied, name)
		return copyEntry(file, target, entry.Type())
	})
	if err != nil {
		return nil, err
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

// DescribeUntracked writes what CopyUntracked would copy, so that a change to it
// can be noticed. A large file is known by its size and time, which a copy keeps.
func DescribeUntracked(w io.Writer, from git.Checkout, patterns []string) error {
	const large = 1 << 20
	return eachMatch(from, patterns, func(name, file string, entry fs.DirEntry) error {
		info, err := entry.Info()
		if err != nil {
			return err
		}
		var content []byte
		switch target, _ := os.Readlink(file); {
		case !info.Mode().IsRegular():
			content = []byte(target)
		case info.Size() > large:
			content = fmt.Append(nil, info.Size(), info.ModTime().Unix())
		default:
			if content, err = os.ReadFile(file); err != nil {
				return err
			}
		}
		_, err = fmt.Fprintf(w, "%q %d\n%s", name, len(content), content)
		return err
	})
}

// eachMatch visits the files of a working tree that match a pattern, or lie in a folder that does.
func eachMatch(c git.Checkout, patterns []string, visit func(name, file string, entry fs.DirEntry) error) error {
	root := cmp.Or(c.Root, c.Anchor)
	walk := func(file string, entry fs.DirEntry, err error) error {
		name := filepath.ToSlash(strings.TrimPrefix(file, root+string(filepath.Separator)))
		if err != nil || entry.IsDir() || slices.Contains(strings.Split(name, "/"), ".git") {
			return err
		}
		return visit(name, file, entry)
	}
	for _, pattern := range patterns {
		if !filepath.IsLocal(pattern) {
			return fmt.Errorf("%q is not a path inside the repository", pattern)
		}
		// As in ownership patterns, square brackets are ordinary characters.
		glob := strings.NewReplacer("[", `\[`, "]", `\]`).Replace(filepath.ToSlash(filepath.Clean(pattern)))
		matches, err := doublestar.Glob(os.DirFS(root), glob, doublestar.WithNoFollow())
		if err != nil {
			return fmt.Errorf("%q: %w", pattern, err)
		}
		for _, match := range matches {
			if err := filepath.WalkDir(filepath.Join(root, match), walk); err != nil {
				return err
			}
		}
	}
	return nil
}

// copyFolder makes a folder, and those above it that are missing, no more readable than their originals.
func copyFolder(from, to string) error {
	if exists(to) {
		return nil
	}
	info, err := os.Stat(from)
	if err == nil {
		err = copyFolder(filepath.Dir(from), filepath.Dir(to))
	}
	if err != nil {
		return err
	}
	return os.Mkdir(to, info.Mode().Perm()|0o700)
}

func copyEntry(from, to string, kind fs.FileMode) error {
	if err := copyFolder(filepath.Dir(from), filepath.Dir(to)); err != nil {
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

// excludeMark precedes each rule that exclude adds, so that Unexclude can find it.
const excludeMark = "\n# added by teamctl\n"

// HasExcludes reports whether Unexclude has anything to do.
func HasExcludes(c git.Checkout) bool {
	data, _ := os.ReadFile(filepath.Join(c.CommonDir, "info", "exclude")) // without it there are none
	return strings.Contains(string(data), excludeMark)
}

// Unexclude takes the rules that were added for copies and links out of info/exclude.
func Unexclude(c git.Checkout) error {
	file := filepath.Join(c.CommonDir, "info", "exclude")
	data, _ := os.ReadFile(file) // without it there are none
	parts := strings.Split(string(data), excludeMark)
	if len(parts) == 1 {
		return nil
	}
	for i := range parts[1:] {
		_, parts[i+1], _ = strings.Cut(parts[i+1], "\n")
	}
	return os.WriteFile(file, []byte(strings.Join(parts, "")), 0o666)
}

func exclude(c git.Checkout, names []string) error {
	if len(names) == 0 {
		return nil
	}
	var rules strings.Builder
	for _, name := range names {
		rules.WriteString(excludeMark + git.IgnoreRule(name) + "\n")
	}
	if err := os.MkdirAll(filepath.Join(c.CommonDir, "info"), 0o777); err != nil {
		return err
	}
	file, err := os.OpenFile(filepath.Join(c.CommonDir, "info", "exclude"), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o666)
	if err != nil {
		return err
	}
	_, err = file.WriteString(rules.String())
	return errors.Join(err, file.Close())
}
