//go:build unix

package awake

import (
	"os"
	"path/filepath"
	"testing"
	"time"
)

func TestTheSystemsProgramRunsUntilTheHoldIsReleased(t *testing.T) {
	bin := t.TempDir()
	held := filepath.Join(bin, "held")
	script := "#!/bin/sh\nfor command; do :; done\ntouch '" + held + "'\n$command\nrm '" + held + "'\n"
	for _, name := range []string{"systemd-inhibit", "caffeinate"} {
		if err := os.WriteFile(filepath.Join(bin, name), []byte(script), 0o777); err != nil {
			t.Fatal(err)
		}
	}
	t.Setenv("PATH", bin+":"+os.Getenv("PATH"))
	await := func(want bool) {
		t.Helper()
		for began := time.Now(); time.Since(began) < time.Minute; time.Sleep(5 * time.Millisecond) {
			if _, err := os.Stat(held); (err == nil) == want {
				return
			}
		}
		t.Fatalf("held never became %v", want)
	}
	release := Hold("a test")
	await(true)
	release()
	await(false)
}
