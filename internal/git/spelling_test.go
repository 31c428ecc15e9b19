package git

import (
	"os"
	"path/filepath"
	"testing"
)

func TestAPathHasOneSpelling(t *testing.T) {
	top, err := Canonical(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	stored, typed := filepath.Join(top, "My App", "2"), filepath.Join(top, "MY APP", "2")
	if err := os.MkdirAll(stored, 0o777); err != nil {
		t.Fatal(err)
	}
	if got := storedName(top, "my aPP"); got != "My App" {
		t.Errorf("the stored name is given as %q", got)
	}
	want := stored
	if _, err := os.Stat(typed); err != nil { // this disk minds case, so they are two folders
		want = typed
		if err := os.MkdirAll(typed, 0o777); err != nil {
			t.Fatal(err)
		}
	}
	for path, want := range map[string]string{stored: stored, typed: want} {
		if got := RealPath(filepath.Join(path, "New.go")); got != filepath.Join(want, "New.go") {
			t.Errorf("%s is spelled %s", path, got)
		}
	}
}
