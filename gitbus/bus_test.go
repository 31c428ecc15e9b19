package gitbus_test

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"teamctl/gitbus"
	"teamctl/internal/git"
	"teamctl/internal/testing/gittest"
)

const (
	branch = "refs/heads/teamctl/crew"
	pins   = "refs/teamctl-work/crew"
)

func TestMain(m *testing.M) { os.Exit(gittest.Main(m)) }

var errClosed = errors.New("closed")

// options describes a bus whose operations, "PATH CONTENT", append a line to a
// file, unless the file "closed" exists.
func options(dir string) (gitbus.Options, error) {
	checkout, err := git.Discover(dir)
	return gitbus.Options{
		GitDir: checkout.CommonDir, Ref: branch, Pins: pins, StateDir: filepath.Join(checkout.CommonDir, "teamctl", "crew"),
		Replay: func(tx *gitbus.Tx, payload []byte) error {
			if _, err := tx.Read("closed"); err == nil {
				return errClosed
			}
			path, line, _ := strings.Cut(string(payload), " ")
			return appendLine(path, line)(tx)
		},
		Bounce: func(tx *gitbus.Tx, payload []byte, cause error) error {
			return appendLine("bounced", string(payload)+": "+cause.Error())(tx)
		},
	}, err
}

func open(t testing.TB, dir string, adjust ...func(*gitbus.Options)) *gitbus.Bus {
	t.Helper()
	opts := must(options(dir))(t)
	for _, f := range adjust {
		f(&opts)
	}
	bus := must(gitbus.Open(opts))(t)
	t.Cleanup(func() { bus.Close() })
	return bus
}

// must(f())(t) is f's result. An error ends the test.
func must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		check(t, err)
		return value
	}
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func fails(t testing.TB, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Fatalf("got error %v, want %v", err, want)
	}
}

func equal[T comparable](t testing.TB, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("got %#v, want %#v", got, want)
	}
}

func appendLine(path, line string) func(*gitbus.Tx) error {
	return func(tx *gitbus.Tx) error {
		old, err := tx.Read(path)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		tx.Describe("ann", "append "+line)
		return tx.Write(path, append(old, line+"\n"...))
	}
}

func add(t testing.TB, bus *gitbus.Bus, path, line string) gitbus.Commit {
	t.Helper()
	return must(bus.Update(t.Context(), appendLine(path, line)))(t)
}

func snapshot(t testing.TB, bus *gitbus.Bus) *gitbus.Snapshot {
	t.Helper()
	return must(bus.Snapshot(t.Context()))(t)
}

// lines returns a file's lines, joined by commas.
func lines(t testing.TB, bus *gitbus.Bus, path string) string {
	t.Helper()
	data, err := snapshot(t, bus).Read(path)
	if !errors.Is(err, fs.ErrNotExist) {
		check(t, err)
	}
	return strings.ReplaceAll(strings.TrimSpace(string(data)), "\n", ",")
}

func history(t testing.TB, bus *gitbus.Bus) []gitbus.Commit {
	t.Helper()
	var commits []gitbus.Commit
	for commit, err := range snapshot(t, bus).History() {
		check(t, err)
		commits = append(commits, commit)
	}
	slices.Reverse(commits)
	return commits
}

func fsck(t testing.TB, dir string) {
	t.Helper()
	equal(t, gittest.Run(t, dir, "fsck", "--strict", "--no-dangling"), "")
}
