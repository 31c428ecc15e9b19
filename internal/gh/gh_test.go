package gh

import "testing"

func TestABranchOnAForkIsNamedWithItsOwner(t *testing.T) {
	t.Setenv("GH_REPO", "")
	const original = "https://github.com/acme/app.git"
	for pushedTo, want := range map[string]string{
		"git@github.com:me/app.git":           "me:review",
		"work-alias:me/app":                   "me:review",
		"ssh://git@github.com:22/me/app.git/": "me:review",
		"git@github.com:ACME/app.git":         "review",
		"/srv/me/app.git":                     "review",
		`C:/me/app.git`:                       "review",
	} {
		if got := Head("review", pushedTo, []string{pushedTo, original}); got != want {
			t.Errorf("pushed to %s: %q", pushedTo, got)
		}
	}
}

func TestALogEndsAtItsLastError(t *testing.T) {
	const log = "test\tRun it\t\ufeff2025-01-02T10:00:00.1Z ^[[31mFAIL^[[0m\tpkg\n" +
		"test\tRun it\t2025-01-02T10:00:01.1Z ##[error]exit code 1\ntest\tPost\t2025-01-02T10:00:02.1Z Cleaning up\n"
	if got := endOf(log); got != "FAIL\tpkg\n##[error]exit code 1" {
		t.Errorf("got %q", got)
	}
}
