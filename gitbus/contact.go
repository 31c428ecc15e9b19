package gitbus

import (
	"context"
	"encoding/json"
	"errors"
	"math/rand/v2"
	"os"
	"time"
)

// contactLog is how the last exchanges with the remote went. Losing it costs a fetch.
type contactLog struct {
	Heard    time.Time `json:"heard"` // the local branch was current at this time
	Failed   time.Time `json:"failed,omitzero"`
	Cause    string    `json:"cause,omitempty"` // the text of an Err variable
	Problem  string    `json:"problem,omitempty"`
	TimedOut bool      `json:"timed_out,omitempty"`

	Since time.Time     `json:"since,omitzero"`  // the first of the failures in a row
	Pause time.Duration `json:"pause,omitempty"` // how long to leave the remote alone after Failed
}

func (b *Bus) readContact() (log contactLog) {
	if data, err := os.ReadFile(b.stateFile(contactFile)); err != nil || json.Unmarshal(data, &log) != nil {
		return contactLog{}
	}
	return log
}

// The bounds of a pause after a failure, and of one that a server asks for.
const shortestPause, longestPause, longestAsked = time.Second, time.Minute, time.Hour

// failed returns the log after one more failure. The pause is between half and
// all of the time that the trouble has lasted, so it grows geometrically however
// many processes meet it, and clones that failed together return apart.
func (c contactLog) failed(f *mishap, now time.Time) contactLog {
	if c.Since.IsZero() || c.Since.After(now) {
		c.Since = now
	}
	half := min(max(now.Sub(c.Since), shortestPause), longestPause) / 2
	c.Pause = max(half, min(f.pause, longestAsked)) + rand.N(half)
	c.Failed, c.Cause, c.Problem, c.TimedOut = now, f.cause.Error(), f.words, f.timedOut
	return c
}

// rest is how much longer work that can wait leaves the remote alone.
func (c contactLog) rest(now time.Time) time.Duration {
	if !within(c.Failed, now, c.Pause) {
		return 0
	}
	return c.Failed.Add(c.Pause).Sub(now)
}

// throttled is the rest that the server has asked for, which binds all work.
func (c contactLog) throttled(now time.Time) time.Duration {
	if c.Cause != ErrThrottled.Error() {
		return 0
	}
	return c.rest(now)
}

// within reports whether then is at most age before now. A time ahead of the
// clock says nothing.
func within(then, now time.Time, age time.Duration) bool {
	return !then.After(now) && !then.Before(now.Add(-age))
}

// shunned reports whether sends and reads are to do without the remote for now:
// one of them has waited for it in vain, or it has asked for a rest.
func (c contactLog) shunned(now time.Time) bool {
	return c.TimedOut && within(c.Failed, now, 30*time.Second) || c.throttled(now) > 0
}

// mishap is a failed exchange with the remote.
type mishap struct {
	cause    error // an Err variable
	words    string
	timedOut bool
	pause    time.Duration // what the server asked for
	declined bool          // a push arrived and was refused, perhaps for what it holds
}

func (s *mishap) Error() string { return s.cause.Error() + ": " + s.words }
func (s *mishap) Unwrap() error { return s.cause }

func (c contactLog) problem() error {
	for _, cause := range []error{ErrUnreachable, ErrThrottled, ErrRejected, ErrSignIn, ErrDiverged, ErrForged} {
		if c.Cause == cause.Error() {
			return &mishap{cause: cause, words: c.Problem, timedOut: c.TimedOut}
		}
	}
	return nil
}

// outlast runs attempt until the remote no longer throttles it, resting in
// between, for a quarter of the bus's patience.
func (b *Bus) outlast(ctx context.Context, attempt func() error) error {
	for deadline := time.Now().Add(b.opts.Patience / 4); ; {
		log := b.readContact()
		if rest := log.throttled(b.opts.Now()); rest > 0 && (rest > time.Until(deadline) || !sleep(ctx, rest)) {
			return log.problem()
		}
		if err := attempt(); !errors.Is(err, ErrThrottled) || time.Now().After(deadline) || b.readContact().throttled(b.opts.Now()) == 0 {
			return err
		}
	}
}

// sleep reports false if ctx ended first.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}
