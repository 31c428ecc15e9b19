package plain_test

import (
	"bytes"
	"os"
	"path/filepath"
	"reflect"
	"testing"

	"teamctl/internal/sys/plain"
)

func TestReadFileAgreesWithOS(t *testing.T) {
	dir := t.TempDir()
	for name, size := range map[string]int{"empty": 0, "small": 41, "large": 100_000} {
		if err := os.WriteFile(filepath.Join(dir, name), bytes.Repeat([]byte("x"), size), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	for _, name := range []string{"empty", "small", "large", "absent", "small/below", ".", "nul\x00"} {
		path := filepath.Join(dir, name)
		want, wantErr := os.ReadFile(path)
		if got, err := plain.ReadFile(path); !bytes.Equal(got, want) || !reflect.DeepEqual(err, wantErr) {
			t.Errorf("%q: got %d bytes and %v, want %d and %v", name, len(got), err, len(want), wantErr)
		}
	}
}
