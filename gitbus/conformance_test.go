package gitbus_test

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"sync"
	"testing"
	"time"

	"teamctl/gitbus"
	"teamctl/internal/testing/gittest"
)

func configured(settings ...string) func(*testing.T) string {
	return func(t *testing.T) string {
		dir := gittest.Repo(t)
		for _, setting := range settings {
			name, value, _ := strings.Cut(setting, "=")
			gittest.Run(t, dir, "config", name, value)
		}
		return dir
	}
}

func cloned(name string, flags ...string) func(*testing.T) string {
	return func(t *testing.T) string {
		source := configured("uploadpack.allowFilter=true")(t)
		gittest.Commit(t, source, "src/main.go", "package main\n")
		dir := filepath.Join(filepath.Dir(source), name)
		if flags[0] != "--shared" {
			source = "file://" + source
		}
		gittest.Run(t, t.TempDir(), append(append([]string{"clone", "-q"}, flags...), source, dir)...)
		return dir
	}
}

// currentGit puts a git that knows reftable on PATH, or skips the test.
func currentGit(t *testing.T) {
	if dir := os.Getenv("TEAMCTL_TEST_GIT"); dir != "" {
		t.Setenv("PATH", dir+string(os.PathListSeparator)+os.Getenv("PATH"))
	}
	if exec.Command("git", "init", "--ref-format=reftable", t.TempDir()).Run() != nil {
		t.Skip("this git has no reftable; set TEAMCTL_TEST_GIT to a folder with a newer one")
	}
}

// The last three are served by git's plumbing, the others directly.
var kinds = []struct {
	name string
	make func(*testing.T) string
}{
	{"plain", configured()},
	{"signing", configured("commit.gpgsign=true", "gpg.program=false", "user.useConfigOnly=true")},
	{"shared", configured("core.sharedRepository=group")},
	{"shallow", cloned("clone", "--depth=1")},
	{"partial", cloned("clone", "--filter=blob:none")},
	{"sparse with spaces and accents", cloned("mon dépôt", "--sparse")},
	{"alternates", cloned("clone", "--shared")},
	{"worktree of a bare repository", func(t *testing.T) string {
		bare := cloned("bare.git", "--bare")(t)
		gittest.Run(t, bare, "worktree", "add", "-q", "../tree", "main")
		return filepath.Join(bare, "../tree")
	}},
	{"submodule", func(t *testing.T) string {
		dir := gittest.Repo(t)
		gittest.Run(t, dir, "-c", "protocol.file.allow=always", "submodule", "-q", "add", gittest.Repo(t), "lib")
		return filepath.Join(dir, "lib")
	}},
	{"unknown extension", configured("extensions.somethingNew=true")},
	{"sha256", func(t *testing.T) string { return gittest.Repo(t, "--object-format=sha256") }},
	{"reftable", func(t *testing.T) string {
		currentGit(t)
		return gittest.Repo(t, "--ref-format=reftable")
	}},
}

func TestConformance(t *testing.T) {
	for _, kind := range kinds {
		t.Run(kind.name, func(t *testing.T) {
			dir := kind.make(t)
			hooks := filepath.Join(must(options(dir))(t).GitDir, "hooks")
			gittest.Write(t, dir, "staged.txt", "mine\n")
			gittest.Run(t, dir, "add", "staged.txt")
			before := gittest.Run(t, dir, "status", "--porcelain=v2", "--branch")
			check(t, os.MkdirAll(hooks, 0o777))
			check(t, os.WriteFile(filepath.Join(hooks, "reference-transaction"), []byte("#!/bin/sh\nexit 1\n"), 0o777))

			for _, step := range []func(*testing.T, string, *gitbus.Bus){
				startsEmpty, writesWhatGitReads, commitsAllOrNothing, pinsCommits, signalsChanges, serialisesWriters, retriesALostRace, survivesGC,
			} {
				step(t, dir, open(t, dir))
			}
			equal(t, gittest.Run(t, dir, "status", "--porcelain=v2", "--branch"), before)
			fsck(t, dir)
		})
	}
}

// hookless runs git past the hook that refuses everything.
func hookless(t *testing.T, dir string, args ...string) string {
	t.Helper()
	return gittest.Run(t, dir, append([]string{"-c", "core.hooksPath=" + os.DevNull, "-c", "commit.gpgsign=false"}, args...)...)
}

func startsEmpty(t *testing.T, dir string, bus *gitbus.Bus) {
	s := snapshot(t, bus)
	equal(t, s.Tip(), "")
	equal(t, len(must(s.List(""))(t)), 0)
	_, err := s.Read("a")
	fails(t, err, fs.ErrNotExist)
	_, err = os.Stat(must(options(dir))(t).StateDir)
	fails(t, err, fs.ErrNotExist)
	equal(t, must(bus.Update(t.Context(), func(*gitbus.Tx) error { return nil }))(t).Hash, "")
}

func writesWhatGitReads(t *testing.T, dir string, bus *gitbus.Bus) {
	large := strings.Repeat("0123456789", 20_000)
	first := must(bus.Update(t.Context(), func(tx *gitbus.Tx) error {
		tx.Describe("ann", "start", gitbus.Trailer{Key: "Kind", Value: "init"})
		return errors.Join(tx.Write("a/b/c", []byte("deep")), tx.Write("a.b", nil), tx.Write("a-b", []byte(large)), tx.Write("a0", []byte("x")))
	}))(t)
	must(bus.Update(t.Context(), func(tx *gitbus.Tx) error { return errors.Join(tx.Move("a/b", "z/y"), tx.Remove("a0")) }))(t)

	equal(t, gittest.Run(t, dir, "ls-tree", "-r", "--name-only", branch), "a-b\na.b\nz/y/c")
	equal(t, gittest.Run(t, dir, "show", branch+":a-b"), large)
	equal(t, gittest.Run(t, dir, "log", "-1", "--format=%an %s %(trailers:key=Kind,valueonly)", branch+"^"), "ann start init")
	equal(t, gittest.Run(t, dir, "rev-parse", branch+"@{1}"), string(first.Hash))
	equal(t, strings.Join(must(must(bus.At(t.Context(), first.Hash))(t).List(""))(t), " "), "a a-b a.b a0")
	if read := history(t, bus)[0]; !reflect.DeepEqual(read, first) {
		t.Fatalf("history has %+v, Update gave %+v", read, first)
	}
}

func commitsAllOrNothing(t *testing.T, _ string, bus *gitbus.Bus) {
	tip := snapshot(t, bus).Tip()
	_, err := bus.Update(t.Context(), func(tx *gitbus.Tx) error {
		check(t, tx.Write("half", []byte("done")))
		equal(t, string(must(tx.Read("half"))(t)), "done")
		return errClosed
	})
	equal(t, err, errClosed)
	must(bus.Update(t.Context(), func(tx *gitbus.Tx) error { return tx.Write("z/y/c", []byte("deep")) }))(t)
	equal(t, snapshot(t, bus).Tip(), tip)
}

func pin(commit string, pinned bool) func(*gitbus.Tx) error {
	return func(tx *gitbus.Tx) error {
		if pinned {
			tx.Pin(gitbus.Hash(commit))
		} else {
			tx.Unpin(gitbus.Hash(commit))
		}
		return nil
	}
}

func pinned(t testing.TB, dir string) string {
	t.Helper()
	return gittest.Run(t, dir, "for-each-ref", "--format=%(objectname)", pins)
}

func pinsCommits(t *testing.T, dir string, bus *gitbus.Bus) {
	head := gittest.Run(t, dir, "rev-parse", "HEAD")
	must(bus.Update(t.Context(), pin(head, true)))(t)
	equal(t, pinned(t, dir), head)
	must(bus.Update(t.Context(), pin(head, false)))(t)
	equal(t, pinned(t, dir), "")
}

// await returns once a signal on changed is followed by done being true.
func await(t *testing.T, changed <-chan struct{}, done func() bool) {
	t.Helper()
	for timeout := time.After(time.Minute); ; {
		select {
		case <-changed:
			if done() {
				return
			}
		case <-timeout:
			t.Fatal("the change was not signalled")
		}
	}
}

func signalsChanges(t *testing.T, dir string, bus *gitbus.Bus) {
	hookless(t, dir, "pack-refs", "--all")
	changed := must(bus.Watch(t.Context()))(t)
	for _, line := range []string{"1", "2"} {
		add(t, open(t, dir), "watched", line)
		await(t, changed, func() bool { return strings.HasSuffix(lines(t, bus, "watched"), line) })
		hookless(t, dir, "pack-refs", "--all")
	}
}

func serialisesWriters(t *testing.T, dir string, bus *gitbus.Bus) {
	var writers sync.WaitGroup
	for i, writer := range []*gitbus.Bus{bus, bus, open(t, dir), open(t, dir)} {
		writers.Go(func() {
			if _, err := writer.Post(t.Context(), fmt.Append(nil, "racing ", i), gitbus.Try); err != nil {
				t.Error(err)
			}
		})
	}
	writers.Wait()
	equal(t, len(lines(t, bus, "racing")), len("0,1,2,3"))
}

func retriesALostRace(t *testing.T, dir string, bus *gitbus.Bus) {
	var outsider string
	commit := must(bus.Update(t.Context(), func(tx *gitbus.Tx) error {
		if outsider == "" {
			outsider = hookless(t, dir, "commit-tree", "-m", "by hand", "-p", branch, branch+"^{tree}")
			hookless(t, dir, "update-ref", branch, outsider)
		}
		return appendLine("late", "once")(tx)
	}))(t)
	equal(t, gittest.Run(t, dir, "rev-parse", string(commit.Hash)+"^"), outsider)
	equal(t, lines(t, bus, "late"), "once")
}

func survivesGC(t *testing.T, dir string, bus *gitbus.Bus) {
	for _, line := range []string{"1", "2"} {
		add(t, bus, "kept", line)
		count := len(history(t, bus))
		hookless(t, dir, "gc", "-q", "--prune=now")
		equal(t, len(history(t, bus)), count)
	}
	equal(t, lines(t, bus, "kept"), "1,2")
}
