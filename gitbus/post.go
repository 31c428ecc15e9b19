package gitbus

import (
	"context"
	"errors"
)

// Delivery says how hard Post tries to reach the remote.
type Delivery int

const (
	// Try contacts the remote now, and queues the operation if it is unreachable.
	Try Delivery = iota
	// Later queues the operation without touching the network.
	Later
	// Unhurried is Later for an operation that is not worth a push of its own. It
	// goes with the clone's next write, or with its like after ten seconds.
	Unhurried
)

// Post makes an operation that can wait: Options.Replay applied to payload. If
// Replay fails, its error is returned and nothing is stored. A queued operation
// is on the disk, shows in this clone's snapshots, and reaches the remote once,
// in order. Without a remote nothing is ever queued.
func (b *Bus) Post(ctx context.Context, payload []byte, how Delivery) (queued bool, err error) {
	if b.opts.Replay == nil {
		return false, errors.New("gitbus: Post needs Options.Replay")
	}
	op := b.newOperation(b.replay(payload))
	if _, linked, err := b.commitIfLocal(ctx, op); !linked {
		return false, err
	}
	base, err := b.tip(ctx)
	if err != nil {
		return false, err
	}
	entry := posted{op.id, op.time, base, payload, how == Unhurried}
	if how != Try || b.readContact().shunned(b.opts.Now()) {
		queued, err = b.enqueue(ctx, entry, true)
		if queued {
			b.callCourier(ctx)
		}
		return queued, err
	}
	var unanswered bool
	err = b.contact(ctx, b.opts.Patience, func(s *session) error {
		_, err := s.publish(ctx, op)
		unanswered = s.unanswered != nil
		return err
	})
	if !unanswered && !errors.Is(err, ErrUnreachable) && !errors.Is(err, ErrBusy) {
		return false, err
	}
	queued, queueing := b.enqueue(context.WithoutCancel(ctx), entry, !unanswered)
	if queueing != nil && unanswered {
		return false, errors.Join(err, queueing)
	}
	if queued && (errors.Is(err, ErrBusy) || errors.Is(b.readContact().problem(), ErrThrottled)) {
		b.callCourier(ctx)
	}
	return queued, queueing
}

func (b *Bus) replay(payload []byte) func(*Tx) error {
	return func(tx *Tx) error { return b.opts.Replay(tx, payload) }
}
