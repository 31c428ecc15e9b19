package gittest

import "golang.org/x/sys/unix"

// inMemory returns a folder in memory that has room and may hold hooks, or "".
// A container's is often small, and runs no programs.
func inMemory() string {
	const dir, room = "/dev/shm", 2 << 30
	var fs unix.Statfs_t
	if unix.Statfs(dir, &fs) != nil || unix.Access(dir, unix.W_OK) != nil || fs.Flags&unix.ST_NOEXEC != 0 ||
		fs.Bavail*uint64(fs.Bsize) < room {
		return ""
	}
	return dir
}
