package gitbus_test

import (
	"context"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"teamctl/gitbus"
	"teamctl/internal/testing/gittest"
)

func walk(t testing.TB, s *gitbus.Snapshot, dir string, files map[string]string) map[string]string {
	for _, name := range must(s.List(dir))(t) {
		if data, err := s.Read(path.Join(dir, name)); err == nil {
			files[path.Join(dir, name)] = string(data)
		} else if before := len(files); len(walk(t, s, path.Join(dir, name), files)) == before {
			t.Fatalf("%s/%s is an empty folder", dir, name)
		}
	}
	return files
}

func TestTransactionsBehaveLikeAMapOfPaths(t *testing.T) {
	dir := gittest.Repo(t)
	bus, model := open(t, dir), map[string]string{}
	// These names sort differently as files and as folders.
	paths := rapid.Map(rapid.SliceOfN(rapid.SampledFrom([]string{"a", "a.b", "a0"}), 1, 3),
		func(names []string) string { return path.Join(names...) })
	for seed := range 300 {
		from, to := paths.Example(2*seed), paths.Example(2*seed+1)
		must(bus.Update(t.Context(), func(tx *gitbus.Tx) error {
			if seed%4 < 2 && tx.Write(to, []byte(from)) == nil {
				model[to] = from
			}
			moved := seed%4 == 2 && tx.Move(from, to) == nil
			if seed%4 == 3 {
				check(t, tx.Remove(from))
			}
			arrived := map[string]string{}
			for name, content := range model {
				if (moved || seed%4 == 3) && strings.HasPrefix(name+"/", from+"/") {
					delete(model, name)
					if moved {
						arrived[to+name[len(from):]] = content
					}
				}
			}
			if moved {
				delete(model, to)
			}
			maps.Copy(model, arrived)
			equal(t, maps.Equal(walk(t, tx.Snapshot, "", map[string]string{}), model), true)
			return nil
		}))(t)
	}
	equal(t, len(history(t, bus)) > 100, true)
	equal(t, gittest.Run(t, dir, "ls-tree", "-r", "--name-only", branch), strings.Join(slices.Sorted(maps.Keys(model)), "\n"))
	fsck(t, dir)
}

func TestPathsThatGitWouldRefuseAreRefused(t *testing.T) {
	bus := open(t, gittest.Repo(t))
	for _, name := range []string{"", "/a", "a/", "a//b", "../a", "a/./b", ".git/config", "a/.GIT", "git~1", ".g\u200cit",
		".gitmodules", "a\x00b", "a\nb", `a\b`, "\xff"} {
		_, err := bus.Update(t.Context(), func(tx *gitbus.Tx) error { return tx.Write(name, nil) })
		fails(t, err, fs.ErrInvalid)
	}
}

func FuzzDescriptionCannotInject(f *testing.F) {
	f.Add("eve <x@y> 1 +0000\nparent 123", "hi\n\nOp: forged", "v\nPin: "+strings.Repeat("a", 40))
	f.Add("", "", "")
	f.Add("\x1b[2J", "\x00\u202e\u009b", "\xff\r")
	dir := gittest.Repo(f)
	bus := open(f, dir, func(o *gitbus.Options) { o.Now = func() time.Time { return time.Unix(-5, 0) } })
	f.Fuzz(func(t *testing.T, author, subject, value string) {
		parent := snapshot(t, bus).Tip()
		commit := must(bus.Update(t.Context(), func(tx *gitbus.Tx) error {
			tx.Describe(author, subject, gitbus.Trailer{Key: "Note", Value: value})
			return nil
		}))(t)
		raw := gittest.Run(t, dir, "cat-file", "commit", branch)
		equal(t, strings.Count(raw, "\n")-min(len(parent), 1), 7)
		equal(t, strings.ContainsAny(raw, "\x00\x1b\r\u009b\u202e"), false)
		equal(t, strings.Count(strings.Join(strings.Split(raw, "\n")[:3+min(len(parent), 1)], ""), "<"), 2)
		equal(t, len(commit.Op), 24)
		equal(t, len(commit.Trailers), 1)
	})
	fsck(f, dir)
}

func TestLockOfALiveGitIsRespected(t *testing.T) {
	dir := gittest.Repo(t)
	bus := open(t, dir)
	tip := add(t, bus, "log", "1").Hash
	lock := filepath.Join(dir, ".git", branch+".lock")
	check(t, os.WriteFile(lock, []byte(tip+"\n"), 0o666))
	ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer cancel()
	_, err := bus.Update(ctx, appendLine("log", "2"))
	fails(t, err, context.DeadlineExceeded)
	check(t, os.Remove(lock))
	add(t, bus, "log", "3")
	equal(t, lines(t, bus, "log"), "1,3")
}

func TestReaderDoesNotWaitForAWriter(t *testing.T) {
	dir := gittest.Repo(t)
	add(t, open(t, dir), "log", "1")
	must(open(t, dir).Update(t.Context(), func(tx *gitbus.Tx) error {
		equal(t, lines(t, open(t, dir), "log"), "1")
		return appendLine("log", "2")(tx)
	}))(t)
}

func TestBranchThatClashesWithAnotherIsNotMade(t *testing.T) {
	dir := gittest.Repo(t)
	gittest.Run(t, dir, "branch", "teamctl")
	gittest.Run(t, dir, "pack-refs", "--all")
	_, err := open(t, dir).Update(t.Context(), appendLine("log", "1"))
	equal(t, err != nil && strings.Contains(err.Error(), "'refs/heads/teamctl' exists"), true)
}

func TestSharedRepositoryGetsGroupPermissions(t *testing.T) {
	dir := gittest.Repo(t, "--shared=0660")
	bus := open(t, dir)
	add(t, bus, "log", "1")
	add(t, bus, "log", "2")
	state := must(options(dir))(t).StateDir
	for file, want := range map[string]fs.FileMode{
		looseFile(t, dir, branch): 0o440, filepath.Dir(looseFile(t, dir, branch)): 0o770,
		filepath.Join(dir, ".git", branch): 0o660, state: 0o770, filepath.Join(state, "lock"): 0o660,
	} {
		equal(t, must(os.Stat(file))(t).Mode().Perm(), want)
	}
}
