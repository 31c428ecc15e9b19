//go:build unix

package e2e

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"teamctl/internal/team/clone"
	"teamctl/internal/team/insight"
	"teamctl/internal/testing/clitest"
	"teamctl/internal/testing/gittest"
)

// crew is a repository whose agents all end with the test. Their windows open
// in a tmux server of the test's own.
type crew struct {
	t      *testing.T
	lead   string
	env    []string
	screen screen
}

func newCrew(t *testing.T, env []string) *crew {
	t.Helper()
	// A socket's path must be short, which a test's own folder is not.
	dir, err := os.MkdirTemp("", "tmux-")
	if err != nil {
		t.Fatal(err)
	}
	c := &crew{t: t, lead: gittest.Repo(t), env: env, screen: screen{t, filepath.Join(dir, "socket")}}
	c.run("config", "set", "spawn.tmux_socket", c.screen.socket)
	judgeAtEnd(t, c.lead)
	t.Cleanup(func() {
		status := c.try("status").Stdout
		c.try("pause")
		if t.Failed() {
			t.Log(status)
			c.logAgents()
		}
		_, _ = exec.Command("tmux", "-S", c.screen.socket, "kill-server").Run(), os.RemoveAll(dir)
	})
	return c
}

func (c *crew) logAgents() {
	logs, _ := filepath.Glob(filepath.Join(c.lead, ".git/teamctl/teams/*/agents/*/*/log"))
	for _, path := range logs {
		text := contentOf(path)
		c.t.Logf("%s ends:\n%s", path, text[max(0, len(text)-2000):])
	}
}

// try runs teamctl as the lead, however it ends. Any goroutine may call it.
func (c *crew) try(args ...string) clitest.Result {
	cmd := clitest.Command(c.lead, args...)
	cmd.Env = c.env
	return clitest.Finish(cmd)
}

func (c *crew) run(args ...string) string {
	c.t.Helper()
	r := c.try(args...)
	if r.Code != 0 {
		c.t.Fatalf("teamctl %s exited %d\n%s%s", strings.Join(args, " "), r.Code, r.Stdout, r.Stderr)
	}
	return r.Stdout
}

// refused checks a failure's exit code, and that it says words.
func (c *crew) refused(code int, words string, args ...string) {
	c.t.Helper()
	if r := c.try(args...); r.Code != code || !strings.Contains(r.Stderr, words) {
		c.t.Errorf("teamctl %s: %+v; want exit code %d and %q", strings.Join(args, " "), r, code, words)
	}
}

func (c *crew) worktree(name string) string { return clitest.Worktree(c.lead, name) }

func (c *crew) member(name string) (member insight.MemberInfo) {
	c.t.Helper()
	var members []insight.MemberInfo
	if err := json.Unmarshal([]byte(c.run("members", "--json")), &members); err != nil {
		c.t.Fatal(err)
	}
	for _, m := range members {
		if string(m.Name) == name {
			member = m
		}
	}
	return member
}

// await returns the record of a member's agent once that is in a state. One
// that waits must also have read its mail.
func (c *crew) await(name string, state clone.AgentState) (run *clone.Agent) {
	c.t.Helper()
	eventually(c.t, name+"'s agent is "+string(state), func() bool {
		m := c.member(name)
		run = m.Agent
		if run != nil && run.State == clone.AgentCrashed && !run.Returning() && state != run.State {
			c.t.Fatalf("%s crashed: %s", name, run.Problem)
		}
		return run != nil && run.State == state && (state != clone.AgentWaiting || m.Unread == 0)
	})
	return run
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	deadline := time.Now().Add(2 * time.Minute)
	for pause := 10 * time.Millisecond; !holds(); pause = min(2*pause, 250*time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("it never came to be that %s", what)
		}
		time.Sleep(pause)
	}
}

func wantText(t *testing.T, what, text string, wanted ...string) {
	t.Helper()
	for _, words := range wanted {
		if !strings.Contains(text, words) {
			t.Errorf("%s lacks %q; it ends:\n%s", what, words, text[max(0, len(text)-2500):])
		}
	}
}

// wantNoProcessIn waits until nothing runs in a folder. It sees only what /proc shows.
func (c *crew) wantNoProcessIn(dir string) {
	c.t.Helper()
	eventually(c.t, "no process is left in "+dir, func() bool {
		links, _ := filepath.Glob("/proc/[0-9]*/cwd")
		return !slices.ContainsFunc(links, func(link string) bool {
			target, _ := os.Readlink(link)
			return target == dir
		})
	})
}
