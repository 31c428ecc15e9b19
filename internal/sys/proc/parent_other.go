//go:build !linux

package proc

import "os/exec"

// endWithParent does nothing: only Linux ties a child's life to its parent's.
func endWithParent(*exec.Cmd) {}
