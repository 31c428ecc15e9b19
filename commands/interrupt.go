package commands

import (
	"context"
	"os"
	"os/signal"
	"sync"
	"syscall"
	"time"
)

// sameSignalWithin is how long a second signal is taken for an echo of the first. The
// command timeout sends one to the process and another to its group.
const sameSignalWithin = 250 * time.Millisecond

// interruptible is a context that ends at the first Ctrl-C or SIGTERM, which
// lets an operation finish or undo itself. A second one kills.
//
// Catching signals starts three threads, so it begins only when something asks
// for Done, as whatever sleeps or starts a process does. Until then the program
// has only read, or written to the bus, and that is safe to kill at any moment.
type interruptible struct {
	context.Context
	listen func()
}

func untilInterrupted(grace time.Duration) context.Context {
	ctx, cancel := context.WithCancel(context.Background())
	return &interruptible{ctx, sync.OnceFunc(func() {
		signals, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
		context.AfterFunc(signals, func() {
			cancel()
			time.AfterFunc(grace, stop)
		})
	})}
}

func (c *interruptible) Done() <-chan struct{} {
	c.listen()
	return c.Context.Done()
}
