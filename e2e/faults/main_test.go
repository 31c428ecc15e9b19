//go:build unix

// Package faults tries to break teamctl's guarantees from outside: with real
// processes and servers that are killed, and with a binary that can fail at
// any step. The default runs are short; CONTRIBUTING.md gives the longer ones.
package faults

import (
	"encoding/json"
	"flag"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"teamctl/internal/team/state"
	"teamctl/internal/testing/clitest"
	"teamctl/internal/testing/gittest"
)

var (
	full = flag.Bool("full", false, "run every check at full length")
	seed = flag.Uint64("seed", 1, "the seed of the random choices")
)

const branch = "refs/heads/teamctl/crew"

func TestMain(m *testing.M) {
	// A busy machine must not pass for a remote that is down.
	if err := os.Setenv("TEAMCTL_REMOTE_TIMEOUT", "2m"); err != nil {
		panic(err)
	}
	os.Exit(clitest.Main(m, "faults"))
}

// size is a number of rounds: the usual one, or the most under -full.
func size(usual, most int) int {
	if *full {
		return most
	}
	return usual
}

func random(stream int) *rand.Rand { return rand.New(rand.NewPCG(*seed, uint64(stream))) }

// outlast removes dir at the end, trying again while a process that teamctl
// started in the background still writes there.
func outlast(t *testing.T, dir string) {
	t.Cleanup(func() { removeAll(t, dir) })
}

func removeAll(t *testing.T, dir string) {
	for deadline := time.Now().Add(time.Minute); os.RemoveAll(dir) != nil; time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("%s is still being written", dir)
		}
	}
}

// repo is a scratch repository that background processes may outlive.
func repo(t *testing.T, initArgs ...string) string {
	dir := gittest.Repo(t, initArgs...)
	outlast(t, filepath.Dir(dir))
	return dir
}

// publish puts the team on a bare repository beside lead.
func publish(t *testing.T, lead string) {
	gittest.Run(t, lead, "clone", "-q", "--bare", ".", "../origin.git")
	gittest.Run(t, lead, "remote", "add", "origin", filepath.Join(lead, "../origin.git"))
	clitest.Run(t, lead, "remote", "set", "origin")
}

// try is clitest.Try with one more variable, as NAME=value.
func try(variable, dir string, args ...string) clitest.Result {
	cmd := clitest.Command(dir, args...)
	cmd.Env = append(os.Environ(), variable)
	return clitest.Finish(cmd)
}

func decode[T any](text string) (value T) {
	_ = json.Unmarshal([]byte(text), &value) // a failed command gives the zero value
	return value
}

func bodies(messages []state.Message) (list []string) {
	for _, m := range messages {
		if m.Kind == state.KindMessage {
			list = append(list, m.Body)
		}
	}
	return list
}

// logged returns the bodies of the messages that the branch's commits announce.
func logged(t *testing.T, dir string) (list []string) {
	t.Helper()
	for _, entry := range clitest.JSON[[]state.Entry](t, dir, "log", "--limit", "0", "--kind", "send") {
		for _, m := range entry.Messages {
			list = append(list, m.Body)
		}
	}
	return list
}

func fsck(t *testing.T, dir string) {
	t.Helper()
	out, err := exec.Command("git", "-C", dir, "fsck", "--strict", "--no-dangling").CombinedOutput()
	if err != nil || strings.Contains(string(out), "error") {
		t.Fatalf("git fsck in %s: %v\n%s", dir, err, out)
	}
}
