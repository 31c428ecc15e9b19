//go:build unix

package e2e

import (
	"bufio"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"teamctl/internal/team/state"
	"teamctl/internal/testing/clitest"
	"teamctl/internal/testing/gittest"
	"teamctl/internal/words"
)

// interruptAt runs teamctl in a process group of its own, and interrupts the
// group, as a terminal would, when the nth git command has just done its work.
func interruptAt(t *testing.T, n int, dir string, args ...string) (code int, output string, reached bool) {
	t.Helper()
	git, err := exec.LookPath("git")
	if err != nil {
		t.Fatal(err)
	}
	shims := t.TempDir()
	script := fmt.Sprintf(`#!/bin/sh
n=1
while [ -e "$0.$n" ]; do n=$((n + 1)); done
: >"$0.$n"
[ $n = %d ] || exec %s "$@"
%[2]s "$@"
kill -INT 0`, n, words.Quote(git))
	// Written by a child, so that no other test's fork holds it open for writing.
	if err := exec.Command("sh", "-c", `printf '%s\n' "$1" >"$0" && chmod +x "$0"`, filepath.Join(shims, "git"), script).Run(); err != nil {
		t.Fatal(err)
	}
	cmd := clitest.Command(dir, args...)
	cmd.Env = append(os.Environ(), "PATH="+shims+":"+os.Getenv("PATH"))
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	out, _ := cmd.CombinedOutput()
	_, err = os.Stat(fmt.Sprintf("%s/git.%d", shims, n))
	return cmd.ProcessState.ExitCode(), string(out), err == nil
}

// traces lists what init and add make in and beside a repository.
func traces(t *testing.T, dir string) []string {
	t.Helper()
	found := strings.Split(gittest.Run(t, dir, "for-each-ref")+"\n"+gittest.Run(t, dir, "config", "--local", "--list"), "\n")
	for _, pattern := range []string{".*", ".*/*", "/.git/worktrees/*", "/.git/teamctl-hooks", "/.git/teamctl-seats/*", "/.git/*.lock"} {
		paths, _ := filepath.Glob(dir + pattern)
		found = append(found, paths...)
	}
	return found
}

func TestCtrlCLeavesAllOrNothing(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		start func(*testing.T) string
		args  []string
	}{
		"init": {func(t *testing.T) string { return gittest.Repo(t) }, []string{"init", "crew", "--member", "bob"}},
		"add":  {func(t *testing.T) string { return clitest.Team(t, "alice") }, []string{"add", "bob"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir := c.start(t)
			before, undone := traces(t, dir), 0
			for n := 1; ; n += gittest.Size(2, 1) {
				code, output, reached := interruptAt(t, n, dir, c.args...)
				if clitest.Try(dir, "path", "bob").Code == 0 {
					break
				}
				if after := traces(t, dir); !reached || code != 130 || output != "" || !slices.Equal(after, before) {
					left := slices.DeleteFunc(after, func(trace string) bool { return slices.Contains(before, trace) })
					t.Fatalf("interrupted at git command %d, it exited %d saying %q, and left %q", n, code, output, left)
				}
				undone++
			}
			if undone < 3 {
				t.Errorf("only %d runs were interrupted", undone)
			}
			bob := clitest.Worktree(dir, "bob")
			gittest.Write(t, bob, "unowned.txt", "x")
			gittest.Run(t, bob, "add", ".")
			if out, _ := exec.Command("git", "-C", bob, "commit", "-m", "feat: x").CombinedOutput(); !strings.Contains(string(out), "teamctl:") {
				t.Errorf("bob's guard is not in place: %s", out)
			}
		})
	}
}

// follow starts log --follow, and returns it with the reading end of its output.
func follow(t *testing.T, dir string, args ...string) (*exec.Cmd, *os.File, *strings.Builder) {
	t.Helper()
	reader, writer, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer writer.Close()
	var stderr strings.Builder
	cmd := clitest.Command(dir, append([]string{"log", "--follow"}, args...)...)
	cmd.Stdout, cmd.Stderr = writer, &stderr
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	deadline := time.AfterFunc(time.Minute, func() { _ = cmd.Process.Signal(syscall.SIGQUIT) })
	t.Cleanup(func() { deadline.Stop(); _, _ = cmd.Process.Kill(), reader.Close() })
	return cmd, reader, &stderr
}

func TestLogFollowPrintsEachOperationOnceUntilTheTeamEnds(t *testing.T) {
	t.Parallel()
	lead := clitest.Team(t, "alice")
	cmd, out, stderr := follow(t, lead, "--json", "--limit", "1")
	var events []state.Event
	for lines := bufio.NewScanner(out); lines.Scan(); {
		var entry state.Entry
		if err := json.Unmarshal(lines.Bytes(), &entry); err != nil {
			t.Fatal(err)
		}
		switch events = append(events, entry.Event); entry.Event {
		case state.EventInit:
			clitest.Run(t, lead, "send", "alice", "one")
			clitest.Run(t, lead, "send", "alice", "two")
			clitest.Run(t, lead, "task", "add", "three")
		case state.EventTaskAdd:
			clitest.Run(t, lead, "delete", "--force")
		}
	}
	if err := cmd.Wait(); err != nil || !slices.Equal(events, []state.Event{"init", "send", "send", "task_add", "delete"}) {
		t.Fatalf("it printed %v and ended with %v: %s", events, err, stderr)
	}
}

func TestClosedPipeEndsCommandsQuietly(t *testing.T) {
	t.Parallel()
	lead := clitest.Team(t, "alice")
	cmd, out, stderr := follow(t, lead)
	if _, err := bufio.NewReader(out).ReadString('\n'); err != nil {
		t.Fatal(err)
	}
	out.Close()
	if runtime.GOOS != "linux" {
		clitest.Run(t, lead, "send", "alice", "something to write")
	}
	_ = cmd.Wait()
	if stderr.Len() > 0 {
		t.Errorf("log --follow said: %s", stderr)
	}

	for _, args := range [][]string{{"status"}, {"--json", "members"}, {"--help"}, {"completion", "bash"}} {
		reader, writer, err := os.Pipe()
		if err != nil {
			t.Fatal(err)
		}
		reader.Close()
		cmd := clitest.Command(lead, args...)
		cmd.Stdout, cmd.Stderr = writer, stderr
		if err := cmd.Run(); err == nil || stderr.Len() > 0 {
			t.Errorf("%s ended with %v and said %q", args, err, stderr)
		}
		writer.Close()
	}
}
