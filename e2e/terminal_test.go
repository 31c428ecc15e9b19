//go:build unix

package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/charmbracelet/x/ansi"
	"github.com/creack/pty"

	"teamctl/internal/team/insight"
	"teamctl/internal/team/state"
	"teamctl/internal/testing/clitest"
	"teamctl/internal/testing/gittest"
)

// terminal is a command running on a pseudo-terminal.
type terminal struct {
	t      *testing.T
	cmd    *exec.Cmd
	pty    *os.File
	chunks chan string
	seen   string
}

func onTerminal(t *testing.T, dir string, env []string, args ...string) *terminal {
	t.Helper()
	cmd := clitest.Command(dir, args...)
	cmd.Env = append(append(os.Environ(), "TERM=xterm", "NO_COLOR=", "VISUAL=", "EDITOR=", "TMPDIR="+t.TempDir()), env...)
	return startOnTerminal(t, cmd)
}

func startOnTerminal(t *testing.T, cmd *exec.Cmd) *terminal {
	t.Helper()
	term := &terminal{t: t, cmd: cmd, chunks: make(chan string, 1000)}
	var err error
	if term.pty, err = pty.Start(term.cmd); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = term.cmd.Process.Kill(), term.pty.Close() })
	go func() {
		defer close(term.chunks)
		for buffer := make([]byte, 4096); ; {
			n, err := term.pty.Read(buffer)
			if term.chunks <- string(buffer[:n]); err != nil {
				return
			}
		}
	}()
	return term
}

// read adds the next output to what was seen, and is false once there is no more.
func (term *terminal) read() bool {
	term.t.Helper()
	select {
	case chunk, open := <-term.chunks:
		term.seen += chunk
		return open
	case <-time.After(time.Minute):
		term.t.Fatalf("it hangs after:\n%s", term.seen)
		return false
	}
}

func (term *terminal) answer(question, typed string) {
	term.t.Helper()
	for !strings.Contains(term.seen, question) {
		if !term.read() {
			term.t.Fatalf("it never asked %q:\n%s", question, term.seen)
		}
	}
	if _, err := term.pty.WriteString(typed); err != nil {
		term.t.Fatal(err)
	}
}

// end returns all that was shown, and checks the exit code.
func (term *terminal) end(code int) string {
	term.t.Helper()
	for term.read() {
		continue
	}
	_ = term.cmd.Wait()
	if term.cmd.ProcessState.ExitCode() != code {
		term.t.Fatalf("%v, want exit code %d:\n%s", term.cmd.ProcessState, code, term.seen)
	}
	return strings.ReplaceAll(term.seen, "\r\n", "\n")
}

func TestInitAsksOnATerminal(t *testing.T) {
	t.Parallel()
	dir := gittest.Repo(t)
	abandoned := onTerminal(t, dir, nil, "init")
	abandoned.answer("Team name", "shop\r")
	abandoned.answer("Teammates", "\x03")
	abandoned.end(130)
	if refs := gittest.Run(t, dir, "for-each-ref", "--format=%(refname)"); refs != "refs/heads/main" {
		t.Fatalf("Ctrl-C at the question left %s", refs)
	}

	term := onTerminal(t, dir, nil, "init")
	term.answer("Team name", "shop\r")
	term.answer("Teammates", "alice, carol: tester\r")
	term.end(0)
	members := clitest.JSON[[]insight.MemberInfo](t, dir, "members")
	if len(members) != 3 || members[0].Team != "shop" || members[1].Name != "alice" || members[2].Name != "carol" ||
		members[2].Type != "tester" {
		t.Fatalf("the members are %+v", members)
	}
}

func TestTerminalGetsColourAndNothingElse(t *testing.T) {
	t.Parallel()
	lead := clitest.Team(t, "alice")
	clitest.Run(t, lead, "task", "add", "幅の広い文字")
	clitest.Run(t, lead, "task", "add", "narrow", "--after", "1")
	clitest.Run(t, lead, "send", "alice", "\x1b[2Jcleared `x`")
	for _, args := range [][]string{{"task", "list"}, {"members"}, {"log", "--full"}} {
		piped := clitest.Try(lead, args...).Stdout
		coloured := onTerminal(t, lead, nil, args...).end(0)
		if strings.Contains(piped, "\x1b") || coloured == piped || ansi.Strip(coloured) != piped {
			t.Errorf("%s in a pipe:\n%q\non a terminal:\n%q", args, piped, coloured)
		}
		for _, env := range []string{"NO_COLOR=yes", "TERM=dumb"} {
			if plain := onTerminal(t, lead, []string{env}, args...).end(0); plain != piped {
				t.Errorf("%s with %s:\n%q", args, env, plain)
			}
		}
	}
}

func TestEditorWritesLongText(t *testing.T) {
	t.Parallel()
	lead := clitest.Team(t, "alice")
	script := filepath.Join(t.TempDir(), "my editor")
	// It interrupts its terminal's processes, as Ctrl-G does in Emacs.
	if err := os.WriteFile(script, []byte(`kill -INT 0; printf '# %s\nline two\n' "$1" >>"$2"`), 0o666); err != nil {
		t.Fatal(err)
	}
	editor, text := []string{"EDITOR=sh '" + script + "' Heading"}, "# Heading\nline two\n"

	onTerminal(t, lead, editor, "send", "alice").end(0)
	if mail := clitest.JSON[[]state.Message](t, clitest.Worktree(lead, "alice"), "inbox"); len(mail) != 1 || mail[0].Body != text {
		t.Errorf("alice got %+v", mail)
	}

	clitest.Run(t, lead, "task", "add", "API", "--description", "old\n")
	onTerminal(t, lead, editor, "task", "edit", "1", "--edit").end(0)
	if task := clitest.JSON[state.Task](t, lead, "task", "show", "1"); task.Description != "old\n"+text {
		t.Errorf("the description is %q", task.Description)
	}

	refused := onTerminal(t, lead, append(editor, "NO_COLOR=1"), "send", "alise").end(2)
	path := regexp.MustCompile(`kept in (.*)`).FindStringSubmatch(refused)
	if path == nil {
		t.Fatalf("the refusal does not say where the text is:\n%s", refused)
	}
	if kept, err := os.ReadFile(path[1]); string(kept) != text {
		t.Errorf("it kept %q: %v", kept, err)
	}

	onTerminal(t, lead, []string{"EDITOR=false"}, "send", "alice").end(1)
	onTerminal(t, lead, append(editor, "TEAMCTL_MEMBER=team-lead"), "send", "alice").end(2)
	piped := clitest.Command(lead, "send", "alice")
	piped.Env, piped.SysProcAttr = append(os.Environ(), editor...), &syscall.SysProcAttr{Setpgid: true}
	if piped.Run() == nil {
		t.Error("the editor ran without a terminal")
	}
}
