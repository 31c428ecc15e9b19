//go:build !windows

package worktree

import (
	"io/fs"
	"syscall"
)

func sameGroup(a, b fs.FileInfo) bool {
	first, known := a.Sys().(*syscall.Stat_t)
	second, alsoKnown := b.Sys().(*syscall.Stat_t)
	return known && alsoKnown && first.Gid == second.Gid
}
