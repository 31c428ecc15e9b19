//go:build unix

package worktree

import (
	"errors"
	"os"
	"syscall"
)

// tryLock takes a lock that lasts until every process that has this file open has
// closed it. A file system without locks keeps nobody waiting.
func tryLock(file *os.File) bool {
	return !errors.Is(syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB), syscall.EWOULDBLOCK)
}
