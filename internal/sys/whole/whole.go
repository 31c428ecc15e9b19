// Package whole replaces a file in one step, so that a reader finds the old
// content or the new and never a part.
package whole

import (
	"cmp"
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// File is a file's next content, and how to write it.
type File struct {
	Data  []byte
	Perm  fs.FileMode // before the umask; 0o666 if zero
	Like  fs.FileInfo // if set, the file gets exactly its permissions
	Flush bool        // the content is on the disk before it takes the name
	Draft string      // the name, in the same folder, that it has until then; a random one if empty
}

// Replace writes the file at path, whose folder must exist.
func (f File) Replace(path string) error {
	root, err := os.OpenRoot(filepath.Dir(path))
	if err != nil {
		return err
	}
	defer root.Close()
	return f.ReplaceIn(root, filepath.Base(path))
}

// ReplaceIn is Replace for a name that may not lead out of root.
func (f File) ReplaceIn(root *os.Root, name string) error {
	draft := filepath.Join(filepath.Dir(name), cmp.Or(f.Draft, ".new-"+rand.Text()))
	out, err := root.OpenFile(draft, os.O_WRONLY|os.O_CREATE|os.O_EXCL, cmp.Or(f.Perm, 0o666))
	if err != nil {
		return err
	}
	if _, err = out.Write(f.Data); err == nil && f.Like != nil {
		err = out.Chmod(f.Like.Mode().Perm())
	}
	if err == nil && f.Flush {
		err = out.Sync()
	}
	if err = errors.Join(err, out.Close()); err == nil {
		err = root.Rename(draft, name)
	}
	if err != nil {
		_ = root.Remove(draft)
	}
	return err
}
