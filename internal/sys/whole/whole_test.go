package whole

import (
	"os"
	"path/filepath"
	"testing"
)

func TestNoDraftIsLeftWhetherOrNotItTakesTheName(t *testing.T) {
	dir := t.TempDir()
	file, folder := filepath.Join(dir, "file"), filepath.Join(dir, "folder")
	if err := os.MkdirAll(filepath.Join(folder, "inner"), 0o777); err != nil {
		t.Fatal(err)
	}
	for _, text := range []string{"the first", "next"} {
		err := File{Data: []byte(text), Flush: true}.Replace(file)
		if got, _ := os.ReadFile(file); err != nil || string(got) != text {
			t.Errorf("it holds %q, not %q: %v", got, text, err)
		}
	}
	if (File{}).Replace(folder) == nil {
		t.Error("a folder was replaced")
	}
	if entries, _ := os.ReadDir(dir); len(entries) != 2 {
		t.Errorf("left behind: %v", entries)
	}
}
