package echoback

import (
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"teamctl/internal/fail"
	"teamctl/internal/safetext"
)

// scratchName returns what follows "scratch:" in a path that has that prefix.
func scratchName(path string) (name string, isScratch bool) {
	scheme, name, found := strings.Cut(strings.TrimSpace(path), ":")
	return name, found && strings.EqualFold(scheme, "scratch")
}

// confine returns the file that a path leads to, relative to the worktree and
// after symbolic links, since that is the file whose owner counts.
func (w *Worker) confine(typed string) (string, error) {
	const longest = 4096
	path := filepath.ToSlash(typed)
	bad := func(why string) (string, error) {
		return "", fail.BadPath.Errorf("%s %s", safetext.Excerpt(typed, 200), why).
			Hintf("give a path inside your worktree from its top, with / between folders, such as src/main.go")
	}
	switch parts := strings.Split(path, "/"); {
	case len(path) > longest || strings.ContainsFunc(path, func(c rune) bool { return unicode.IsControl(c) || c == '\\' }):
		return bad("is too long, or holds a backslash or a control character")
	case slices.Contains(parts, ".."):
		return bad("holds .., which could lead outside your worktree")
	case parts[0] == "~":
		return bad("is outside your worktree")
	}
	if !filepath.IsAbs(typed) {
		path = filepath.Join(w.checkout.Root, typed)
	}
	path, inside := w.checkout.Relative(filepath.Clean(path))
	switch {
	case !inside:
		return bad("is outside your worktree, or leads out of it by a symbolic link")
	case slices.ContainsFunc(strings.Split(path, "/"), isGitFolder):
		return bad("belongs to .git, which is git's own")
	}
	return path, nil
}

// isGitFolder also knows the spellings that macOS and Windows take for .git.
func isGitFolder(name string) bool {
	name, _, _ = strings.Cut(name, ":")
	name = strings.Map(func(c rune) rune {
		if unicode.Is(unicode.Cf, c) {
			return -1
		}
		return unicode.ToLower(c)
	}, strings.TrimRight(name, ". "))
	return name == ".git" || name == "git~1"
}
