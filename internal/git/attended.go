package git

import "sync/atomic"

var unattended atomic.Bool

// Unattend says that nobody watches this process any more. From then on no git
// that it runs asks for a password, and nor does what git runs, such as the
// filter by which Git LFS downloads a file.
func Unattend() { unattended.Store(true) }

// noPrompts closes the terminal, and the dialogs of OpenSSH and of Git Credential Manager.
func noPrompts() []string {
	return []string{"GIT_TERMINAL_PROMPT=0", "SSH_ASKPASS_REQUIRE=never", "GCM_INTERACTIVE=never"}
}

// noAskpass hides the user's askpass program. To git and Git LFS, an empty
// GIT_ASKPASS also hides core.askPass. OpenSSH before 8.4 heeds only the other.
func noAskpass() []string { return []string{"GIT_ASKPASS=", "SSH_ASKPASS="} }
