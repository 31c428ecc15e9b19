package cli

import (
	"bytes"
	"io"
)

// LongestLine is the most of one line that is ever held in memory.
const LongestLine = 4 << 20

// Lines passes on what is written to it in whole lines, so that two streams
// can share a log and a reader need not join pieces. A longer line than
// LongestLine is broken.
type Lines struct {
	To      io.Writer
	partial []byte
}

func (l *Lines) Write(p []byte) (n int, err error) {
	end := bytes.LastIndexByte(p, '\n') + 1
	if end > 0 {
		l.partial = append(l.partial, p[:end]...)
		_, err = l.To.Write(l.partial)
		l.partial = l.partial[:0]
	}
	l.partial = append(l.partial, p[end:]...)
	if len(l.partial) >= LongestLine && err == nil {
		err = l.Flush()
	}
	return len(p), err
}

// Flush ends a line that is unfinished.
func (l *Lines) Flush() (err error) {
	if len(l.partial) > 0 {
		_, err = l.Write([]byte{'\n'})
	}
	return err
}

// EachLine is the writer behind Lines that takes one line at a time.
type EachLine func(line []byte)

func (f EachLine) Write(p []byte) (int, error) {
	for line := range bytes.Lines(p) {
		f(line)
	}
	return len(p), nil
}

// tail keeps the end of what is written to it.
type tail struct {
	keep int
	data []byte
}

func (t *tail) Write(p []byte) (int, error) {
	t.data = append(t.data, p...)
	if len(t.data) > 2*t.keep {
		t.data = append(t.data[:0], t.data[len(t.data)-t.keep:]...)
	}
	return len(p), nil
}

func (t *tail) String() string { return string(bytes.TrimSpace(t.data[max(0, len(t.data)-t.keep):])) }
