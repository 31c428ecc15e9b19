// Package clitest runs the real teamctl binary for tests. Only tests import it.
package clitest

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	// Linking the program's code makes go test rerun cached tests when it changes.
	_ "teamctl/commands"
	"teamctl/internal/testing/gittest"
)

// Main puts teamctl, built with the given build tags, first on PATH, and runs a
// package's tests with a throw-away home. It returns their exit code.
func Main(m *testing.M, tags ...string) int {
	bin, err := build(tags)
	if err != nil {
		fmt.Fprintln(os.Stderr, "building teamctl:", err)
		return 1
	}
	for name, value := range map[string]string{
		"PATH": bin + string(os.PathListSeparator) + os.Getenv("PATH"), "TEAMCTL_TEAM": "", "TEAMCTL_AS": "", "TEAMCTL_MEMBER": "",
	} {
		if err := os.Setenv(name, value); err != nil {
			panic(err)
		}
	}
	return gittest.Main(m)
}

// Result is how one run of teamctl ended.
type Result struct {
	Stdout, Stderr string
	Code           int // -1 if it did not start or was killed
}

// Command prepares teamctl in dir.
func Command(dir string, args ...string) *exec.Cmd {
	cmd := exec.Command("teamctl", args...)
	cmd.Dir = dir
	return cmd
}

// Try runs teamctl in dir, however it ends. Any goroutine may call it.
func Try(dir string, args ...string) Result { return Finish(Command(dir, args...)) }

// Finish runs a prepared command, however it ends.
func Finish(cmd *exec.Cmd) Result {
	var stdout, stderr strings.Builder
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		stderr.WriteString(err.Error())
	}
	return Result{Stdout: stdout.String(), Stderr: stderr.String(), Code: cmd.ProcessState.ExitCode()}
}

// Run runs teamctl in dir and returns its trimmed output. A failure ends the test.
func Run(t testing.TB, dir string, args ...string) string {
	t.Helper()
	r := Try(dir, args...)
	if r.Code != 0 {
		t.Fatalf("teamctl %s exited %d\n%s%s", strings.Join(args, " "), r.Code, r.Stdout, r.Stderr)
	}
	return strings.TrimSpace(r.Stdout)
}

// JSON is Run with --json, decoded.
func JSON[T any](t testing.TB, dir string, args ...string) T {
	t.Helper()
	var value T
	out := Run(t, dir, append([]string{"--json"}, args...)...)
	if err := json.Unmarshal([]byte(out), &value); err != nil {
		t.Fatalf("teamctl %s: %v\n%s", strings.Join(args, " "), err, out)
	}
	return value
}

// Team makes a scratch repository with team "crew" and the given teammates,
// and returns the lead's checkout.
func Team(t testing.TB, members ...string) string {
	t.Helper()
	dir := gittest.Repo(t)
	Run(t, dir, "init", "crew", "--member", strings.Join(members, ","))
	return dir
}

// Worktree is where Team put a teammate.
func Worktree(lead, member string) string { return filepath.Join(lead+".crew", member) }
