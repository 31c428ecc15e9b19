//go:build unix

package proc

import (
	"context"
	"io"
	"os"
	"os/exec"
	"testing"
	"time"
)

func TestCancellingEndsChildrenThatIgnoreTheRequest(t *testing.T) {
	t.Parallel()
	for name, run := range map[string]func(*exec.Cmd) error{"in a group": Run, "attached": attached} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if said := cancelled(t, run, `(trap "" TERM; echo; sleep 30; echo ran on) & wait`); said != "" {
				t.Errorf("the child said %q", said)
			}
		})
	}
}

func TestCancellingLetsChildrenCleanUp(t *testing.T) {
	t.Parallel()
	for name, run := range map[string]func(*exec.Cmd) error{"in a group": Run, "attached": attached} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if said := cancelled(t, run, `(trap "sleep 0.2; echo clean; exit" TERM; sleep 30 & echo; wait) & wait`); said != "clean\n" {
				t.Errorf("the child said %q", said)
			}
		})
	}
}

// cancelled cancels a script after its first byte, and returns the rest of its output.
func cancelled(t *testing.T, run func(*exec.Cmd) error, script string) string {
	t.Helper()
	r, w, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cmd := exec.CommandContext(ctx, "sh", "-c", script)
	cmd.Stdout = w
	go func() {
		_, _ = r.Read(make([]byte, 1))
		cancel()
	}()
	if err := run(cmd); err == nil {
		t.Fatal("a cancelled command reported success")
	}
	// The pipe ends only when its last writer, the grandchild, has gone.
	w.Close()
	if err := r.SetReadDeadline(time.Now().Add(time.Minute)); err != nil {
		t.Fatal(err)
	}
	rest, err := io.ReadAll(r)
	if err != nil {
		t.Fatalf("the grandchild is still running: %v", err)
	}
	return string(rest)
}

func attached(cmd *exec.Cmd) error { return WatchAttached(cmd, func(int) {}) }
