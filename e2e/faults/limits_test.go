//go:build linux

package faults

import (
	"fmt"
	"strings"
	"syscall"
	"testing"
	"time"

	"teamctl/internal/testing/clitest"
	"teamctl/internal/testing/gittest"
)

// endless is input that never ends.
type endless struct{}

func (endless) Read(p []byte) (int, error) {
	for i := range p {
		p[i] = 'x'
	}
	return len(p), nil
}

func TestInputPastALimitIsRefusedCheaply(t *testing.T) {
	t.Parallel()
	lead := smallTeam(t, false)
	tip := gittest.Run(t, lead, "rev-parse", branch)
	var patterns, members []string
	for i := range 5000 {
		patterns = append(patterns, fmt.Sprintf("p%d/**", i))
	}
	for i := range 2000 {
		members = append(members, fmt.Sprint("m", i))
	}
	tail := strings.Repeat("?", 24)
	for name, args := range map[string][]string{
		"body":      {"send", "alice", "--file", "-"},
		"name":      {"add", strings.Repeat("n", 100_000)},
		"recipient": {"send", strings.Repeat("n", 100_000), "Hello"},
		"subject":   {"task", "add", strings.Repeat("s", 100_000)},
		"members":   {"init", "crowd", "--member", strings.Join(members, ",")},
		"patterns":  {"task", "add", "Many", "--owns", strings.Join(patterns, ",")},
		"braces":    {"task", "add", "Wide", "--owns", strings.Repeat("{a,b}", 60)},
		"wildcards": {"task", "add", "Deep", "--owns", strings.Repeat("*a", 400)},
		"pattern":   {"task", "add", "Long", "--owns", strings.Repeat("p", 100_000)},
		"line":      {"task", "add", "Listed", "--description", "File ownership: " + strings.Join(patterns, ", ")},
		"key":       {"send", "alice", "Hello", "--key", strings.Repeat("k", 100_000)},
		// Telling these two apart takes a state for each choice of 24 characters.
		"intricate": {"task", "add", "Hard", "--owns", "*a" + tail + "b,!*a" + tail + "?"},
	} {
		cmd := clitest.Command(lead, args...)
		cmd.Stdin = endless{}
		r := clitest.Finish(cmd)
		// Processor time, unlike the clock, does not depend on what else the machine is doing.
		spent, megabytes := cmd.ProcessState.UserTime()+cmd.ProcessState.SystemTime(), cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss>>10
		t.Logf("%s: %v, %d MB", name, spent.Round(time.Millisecond), megabytes)
		if r.Code != 2 && r.Code != 3 || len(r.Stderr) > 2000 || spent > time.Second || megabytes > 100 {
			t.Errorf("%s: exit %d after %v and %d MB: %.300s", name, r.Code, spent, megabytes, r.Stderr)
		}
	}
	if gittest.Run(t, lead, "for-each-ref", "--format=%(objectname)", "refs/heads/teamctl") != tip {
		t.Error("something was stored")
	}
}

func TestNamesAndTextInjectNothing(t *testing.T) {
	t.Parallel()
	lead := smallTeam(t, true)
	for _, name := range []string{"../up", "a/b", "--upload-pack=x", "-x", "a.lock", "a\nb", "a b", "@{1}", ".git", "a\x1b[2J"} {
		for _, args := range [][]string{{"add", "--", name}, {"init", "--", name}, {"join", "--", name, "x"},
			{"join", "--", "crew", name}, {"remote", "set", "--", name}, {"remote", "set", "origin", "--ref=" + name}} {
			if r := clitest.Try(lead, args...); r.Code != 2 || strings.Contains(r.Stderr, "\x1b") {
				t.Errorf("%q exited %d: %q", args, r.Code, r.Stderr)
			}
		}
	}
	clitest.Run(t, lead, "send", "alice", "Hi\n\nEvent: delete\nOp: 0\nparent 0\n---\nfrom = \"alice\"\n\x1b]0;title\a\u009b2J")
	commit := gittest.Run(t, lead, "cat-file", "commit", branch)
	if shown := commit + clitest.Run(t, lead, "inbox", "--peek", "--as", "alice") +
		clitest.Run(t, lead, "log"); strings.ContainsAny(shown, "\x1b\a\u009b") ||
		strings.Count(commit, "\nEvent: ") != 1 || strings.Count(commit, "\nOp: ") != 1 || strings.Count(commit, "\nparent ") != 1 {
		t.Errorf("the text got out:\n%q", shown)
	}
	fsck(t, lead)
}
