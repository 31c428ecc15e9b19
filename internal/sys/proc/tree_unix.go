//go:build unix

package proc

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"
)

// endTree asks root, the group that it may lead, and its descendants to end.
// finish kills the descendants that have not done so within the grace.
func endTree(root int) (finish func(), err error) {
	listed := descendants(root) // first, because an orphan no longer names its parent
	if err = syscall.Kill(-root, syscall.SIGTERM); err != nil {
		err = End(root)
	}
	var tree []*os.Process
	for _, d := range listed {
		p, _ := os.FindProcess(d.pid) // it always succeeds on Unix
		tree = append(tree, p)
		if d.group != root { // many programs take a second signal as an order to quit at once
			_ = p.Signal(syscall.SIGTERM)
		}
	}
	deadline := time.Now().Add(grace)
	return func() {
		for _, p := range tree {
			for p.Signal(syscall.Signal(0)) == nil && time.Now().Before(deadline) {
				time.Sleep(10 * time.Millisecond)
			}
			_, _ = p.Kill(), p.Release()
		}
	}, err
}

type process struct{ pid, parent, group int }

// descendants lists parents before their children. Without ps it finds none.
func descendants(root int) []process {
	table, _ := exec.Command("ps", "-A", "-o", "pid=", "-o", "ppid=", "-o", "pgid=").Output()
	children := map[int][]process{}
	for line := range strings.Lines(string(table)) {
		var p process
		if _, err := fmt.Sscan(line, &p.pid, &p.parent, &p.group); err == nil {
			children[p.parent] = append(children[p.parent], p)
		}
	}
	found := []process{{pid: root}}
	for i := 0; i < len(found); i++ {
		found = append(found, children[found[i].pid]...)
		delete(children, found[i].pid)
	}
	return found[1:]
}
