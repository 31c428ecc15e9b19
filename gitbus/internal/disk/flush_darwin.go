package disk

import (
	"os"

	"golang.org/x/sys/unix"
)

// flush empties the drive's cache, which is by far the slowest step of a write.
func flush(files []*os.File) error { return handOver(files, (*os.File).Sync) }

// order has the drive write what it holds before anything that it gets later,
// without waiting for that. Only APFS and HFS+ on some drives can.
func order(files []*os.File) error {
	return handOver(files, func(file *os.File) error {
		if _, err := unix.FcntlInt(file.Fd(), unix.F_BARRIERFSYNC, 0); err != nil {
			return file.Sync()
		}
		return nil
	})
}

// handOver gives each file to the drive, which is all that fsync does here. The
// last one goes through finish, which acts on the whole drive.
func handOver(files []*os.File, finish func(*os.File) error) error {
	for i, file := range files {
		if i == len(files)-1 {
			return finish(file)
		}
		if err := unix.Fsync(int(file.Fd())); err != nil {
			return &os.PathError{Op: "sync", Path: file.Name(), Err: err}
		}
	}
	return nil
}
