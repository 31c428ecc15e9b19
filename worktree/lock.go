package worktree

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"teamctl/internal/git"
	"teamctl/internal/sys/awake"
)

// alone runs a git command that adds or removes a working tree while no other
// of ours does: each reads all the others' records, and fails on one half made.
func alone(ctx context.Context, c git.Checkout, change func() error) error {
	dir := filepath.Join(c.CommonDir, "teamctl")
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	wait, cancel := awake.WithTimeout(ctx, 10*time.Minute)
	defer cancel()
	lock := flock.New(filepath.Join(dir, "worktrees.lock"), flock.SetPermissions(0o666))
	if _, err := lock.TryLockContext(wait, 5*time.Millisecond); err != nil {
		return fmt.Errorf("waiting for another change to the worktrees: %w", err)
	}
	defer lock.Close()
	return change()
}

// discard removes a working tree whatever it holds.
func discard(ctx context.Context, c git.Checkout, root string) error {
	endServers(root)
	return alone(ctx, c, func() error { return git.Inside(c.CommonDir).DiscardWorktree(ctx, root) })
}
