//go:build faults

package fault

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
)

var steps atomic.Int64

// plan is meant for this process alone, not for the hooks that it starts.
var plan = sync.OnceValue(func() string {
	defer os.Unsetenv("TEAMCTL_FAULT")
	return os.Getenv("TEAMCTL_FAULT")
})

// Step obeys TEAMCTL_FAULT=KIND:N at the process's Nth step, and names that
// step on stderr. KIND is kill, error (that step alone fails) or full (that
// step and all later ones find the disk full).
func Step(name string) error {
	kind, count, _ := strings.Cut(plan(), ":")
	target, _ := strconv.ParseInt(count, 10, 64)
	step := steps.Add(1)
	if target == 0 || step < target || step > target && kind != "full" {
		return nil
	}
	fmt.Fprintf(os.Stderr, "fault injected at %s\n", name)
	switch kind {
	case "kill":
		if self, err := os.FindProcess(os.Getpid()); err == nil && self.Kill() == nil {
			select {}
		}
	case "full":
		return syscall.ENOSPC
	}
	return syscall.EIO
}

// Disabled obeys TEAMCTL_DISABLE=NAME.
func Disabled(name string) bool { return os.Getenv("TEAMCTL_DISABLE") == name }
