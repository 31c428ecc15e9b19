package clone

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

// Lock is the path of a lock file. The system releases a lock when its process dies.
// A Lock is used either with Take and Held, or with Show and Shown.
type Lock string

// ErrLocked means that another process has kept a Lock for longer than the caller would wait.
var ErrLocked = errors.New("another process holds the lock")

func (l Lock) open() *flock.Flock { return flock.New(string(l), flock.SetPermissions(0o666)) }

// Take makes this process the only holder, until release is called. The
// function that it returns is safe to call after an error too.
func (l Lock) Take(ctx context.Context, patience time.Duration) (release func(), err error) {
	const tryEvery = 5 * time.Millisecond
	file := l.open()
	release = func() { _ = file.Close() }
	if err := os.MkdirAll(filepath.Dir(string(l)), 0o777); err != nil {
		return release, err
	}
	// Counting tries leaves out the time for which this process was suspended.
	for waited := time.Duration(0); ; waited += tryEvery {
		taken, err := file.TryLock()
		if taken || err != nil {
			return release, err
		}
		if waited >= patience {
			return release, ErrLocked
		}
		select {
		case <-time.After(tryEvery):
		case <-ctx.Done():
			return release, ctx.Err()
		}
	}
}

// Held reports whether a process has taken the lock. Two that ask at once do not see each other.
func (l Lock) Held() bool { return l.refuses((*flock.Flock).TryRLock) }

// Show marks that this process is doing something, until end is called. Several
// may at once. It cannot fail, because it must work where .git is read-only.
func (l Lock) Show() (end func()) {
	file := l.open()
	// Whoever asks with Shown holds the lock for a moment.
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
	defer cancel()
	_, _ = file.TryRLockContext(ctx, time.Millisecond)
	return func() { _ = file.Close() }
}

// Shown reports whether any process is within Show.
func (l Lock) Shown() bool { return l.refuses((*flock.Flock).TryLock) }

func (l Lock) refuses(try func(*flock.Flock) (bool, error)) bool {
	if _, err := os.Stat(string(l)); err != nil {
		return false
	}
	file := l.open()
	defer file.Close()
	taken, err := try(file)
	return !taken && err == nil
}
