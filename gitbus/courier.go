package gitbus

import (
	"context"
	"errors"
	"maps"
	"time"
)

// callCourier sees to it that some Maintain will deliver the outbox.
func (b *Bus) callCourier(ctx context.Context) {
	unlock, err := b.layout.Disk.Lock(context.WithoutCancel(ctx), b.stateFile(courierLock), 0)
	if errors.Is(err, ErrBusy) {
		return
	}
	if err == nil {
		unlock()
	}
	b.background()
}

// outboxDue reports false if the outbox is empty.
func (b *Bus) outboxDue() (time.Time, bool) {
	entries := maps.Collect(b.stored(outboxDir))
	return firstDue(maps.Values(entries), b.opts.Now()), len(entries) > 0
}

// courierShift bounds how long one Maintain stays for one delivery.
const courierShift = 15 * time.Minute

// courier delivers the outbox as it falls due, unless another process is doing so.
func (b *Bus) courier(ctx context.Context) error {
	// Whoever posts while the lock is held relies on its holder, so look once more
	// after letting go.
	for _, waiting := b.outboxDue(); waiting; _, waiting = b.outboxDue() {
		unlock, err := b.layout.Disk.Lock(ctx, b.stateFile(courierLock), 0)
		if errors.Is(err, ErrBusy) {
			return nil
		}
		if err != nil {
			return explain(err)
		}
		first, _ := b.list(outboxDir)
		err = b.deliverWhenDue(ctx)
		unlock()
		if left, _ := b.list(outboxDir); err != nil || len(left) > 0 && len(first) > 0 && left[0] == first[0] {
			return err // the next contact tries again
		}
	}
	return nil
}

// deliverWhenDue makes one delivery, and more only while the remote throttles it.
// It returns early once another process has emptied the outbox.
func (b *Bus) deliverWhenDue(ctx context.Context) (err error) {
	const glance = 100 * time.Millisecond
	for deadline := time.Now().Add(courierShift); time.Now().Before(deadline); {
		due, waiting := b.outboxDue()
		if !waiting {
			return nil
		}
		log, now := b.readContact(), b.opts.Now()
		switch wait := max(due.Sub(now), log.throttled(now)); {
		case wait > 0:
			if !sleep(ctx, min(wait, glance)) {
				return ctx.Err()
			}
		case log.rest(now) > 0:
			return log.problem()
		default:
			err = b.refresh(ctx, 0, false)
			if !errors.Is(err, ErrThrottled) {
				return err
			}
		}
	}
	return err
}
