package gittest

import (
	"os"
	"testing"
)

// Size is how many rounds a test takes: few, or many under go test -tags long.
func Size(few, many int) int {
	if long {
		return many
	}
	return few
}

// Long skips a slow test, unless go test has -tags long or TEAMCTL_TEST_ALL is set.
func Long(t testing.TB) {
	t.Helper()
	if !long && os.Getenv("TEAMCTL_TEST_ALL") == "" {
		t.Skip("runs with -tags long, or TEAMCTL_TEST_ALL=1")
	}
}

// Thorough skips a test that is too slow for CI, unless go test has -tags long.
func Thorough(t testing.TB) {
	t.Helper()
	if !long {
		t.Skip("runs with -tags long")
	}
}
