//go:build !faults

package fault

// Step marks the moment before a change to the disk or a git command. The
// caller treats an error as the failure of that step.
func Step(string) error { return nil }

// Disabled reports whether a test has switched the named safeguard off, to
// show that its checks notice.
func Disabled(string) bool { return false }
