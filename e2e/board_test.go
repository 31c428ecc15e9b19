package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/charmbracelet/x/ansi"

	"teamctl/internal/team/state"
	"teamctl/internal/testing/clitest"
	"teamctl/internal/testing/gittest"
)

// screen is the board at 80x24, in a tmux server of the test's own.
type screen struct {
	t      *testing.T
	socket string
}

func needTmux(t *testing.T) {
	t.Helper()
	if _, err := exec.LookPath("tmux"); err != nil {
		t.Skip("tmux is not installed")
	}
	t.Parallel()
}

func openBoard(t *testing.T, dir, env string) screen {
	t.Helper()
	// A socket's path must be short, which a test's own folder is not.
	home, err := os.MkdirTemp("", "tmux-")
	if err != nil {
		t.Fatal(err)
	}
	s := screen{t, filepath.Join(home, "socket")}
	t.Cleanup(func() { _, _ = exec.Command("tmux", "-S", s.socket, "kill-server").Run(), os.RemoveAll(home) })
	s.tmux("-f", os.DevNull, "new-session", "-d", "-x", "80", "-y", "24", "-c", dir,
		"sh", "-c", "NO_COLOR= VISUAL= "+env+` teamctl board; echo "exit code $?"; read line`)
	s.await("5 Feed")
	return s
}

func (s screen) tmux(args ...string) string {
	s.t.Helper()
	out, err := exec.Command("tmux", append([]string{"-u", "-S", s.socket}, args...)...).CombinedOutput()
	if err != nil {
		s.t.Fatalf("tmux %s: %v\n%s", args, err, out)
	}
	return string(out)
}

// await returns the screen once it matches a pattern.
func (s screen) await(pattern string) string {
	s.t.Helper()
	wanted := regexp.MustCompile("(?m)" + pattern)
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(30 * time.Millisecond) {
		if shown := s.tmux("capture-pane", "-p"); wanted.MatchString(shown) {
			return shown
		} else if time.Now().After(deadline) {
			s.t.Fatalf("the screen does not show %q:\n%s", pattern, shown)
		}
	}
}

// press sends keys, or text that is no key's name, and awaits their effect.
func (s screen) press(effect string, keys ...string) string {
	s.t.Helper()
	s.tmux(append([]string{"send-keys"}, keys...)...)
	return s.await(effect)
}

func (s screen) coloured() bool {
	return regexp.MustCompile(`[\[;](3[0-8]|9[0-7])[m;]`).MatchString(s.tmux("capture-pane", "-p", "-e"))
}

func TestLeadingFromTheBoard(t *testing.T) {
	needTmux(t)
	lead := clitest.Team(t, "alice", "bob")
	alice := clitest.Worktree(lead, "alice")
	clitest.Run(t, lead, "task", "add", "User API", "--owns", "api/*", "--plan")
	clitest.Run(t, lead, "task", "add", "User page", "--after", "1")
	s := openBoard(t, lead, `EDITOR='echo " and more" >>'`)
	s.await(`User page +after 1`)
	if !s.coloured() {
		t.Error("the board has no colour")
	}

	clitest.Run(t, alice, "claim")
	clitest.Run(t, alice, "plan", "submit", "First a table.\nThen \x1b[2Jhandlers.")
	clitest.Run(t, alice, "send", "team-lead", "Which database?")
	s.await(`Waiting for you \(2\)`)
	s.await(`alice +api/\*\*`)
	s.press(`│ Then \\x1b\[2Jhandlers`, "1", "Enter")
	s.press("Reject plan-1 of alice", "r")
	s.press("feedback", "Enter") // refused, and the prompt stays
	s.press("Rejected plan-1", "Use UUIDz", "BSpace", "s", "Enter")
	if plan := clitest.JSON[state.Request](t, lead, "show", "plan-1"); plan.Status != state.Rejected || plan.Answer != "Use UUIDs" {
		t.Errorf("plan-1 is %+v", plan)
	}

	// A verdict goes to the plan that was read, and never to one that replaced it.
	clitest.Run(t, alice, "plan", "submit", "Second try")
	s.await(`plan +alice +#1 Second try`)
	s.press("Approve plan-2", "g", "a")
	clitest.Run(t, alice, "plan", "submit", "Third try")
	s.await(`plan +alice +#1 Third try`)
	s.press("plan-2 is already superseded", "Enter")
	s.press("enter read", "Escape")
	s.press("Approved plan-3", "g", "a", "Enter")

	s.await(`▌message +alice`)
	s.press("│ Which database", "Enter")
	s.press("Postgres and more", "m", "Postgres", "C-g")
	s.press("Sent to alice", "Enter")

	gittest.Commit(t, alice, "api/users.go", "committed line\n")
	gittest.Write(t, alice, "api/new.go", "untracked line\n")
	s.press(`\+untracked line`, "2", "Down", "d")
	s.press(`\+committed line`, "G")
	s.press("2 Members", "q")
	s.press("Asked bob to shut down", "Down", "s", "Enter")
	s.await(`bob +leaving`)
	s.press("exit code 0", "q")

	if mail := clitest.JSON[[]state.Message](t, alice, "inbox"); len(mail) != 3 || mail[2].Body != "Postgres and more" ||
		mail[2].ReplyTo == "" {
		t.Errorf("alice has %+v", mail)
	}
	if mail := clitest.JSON[[]state.Message](t, lead, "inbox"); len(mail) != 4 {
		t.Errorf("the lead has %d unread messages of 4", len(mail))
	}
}

func TestBoardHoldsFiftyMembersAndWideTextWithoutColour(t *testing.T) {
	needTmux(t)
	lead := clitest.Team(t, "alice")
	for n := 1; n <= 48; n++ {
		clitest.Run(t, lead, "add", fmt.Sprintf("m%02d", n), "--no-worktree")
	}
	clitest.Run(t, lead, "task", "add", strings.Repeat("商品カタログ", 8), "--owns", "商品/*")
	clitest.Run(t, lead, "--as", "alice", "claim")
	clitest.Run(t, lead, "--as", "alice", "send", "team-lead", "👨‍👩‍👧 ❤️ 🇯🇵 हिन्दी \x1b]0;title\a")
	s := openBoard(t, lead, "NO_COLOR=yes")
	lines := strings.Split(s.await(`1-\d+ of 50(?s:.*)\? help`), "\n")
	for _, line := range lines[1:23] {
		if ansi.StringWidthWc(line) != 80 || !strings.ContainsAny(line[len(line)-3:], "┃│┓┛╮╯") {
			t.Errorf("this line is out of its frame: %q", line)
		}
	}
	if s.coloured() {
		t.Error("the board has colour")
	}
	s.press(`▌m48`, "2", "G")
	if shown := s.press(`/m07(?s:.*)▌m07`, "/", "m07", "Enter"); strings.Contains(shown, "m48") {
		t.Errorf("the filter leaves others:\n%s", shown)
	}

	clitest.Run(t, lead, "delete", "--force")
	s.await(`was deleted(?s:.*)exit code 3`)
}
