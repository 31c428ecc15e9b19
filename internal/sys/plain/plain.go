// Package plain opens regular files and folders without offering them to Go's
// poller, which cannot wait for them. Package os finds that out anew for each
// file, in five system calls, and a command reads a dozen small files.
package plain

import (
	"io"
	"os"
)

// Open is os.Open.
func Open(path string) (*os.File, error) { return OpenFile(path, os.O_RDONLY, 0) }

// ReadFile is os.ReadFile for a file that is small.
func ReadFile(path string) ([]byte, error) {
	file, err := Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(file)
}
