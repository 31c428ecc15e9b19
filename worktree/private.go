package worktree

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"teamctl/internal/git"
)

// MakeFolder makes a folder outside the repository, and those above it that are
// missing, such that nobody can enter it who cannot read the repository. A folder
// that exists is narrowed likewise, but not those above it.
func MakeFolder(repo git.Checkout, path string) error {
	if parent := filepath.Dir(path); !exists(parent) && parent != path {
		if err := MakeFolder(repo, parent); err != nil {
			return err
		}
	}
	if err := os.MkdirAll(path, 0o777); err != nil {
		return err
	}
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	denied := deniedBy(repo.Repo().Dir(), git.RealPath(path), info) | deniedBy(repo.CommonDir, git.RealPath(path), info)
	if info.Mode()&denied == 0 {
		return nil
	}
	return os.Chmod(path, info.Mode()&^denied)
}

// deniedBy returns the permissions that a new folder must lack, because dir or a
// folder above it keeps those users out. One above both keeps them out of both.
func deniedBy(dir, path string, folder fs.FileInfo) (denied fs.FileMode) {
	const group, others = 0o070, 0o007
	needed := fs.FileMode(0o055) // to list the repository; above it, passing through is enough
	for ; dir != filepath.Dir(dir) && !strings.HasPrefix(path, dir+string(filepath.Separator)); dir = filepath.Dir(dir) {
		info, err := os.Stat(dir)
		if err != nil {
			continue
		}
		lacking := needed &^ info.Mode().Perm()
		if lacking&others != 0 {
			denied |= others
		}
		if lacking&group != 0 || lacking&others != 0 && !sameGroup(info, folder) {
			denied |= group
		}
		needed = 0o011
	}
	return denied
}
