package git

// sameDevice is always true: git for Windows sees no boundary between file systems.
func sameDevice(_, _ string) bool { return true }
