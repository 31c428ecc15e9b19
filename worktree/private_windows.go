package worktree

import "io/fs"

// sameGroup is always true: Windows has no such permissions.
func sameGroup(_, _ fs.FileInfo) bool { return true }
