package object

import (
	"slices"
	"strconv"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/filemode"
)

// The bus writes files and folders. A submodule names a commit of another repository.
const (
	File      = filemode.Regular
	Folder    = filemode.Dir
	Submodule = filemode.Submodule
)

// Entry is one name in a tree.
type Entry struct {
	Name string
	Mode filemode.FileMode
	ID   ID
}

// ParseTree decodes a tree into entries sorted by name.
func (f Format) ParseTree(data []byte) ([]Entry, error) {
	rest := string(data)
	entries := make([]Entry, 0, len(rest)/(int(f)+12))
	for rest != "" {
		head, tail, _ := strings.Cut(rest, "\x00")
		digits, name, _ := strings.Cut(head, " ")
		mode, err := filemode.New(digits)
		if err != nil || mode.IsMalformed() || name == "" || len(tail) < int(f) || strings.Contains(name, "/") {
			return nil, ErrMalformed
		}
		entries = append(entries, Entry{name, mode, ID(tail[:f])})
		rest = tail[f:]
	}
	slices.SortFunc(entries, func(a, b Entry) int { return strings.Compare(a.Name, b.Name) })
	return entries, nil
}

// Tree encodes entries, which it reorders.
func (f Format) Tree(entries []Entry) Object {
	slices.SortFunc(entries, inGitOrder)
	data := make([]byte, 0, len(entries)*(int(f)+32))
	for _, e := range entries {
		data = append(strconv.AppendUint(data, uint64(e.Mode), 8), ' ')
		data = append(append(append(data, e.Name...), 0), e.ID...)
	}
	return f.New(KindTree, data)
}

// inGitOrder compares as if the name of a folder ended in a slash.
func inGitOrder(a, b Entry) int {
	shared := min(len(a.Name), len(b.Name))
	if order := strings.Compare(a.Name[:shared], b.Name[:shared]); order != 0 {
		return order
	}
	return a.byteAt(shared) - b.byteAt(shared)
}

func (e Entry) byteAt(i int) int {
	switch {
	case i < len(e.Name):
		return int(e.Name[i])
	case e.Mode == Folder:
		return '/'
	}
	return 0
}
