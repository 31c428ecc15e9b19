// Package stack grows the main goroutine's stack in one step, if it is imported.
// Left alone it doubles several times in every command, and each doubling reads
// the linker's tables for every frame, from pages that are not mapped yet.
//
// It imports nothing, so Go initialises it before the libraries that need the room.
package stack

func init() { reserve(-1) }

// reserve has a frame that takes a stack of 64 KiB, and with a negative index
// touches none of it.
//
//go:noinline
func reserve(index int) byte {
	if index < 0 {
		return 0
	}
	var frame [48 << 10]byte
	frame[index] = 1
	return frame[index/2]
}
