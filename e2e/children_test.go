//go:build unix

package e2e

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"teamctl/internal/testing/clitest"
	"teamctl/internal/testing/gittest"
	"teamctl/internal/words"
)

// lingerer is a shell command whose child runs until it is ended.
type lingerer struct {
	command string
	pipe    *os.File // the child holds the other end for as long as it lives
	pid     int
}

// linger starts the child through wrapper, which may be empty.
func linger(t *testing.T, wrapper string) *lingerer {
	t.Helper()
	path := filepath.Join(t.TempDir(), "alive")
	if err := syscall.Mkfifo(path, 0o600); err != nil {
		t.Fatal(err)
	}
	pipe, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { pipe.Close() })
	return &lingerer{command: wrapper + ` sh -c 'echo $$; exec sleep 300' >` + words.Quote(path) + ` 2>&1 & wait`, pipe: pipe}
}

func (l *lingerer) awaitStart(t *testing.T) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); l.pid == 0; time.Sleep(10 * time.Millisecond) {
		line, _ := bufio.NewReader(l.pipe).ReadString('\n') // empty until the child has opened its end
		l.pid, _ = strconv.Atoi(strings.TrimSpace(line))
		if l.pid == 0 && time.Now().After(deadline) {
			t.Fatal("the command never ran")
		}
	}
}

func (l *lingerer) requireEnded(t *testing.T) {
	t.Helper()
	late := time.AfterFunc(20*time.Second, func() { _ = syscall.Kill(l.pid, syscall.SIGKILL) })
	if _, err := io.ReadAll(l.pipe); !late.Stop() || err != nil {
		t.Fatalf("the command's child ran on (%v)", err)
	}
}

func TestSIGTERMEndsWhatAConfiguredCommandStarted(t *testing.T) {
	t.Parallel()
	for setting, args := range map[string][]string{"merge.check": {"merge"}, "worktree.setup": {"add", "bob"}} {
		t.Run(setting, func(t *testing.T) {
			t.Parallel()
			lead := clitest.Team(t, "alice")
			alice := clitest.Worktree(lead, "alice")
			clitest.Run(t, lead, "task", "add", "API", "--owns", "api.txt")
			clitest.Run(t, alice, "claim")
			gittest.Write(t, alice, "api.txt", "x")
			gittest.Run(t, alice, "add", ".")
			gittest.Run(t, alice, "commit", "-m", "feat: api")
			clitest.Run(t, alice, "done", "--summary", "Added the API")

			child := linger(t, "")
			clitest.Run(t, lead, "config", "set", setting, child.command)
			cmd := clitest.Command(lead, args...)
			if err := cmd.Start(); err != nil {
				t.Fatal(err)
			}
			child.awaitStart(t)
			if err := cmd.Process.Signal(syscall.SIGTERM); err != nil {
				t.Fatal(err)
			}
			if err := cmd.Wait(); cmd.ProcessState.ExitCode() != 130 {
				t.Errorf("it ended with %v", err)
			}
			child.requireEnded(t)
		})
	}
}

func TestStopEndsAnAgentsChildInAnotherSession(t *testing.T) {
	t.Parallel()
	if _, err := exec.LookPath("setsid"); err != nil {
		t.Skip("setsid is not installed")
	}
	lead := clitest.Team(t, "alice")
	child := linger(t, "setsid")
	clitest.Run(t, lead, "config", "set", "agents.mine.command", "--", "sh", "-c", child.command)
	clitest.Run(t, lead, "spawn", "alice", "--agent", "mine", "--headless")
	t.Cleanup(func() { clitest.Try(lead, "stop", "alice") })
	child.awaitStart(t)
	clitest.Run(t, lead, "stop", "alice")
	child.requireEnded(t)
}
