package proc

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func write(t *testing.T, file, content string) string {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(file), 0o777); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(file, []byte(content), 0o777); err != nil {
		t.Fatal(err)
	}
	return file
}

// nodeShim has the lines of an npm shim that say what it starts.
const nodeShim = "@ECHO off\r\nSET \"_prog=node\"\r\nendLocal & \"%_prog%\" --no-warnings \"%dp0%\\lib\\cli.js\" %*\r\n"

func TestGitsShellIsFoundFromEachOfItsPrograms(t *testing.T) {
	full, minimal := t.TempDir(), t.TempDir()
	write(t, filepath.Join(full, "usr/bin/sh.exe"), "")
	for root, shell := range map[string]string{full: "bin/sh.exe", minimal: "usr/bin/sh.exe"} {
		want := write(t, filepath.Join(root, shell), "")
		for _, git := range []string{"", "cmd/git.exe", "bin/git.exe", "mingw64/bin/git.exe"} {
			if got := shellBeside(filepath.Join(root, git)); got != want {
				t.Errorf("beside %q: got %q, want %q", git, got, want)
			}
		}
	}
}

func TestOnlyNpmsShimsAreBypassed(t *testing.T) {
	dir := t.TempDir()
	for text, want := range map[string][]string{
		nodeShim: {"node", "--no-warnings", filepath.Join(dir, "lib/cli.js")},
		"@ECHO off\r\n\"%dp0%\\lib\\cli.exe\"   %*\r\n":          {filepath.Join(dir, "lib/cli.exe")},
		"@SET MODE=x\r\n" + nodeShim:                             nil,
		"SET \"_prog=python\"\r\n\"%_prog%\" \"%dp0%\\a.py\" %*": nil,
		"\"%dp0%\\cli.exe\" --fixed %*":                          nil,
		"":                                                       nil,
	} {
		if got := behindShim(write(t, filepath.Join(dir, "cli.cmd"), text)); !slices.Equal(got, want) {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestABatchFileGetsTextOrNothing(t *testing.T) {
	const want = `""C:\a b\x.cmd" "a&b" "" "dir\\""`
	if got, err := batchLine([]string{`C:\a b\x.cmd`, "a&b", "", `dir\`}); got != want {
		t.Errorf("got %s (%v), want %s", got, err, want)
	}
	for _, arg := range []string{`"&calc`, "%PATH%", "two\nlines"} {
		if line, err := batchLine([]string{"x.cmd", arg}); err == nil {
			t.Errorf("%q was passed on as %s", arg, line)
		}
	}
}
