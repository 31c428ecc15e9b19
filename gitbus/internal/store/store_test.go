package store

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"teamctl/gitbus/internal/object"
	"teamctl/internal/git"
	"teamctl/internal/testing/gittest"
)

func TestMain(m *testing.M) { os.Exit(gittest.Main(m)) }

func openAt(t *testing.T, dir string) Store {
	t.Helper()
	layout, err := Inspect(filepath.Join(dir, ".git"), filepath.Join(dir, ".git", "state"), "refs/heads/main")
	if err != nil {
		t.Fatal(err)
	}
	s := layout.Open()
	t.Cleanup(s.Close)
	return s
}

func TestOnlyUnderstoodRepositoriesAreServedDirectly(t *testing.T) {
	const one = "[core]\nrepositoryformatversion = 1\n[extensions]\n"
	for config, want := range map[string]bool{
		"[core]\nrepositoryformatversion = 0\n": true, "[core]\nrepositoryformatversion = 2\n": false, "": false,
		one + "worktreeConfig = true\nrelativeWorktrees = true\npartialClone = origin\n": true,
		one + "refStorage = reftable\n": false, one + "objectFormat = sha256\n": false, one + "compatObjectFormat = sha256\n": false,
	} {
		dir := t.TempDir()
		gittest.Write(t, dir, ".git/config", config)
		if _, got := openAt(t, dir).(*direct); got != want {
			t.Errorf("%q: direct is %v", config, got)
		}
	}
}

func TestEveryFormOfPackIsRead(t *testing.T) {
	dir := gittest.Repo(t)
	var text strings.Builder
	for i := range 30 {
		for j := range 400 {
			fmt.Fprintln(&text, "line", i, j)
		}
		gittest.Write(t, dir, fmt.Sprint("version", i), text.String())
	}
	gittest.Run(t, dir, "add", ".")
	gittest.Commit(t, dir, "last", "")
	hashes := strings.Fields(gittest.Run(t, dir, "rev-list", "--objects", "--no-object-names", "main"))
	s := openAt(t, dir) // it stays open while its packs are replaced
	for i, form := range []struct{ offsets, index string }{{"true", "2"}, {"false", "2"}, {"true", "1"}, {"true", "2,64"}} {
		gittest.Run(t, dir, "-c", "repack.useDeltaBaseOffset="+form.offsets, "repack", "-adfq")
		packs, _ := filepath.Glob(filepath.Join(dir, ".git", "objects", "pack", "*.pack"))
		renamed := filepath.Join(filepath.Dir(packs[0]), fmt.Sprintf("loose-%d.pack", i))
		if err := errors.Join(os.Rename(packs[0], renamed), os.Remove(strings.TrimSuffix(packs[0], "pack")+"idx")); err != nil {
			t.Fatal(err)
		}
		gittest.Run(t, dir, "index-pack", "--index-version="+form.index, renamed)
		if !strings.Contains(gittest.Run(t, dir, "verify-pack", "-s", renamed), "chain length") {
			t.Fatal("the pack has no deltas")
		}
		if _, _, err := s.Read(object.ID(strings.Repeat("x", 20))); !errors.Is(err, fs.ErrNotExist) {
			t.Fatalf("%v: an absent object gave %v", form, err)
		}
		for _, hash := range hashes {
			id := object.IDOf(git.Hash(hash))
			if kind, data, err := s.Read(id); err != nil || object.SHA1.New(kind, data).ID != id {
				t.Fatalf("%v: %s was misread: %v", form, hash, err)
			}
		}
	}
}

func TestObjectsAreFoundThroughAlternates(t *testing.T) {
	source, dir := gittest.Repo(t), gittest.Repo(t)
	packed := gittest.Commit(t, source, "a", "1")
	gittest.Run(t, source, "gc", "-q")
	loose := gittest.Commit(t, source, "a", "2")
	relative, _ := filepath.Rel(filepath.Join(dir, ".git", "objects"), filepath.Join(source, ".git", "objects"))
	gittest.Write(t, dir, ".git/objects/info/alternates", "# borrowed\n"+relative+"\n")
	for _, hash := range []string{packed, loose} {
		if kind, _, err := openAt(t, dir).Read(object.IDOf(git.Hash(hash))); kind != object.KindCommit {
			t.Errorf("%s: %q, %v", hash, kind, err)
		}
	}
}

func TestPackedRefsAreFoundSortedOrNot(t *testing.T) {
	var records []string
	for i := range 1000 {
		records = append(records, fmt.Sprintf("%040x refs/tags/v%04d\n%s", i, 2*i, strings.Repeat(fmt.Sprintf("^%040x\n", i), i%2)))
	}
	dir := t.TempDir()
	gittest.Write(t, dir, "sorted", "# pack-refs with: peeled fully-peeled sorted \n"+strings.Join(records, ""))
	slices.Reverse(records)
	gittest.Write(t, dir, "unsorted", strings.Join(records, ""))
	for name, step := range map[string]int{"sorted": 1, "unsorted": 111} {
		for i := 0; i <= 2000; i += step {
			var want git.Hash
			if i%2 == 0 && i < 2000 {
				want = git.Hash(fmt.Sprintf("%040x", i/2))
			}
			if got, err := packedRef(filepath.Join(dir, name), git.Ref(fmt.Sprintf("refs/tags/v%04d", i))); got != want || err != nil {
				t.Fatalf("%s, v%04d: got %q, %v", name, i, got, err)
			}
		}
	}
}
