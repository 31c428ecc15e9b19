package clean

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"teamctl/internal/fail"
	"teamctl/internal/git"
	"teamctl/internal/team/clone"
	"teamctl/worktree"
)

// Whatever teamctl keeps in a git directory has a name that starts with its own.
// So nothing here lists the files, and one that is added later is not forgotten.

// ownEntries lists teamctl's files and folders in dir.
func ownEntries(dir string) (paths []string) {
	entries, _ := os.ReadDir(dir) // most of these folders are optional
	for _, entry := range entries {
		if entry.Name() == "teamctl" || strings.HasPrefix(entry.Name(), "teamctl-") {
			paths = append(paths, filepath.Join(dir, entry.Name()))
		}
	}
	return paths
}

// listSettings lists, under All, what the clone has of teamctl apart from any team.
func (c *cleaner) listSettings() error {
	if !c.All || len(c.live) > 0 {
		return nil
	}
	linked, err := c.here.Linked()
	if err != nil {
		return err
	}
	for _, checkout := range append(linked, git.Checkout{GitDir: c.here.CommonDir, CommonDir: c.here.CommonDir}) {
		entries := slices.DeleteFunc(ownEntries(checkout.GitDir), func(path string) bool { return path == clone.Dir(c.here) })
		going := slices.ContainsFunc(c.Leftovers, func(item Item) bool { return item.Name == checkout.Root })
		if len(entries) > 0 && !going {
			item := Item{Kind: KindSettings, Name: checkout.GitDir, About: "teamctl's hooks and notes there, and agents' settings in that checkout"}
			c.drop(item, func(ctx context.Context) error { return c.leave(ctx, checkout) })
		}
	}
	if worktree.HasExcludes(c.here) {
		item := Item{Kind: KindSettings, Name: filepath.Join(c.here.CommonDir, "info", "exclude"), About: "the rules that teamctl added"}
		c.drop(item, func(context.Context) error { return worktree.Unexclude(c.here) })
	}
	// Cleaning makes the folder itself, for its lock.
	if len(c.localFiles()) > 0 {
		about := "your settings, key and answers, and the plans with their progress"
		c.drop(Item{Kind: KindSettings, Name: clone.Dir(c.here), About: about}, nil)
	}
	return nil
}

// localFiles lists what is in the clone's own folder, but for locks and the note of what is kept.
func (c *cleaner) localFiles() (paths []string) {
	entries, _ := os.ReadDir(clone.Dir(c.here)) // a repository may never have seen teamctl
	for _, entry := range entries {
		if path := filepath.Join(clone.Dir(c.here), entry.Name()); !isLock(path) && path != remainderPath(c.here) {
			paths = append(paths, path)
		}
	}
	return paths
}

// leave takes all of teamctl's out of one checkout.
func (c *cleaner) leave(ctx context.Context, checkout git.Checkout) error {
	if main, found, err := c.here.Main(ctx); err != nil {
		return err
	} else if found && checkout.GitDir == main.GitDir {
		checkout = main
	}
	if _, gone := os.Stat(checkout.Root); gone == nil {
		// An update of the files that was cut short can only be taken back with its journal.
		if _, err := worktree.Recover(ctx, checkout, time.Minute); err != nil {
			return err
		}
		if err := c.Unsetup(ctx, checkout); err != nil {
			return err
		}
	}
	if err := worktree.UninstallHooks(ctx, checkout); err != nil {
		return err
	}
	return removeAll(slices.DeleteFunc(ownEntries(checkout.GitDir), func(path string) bool { return path == clone.Dir(c.here) }))
}

// removeLocalFolder removes the clone's own folder if only locks are left in it.
func (c *cleaner) removeLocalFolder() {
	entries, _ := os.ReadDir(clone.Dir(c.here)) // there may be none
	if !slices.ContainsFunc(entries, func(entry fs.DirEntry) bool { return !isLock(entry.Name()) }) {
		_ = os.RemoveAll(clone.Dir(c.here))
	}
}

func isLock(path string) bool {
	return strings.HasSuffix(path, ".lock") || filepath.Base(path) == "lock"
}

// awaitQuiet waits for the processes that still hold a lock among what is to go,
// such as a finished team's housekeeping, a check or a planner.
func (c *cleaner) awaitQuiet() error {
	var dirs []string
	for _, f := range c.finished {
		dirs = append(dirs, f.s.StateDir())
	}
	if c.All {
		dirs = c.localFiles()
	}
	const patience, pause = 10 * time.Second, 50 * time.Millisecond
	for waited := time.Duration(0); ; waited += pause {
		held := heldLock(dirs)
		if held == "" {
			return nil
		}
		if waited >= patience {
			return fail.Busy.Errorf("another teamctl is at work here, and holds %s", held).Hintf("let it end, and run this again")
		}
		time.Sleep(pause)
	}
}

// heldLock finds an empty file in some folders that a process has locked, or returns "".
func heldLock(dirs []string) (held string) {
	for _, dir := range dirs {
		_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error { // what cannot be read is passed over
			if err == nil && entry.Type().IsRegular() && isEmpty(entry) && clone.Lock(path).Shown() {
				held = path
			}
			return nil
		})
	}
	return held
}

func isEmpty(entry fs.DirEntry) bool {
	info, err := entry.Info()
	return err == nil && info.Size() == 0
}
