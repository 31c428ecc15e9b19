package relay

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"

	"teamctl/internal/fail"
)

func TestEachRequestGetsItsOwnReplyOnce(t *testing.T) {
	r := Relay(filepath.Join(t.TempDir(), "relay"))
	if err := os.MkdirAll(string(r), 0o777); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(r.path("of-a-killed-agent"+asked), nil, 0o666); err != nil {
		t.Fatal(err)
	}
	const askers = 20
	var calls atomic.Int32
	allAsked := make(chan struct{})
	stop, err := r.Serve(t.Context(), func(_ context.Context, request []byte) Reply {
		if calls.Add(1) == askers {
			close(allAsked)
		}
		<-allAsked // a slow one holds up no other
		return Reply{Stdout: request, Status: 3}
	})
	if err != nil {
		t.Fatal(err)
	}
	var asking sync.WaitGroup
	for n := range askers {
		asking.Go(func() {
			request := fmt.Sprint("\xff", n)
			if reply, err := r.Ask(t.Context(), []byte(request)); err != nil || string(reply.Stdout) != request || reply.Status != 3 {
				t.Errorf("%q got %+v, %v", request, reply, err)
			}
		})
	}
	asking.Wait()
	stop()
	if _, err := r.Ask(t.Context(), nil); !fail.NoAgent.Is(err) {
		t.Errorf("with nobody to answer: %v", err)
	}
	if left, _ := os.ReadDir(string(r)); calls.Load() != askers || len(left) != 1 {
		t.Errorf("%d requests were answered, and %v are left", calls.Load(), left)
	}
}
