package roster

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"teamctl/internal/git"
	"teamctl/internal/team"
	"teamctl/internal/team/state"
)

// lockPatience is how long a lock must stand unchanged to count as a dead git's.
const lockPatience = 2 * time.Second

// ClearLocks removes the locks that a git killed with an agent has left in the
// agent's worktree and on its branches. Those of the user's checkout are never touched.
func ClearLocks(ctx context.Context, s *team.Session, name state.MemberName, branches ...git.Branch) {
	var paths []string
	if seat, _ := s.SeatOf(name); seat != nil && seat.Created {
		// Our own lock files stay when they are released, and the system frees those of a process that has died.
		ours := func(path string) bool { return strings.HasPrefix(filepath.Base(path), "teamctl") }
		paths = slices.DeleteFunc(locksIn(seat.Checkout.GitDir, ""), ours)
	}
	for _, branch := range branches {
		ref := filepath.Join(s.Here().CommonDir, string(branch.Ref()))
		paths = append(paths, locksIn(filepath.Dir(ref), filepath.Base(ref)+".")...) // its tasks' too
	}
	changed := map[string]time.Time{}
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil {
			changed[path] = info.ModTime()
		}
	}
	for path, at := range changed {
		select {
		case <-time.After(min(lockPatience, lockPatience-time.Since(at))):
		case <-ctx.Done():
			return
		}
		info, err := os.Stat(path)
		if err != nil || !info.ModTime().Equal(at) {
			continue
		}
		if os.Remove(path) == nil {
			s.Notef("removed %s, which a killed git had left", path)
		}
	}
}

func locksIn(dir, prefix string) (paths []string) {
	entries, _ := os.ReadDir(dir) // git names any lock that is missed
	for _, entry := range entries {
		ours := prefix == "" && strings.HasPrefix(entry.Name(), "teamctl") // the system releases those
		if strings.HasPrefix(entry.Name(), prefix) && strings.HasSuffix(entry.Name(), ".lock") && !ours {
			paths = append(paths, filepath.Join(dir, entry.Name()))
		}
	}
	return paths
}
