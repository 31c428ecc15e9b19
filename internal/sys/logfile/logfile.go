// Package logfile keeps a log that cannot fill a disk: two files, of which the
// older is dropped when the newer is full. It knows nothing of what is logged.
package logfile

import (
	"errors"
	"io/fs"
	"os"
	"sync"
)

// Size is the most that each of a log's two files grows to.
const Size = 8 << 20

// older names the file that holds what came before the one at path.
func older(path string) string { return path + ".old" }

// Append opens a log for a process that writes little and cannot be given a
// Writer, first setting the file aside if it is full.
func Append(path string) (*os.File, error) {
	if info, err := os.Stat(path); err == nil && info.Size() >= Size {
		if err := os.Rename(path, older(path)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			// Windows will not rename a file that is open elsewhere.
			if err := os.Truncate(path, 0); err != nil {
				return nil, err
			}
		}
	}
	return os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
}

// Remove removes a log, if there is one.
func Remove(path string) error { return errors.Join(os.RemoveAll(older(path)), os.RemoveAll(path)) }

// Writer appends to a log, from any goroutine. It never fails, because a full
// disk is no reason to end the program whose output it takes.
type Writer struct {
	path string

	mu   sync.Mutex
	file *os.File
	room int64
}

// New returns a Writer for the log at path, which it opens when first written to.
func New(path string) *Writer { return &Writer{path: path} }

func (w *Writer) Write(p []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.room <= 0 {
		w.reopen()
	}
	if w.file != nil {
		n, _ := w.file.Write(p)
		w.room -= int64(n)
	}
	return len(p), nil
}

func (w *Writer) reopen() {
	_ = w.file.Close() // nil at first
	w.file, _ = Append(w.path)
	if info, err := w.file.Stat(); err == nil {
		w.room = Size - info.Size()
	}
}

// Close releases the file. A later Write opens it again.
func (w *Writer) Close() {
	w.mu.Lock()
	defer w.mu.Unlock()
	_ = w.file.Close()
	w.file, w.room = nil, 0
}
