package gitbus

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/fsnotify/fsnotify"
)

func TestACrowdedFolderIsPolledUntilItEmpties(t *testing.T) {
	events, err := fsnotify.NewWatcher()
	if err != nil {
		t.Skip(err)
	}
	defer events.Close()
	w, dir := folderWatcher{events, 2}, t.TempDir()
	want := func(watched bool) {
		t.Helper()
		if err := w.watch(dir); (err == nil) != watched || (len(events.WatchList()) == 1) != watched {
			t.Errorf("watching %v (%v), want %v", events.WatchList(), err, watched)
		}
	}
	for _, name := range []string{"a", "b", "c"} {
		want(true)
		if err := os.WriteFile(filepath.Join(dir, name), nil, 0o666); err != nil {
			t.Fatal(err)
		}
	}
	want(false)
	if err := os.Remove(filepath.Join(dir, "a")); err != nil {
		t.Fatal(err)
	}
	want(true)
}
