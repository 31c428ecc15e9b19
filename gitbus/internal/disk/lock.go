package disk

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/gofrs/flock"

	"teamctl/internal/sys/awake"
)

// ErrBusy means that a lock was still held when the wait for it ran out.
var ErrBusy = errors.New("another process holds the lock")

// Lock takes the operating system's lock on path, waiting at most patience.
// The kernel wakes a waiter, and frees the lock of a process that dies.
func (d Disk) Lock(ctx context.Context, path string, patience time.Duration) (unlock func(), err error) {
	// Opening it for writing finds out at once that the repository is read-only.
	lock := flock.New(path, flock.SetFlag(os.O_CREATE|os.O_RDWR), flock.SetPermissions(0o666))
	unlock = func() { _ = lock.Unlock() }
	var held bool
	if err := d.InFolder(path, func() error {
		held, err = lock.TryLock()
		return err
	}); err != nil {
		return nil, err
	}
	if held {
		if err := d.share(path); err != nil {
			unlock()
			return nil, err
		}
		return unlock, nil
	}
	busy := fmt.Errorf("%w %s", ErrBusy, path)
	if patience == 0 {
		return nil, busy
	}
	ctx, cancel := awake.WithTimeoutCause(ctx, patience, busy)
	defer cancel()
	taken := make(chan error)
	go func() {
		select {
		case taken <- lock.Lock():
		case <-ctx.Done():
			_ = lock.Unlock() // not unlock, which the return has made nil
		}
	}()
	select {
	case err := <-taken:
		return unlock, err
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

// lockLife is far longer than git holds a lock on a ref.
const lockLife = 3 * time.Second

// Outwait waits for a lock of a git that this program started to go, and removes
// it if that git was killed.
func Outwait(path string) {
	first, err := os.Stat(path)
	if err != nil {
		return
	}
	for wait := min(lockLife-time.Since(first.ModTime()), lockLife); ; wait -= 20 * time.Millisecond {
		if now, err := os.Stat(path); err != nil || !now.ModTime().Equal(first.ModTime()) {
			return
		}
		if wait <= 0 {
			os.Remove(path)
			return
		}
		time.Sleep(20 * time.Millisecond)
	}
}
