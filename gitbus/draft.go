package gitbus

import (
	"context"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"time"

	"teamctl/gitbus/internal/object"
)

// draft is a run of commits made in memory on top of the confirmed tip.
type draft struct {
	view    Snapshot // the files after the last of them
	head    Hash
	commits []Commit
	objects []object.Object
	pins    pins
	preview bool // it is only to be read, and so goes unsigned

	// The outbox files that are done with once the remote has confirmed the draft.
	spent, undeliverable []string
	from                 string    // their folder
	due                  time.Time // until then, all of them can wait
}

func (b *Bus) newDraft(ctx context.Context) (*draft, error) {
	tip, err := b.tip(ctx)
	if err != nil {
		return nil, err
	}
	view, err := b.At(ctx, tip)
	if err != nil {
		return nil, err
	}
	return &draft{view: *view, head: tip, pins: pins{}}, nil
}

func (d *draft) base() Hash { return d.view.tip }

// operation is a change with the name and date that it keeps through every retry.
type operation struct {
	id     string
	time   time.Time
	change func(*Tx) error
}

// newOperation names a change. The generator is seeded by the operating system.
func (b *Bus) newOperation(change func(*Tx) error) operation {
	id := binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint64(nil, rand.Uint64()), rand.Uint32())
	return operation{hex.EncodeToString(id), b.opts.Now(), change}
}

// apply runs op and adds its commit, which is the zero Commit if it did
// nothing. After an error the draft is as it was.
func (d *draft) apply(op operation) (Commit, error) {
	bus, view := d.view.bus, d.view
	tx := &Tx{Snapshot: &view, commit: Commit{Op: op.id, Time: op.time}}
	if err := op.change(tx); err != nil {
		return Commit{}, err
	}
	if len(tx.commit.pins) > 0 && bus.opts.Pins == "" {
		return Commit{}, errors.New("gitbus: a pin needs Options.Pins")
	}
	format := bus.layout.Format
	objects := seal(format, &view.root, d.objects)
	unchanged := view.root.ID == d.view.root.ID || d.head == "" && len(view.root.children) == 0
	if unchanged && !tx.described && len(tx.commit.pins) == 0 {
		return Commit{}, nil
	}
	raw, err := tx.commit.encode(view.root.ID, d.head)
	if err != nil {
		return Commit{}, err
	}
	encoded, err := d.sign(&Change{Commit: parseCommit("", raw), After: &view}, format.Commit(raw))
	if err != nil {
		return Commit{}, err
	}
	objects = append(objects, encoded)
	if slices.ContainsFunc(objects[len(d.objects):], func(o object.Object) bool { return len(o.Data) > object.MaxSize }) {
		return Commit{}, fmt.Errorf("gitbus: a folder or a description: %w", object.ErrTooLarge)
	}
	commit, _ := format.ParseCommit(encoded.Data) // read back, so that it equals what History gives
	made := parseCommit(encoded.ID.Hash(), commit)
	queued := made
	queued.Hash, queued.Queued = "", true
	view.queued = append(view.queued, queued)
	d.view, d.head, d.commits, d.objects = view, made.Hash, append(d.commits, made), objects
	maps.Copy(d.pins, made.pins)
	return made, nil
}
