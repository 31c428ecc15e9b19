//go:build windows

package disk

import (
	"errors"
	"os"
	"syscall"
	"time"

	"golang.org/x/sys/windows"
)

// rename tries for a while, because Windows refuses to replace a file that a
// reader has open. It never replaces a read-only one, as git's objects are.
func rename(from, to string) error {
	err := os.Rename(from, to)
	if errors.Is(err, windows.ERROR_ACCESS_DENIED) && os.Chmod(to, 0o666) == nil {
		err = os.Rename(from, to)
	}
	for tries := 0; tries < 100 &&
		(errors.Is(err, windows.ERROR_ACCESS_DENIED) || errors.Is(err, windows.ERROR_SHARING_VIOLATION)); tries++ {
		time.Sleep(10 * time.Millisecond)
		err = os.Rename(from, to)
	}
	return err
}

// FlushFolders does nothing: NTFS journals names, and cannot flush a folder.
func FlushFolders(...string) error { return nil }

// OrderFolders does nothing either.
func OrderFolders(...string) error { return nil }

// Full reports whether err comes from a full disk.
func Full(err error) bool {
	return errors.Is(err, windows.ERROR_DISK_FULL) || errors.Is(err, syscall.ENOSPC)
}
