package supervise

import (
	"context"
	"math/rand/v2"
	"time"
)

// pace says how long an agent waits before it is tried again. Its value is the
// first wait.
type pace time.Duration

const (
	longestBackoff = 15 * time.Minute
	widestSpread   = 30 * time.Second
)

// backoff is the wait after so many failures in a row.
func (p pace) backoff(failures int) time.Duration {
	wait := time.Duration(p)
	for ; failures > 1 && wait < longestBackoff; failures-- {
		wait *= 2
	}
	return min(wait, max(longestBackoff, time.Duration(p)))
}

// spread is a random addition to a wait, so that agents which one limit has
// stopped do not all come back at once.
func spread(wait time.Duration) time.Duration { return rand.N(1 + max(0, min(widestSpread, wait/4))) }

// afterCrash tries once almost at once, since most crashes do not repeat.
func (p pace) afterCrash(crashes int) time.Duration {
	if crashes <= 1 {
		return time.Duration(p) / 10
	}
	return p.backoff(crashes - 1)
}

// beforeNudge is the rest that an agent gets after so many nudges in vain.
func (p pace) beforeNudge(nudges int) time.Duration {
	if nudges == 0 {
		return 0
	}
	return p.backoff(2*nudges - 1)
}

func sleep(ctx context.Context, d time.Duration) error { return doze(ctx, nil, d) }

// doze is a sleep that a change cuts short.
func doze(ctx context.Context, changed <-chan struct{}, d time.Duration) error {
	select {
	case <-time.After(d):
	case <-changed:
	case <-ctx.Done():
	}
	return ctx.Err()
}
