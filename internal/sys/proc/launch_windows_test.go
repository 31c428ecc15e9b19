package proc

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/windows"
)

// The test binary stands in for the programs that are started.
func TestMain(m *testing.M) {
	switch os.Getenv("PROC_TEST_ROLE") {
	case "echo":
		fmt.Print(strings.Join(os.Args[1:], "|"))
	case "sleep":
		time.Sleep(time.Minute)
	case "leave a child", "detach a child":
		child := exec.Command(os.Args[0])
		child.Env = append(os.Environ(), "PROC_TEST_ROLE=sleep")
		if os.Getenv("PROC_TEST_ROLE") == "detach a child" {
			Detach(child)
		}
		if err := child.Start(); err != nil {
			panic(err)
		}
		fmt.Print(child.Process.Pid)
	default:
		os.Exit(m.Run())
	}
}

func runAs(t *testing.T, role, program string, args ...string) string {
	t.Helper()
	var out strings.Builder
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Env, cmd.Stdout, cmd.Stderr = append(os.Environ(), "PROC_TEST_ROLE="+role), &out, &out
	if err := Run(cmd); err != nil {
		t.Fatalf("%s: %v\n%s", program, err, &out)
	}
	return out.String()
}

func TestArgumentsArriveAsTextThroughShellsAndShims(t *testing.T) {
	self, err := os.ReadFile(os.Args[0])
	if err != nil {
		t.Fatal(err)
	}
	dir := filepath.Join(t.TempDir(), "Program Files")
	for _, program := range []string{"Git/cmd/git.exe", "Git/bin/sh.exe", "npm/node.exe"} {
		write(t, filepath.Join(dir, program), string(self))
	}
	write(t, filepath.Join(dir, "npm/agent.cmd"), nodeShim)
	write(t, filepath.Join(dir, "npm/plain.cmd"), "@\"%~dp0node.exe\" %*\r\n")
	t.Setenv("PATH", filepath.Join(dir, "Git/cmd")+";"+filepath.Join(dir, "npm"))

	const prompt = "say \"hi\" & %PATH%\nagain"
	if got := runAs(t, "echo", "sh", "-c", prompt); got != "-c|"+prompt {
		t.Errorf("sh got %q", got)
	}
	if got := runAs(t, "echo", "agent", prompt); !strings.HasSuffix(got, "cli.js|"+prompt) {
		t.Errorf("the program behind npm's shim got %q", got)
	}
	if got := runAs(t, "echo", "plain", "a & b", `dir\`); got != `a & b|dir\` {
		t.Errorf("the program behind a batch file got %q", got)
	}
}

func TestOnlyADetachedChildOutlivesItsCommand(t *testing.T) {
	for role, patience := range map[string]uint32{"leave a child": 10_000, "detach a child": 200} {
		pid, err := strconv.Atoi(runAs(t, role, os.Args[0]))
		if err != nil {
			t.Fatal(err)
		}
		lives := false
		if child, err := windows.OpenProcess(windows.SYNCHRONIZE|windows.PROCESS_TERMINATE, false, uint32(pid)); err == nil {
			event, _ := windows.WaitForSingleObject(child, patience)
			lives = event != windows.WAIT_OBJECT_0
			_, _ = windows.TerminateProcess(child, 1), windows.CloseHandle(child)
		}
		if lives != (role == "detach a child") {
			t.Errorf("%s: the child lives: %v", role, lives)
		}
	}
}
