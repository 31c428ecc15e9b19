package worktree

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"

	"teamctl/internal/git"
)

// Two links in the guard's folder keep it out of other programs' way:
//
//	here -> .
//	teamctl-hooks -> the folder of the user's own hooks; the script sets it
//
// A hook that has nothing to guard is a link through the second. While the user
// has no such hook it dangles, and git starts nothing. It runs as soon as the
// hook is added, and an installer that writes to it writes to the user's folder.

// linkedHooksPath spells core.hooksPath as dir/here/../teamctl-hooks. Git hands
// that to the system, which follows the link and so arrives at dir. An installer
// that tidies the path first, as Git LFS does, arrives at the user's own folder:
// it neither meets the guard's pre-push nor replaces it. Where there are no
// links the path is dir itself. Windows would tidy it for git too.
func linkedHooksPath(dir string) (path string, links bool) {
	if runtime.GOOS == "windows" {
		return dir, false
	}
	here := filepath.Join(dir, "here")
	_ = os.Symlink(".", here) // it may be there already, and some disks take no links
	if target, _ := os.Readlink(here); target != "." {
		return dir, false
	}
	return here + "/../" + hooksFolder, true
}

// linkTarget is where the link for a hook that the user lacks points.
func linkTarget(hook string) string {
	if hook == "post-index-change" {
		// Lefthook moves the guard to this name, so the next `git add` puts it back.
		return "pre-commit.old"
	}
	return hooksFolder + "/" + hook
}

func makeDefaultHooksDir(c git.Checkout) error {
	if err := os.Mkdir(filepath.Join(c.CommonDir, "hooks"), 0o777); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}
