//go:build !windows

package git

import "syscall"

// sameDevice reports whether two folders lie on one file system, or may.
func sameDevice(a, b string) bool {
	var first, second syscall.Stat_t
	return syscall.Stat(a, &first) != nil || syscall.Stat(b, &second) != nil || first.Dev == second.Dev
}
