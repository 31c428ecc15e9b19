package gitbus

import (
	"context"
	"errors"
	"fmt"

	"teamctl/gitbus/internal/object"
	"teamctl/gitbus/internal/store"
)

// Update makes a decision: it runs change on the newest files and commits the
// result. After a lost race change runs again, so it must have no other effect,
// and it must not write to the bus itself. Its error is returned as it is. If
// it changes and describes nothing, the Commit is zero.
//
// With a remote the commit counts only once the remote has it, and a refusal by
// change only once the remote has shown that the files were current.
func (b *Bus) Update(ctx context.Context, change func(*Tx) error) (Commit, error) {
	op := b.newOperation(change)
	commit, linked, err := b.commitIfLocal(ctx, op)
	if !linked {
		return commit, err
	}
	err = b.outlast(ctx, func() error {
		return b.contact(ctx, 3*b.opts.Patience, func(s *session) (err error) {
			commit, err = s.publish(ctx, op)
			if s.unanswered != nil {
				s.remember(*s.unanswered)
			}
			return err
		})
	})
	return commit, err
}

// mostRaces bounds the retries against writers that do not join the queue.
const mostRaces = 200

// commitIfLocal commits op unless the bus has a remote, which it finds out in
// the queue so that no commit slips in while one is being set.
func (b *Bus) commitIfLocal(ctx context.Context, op operation) (commit Commit, linked bool, err error) {
	err = b.queue(ctx, func() (err error) {
		_, linked, err = b.readLink()
		if linked || err != nil {
			return err
		}
		for range mostRaces {
			d, err := b.newDraft(ctx)
			if err != nil {
				return err
			}
			commit, err = d.apply(op)
			if err != nil || commit.Hash == "" {
				return err
			}
			if err := b.advance(ctx, d.base(), d.head, d.objects, d.pins, 1); !errors.Is(err, store.ErrMoved) {
				return err
			}
		}
		return fmt.Errorf("%w: %s keeps moving", ErrBusy, b.opts.Ref)
	})
	if err != nil {
		return Commit{}, false, err
	}
	return commit, linked, nil
}

// advance moves the local branch forward by some commits. The caller is at the
// head of the queue.
func (b *Bus) advance(ctx context.Context, from, to Hash, objects []object.Object, p pins, commits int) error {
	if err := b.setPins(ctx, p, true); err != nil {
		return err
	}
	if err := b.store.Advance(ctx, from, to, objects); err != nil {
		return explain(err)
	}
	_ = b.setPins(ctx, p, false) // the commit stands; a spare pin only keeps objects alive
	b.tally(commits)
	return nil
}
