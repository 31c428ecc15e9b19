//go:build !windows

package disk

import (
	"errors"
	"io/fs"
	"os"
	"syscall"

	"teamctl/internal/sys/plain"
)

// rename spares the stat that os.Rename makes first.
func rename(from, to string) error {
	if err := syscall.Rename(from, to); err != nil {
		return &os.LinkError{Op: "rename", Old: from, New: to, Err: err}
	}
	return nil
}

// FlushFolders puts the names in each folder on the disk.
func FlushFolders(dirs ...string) error { return settleFolders(Flush, dirs) }

// OrderFolders is to FlushFolders as Order is to Flush.
func OrderFolders(dirs ...string) error { return settleFolders(Order, dirs) }

func settleFolders(how func(...*os.File) error, dirs []string) error {
	var opened []*os.File
	for _, dir := range dirs {
		// Git removes a folder only after it has packed what was in it.
		file, err := plain.OpenFile(dir, os.O_RDONLY|syscall.O_DIRECTORY, 0)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err != nil {
			return errors.Join(err, Flush(opened...))
		}
		opened = append(opened, file)
	}
	// Some network file systems cannot flush a folder.
	if err := how(opened...); !errors.Is(err, syscall.EINVAL) && !errors.Is(err, errors.ErrUnsupported) {
		return err
	}
	return nil
}

// Full reports whether err comes from a full disk or a spent quota.
func Full(err error) bool { return errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) }
