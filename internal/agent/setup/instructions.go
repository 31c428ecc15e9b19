package setup

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"teamctl/internal/agent/cli"
	"teamctl/internal/git"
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
	for _, name := range instructionsIn(users.Root, patterns) {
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

// instructionsIn also finds those of folders, two levels down.
func instructionsIn(root string, patterns []string) (names []string) {
	for _, pattern := range patterns {
		if !strings.Contains(pattern, "/") {
			pattern = "{,*/,*/*/}" + pattern
		}
		found, _ := doublestar.Glob(os.DirFS(root), pattern, doublestar.WithFilesOnly()) // the patterns are valid
		names = append(names, found...)
	}
	return slices.DeleteFunc(names, func(name string) bool { return strings.Contains(name, "\n") })
}

// copyInstruction returns the file's text, or nil if the file is not for copying.
func (s Setup) copyInstruction(ctx context.Context, users git.Checkout, name string) ([]byte, error) {
	source, target := filepath.Join(users.Root, name), filepath.Join(s.Checkout.Root, name)
	// A folder that the worktree lacks is not the project's, unless it is the CLI's own.
	inProject := exists(filepath.Dir(target)) || strings.HasPrefix(path.Dir(name), "."+string(s.CLI))
	if inside, _ := s.Checkout.Relative(target); exists(target) || !inProject || inside != name {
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
