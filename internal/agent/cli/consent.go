package cli

import "teamctl/internal/agent/allowlist"

// Consent is the user's leave for an unattended agent to edit its checkout, use
// teamctl, commit and run the checks, without being asked each time.
type Consent struct {
	GitDir    string   // the checkout's own git directory, which holds its index
	CommonDir string   // the shared one, which holds objects and refs
	Checks    []string // the user's own, as shell scripts
}

// commands are the shell commands that a turn may run, by their first words. They
// include whatever a hint tells an agent to run, in no wider a form than that.
func (t Turn) commands() []string {
	if t.Rights == Lead {
		return []string{"teamctl"}
	}
	commands := []string{
		"teamctl", "git add", "git commit", "git diff", "git log", "git mv", "git rm", "git show", "git status",
		"git branch", "git fetch", "git merge", "git pull", "git rebase", "git switch",
		"git am --abort", "git cherry-pick --abort", "git revert --abort", "git reset --soft", "git restore --staged",
		"git stash",
	}
	for _, check := range t.Consent.Checks {
		commands = append(commands, allowlist.Parts(check)...)
	}
	return commands
}
