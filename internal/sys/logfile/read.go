package logfile

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"time"
)

// Copy writes a log to w, oldest first. Unless more is nil it then goes on with
// what is added, for as long as more reports that something may be.
func Copy(ctx context.Context, w io.Writer, path string, more func() bool) error {
	if old, err := os.Open(older(path)); err == nil {
		_, err = io.Copy(w, old)
		if err = errors.Join(err, old.Close()); err != nil {
			return err
		}
	}
	for {
		again, err := copyFile(ctx, w, path, more)
		if !again || err != nil {
			return err
		}
	}
}

// copyFile follows one file, and reports whether another has taken its place.
func copyFile(ctx context.Context, w io.Writer, path string, more func() bool) (replaced bool, err error) {
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return more != nil && more(), rest(ctx)
	} else if err != nil {
		return false, err
	}
	defer file.Close()
	opened, err := file.Stat()
	for err == nil {
		// Both are asked first, so that the last copy misses nothing.
		going := more != nil && more()
		if now, err := os.Stat(path); err == nil && !os.SameFile(opened, now) {
			replaced = true
		}
		if _, err = io.Copy(w, file); err != nil || replaced || !going {
			return replaced, err
		}
		err = rest(ctx)
	}
	return false, err
}

func rest(ctx context.Context) error {
	select {
	case <-time.After(100 * time.Millisecond):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
