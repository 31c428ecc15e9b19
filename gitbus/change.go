package gitbus

import (
	"context"
	"fmt"
	"path"

	"teamctl/gitbus/internal/object"
)

// Change is a commit with the files on either side of it.
type Change struct {
	Commit
	Parent Hash // empty for the branch's first commit
	After  *Snapshot
	// Signature is armoured, and nil if the commit has none. Payload is what it signs.
	Signature, Payload []byte

	before *Snapshot // of a commit in the making
}

// Change reads a commit of the branch, or one that has been fetched.
func (b *Bus) Change(commit Hash) (*Change, error) {
	id := object.IDOf(commit)
	data, err := b.readObject(id, object.KindCommit)
	if err != nil {
		return nil, err
	}
	// Nothing is taken from a part that the signature does not cover.
	payload, signature := b.layout.Format.SplitSignature(data)
	raw, err := b.layout.Format.ParseCommit(payload)
	if err != nil {
		return nil, damaged(object.KindCommit, id, err)
	}
	after := &Snapshot{bus: b, tip: commit, root: node{Entry: object.Entry{Mode: object.Folder, ID: raw.Tree}}}
	return &Change{Commit: parseCommit(commit, raw), Parent: raw.Parent, After: after, Signature: signature, Payload: payload}, nil
}

// Shallow reports whether the clone was made without the commit's parent.
func (c *Change) Shallow() bool { return c.Parent != "" && c.After.bus.shallowAt(c.Hash) }

// Before returns the files that the commit started from.
func (c *Change) Before() (*Snapshot, error) {
	if c.before != nil {
		return c.before, nil
	}
	return c.After.bus.At(context.Background(), c.Parent)
}

// The most that one commit's trees are followed, so that a few objects which name
// each other many times cannot keep a reader busy.
const mostChanged, deepestFolder = 1 << 18, 32

// Paths lists the files that the commit adds, changes or removes. It reads only
// the folders that differ, and fails with ErrDamaged on what no Tx would write.
func (c *Change) Paths() (paths []string, err error) {
	before, err := c.Before()
	if err != nil {
		return nil, err
	}
	bus, visited := before.bus, 0
	var compare func(at string, old, now node, depth int) error
	compare = func(at string, old, now node, depth int) error {
		if old.ID == now.ID && old.Mode == now.Mode {
			return nil
		}
		olds, err := bus.children(old)
		if err != nil {
			return err
		}
		news, err := bus.children(now)
		if err != nil {
			return err
		}
		visited++
		if visited > mostChanged || depth > deepestFolder || now.ID != "" && depth > 0 && now.Mode != object.File && len(news) == 0 {
			return fmt.Errorf("%w: %q is neither a plain file nor a folder of files, or the commit is too large", ErrDamaged, at)
		}
		if old.ID != "" && !old.isFolder() || now.ID != "" && !now.isFolder() {
			paths = append(paths, at)
		}
		for i, child := range news {
			if i > 0 && news[i-1].Name == child.Name || child.Name == "." || child.Name == ".." {
				return fmt.Errorf("%w: the folder %q has the name %q twice, or may not have it", ErrDamaged, at, child.Name)
			}
			var earlier node
			if j, found := search(olds, child.Name); found {
				earlier = olds[j]
			}
			if earlier.Entry == child.Entry {
				continue
			}
			if err := compare(path.Join(at, child.Name), earlier, child, depth+1); err != nil {
				return err
			}
		}
		for _, child := range olds {
			if _, kept := search(news, child.Name); kept {
				continue
			}
			if err := compare(path.Join(at, child.Name), child, node{}, depth+1); err != nil {
				return err
			}
		}
		return nil
	}
	err = compare("", before.root, c.After.root, 0)
	return paths, err
}
