package disk

import (
	"os"
	"path/filepath"
	"testing"
)

// An object that is written twice lands on its own read-only file.
func TestRenameReplacesAReadOnlyFile(t *testing.T) {
	dir := t.TempDir()
	target := filepath.Join(dir, "object")
	for _, text := range []string{"first", "second"} {
		file, err := Disk{}.Write(TempName(dir, "tmp"), os.O_EXCL, 0o444, []byte(text))
		if err == nil {
			err = Order(file)
		}
		if err == nil {
			err = Rename(file.Name(), target)
		}
		if got, _ := os.ReadFile(target); err != nil || string(got) != text {
			t.Fatalf("got %q, %v; want %q", got, err, text)
		}
	}
}
