//go:build unix

package commands

import (
	"os"
	"syscall"
	"testing"
	"time"
)

// Without the grace, the second signal ends the test's own process.
func TestASignalThatArrivesTwiceDoesNotKill(t *testing.T) {
	interrupted := untilInterrupted(time.Hour).Done()
	for range 2 {
		if err := syscall.Kill(os.Getpid(), syscall.SIGTERM); err != nil {
			t.Fatal(err)
		}
		<-interrupted
	}
	time.Sleep(10 * time.Millisecond)
}
