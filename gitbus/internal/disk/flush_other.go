//go:build !darwin

package disk

import (
	"os"

	"golang.org/x/sync/errgroup"
)

// flushers is enough threads for the files of a usual commit.
const flushers = 8

// flush waits for the files side by side, so that they share one commit of the
// file system's journal and one emptying of the drive's cache.
func flush(files []*os.File) error {
	if len(files) == 1 {
		return files[0].Sync()
	}
	var group errgroup.Group
	group.SetLimit(flushers)
	for _, file := range files {
		group.Go(file.Sync)
	}
	return group.Wait()
}

// order has no cheaper way than to flush.
func order(files []*os.File) error { return flush(files) }
