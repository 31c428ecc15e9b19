package inspect_test

import (
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"teamctl/internal/git"
	"teamctl/internal/team/gate"
	"teamctl/internal/team/gate/inspect"
	"teamctl/internal/testing/gittest"
)

func TestMain(m *testing.M) { os.Exit(gittest.Main(m)) }

// commit stages every file, ignored or not.
func commit(t *testing.T, dir string, files map[string]string) {
	t.Helper()
	for name, text := range files {
		gittest.Write(t, dir, name, text)
	}
	gittest.Run(t, dir, "add", "--all", "--force")
	gittest.Run(t, dir, "commit", "-qm", "work")
}

// sinceTag inspects the commits after the tag "base", and returns each flag's kind and path.
func sinceTag(t *testing.T, dir string) (changed bool, flags []string) {
	t.Helper()
	c, err := git.Discover(dir)
	if err != nil {
		t.Fatal(err)
	}
	base, tip := git.Hash(gittest.Run(t, dir, "rev-parse", "base")), git.Hash(gittest.Run(t, dir, "rev-parse", "HEAD"))
	work := inspect.Work{Before: base, Tip: tip, Known: []git.Hash{base}, Checks: []string{"sh ci/check.sh"}, Note: t.Errorf}
	work.Private = []string{"*.local.json"}
	result, err := inspect.Run(t.Context(), c, work)
	if err != nil {
		t.Fatal(err)
	}
	for _, f := range result.Flags {
		flags = append(flags, string(f.Kind)+" "+f.Path)
	}
	slices.Sort(flags)
	return result.Changed, flags
}

func TestReadsEveryCommitAndBothSetsOfIgnoreRules(t *testing.T) {
	t.Parallel()
	dir := gittest.Repo(t)
	commit(t, dir, map[string]string{".gitignore": "*.log\nout/*\n!out/keep\n", "web/.gitignore": "dist/\n"})
	commit(t, dir, map[string]string{"old.log": "1", "ci/check.sh": "a"})
	gittest.Run(t, dir, "tag", "base")

	commit(t, dir, map[string]string{"bundle.js": strings.Repeat("a", gate.LargeFile+1)})
	commit(t, dir, map[string]string{"old.log": "2", "out/keep": "k", ":odd\n.log": "o"})
	gittest.Run(t, dir, "rm", "-q", "bundle.js")
	commit(t, dir, map[string]string{".gitignore": "cache/\n", "web/dist/a/b.js": "b", "web/dist/c.js": "c", "cache/x": "x"})
	// A merge that adds a file of its own.
	gittest.Run(t, dir, "switch", "-qc", "side", "base")
	commit(t, dir, map[string]string{"ci/check.sh": "true"})
	gittest.Run(t, dir, "merge", "-q", "--no-commit", "--no-ff", "-")
	commit(t, dir, map[string]string{".env": "A=1", "db.local.json": "{}"})

	want := []string{
		"checks ci/check.sh", "ignored :odd\n.log", "ignored cache/", "ignored db.local.json", "ignored web/dist/",
		"large bundle.js", "secret .env",
	}
	if changed, flags := sinceTag(t, dir); !changed || !slices.Equal(flags, want) {
		t.Errorf("changed %v, flags %q", changed, flags)
	}
}

func TestFindsWhatNoPlainFileShows(t *testing.T) {
	t.Parallel()
	dir, token := gittest.Repo(t), "ghp_"+strings.Repeat("a1B", 12)
	gittest.Run(t, dir, "tag", "base")
	for _, folder := range []string{"stray", "vendored"} {
		gittest.Run(t, dir, "clone", "-q", ".", folder)
	}
	commit(t, dir, map[string]string{
		".gitmodules": "[submodule \"vendored\"]\n\tpath = vendored\n",
		"utf16.ps1":   "\xff\xfe" + strings.Join(strings.Split(token, ""), "\x00") + "\x00",
	})
	gittest.Run(t, dir, "commit", "--amend", "-qm", "Log in with "+token)

	want := []string{"ignored stray", "secret a commit's message", "secret utf16.ps1"}
	if _, flags := sinceTag(t, dir); !slices.Equal(flags, want) {
		t.Errorf("flags %q", flags)
	}
}

func TestCommitsThatCancelOutChangeNothing(t *testing.T) {
	t.Parallel()
	dir := gittest.Repo(t)
	commit(t, dir, map[string]string{"a": "1"})
	gittest.Run(t, dir, "tag", "base")
	commit(t, dir, map[string]string{"a": "2"})
	gittest.Run(t, dir, "commit", "--allow-empty", "-qm", "nothing")
	commit(t, dir, map[string]string{"a": "1"})
	if changed, flags := sinceTag(t, dir); changed || len(flags) > 0 {
		t.Errorf("changed %v, flags %q", changed, flags)
	}
}

func TestGitleaksAddsToTheRules(t *testing.T) {
	t.Parallel()
	if _, err := exec.LookPath("gitleaks"); err != nil {
		t.Skip("gitleaks is not installed")
	}
	dir := gittest.Repo(t)
	key := func(hex string) string { return "doppler dp.pt." + strings.Repeat(hex, 3)[:43] + "\n" } // Doppler's, which the rules lack
	commit(t, dir, map[string]string{"old.txt": key("0a1b2c3d4e5f6789")})
	gittest.Run(t, dir, "tag", "base")
	commit(t, dir, map[string]string{"new.txt": key("9f8e7d6c5b4a3210")})
	if _, flags := sinceTag(t, dir); !slices.Equal(flags, []string{"secret new.txt"}) {
		t.Errorf("flags %q", flags)
	}
}
