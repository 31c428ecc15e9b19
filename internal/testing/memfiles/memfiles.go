// Package memfiles is a team's branch in a map, for testing rules without git.
package memfiles

import (
	"io/fs"
	"iter"
	"maps"
	"slices"
	"strings"

	"teamctl/gitbus"
	"teamctl/internal/git"
)

// Files is both a state.Snapshot and the state.Changes to it. It has no history.
type Files map[string][]byte

// Read returns a file.
func (f Files) Read(path string) ([]byte, error) {
	if data, ok := f[path]; ok {
		return data, nil
	}
	return nil, fs.ErrNotExist
}

// List returns the names in a folder, in order.
func (f Files) List(dir string) ([]string, error) {
	names := map[string]bool{}
	for path := range f {
		if below, ok := strings.CutPrefix(path, dir+"/"); ok {
			name, _, _ := strings.Cut(below, "/")
			names[name] = true
		}
	}
	return slices.Sorted(maps.Keys(names)), nil
}

// Write replaces a file.
func (f Files) Write(path string, data []byte) error {
	f[path] = data
	return nil
}

// Remove deletes a file or a folder.
func (f Files) Remove(path string) error {
	maps.DeleteFunc(f, func(file string, _ []byte) bool { return strings.HasPrefix(file+"/", path+"/") })
	return nil
}

// Move renames a file.
func (f Files) Move(from, to string) (err error) {
	f[to], err = f.Read(from)
	delete(f, from)
	return err
}

// History is empty.
func (Files) History() iter.Seq2[gitbus.Commit, error] {
	return func(func(gitbus.Commit, error) bool) {}
}

// Pin does nothing.
func (Files) Pin(git.Hash) {}

// Unpin does nothing.
func (Files) Unpin(git.Hash) {}

// Describe does nothing.
func (Files) Describe(string, string, ...gitbus.Trailer) {}
