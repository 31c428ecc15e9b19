package gitbus

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"teamctl/gitbus/internal/object"
	"teamctl/gitbus/internal/store"
)

// Snapshot is the branch's files at one moment. It never changes, and reads
// only the objects on the paths it is asked for.
type Snapshot struct {
	bus    *Bus
	tip    Hash
	root   node
	queued []Commit // oldest first
}

// Snapshot returns what this clone knows: the confirmed tip, with the outbox
// replayed over it. It takes no lock and never contacts the remote.
func (b *Bus) Snapshot(ctx context.Context) (*Snapshot, error) {
	d, err := b.withOutbox(ctx, true)
	if err != nil {
		return nil, err
	}
	return &d.view, nil
}

// At returns the files as an earlier commit left them.
func (b *Bus) At(_ context.Context, commit Hash) (*Snapshot, error) {
	s := &Snapshot{bus: b, tip: commit, root: folder("", nil)}
	if commit == "" {
		return s, nil
	}
	if last := b.lastAt.Load(); last != nil && last.tip == commit {
		return last, nil
	}
	raw, err := b.readCommit(commit)
	if err != nil {
		return nil, err
	}
	s.root = node{Entry: object.Entry{Mode: object.Folder, ID: raw.Tree}}
	b.lastAt.Store(s)
	return s, nil
}

// Tip is the newest confirmed commit. It is empty if the branch does not exist.
func (s *Snapshot) Tip() Hash { return s.tip }

// Read returns a file's content, or fs.ErrNotExist.
func (s *Snapshot) Read(path string) ([]byte, error) {
	n, found, err := s.lookup(path)
	switch {
	case err != nil:
		return nil, err
	case !found || n.isFolder():
		return nil, &fs.PathError{Op: "read", Path: path, Err: fs.ErrNotExist}
	case n.inMemory:
		return slices.Clone(n.content), nil
	}
	slot := &s.bus.files[int(n.ID[0])%len(s.bus.files)]
	if last := slot.Load(); last != nil && last.id == n.ID {
		return []byte(last.content), nil
	}
	data, err := s.bus.readObject(n.ID, object.KindBlob)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	if len(data) <= largestKept {
		slot.Store(&file{n.ID, string(data)})
	}
	return data, nil
}

// file is one that was read lately.
type file struct {
	id      object.ID
	content string
}

const largestKept = 64 << 10

// List returns the sorted names in a folder, and none if it is absent. The top
// folder is "".
func (s *Snapshot) List(dir string) ([]string, error) {
	n, found, err := s.lookup(dir)
	if err != nil || !found {
		return nil, err
	}
	children, err := s.bus.children(n)
	if len(children) == 0 {
		return nil, err
	}
	names := make([]string, len(children))
	for i, child := range children {
		names[i] = child.Name
	}
	return names, nil
}

func (s *Snapshot) lookup(path string) (n node, found bool, err error) {
	if path == "" || path == "." {
		return s.root, true, nil
	}
	n = s.root
	for name := range strings.SplitSeq(strings.TrimSuffix(path, "/"), "/") {
		children, err := s.bus.children(n)
		i, found := search(children, name)
		if !found {
			return node{}, false, err
		}
		n = children[i]
	}
	return n, true, nil
}

func (b *Bus) actualTip(ctx context.Context) (Hash, error) {
	tip, err := b.store.Tip(ctx)
	if errors.Is(err, store.ErrBrokenRef) {
		err = fmt.Errorf("%w: %s: %w", ErrDamaged, b.opts.Ref, err)
	}
	return tip, err
}

func (b *Bus) readObject(id object.ID, want object.Kind) ([]byte, error) {
	kind, data, err := b.store.Read(id)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		// Wrapping it would pass a lost object off as a file that never was.
		return nil, damaged(want, id, errors.New("it is missing"))
	case errors.Is(err, object.ErrMalformed), errors.Is(err, object.ErrTooLarge):
		return nil, damaged(want, id, err)
	case err == nil && kind != want:
		return nil, damaged(want, id, object.ErrMalformed)
	}
	return data, err
}

func damaged(kind object.Kind, id object.ID, cause error) error {
	return fmt.Errorf("%w: %s %s: %w", ErrDamaged, kind, id.Hash().Short(), cause)
}
