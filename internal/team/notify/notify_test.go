package notify_test

import (
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"teamctl/internal/team/notify"
)

func TestEachEventIsSentOnceAndNobodyWaitsForTheCommand(t *testing.T) {
	dir := t.TempDir()
	// The command cannot end before the test lets it, and then it fails.
	n := notify.Notifier{Command: `until [ -e go ]; do sleep 0.01; done; cat; exit 1`, Dir: dir, State: t.TempDir()}
	var senders sync.WaitGroup
	for i := range 8 {
		senders.Go(func() {
			if err := n.Send(notify.Event{Kind: notify.PlanWaits, Key: []string{"plan-1", "plan-2"}[i%2], Message: "$(exit)"}); err != nil {
				t.Error(err)
			}
		})
	}
	senders.Wait()
	if err := os.WriteFile(filepath.Join(dir, "go"), nil, 0o666); err != nil {
		t.Fatal(err)
	}
	var heard string
	for limit := time.Now().Add(time.Minute); strings.Count(heard, "\n") < 2 && time.Now().Before(limit); {
		time.Sleep(50 * time.Millisecond)
		log, _ := os.ReadFile(n.Log())
		heard = string(log)
	}
	for _, key := range []string{"plan-1", "plan-2"} {
		if strings.Count(heard, `{"event":"plan_waiting","key":"`+key+`","team":"","message":"$(exit)"`) != 1 {
			t.Errorf("%s did not come once:\n%s", key, heard)
		}
	}
}
