//go:build unix

// Package newcli shows that a new agent CLI is one file. Its test binary is
// teamctl with parrot_test.go added.
package newcli

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"teamctl/commands"
	"teamctl/internal/testing/clitest"
	"teamctl/internal/testing/gittest"
	"teamctl/internal/usage"
)

const asProgram = "TEAMCTL_TEST_AS_PROGRAM"

func TestMain(m *testing.M) {
	if os.Getenv(asProgram) != "" {
		os.Exit(commands.Main())
	}
	os.Exit(gittest.Main(m))
}

// The program sleeps through its first turn, and does one task in each of the others.
const program = `#!/bin/sh
cat >/dev/null
if [ "$1" = --look ]; then
	printf '%s\n' '{"perch":"high","squawk":"{\"verdict\":\"approve\",\"findings\":[]}"}'
elif mkdir "$0.woken" 2>/dev/null; then
	echo '{"asleep":true}'
elif teamctl claim >&2; then
	echo seed >"seed-$$" && git add . && git commit -qm "feat: add a seed" && teamctl done --summary "Added one seed file" >&2
	echo '{"perch":"low-'$$'","squawk":"Done","seeds":100}'
else
	echo '{"perch":"low-'$$'","squawk":"Nothing to do"}'
fi
`

func TestAMadeUpCLIRunsAPlan(t *testing.T) {
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	bin := t.TempDir()
	if err := os.Symlink(self, filepath.Join(bin, "teamctl")); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(filepath.Join(bin, "parrot"), []byte(program), 0o777); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", bin+string(os.PathListSeparator)+os.Getenv("PATH"))
	t.Setenv(asProgram, "1")
	repo := gittest.Repo(t)
	gittest.Write(t, repo, "PLAN.md", "# Seeds\n- [ ] Add millet\n- [ ] Add flax\n")
	clitest.Run(t, repo, "config", "set", "spawn.backoff", "10ms")

	summary := clitest.JSON[struct {
		Landed []json.RawMessage
		Usage  usage.Spent
	}](t, repo, "run", "PLAN.md", "--as-written", "--agent", "parrot", "--size", "1", "--allow", "--deadline", "1m", "--yes")
	if len(summary.Landed) != 2 || summary.Usage.Input != 200 {
		t.Errorf("%d tasks landed, for %+v", len(summary.Landed), summary.Usage)
	}
}
