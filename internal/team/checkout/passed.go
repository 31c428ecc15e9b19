package checkout

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"teamctl/internal/git"
)

// shelfLife is how long a pass and a set-up are trusted. Both depend on things
// outside the repository, and systems clear old files out of the temporary folder.
const shelfLife = 24 * time.Hour

func checksDir(here git.Checkout) string { return filepath.Join(here.CommonDir, "teamctl", "checks") }

// pass is the path of an empty file, which exists if a tree has passed a command
// in a worktree with certain fittings.
type pass string

func passOf(ctx context.Context, here git.Checkout, commit git.Hash, command string, f fittings) (pass, error) {
	tree, err := here.Repo().TreeOf(ctx, commit)
	name := fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%s %s %s", tree, f.stamp, command)))
	return pass(filepath.Join(checksDir(here), "passed", name)), err
}

func (p pass) stands() bool { return isFresh(string(p)) }

func isFresh(file string) bool {
	info, err := os.Stat(file)
	return err == nil && time.Since(info.ModTime()) < shelfLife
}

// record notes a result, and forgets the passes that have expired. If it fails, the tree is only checked again.
func (p pass) record(passed bool) {
	dir := filepath.Dir(string(p))
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if file := filepath.Join(dir, entry.Name()); file == string(p) || !isFresh(file) {
			_ = os.Remove(file)
		}
	}
	if passed && os.MkdirAll(dir, 0o777) == nil {
		_ = os.WriteFile(string(p), nil, 0o666)
	}
}
