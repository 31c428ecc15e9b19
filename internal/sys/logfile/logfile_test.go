package logfile_test

import (
	"bytes"
	"path/filepath"
	"strings"
	"testing"

	"teamctl/internal/sys/logfile"
)

func TestALogKeepsItsEndWithinTwoFiles(t *testing.T) {
	path := filepath.Join(t.TempDir(), "log")
	log := logfile.New(path)
	defer log.Close()
	for _, c := range []byte("abcdefg") {
		_, _ = log.Write(bytes.Repeat([]byte{c}, logfile.Size/2))
	}
	var kept bytes.Buffer
	if err := logfile.Copy(t.Context(), &kept, path, nil); err != nil {
		t.Fatal(err)
	}
	if got := kept.Bytes(); len(got) != 3*logfile.Size/2 || got[0] != 'e' || got[len(got)-1] != 'g' {
		t.Errorf("kept %d bytes, from %c to %c", len(got), got[0], got[len(got)-1])
	}
}

func TestAFollowerMissesNothingWhenTheFileIsSetAside(t *testing.T) {
	path := filepath.Join(t.TempDir(), "log")
	log := logfile.New(path)
	defer log.Close()
	parts := []string{"first ", strings.Repeat("x", logfile.Size), " last"}
	want := strings.Join(parts, "")
	var seen bytes.Buffer
	err := logfile.Copy(t.Context(), &seen, path, func() bool {
		if len(parts) == 0 {
			return false
		}
		_, _ = log.Write([]byte(parts[0]))
		parts = parts[1:]
		return true
	})
	if err != nil || seen.String() != want {
		t.Errorf("saw %d of %d bytes: %v", seen.Len(), len(want), err)
	}
}
