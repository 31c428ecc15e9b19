package git

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// isPlaceholder reports whether a file only keeps a path from being written. For
// the time of a command, an agent's sandbox mounts a device on each protected path
// that does not exist. From outside, and after a kill, that is an empty read-only file.
func isPlaceholder(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && (info.Mode()&fs.ModeCharDevice != 0 || info.Mode() == 0o444 && info.Size() == 0)
}

// hasPlaceholderAt is isPlaceholder for an untracked path. All that sandboxes protect are hidden files, or lie in a hidden folder.
func (r Repo) hasPlaceholderAt(path string) bool {
	return strings.Contains("/"+path, "/.") && isPlaceholder(filepath.Join(r.Dir(), path))
}

// RemovePlaceholders clears away what a sandbox that was killed has left in a checkout,
// and the lock by which it keeps the repository's configuration from changing.
func RemovePlaceholders(ctx context.Context, c Checkout) {
	removePlaceholder(filepath.Join(c.CommonDir, "config.lock"))
	status, _ := c.Repo().StatusWithIgnored(ctx) // those that stay are still nobody's work
	for _, path := range append(status.placeholders, status.Ignored...) {
		if c.Repo().hasPlaceholderAt(path) {
			removePlaceholder(filepath.Join(c.Root, path))
		}
	}
}

func removePlaceholder(path string) {
	if isPlaceholder(path) {
		_ = os.Remove(path) // inside a sandbox it stays, and is still nobody's work
	}
}
