package gitbus

import (
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"teamctl/gitbus/internal/object"
)

// Tx is a change in the making. Its Snapshot shows its own writes. It is valid
// only inside the function that was given it. Reads may run side by side, but
// not beside a write.
type Tx struct {
	*Snapshot
	commit    Commit
	described bool
}

// Write sets a file's content, making its folders.
func (tx *Tx) Write(path string, data []byte) error {
	if len(data) > object.MaxSize {
		return fmt.Errorf("%s: %w", path, object.ErrTooLarge)
	}
	return tx.put(path, node{Entry: object.Entry{Mode: object.File}, inMemory: true, content: slices.Clone(data)})
}

// Remove removes a file or a folder, and the folders that this leaves empty.
// An absent one is fine.
func (tx *Tx) Remove(path string) error {
	if _, found, err := tx.lookup(path); !found {
		return err
	}
	root := folder("", nil)
	if path != "" && path != "." {
		var err error
		if root, err = tx.bus.graft(tx.root, strings.TrimSuffix(path, "/"), nil); err != nil {
			return err
		}
	}
	tx.root = root
	return nil
}

// Move renames a file or a folder without reading it. It replaces a file at
// the new path, but not a folder.
func (tx *Tx) Move(from, to string) error {
	moved, found, err := tx.lookup(from)
	if err != nil {
		return err
	}
	if !found {
		return &fs.PathError{Op: "move", Path: from, Err: fs.ErrNotExist}
	}
	before := tx.root
	if err = tx.Remove(from); err == nil {
		err = tx.put(to, moved)
	}
	if err != nil {
		tx.root = before
	}
	return err
}

func (tx *Tx) put(path string, n node) error {
	if !storable(path) {
		return &fs.PathError{Op: "write", Path: fmt.Sprintf("%q", path), Err: fs.ErrInvalid}
	}
	if old, found, _ := tx.lookup(path); found && old.isFolder() { // graft meets the same error
		return fmt.Errorf("%s is a folder", path)
	}
	root, err := tx.bus.graft(tx.root, path, &n)
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	tx.root = root
	return nil
}

// storable reports whether git fsck accepts path on every system. Git reserves
// .git and its kin, under all the spellings that some file system takes for them.
func storable(path string) bool {
	if len(path) > 1024 || !utf8.ValidString(path) ||
		strings.ContainsFunc(path, func(c rune) bool { return c == '\\' || !unicode.IsPrint(c) }) {
		return false
	}
	for name := range strings.SplitSeq(strings.ToLower(path), "/") {
		if strings.Trim(name, ". ") == "" || strings.HasPrefix(name, ".git") ||
			strings.HasPrefix(name, "gi") && strings.Contains(name, "~") {
			return false
		}
	}
	return true
}

// Describe sets the commit's author, subject and trailers, each reduced to one
// line of plain text. A described transaction is committed even if it changes
// no file.
func (tx *Tx) Describe(author, subject string, trailers ...Trailer) {
	tx.commit.Author, tx.commit.Subject, tx.commit.Trailers, tx.described = author, subject, trailers, true
}

// Pin keeps a commit alive under the ref <Options.Pins>/<hash>. The ref exists,
// here and on the remote, no later than this transaction's commit, and every
// clone that gets the one gets the other.
func (tx *Tx) Pin(commit Hash) { tx.setPin(commit, true) }

// Pinned lists the commits that this transaction pins, sorted.
func (tx *Tx) Pinned() []Hash {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(tx.commit.pins)), func(commit Hash) bool { return !tx.commit.pins[commit] })
}

// Unpin removes a pin, everywhere.
func (tx *Tx) Unpin(commit Hash) { tx.setPin(commit, false) }

func (tx *Tx) setPin(commit Hash, pinned bool) {
	if tx.commit.pins == nil {
		tx.commit.pins = pins{}
	}
	tx.commit.pins[commit] = pinned
}
