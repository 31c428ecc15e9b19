//go:build unix

package proc

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

func TestOnlyWhatACommandStartedIsItsFamily(t *testing.T) {
	mark, other := MarkOf("ours"), MarkOf("theirs")
	const none, leader = 1, 9_000_010
	rows := []struct {
		process
		member bool
	}{
		{process{name: "stranger", parent: none}, false},
		{process{name: "another-command", parent: none, owners: other.String()}, false},
		{process{name: "daemon", parent: none, owners: mark.String()}, true},
		{process{name: "its-child-without-environment", parent: 9_000_002}, true},
		{process{name: "nested-command", parent: none, owners: other.under(mark.String()), tag: other}, true},
		{process{name: "retitled-daemon", parent: none, tag: mark}, true},
		{process{name: "in-the-group", parent: none, group: leader}, true},
		{process{name: "detached", parent: 9_000_002, owners: "none", tag: mark}, false},
		{process{name: "gpg-agent", parent: none, owners: mark.String(), group: leader}, false},
		{process{name: "pinentry", parent: 9_000_008, owners: mark.String()}, false},
	}
	var table []process
	for i, row := range rows {
		row.pid = 9_000_000 + i
		row.command = func() string { return row.name }
		table = append(table, row.process)
	}
	members := (&family{mark: mark, group: leader}).members(table, 0)
	for _, row := range rows {
		if found := slices.ContainsFunc(members, func(p process) bool { return p.name == row.name }); found != row.member {
			t.Errorf("%s is a member: %v", row.name, found)
		}
	}
}

func running(t *testing.T, pid int) bool {
	t.Helper()
	table, err := processes()
	if err != nil {
		t.Fatal(err)
	}
	return slices.ContainsFunc(table, func(p process) bool { return p.pid == pid })
}

// leftBy runs a script that prints the ID of a process that it leaves behind.
func leftBy(t *testing.T, run func(*exec.Cmd) error, script string) int {
	t.Helper()
	var out strings.Builder
	cmd := exec.CommandContext(t.Context(), "sh", "-c", script)
	cmd.Stdout = &out
	if err := run(cmd); err != nil {
		t.Fatal(err)
	}
	pid, err := strconv.Atoi(strings.TrimSpace(out.String()))
	if err != nil {
		t.Fatal(err)
	}
	left, _ := os.FindProcess(pid)
	t.Cleanup(func() { _ = left.Kill() })
	return pid
}

// inSession starts sleep in a session of its own, and prints its ID once it is there.
const inSession = `echo $(%s setsid sh -c 'echo $$; exec sleep 60 >/dev/null 2>&1' &)`

func TestWhatACommandLeavesEndsWithIt(t *testing.T) {
	scripts := map[string]string{"holding the output": "sleep 60 & echo $!"}
	if runtime.GOOS == "linux" {
		scripts["in another session"] = fmt.Sprintf(inSession, "")
		scripts["without an environment"] = fmt.Sprintf(inSession, "env -i")
	}
	for name, script := range scripts {
		if pid := leftBy(t, attached, script); running(t, pid) {
			t.Errorf("a process %s was left", name)
		}
	}
}

func TestAKeyAgentIsSpared(t *testing.T) {
	sleep, err := exec.LookPath("sleep")
	if err != nil {
		t.Fatal(err)
	}
	agent := filepath.Join(t.TempDir(), "gpg-agent")
	if err := os.Symlink(sleep, agent); err != nil {
		t.Fatal(err)
	}
	script := agent + " 60 >/dev/null & until ps -o comm= -p $! | grep -q gpg-agent; do :; done; echo $!"
	if !running(t, leftBy(t, Run, script)) {
		t.Error("it was ended")
	}
}

func TestWhatIsKeptLivesUntilItIsEnded(t *testing.T) {
	mark := MarkOf(t.TempDir())
	pid := leftBy(t, func(cmd *exec.Cmd) error { return Keep(cmd, mark) }, "sleep 60 >/dev/null & echo $!")
	EndKept(MarkOf("another"))
	if !running(t, pid) {
		t.Fatal("it was not kept")
	}
	EndKept(mark)
	if running(t, pid) {
		t.Error("it was not ended")
	}
}

func TestKillingTheOwnerEndsWhatItsCommandStarted(t *testing.T) {
	if os.Getenv("PROC_TEST_OWNER") != "" {
		cmd := exec.CommandContext(t.Context(), "sh", "-c", "sleep 60 & wait")
		cmd.Stdout = os.Stdout
		t.Fatal(Watch(cmd, func(int) { fmt.Println("started") }))
	}
	r, w, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	owner := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	owner.Env, owner.Stdout = append(os.Environ(), "PROC_TEST_OWNER=1"), w
	if err := owner.Start(); err != nil {
		t.Fatal(err)
	}
	w.Close()
	_ = r.SetReadDeadline(time.Now().Add(30 * time.Second))
	lines := bufio.NewScanner(r)
	lines.Scan()
	time.Sleep(100 * time.Millisecond) // for the shell to start its child
	_, _ = owner.Process.Signal(syscall.SIGKILL), owner.Wait()
	// The pipe ends only when its last writer has gone.
	if lines.Scan() || lines.Err() != nil {
		t.Errorf("a process was left: %q, %v", lines.Text(), lines.Err())
	}
}
