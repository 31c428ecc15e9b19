//go:build unix

package awake

import (
	"context"
	"os"
	"os/exec"
	"testing"
	"time"
)

func TestTimeSpentStoppedDoesNotCount(t *testing.T) {
	if os.Getenv("AWAKE_TEST_STOPS") == "" {
		child := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
		child.Env = append(os.Environ(), "AWAKE_TEST_STOPS=1")
		if out, err := child.CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, out)
		}
		return
	}
	const limit = 1500 * time.Millisecond
	ctx, cancel := WithTimeout(t.Context(), limit)
	defer cancel()
	ordinary, cancelOrdinary := context.WithTimeout(t.Context(), limit)
	defer cancelOrdinary()
	if err := exec.Command("sh", "-c", "kill -STOP $PPID; sleep 2; kill -CONT $PPID").Run(); err != nil {
		t.Fatal(err)
	}
	<-ordinary.Done()
	time.Sleep(50 * time.Millisecond)
	if ctx.Err() != nil {
		t.Error("it timed out while the process was stopped")
	}
}
