package git

import (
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

// hasPlaceholderAt is isPlaceholder for an untracked path. All that sandboxes protect begin with a dot.
func (r Repo) hasPlaceholderAt(path string) bool {
	return strings.HasPrefix(path, ".") && isPlaceholder(filepath.Join(r.Dir(), path))
}

// RemovePlaceholders clears away what a sandbox that was killed has left in some folders
// of a checkout, and the lock by which it keeps the repository's configuration from changing.
func RemovePlaceholders(c Checkout, folders ...string) {
	removePlaceholder(filepath.Join(c.CommonDir, "config.lock"))
	for _, folder := range folders {
		entries, _ := os.ReadDir(filepath.Join(c.Root, folder)) // one that is missing has none
		for _, entry := range entries {
			if path := filepath.Join(folder, entry.Name()); strings.HasPrefix(path, ".") {
				removePlaceholder(filepath.Join(c.Root, path))
			}
		}
	}
}

func removePlaceholder(path string) {
	if isPlaceholder(path) {
		_ = os.Remove(path) // inside a sandbox it stays, and is still nobody's work
	}
}
