package run

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"teamctl/internal/git"
	"teamctl/internal/team/state"
)

// lockPatience is how long a lock must stand unchanged to count as a dead git's.
const lockPatience = 2 * time.Second

// clearLocks removes the locks that a git killed with an agent has left in the
// agent's worktree and on its branches. Those of the user's checkout are never touched.
func (c *conductor) clearLocks(ctx context.Context, name state.MemberName, branches ...git.Branch) {
	var paths []string
	if seat, _ := c.s.SeatOf(name); seat != nil && seat.Created {
		paths = locksIn(seat.Checkout.GitDir, "")
	}
	for _, branch := range branches {
		ref := filepath.Join(c.Checkout.CommonDir, string(branch.Ref()))
		paths = append(paths, locksIn(filepath.Dir(ref), filepath.Base(ref)+".")...) // its tasks' too
	}
	locks := map[string]os.FileInfo{}
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil {
			locks[path] = info
		}
	}
	for path, before := range locks {
		select {
		case <-time.After(min(lockPatience, lockPatience-time.Since(before.ModTime()))):
		case <-ctx.Done():
			return
		}
		if now, err := os.Stat(path); err == nil && now.ModTime().Equal(before.ModTime()) && os.Remove(path) == nil {
			c.s.Notef("removed %s, which a killed git had left", path)
		}
	}
}

func locksIn(dir, prefix string) (paths []string) {
	entries, _ := os.ReadDir(dir) // git names any lock that is missed
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), prefix) && strings.HasSuffix(entry.Name(), ".lock") {
			paths = append(paths, filepath.Join(dir, entry.Name()))
		}
	}
	return paths
}

// clearSite removes a worktree that a killed run has left half made. No agent has worked in it.
func (c *conductor) clearSite(ctx context.Context, name state.MemberName, path string) {
	linked, _ := c.Checkout.Linked()
	if at := slices.IndexFunc(linked, func(w git.Checkout) bool { return git.RealPath(w.Root) == git.RealPath(path) }); at >= 0 {
		_ = os.RemoveAll(linked[at].GitDir) // git refuses to remove one that it has not finished
	}
	_ = os.RemoveAll(path) // what stays is refused when the member is added, with its cause
	c.clearLocks(ctx, name, c.Team.BranchesOf(name)...)
}
