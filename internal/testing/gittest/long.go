package gittest

import "testing"

// Size is how many rounds a test takes: few, or many under go test -tags long.
func Size(few, many int) int {
	if long {
		return many
	}
	return few
}

// Long skips a test unless go test has -tags long.
func Long(t testing.TB) {
	t.Helper()
	if !long {
		t.Skip("runs with -tags long")
	}
}
