package e2e

import (
	"path/filepath"
	"strings"
	"testing"

	"teamctl/internal/team"
	"teamctl/internal/team/insight"
	"teamctl/internal/testing/clitest"
	"teamctl/internal/testing/gittest"
)

func diffOf(t *testing.T, lead, member string) *insight.Diff {
	t.Helper()
	s, err := team.Open(t.Context(), team.Options{Dir: lead})
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	d, err := insight.ReadDiff(t.Context(), s, member)
	if err != nil {
		t.Fatal(err)
	}
	return d
}

func TestDiffShowsATeammatesOwnWork(t *testing.T) {
	t.Parallel()
	lead := clitest.Team(t, "alice")
	origin, clone := filepath.Join(t.TempDir(), "origin.git"), filepath.Join(t.TempDir(), "clone")
	gittest.Run(t, lead, "clone", "-q", "--bare", "--single-branch", lead, origin)
	gittest.Run(t, lead, "remote", "add", "origin", origin)
	gittest.Run(t, lead, "clone", "-q", origin, clone)
	clitest.Run(t, lead, "remote", "set", "origin")
	clitest.Run(t, lead, "task", "add", "Models", "--owns", "models/*")
	clitest.Run(t, lead, "task", "add", "API", "--owns", "api/*", "--after", "1")

	alice := clitest.Worktree(lead, "alice")
	clitest.Run(t, alice, "claim")
	gittest.Commit(t, alice, "models/user.go", "by alice\n")
	clitest.Run(t, alice, "done", "--summary", "Added the user model")
	clitest.Run(t, clone, "join", "crew", "zed")
	clitest.Run(t, clone, "claim")
	gittest.Commit(t, clone, "api/users.go", "by zed\n")
	clitest.Run(t, clone, "push")
	if d := diffOf(t, lead, "zed"); !d.Elsewhere || !strings.Contains(d.Commits, "+by zed") || strings.Contains(d.Commits, "by alice") {
		t.Errorf("from another clone: %+v", d)
	}

	gittest.Write(t, alice, "models/user.go", "edited\n")
	gittest.Write(t, alice, "-", "in a file named dash\n")
	gittest.Run(t, alice, "init", "-q", "nested")
	gittest.Write(t, alice, "zz-huge.txt", strings.Repeat("line\n", 1<<20))
	d := diffOf(t, lead, "alice")
	if !strings.Contains(d.Commits, "+by alice") || !strings.Contains(d.Uncommitted, "+edited") ||
		!strings.Contains(d.Uncommitted, "+in a file named dash") {
		t.Errorf("committed: %s\nnot committed: %.600s", d.Commits, d.Uncommitted)
	}
	if !d.Cut || len(d.Uncommitted) > 1<<20 {
		t.Errorf("%d bytes of a huge file are kept, and Cut is %t", len(d.Uncommitted), d.Cut)
	}
}
