// Package disk makes the files and folders of a git directory: with the
// permissions that the repository asks for, flushed, and under locks that die
// with their process. It does not know what is in them.
package disk

import (
	"errors"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"teamctl/internal/sys/fault"
	"teamctl/internal/sys/plain"
)

// Disk creates files in one git directory, as core.sharedRepository says.
type Disk struct {
	root  string
	grant fs.FileMode // permissions to add to what the umask allows
	exact bool        // grant replaces the umask
}

// In returns the Disk for a git directory and its value of core.sharedRepository.
func In(root, setting string) Disk {
	switch strings.ToLower(setting) {
	case "group", "true", "yes", "on", "1":
		return Disk{root: root, grant: 0o660}
	case "all", "world", "everybody", "2":
		return Disk{root: root, grant: 0o664}
	}
	if mode, err := strconv.ParseUint(setting, 8, 9); err == nil && mode != 0 {
		return Disk{root: root, grant: fs.FileMode(mode) & 0o666, exact: true}
	}
	return Disk{root: root}
}

// share widens the permissions of something that this process has made.
func (d Disk) share(path string) error {
	if d.grant == 0 {
		return nil
	}
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	mode := d.grant
	if !d.exact {
		mode |= info.Mode().Perm()
	}
	if info.Mode()&0o200 == 0 {
		mode &^= 0o222
	}
	if info.IsDir() {
		mode |= mode&0o444>>2 | fs.ModeSetgid
	}
	if err := os.Chmod(path, mode); !errors.Is(err, fs.ErrPermission) {
		return err
	}
	return nil // another user made it, and shared it then
}

// MkdirAll makes dir and the folders above it, but never the git directory: a
// background process must not bring back a repository that has been removed.
func (d Disk) MkdirAll(dir string) error {
	if dir == d.root {
		return &fs.PathError{Op: "open", Path: dir, Err: fs.ErrNotExist}
	}
	err := os.Mkdir(dir, 0o777)
	if errors.Is(err, fs.ErrNotExist) && filepath.Dir(dir) != dir {
		if err = d.MkdirAll(filepath.Dir(dir)); err == nil {
			err = os.Mkdir(dir, 0o777)
		}
	}
	if err == nil {
		err = d.share(dir)
	}
	if errors.Is(err, fs.ErrExist) {
		return nil
	}
	return err
}

// InFolder runs create, which makes path, and makes its folder when that is
// missing. Git removes empty folders at any moment, so it tries a few times.
func (d Disk) InFolder(path string, create func() error) error {
	err := create()
	for tries := 0; errors.Is(err, fs.ErrNotExist) && tries < 8; tries++ {
		if err = d.MkdirAll(filepath.Dir(path)); err == nil {
			err = create()
		}
	}
	return err
}

// Write writes data to path, opened with os.O_CREATE and flag, and leaves the
// file open for Flush. A file that os.O_EXCL made is removed again on failure.
func (d Disk) Write(path string, flag int, perm fs.FileMode, data []byte) (file *os.File, err error) {
	if err := fault.Step("write " + path); err != nil {
		return nil, err
	}
	if err := d.InFolder(path, func() error {
		file, err = plain.OpenFile(path, os.O_WRONLY|os.O_CREATE|flag, perm)
		return err
	}); err != nil {
		return nil, err
	}
	if err = d.share(path); err == nil {
		_, err = file.Write(data)
	}
	if err != nil {
		file.Close()
		if flag&os.O_EXCL != 0 {
			os.Remove(path)
		}
		return nil, err
	}
	return file, nil
}

// Append adds data to the end of path, unflushed, and returns the new size.
func (d Disk) Append(path string, data []byte) (int64, error) {
	file, err := d.Write(path, os.O_APPEND, 0o666, data)
	if err != nil {
		return 0, err
	}
	size, err := file.Seek(0, 1)
	return size, errors.Join(err, file.Close())
}

// TempName returns a new name in dir that starts with prefix.
func TempName(dir, prefix string) string {
	return filepath.Join(dir, prefix+strconv.FormatUint(rand.Uint64(), 36))
}

// Rename renames a file.
func Rename(from, to string) error {
	if err := fault.Step("rename to " + to); err != nil {
		return err
	}
	return rename(from, to)
}

// Remove removes a file. One that is absent is fine.
func Remove(path string) error {
	if err := fault.Step("remove " + path); err != nil {
		return err
	}
	if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// Replace gives path new content all at once. With durable, it is on the disk
// when Replace returns.
func (d Disk) Replace(path string, data []byte, durable bool) error {
	dir := filepath.Dir(path)
	file, err := d.Write(TempName(dir, ".tmp"), os.O_EXCL, 0o666, data)
	if err != nil {
		return err
	}
	if durable {
		err = Order(file)
	} else {
		err = file.Close()
	}
	if err == nil {
		err = Rename(file.Name(), path)
	}
	if err != nil {
		os.Remove(file.Name())
		return err
	}
	if durable {
		return FlushFolders(dir, filepath.Dir(dir))
	}
	return nil
}

// Flush puts the files' content on the disk and closes them, also on failure.
func Flush(files ...*os.File) error { return settle(flush, files) }

// Order is Flush for a step that a Flush follows. The content reaches the disk
// before anything that is written later, but perhaps only with that Flush.
func Order(files ...*os.File) error { return settle(order, files) }

func settle(how func([]*os.File) error, files []*os.File) error {
	err := fault.Step("flush")
	if err == nil {
		err = how(files)
	}
	for _, file := range files {
		if closing := file.Close(); err == nil {
			err = closing
		}
	}
	return err
}
