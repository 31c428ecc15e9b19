package gitbus

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"teamctl/gitbus/internal/disk"
)

// Refused is a queued operation that the server would not take although it took
// others, as when it finds a secret. It has left the outbox and the snapshots, so
// that it holds nothing up, and stays until Refresh gets it through or Drop ends it.
type Refused struct {
	Op      string // its ID, as in Commit
	File    string
	Payload []byte
	Words   string // what the server said
}

// Refused lists the refused operations, oldest first. They outlast the remote.
func (b *Bus) Refused() (refused []Refused) {
	for name, entry := range b.stored(refusedDir) {
		words, _ := os.ReadFile(b.wordsFile(name)) // the operation is worth reporting without them
		refused = append(refused, Refused{entry.op, b.stateFile(refusedDir, name), entry.payload, string(words)})
	}
	return refused
}

func (b *Bus) wordsFile(name string) string { return b.stateFile(refusedDir, "."+name) }

// Drop ends a refused operation, and returns a file in which it has first put
// keepsake. It fails with fs.ErrNotExist if the operation has been delivered or
// dropped meanwhile.
func (b *Bus) Drop(ctx context.Context, refused Refused, keepsake []byte) (file string, err error) {
	name := filepath.Base(refused.File)
	file = b.stateFile(droppedDir, name+".txt")
	return file, b.takeTurn(ctx, 3*b.opts.Patience, func() error {
		if names, _ := b.list(refusedDir); !slices.Contains(names, name) {
			return fs.ErrNotExist
		}
		if err := b.layout.Disk.Replace(file, keepsake, true); err != nil {
			return explain(err)
		}
		return explain(errors.Join(disk.Remove(b.stateFile(refusedDir, name)), disk.Remove(b.wordsFile(name))))
	})
}

func declined(err error) bool {
	failure, ok := errors.AsType[*mishap](err)
	return ok && failure.declined
}

// deliverFiles pushes the operations in some files of a folder, and no others.
func (s *session) deliverFiles(ctx context.Context, dir string, names ...string) error {
	s.hurried = true
	_, err := s.deliver(ctx, operation{change: noChange}, func(ctx context.Context) (*draft, error) {
		return s.replayed(ctx, dir, names, false)
	})
	return err
}

// sift delivers queued operations that the server has refused as a whole, in
// runs that double while it takes them, and sets aside each that it refuses alone.
func (s *session) sift(ctx context.Context, queued []string) error {
	for length := 1; len(queued) > 0; {
		run := queued[:min(length, len(queued))]
		switch err := s.deliverFiles(ctx, outboxDir, run...); {
		case err == nil:
			queued, length = queued[len(run):], 2*length
		case !declined(err):
			return err
		case len(run) > 1:
			length = 1
		default:
			if err := s.setRefused(ctx, run[0]); err != nil {
				return err
			}
			queued, length = queued[1:], 1
		}
	}
	return nil
}

// setRefused takes an operation that has just been refused out of the outbox,
// unless the server refuses even a commit that holds nothing.
func (s *session) setRefused(ctx context.Context, name string) error {
	words := s.failure.words
	if !s.accepted {
		probe := s.newOperation(func(tx *Tx) error {
			tx.Describe("teamctl", "see whether the remote takes any push")
			return nil
		})
		if _, err := s.deliver(ctx, probe, s.newDraft); err != nil {
			s.unanswered = nil // it was not the caller's
			if s.failure != nil {
				return s.failure
			}
			return err
		}
	}
	s.failure = nil
	if err := s.layout.Disk.Replace(s.wordsFile(name), []byte(words), true); err != nil {
		return explain(err)
	}
	if err := disk.Rename(s.stateFile(outboxDir, name), s.stateFile(refusedDir, name)); err != nil {
		return explain(err)
	}
	return explain(disk.FlushFolders(s.stateFile(refusedDir), s.stateFile(outboxDir)))
}

// offerRefused tries again what was refused in an earlier contact: the server
// may since have been told to allow it.
func (s *session) offerRefused(ctx context.Context, earlier []Refused) error {
	for _, refused := range earlier {
		name := filepath.Base(refused.File)
		switch err := s.deliverFiles(ctx, refusedDir, name); {
		case err == nil:
			_ = disk.Remove(s.wordsFile(name)) // nothing lists it
		case declined(err):
			s.failure = nil
		default:
			return err
		}
	}
	return nil
}
