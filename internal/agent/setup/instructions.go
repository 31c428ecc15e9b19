package setup

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"teamctl/internal/agent/cli"
	"teamctl/internal/git"
	"teamctl/internal/sys/plain"
	"teamctl/internal/sys/whole"
	"teamctl/internal/team/clone"
)

// A worktree lacks the instruction files that git does not track, such as CLAUDE.local.md.
// They are copied there and kept out of git's sight. The CLI's marker has a line for each
// copy, with its hash, so that one which nobody has changed can be renewed and removed.

// CopyInstructions gives the checkout the untracked files that the CLI would read in the user's. It follows Install.
func (s Setup) CopyInstructions(ctx context.Context, users git.Checkout) error {
	patterns := cli.For(s.CLI).Traits().Instructions
	if len(patterns) == 0 || users.Root == "" || users.Root == s.Checkout.Root {
		return nil
	}
	unlock, err := lock(ctx, s.Checkout)
	if err != nil {
		return err
	}
	defer unlock()
	s.removeInstructions()
	var marker bytes.Buffer
	for _, name := range s.instructionsIn(users.Root, patterns) {
		text, err := s.copyInstruction(ctx, users, name)
		if err != nil {
			return err
		}
		if text != nil {
			marker.WriteString(markerLine(name, text))
		}
	}
	return clone.WriteFile(s.markerPath(), marker.Bytes())
}

// mostInstructions ends a chain of imports, which a link to a folder can make endless.
const mostInstructions = 500

// instructionsIn also finds those of folders, two levels down, and those that any of them imports with @PATH.
func (s Setup) instructionsIn(root string, patterns []string) (names []string) {
	for _, pattern := range patterns {
		if !strings.Contains(pattern, "/") {
			pattern = "{,*/,*/*/}" + pattern
		}
		found, _ := doublestar.Glob(os.DirFS(root), pattern, doublestar.WithFilesOnly()) // the patterns are valid
		for _, name := range found {
			// A folder that the worktree lacks is not the project's, unless it is the CLI's own.
			if exists(filepath.Join(s.Checkout.Root, path.Dir(name))) || strings.HasPrefix(name, "."+string(s.CLI)+"/") {
				names = append(names, name)
			}
		}
	}
	imports := regexp.MustCompile(`(?:^|\s)@([^\s~/]\S*\.md)\b`)
	for i := 0; i < len(names); i++ {
		text, _ := plain.ReadFile(filepath.Join(root, names[i])) // copying it says why it cannot be read
		for _, m := range imports.FindAllSubmatch(text, -1) {
			name := path.Join(path.Dir(names[i]), string(m[1]))
			info, err := os.Stat(filepath.Join(root, name))
			if err == nil && info.Mode().IsRegular() && filepath.IsLocal(name) && !slices.Contains(names, name) && len(names) < mostInstructions {
				names = append(names, name)
			}
		}
	}
	return slices.DeleteFunc(names, func(name string) bool { return strings.Contains(name, "\n") })
}

// copyInstruction returns the file's text, or nil if the file is not for copying.
func (s Setup) copyInstruction(ctx context.Context, users git.Checkout, name string) ([]byte, error) {
	source, target := filepath.Join(users.Root, name), filepath.Join(s.Checkout.Root, name)
	if inside, _ := s.Checkout.Relative(target); exists(target) || inside != name {
		return nil, nil
	}
	if tracked, err := users.Repo().IndexVersion(ctx, name); tracked != nil || err != nil {
		return nil, err
	}
	info, err := os.Stat(source)
	if err != nil {
		return nil, err
	}
	text, err := os.ReadFile(source)
	if err == nil {
		err = edit{checkout: s.Checkout, path: name}.hide(ctx, s.CLI, s.Binary)
	}
	if err == nil {
		err = os.MkdirAll(filepath.Dir(target), 0o777)
	}
	if err != nil {
		return nil, err
	}
	return text, whole.File{Data: text, Perm: info.Mode().Perm()}.Replace(target)
}

// removeInstructions leaves a copy that has been changed, since that is somebody's work.
func (s Setup) removeInstructions() {
	marker, _ := os.ReadFile(s.markerPath()) // without one nothing was copied
	for line := range strings.Lines(string(marker)) {
		_, name, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " ")
		target := filepath.Join(s.Checkout.Root, name)
		if text, err := os.ReadFile(target); err == nil && filepath.IsLocal(name) && markerLine(name, text) == line {
			_ = os.Remove(target) // one that stays is the worktree's
		}
	}
}

func markerLine(name string, text []byte) string {
	return fmt.Sprintf("%x %s\n", sha256.Sum256(text), name)
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
