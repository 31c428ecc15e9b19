package clitest

import (
	"testing"
)

// JoinSigned admits the clone at dir to the signed team crew that lead leads, and
// joins it as a member.
func JoinSigned(t testing.TB, lead, dir, member string, flags ...string) {
	t.Helper()
	join := append([]string{"join", "crew", member}, flags...)
	if r := Try(dir, join...); r.Code != 3 {
		t.Fatalf("a join without the lead's leave exited %d: %s", r.Code, r.Stderr)
	}
	key := JSON[struct{ Fingerprint string }](t, dir, "remote", "keys")
	Run(t, lead, "remote", "admit", key.Fingerprint, member)
	Run(t, dir, join...)
}
