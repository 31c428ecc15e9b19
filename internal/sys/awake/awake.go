// Package awake measures time-outs in the time for which this process has run.
// A process that was stopped, or on a machine that slept, would otherwise wake
// up and blame what it was waiting for.
//
// A wait is made of short steps. However long a step really took, it counts for
// its own length, so a suspension costs a time-out one step at most.
package awake

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"
)

// Timer calls a function once its time has passed.
type Timer struct {
	mutex  sync.Mutex
	length time.Duration
	left   time.Duration
	step   *time.Timer // nil once it has fired or been stopped
	round  int         // tells the current step from one that was stopped too late
	fire   func()
}

// AfterFunc is time.AfterFunc without the time spent suspended.
func AfterFunc(d time.Duration, f func()) *Timer {
	t := &Timer{length: d, fire: f}
	t.Reset()
	return t
}

// Reset starts the whole wait again.
func (t *Timer) Reset() {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.halt()
	t.left = t.length
	t.takeStep()
}

// Stop ends the wait, and reports whether that kept the function from being called.
func (t *Timer) Stop() bool {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	return t.halt()
}

func (t *Timer) halt() (waited bool) {
	if t.step == nil {
		return false
	}
	t.step.Stop()
	t.step = nil
	t.round++
	return true
}

func (t *Timer) takeStep() {
	const shortest, longest = 20 * time.Millisecond, time.Second
	length := min(t.left, max(t.length/20, shortest), longest)
	t.left -= length
	round := t.round
	t.step = time.AfterFunc(length, func() {
		if t.endStep(round) {
			t.fire()
		}
	})
}

func (t *Timer) endStep(round int) (expired bool) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if round != t.round {
		return false
	}
	if t.left > 0 {
		t.takeStep()
		return false
	}
	t.step = nil
	return true
}

// WithTimeout is context.WithTimeout without the time spent suspended. The
// context has no deadline of its own, since none can be known.
func WithTimeout(parent context.Context, d time.Duration) (context.Context, context.CancelFunc) {
	return WithTimeoutCause(parent, d, context.DeadlineExceeded)
}

// WithTimeoutCause is WithTimeout with a cause for context.Cause to give.
func WithTimeoutCause(parent context.Context, d time.Duration, cause error) (context.Context, context.CancelFunc) {
	if d <= 0 {
		return context.WithTimeoutCause(parent, d, cause)
	}
	caused, cancel := context.WithCancelCause(parent)
	ended, release := context.WithCancel(caused)
	ctx := &limited{Context: caused, ended: ended}
	timer := AfterFunc(d, func() {
		ctx.expired.Store(caused.Err() == nil)
		cancel(cause)
	})
	return ctx, func() {
		timer.Stop()
		cancel(nil)
		release()
	}
}

// limited is a context whose error can be DeadlineExceeded, which cancelling
// never gives. Its channel is not that of the context that holds its cause: if
// it were, package context would give its children that one's error.
type limited struct {
	context.Context
	ended   context.Context
	expired atomic.Bool
}

func (c *limited) Done() <-chan struct{} { return c.ended.Done() }

func (c *limited) Err() error {
	err := c.ended.Err()
	if errors.Is(err, context.Canceled) && c.expired.Load() {
		return context.DeadlineExceeded
	}
	return err
}
