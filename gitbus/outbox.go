package gitbus

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"teamctl/gitbus/internal/disk"
)

// posted is an operation in the outbox. Its file is named for its place in the
// queue and its ID, and holds one line and then the payload.
type posted struct {
	op      string
	time    time.Time
	base    Hash // if the operation is on the branch, it comes after this commit
	payload []byte

	unhurried bool
}

// batchDelay is how long an Unhurried operation waits for another write to
// travel with. GitHub advises at most six pushes a minute.
const batchDelay = 10 * time.Second

// due is when the operation should be on its way. A date ahead of the clock
// does not hold it back.
func (p posted) due(now time.Time) time.Time {
	if p.unhurried && !p.time.After(now) {
		return p.time.Add(batchDelay)
	}
	return now
}

func (p posted) encode() []byte {
	line := fmt.Appendf(nil, "%s %d %s", p.op, p.time.Unix(), p.base)
	if p.unhurried {
		line = append(line, " unhurried"...)
	}
	return slices.Concat(line, []byte("\n"), p.payload)
}

func parsePosted(data []byte) (posted, bool) {
	line, payload, _ := bytes.Cut(data, []byte("\n"))
	fields := strings.Split(string(line), " ")
	if len(fields) < 3 || fields[0] == "" || fields[0] != oneLine(fields[0]) {
		return posted{}, false
	}
	seconds, err := strconv.ParseInt(fields[1], 10, 64)
	return posted{fields[0], time.Unix(seconds, 0), Hash(fields[2]), payload, slices.Contains(fields[3:], "unhurried")}, err == nil
}

// list returns the sorted names in one of the state's folders, without files
// that are still being written.
func (b *Bus) list(dir string) ([]string, error) {
	entries, err := os.ReadDir(b.stateFile(dir))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var names []string
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), ".") {
			names = append(names, entry.Name())
		}
	}
	return names, err
}

// enqueue adds to the outbox. With check, the operation must apply and change
// something; without, it may already be on the remote.
func (b *Bus) enqueue(ctx context.Context, entry posted, check bool) (queued bool, err error) {
	err = b.queue(ctx, func() error {
		if check {
			_, linked, _ := b.readLink()
			d, err := b.withOutbox(ctx, linked)
			if err != nil {
				return err
			}
			commit, err := d.apply(operation{entry.op, entry.time, b.replay(entry.payload)})
			if err != nil || commit.Hash == "" {
				return err
			}
			if !linked {
				return b.keep(ctx, d) // the remote was unset a moment ago
			}
		}
		names, err := b.list(outboxDir)
		if err != nil {
			return err
		}
		var last uint64
		for _, name := range names {
			digits, _, _ := strings.Cut(name, "-")
			place, _ := strconv.ParseUint(digits, 10, 64)
			last = max(last, place)
		}
		file := b.stateFile(outboxDir, fmt.Sprintf("%010d-%s", last+1, entry.op))
		if err := b.layout.Disk.Replace(file, entry.encode(), true); err != nil {
			if _, missing := os.Stat(file); missing == nil {
				return fmt.Errorf("%w: %w", ErrUnknownOutcome, err)
			}
			return explain(err)
		}
		queued = true
		return nil
	})
	return queued, err
}

// current replays the outbox over the confirmed tip.
func (b *Bus) current(ctx context.Context) (*draft, error) { return b.withOutbox(ctx, false) }

func (b *Bus) withOutbox(ctx context.Context, preview bool) (*draft, error) {
	// The outbox is read first and emptied last, so an operation is always seen
	// in one place or in both.
	names, err := b.list(outboxDir)
	if err != nil {
		return nil, err
	}
	return b.replayed(ctx, outboxDir, names, preview)
}

// replayed applies the operations in some files of a folder to the confirmed tip.
func (b *Bus) replayed(ctx context.Context, dir string, names []string, preview bool) (*draft, error) {
	entries, bases := map[string]posted{}, []Hash{}
	var unreadable []string
	for _, name := range names {
		data, err := os.ReadFile(b.stateFile(dir, name))
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err != nil {
			return nil, err
		}
		if entry, ok := parsePosted(data); ok {
			entries[name], bases = entry, append(bases, entry.base)
		} else {
			unreadable = append(unreadable, name)
		}
	}
	d, err := b.newDraft(ctx)
	if err != nil {
		return nil, err
	}
	d.preview = preview
	if len(names) == 0 {
		return d, nil
	}
	d.undeliverable, d.from, d.due = unreadable, dir, firstDue(maps.Values(entries), b.opts.Now())
	landed, err := b.opsSince(d.base(), bases...)
	if err != nil {
		return nil, err
	}
	for _, name := range names {
		entry, ok := entries[name]
		var err error
		if ok && !landed[entry.op] {
			err = d.deliver(entry)
		}
		switch {
		case !ok:
		case err == nil:
			d.spent = append(d.spent, name)
		case errors.Is(err, ErrCannotSign):
			return d, nil
		default:
			d.undeliverable = append(d.undeliverable, name)
		}
	}
	return d, nil
}

// firstDue is zero if there are no entries.
func firstDue(entries iter.Seq[posted], now time.Time) (first time.Time) {
	for entry := range entries {
		if due := entry.due(now); first.IsZero() || due.Before(first) {
			first = due
		}
	}
	return first
}

// stored yields the operations in a folder, by their files' names. A file that
// cannot be read gives the zero one.
func (b *Bus) stored(dir string) iter.Seq2[string, posted] {
	return func(yield func(string, posted) bool) {
		names, _ := b.list(dir)
		for _, name := range names {
			data, err := os.ReadFile(b.stateFile(dir, name))
			if entry, _ := parsePosted(data); !errors.Is(err, fs.ErrNotExist) && !yield(name, entry) {
				return
			}
		}
	}
}

// deliver applies a queued operation, or else its bounce.
func (d *draft) deliver(entry posted) error {
	opts := d.view.bus.opts
	if opts.Replay == nil {
		return errors.ErrUnsupported
	}
	_, cause := d.apply(operation{entry.op, entry.time, d.view.bus.replay(entry.payload)})
	if cause == nil || opts.Bounce == nil || errors.Is(cause, ErrCannotSign) {
		return cause
	}
	_, err := d.apply(operation{entry.op, entry.time, func(tx *Tx) error { return opts.Bounce(tx, entry.payload, cause) }})
	return err
}

// opsSince returns the operations from tip back to the oldest of bases.
func (b *Bus) opsSince(tip Hash, bases ...Hash) (map[string]bool, error) {
	ops := map[string]bool{}
	for commit, err := range b.history(tip) {
		bases = slices.DeleteFunc(bases, func(base Hash) bool { return base == commit.Hash })
		if len(bases) == 0 {
			break
		}
		if err != nil {
			return nil, err
		}
		ops[commit.Op] = true
	}
	return ops, nil
}

// emptyOutbox drops what a confirmed draft has dealt with. A file that stays is
// recognised by its operation's ID, and dropped next time.
func (b *Bus) emptyOutbox(d *draft) {
	for _, name := range d.spent {
		_ = disk.Remove(b.stateFile(d.from, name))
	}
	for _, name := range d.undeliverable {
		kept := b.stateFile(undeliveredDir, name)
		_ = b.layout.Disk.InFolder(kept, func() error { return disk.Rename(b.stateFile(d.from, name), kept) })
	}
}

// keep makes a draft the local branch. The caller is at the head of the queue.
func (b *Bus) keep(ctx context.Context, d *draft) error {
	if len(d.commits) > 0 {
		if err := b.advance(ctx, d.base(), d.head, d.objects, d.pins, len(d.commits)); err != nil {
			return err
		}
	}
	b.emptyOutbox(d)
	return nil
}
