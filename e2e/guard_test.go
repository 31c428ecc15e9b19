package e2e

import (
	"bytes"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"teamctl/internal/testing/clitest"
	"teamctl/internal/testing/gittest"
)

// The hooks that git calls, and what it tells them, differ between versions.
func TestGuardScriptsOnCurrentGit(t *testing.T) {
	t.Parallel()
	gittest.Long(t)
	current := os.Getenv("TEAMCTL_TEST_GIT")
	if current == "" {
		t.Skip("TEAMCTL_TEST_GIT names no folder with a current git")
	}
	params := scriptParams()
	files, err := filepath.Glob(filepath.Join(params.Dir, "guard_*.txtar"))
	if err != nil || len(files) == 0 {
		t.Fatalf("found no guard scripts: %v", err)
	}
	setup := params.Setup
	params.Dir, params.Files = "", files
	params.Setup = func(env *testscript.Env) error {
		env.Setenv("PATH", current+string(os.PathListSeparator)+env.Getenv("PATH"))
		return setup(env)
	}
	testscript.Run(t, params)
}

// Packing reports each branch at the value it read, which may have moved on
// by the time the guard is asked.
func TestPackingBesideOtherWritersRaisesNoAlarm(t *testing.T) {
	t.Parallel()
	lead := clitest.Team(t, "alice")
	var writer sync.WaitGroup
	defer writer.Wait()
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	writer.Go(func() {
		for ctx.Err() == nil {
			clitest.Try(lead, "send", "alice", "still here")
		}
	})
	for range gittest.Size(10, 40) {
		pack := exec.Command("git", "pack-refs", "--all")
		pack.Dir = clitest.Worktree(lead, "alice")
		if out, _ := pack.CombinedOutput(); bytes.Contains(out, []byte("hook")) {
			t.Fatalf("%s", out)
		}
	}
}
