package supervise

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"teamctl/internal/git"
	"teamctl/internal/sys/proc"
	"teamctl/internal/team/state"
)

// tmux is one tmux server. With no socket it is the one that this process runs
// in, or else the user's own.
type tmux struct{ socket string }

func (t tmux) command(args ...string) []string {
	if t.socket == "" {
		return append([]string{"tmux"}, args...)
	}
	return append([]string{"tmux", "-S", t.socket}, args...)
}

func (t tmux) run(ctx context.Context, args ...string) (string, error) {
	command := t.command(args...)
	cmd := exec.CommandContext(ctx, command[0], command[1:]...)
	// A server that this starts hands its environment to every later window.
	cmd.Env = slices.DeleteFunc(git.Environ(), func(entry string) bool { return strings.HasPrefix(entry, "TEAMCTL_") })
	proc.Disown(cmd)
	out, err := cmd.CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("tmux %s: %w: %s", args[0], err, strings.TrimSpace(string(out)))
	}
	return strings.TrimRight(string(out), "\n"), nil
}

// open runs command in a new window of the team's session, and returns the
// command that shows it.
func (t tmux) open(ctx context.Context, name state.Name, member state.MemberName, command []string) (attach []string, err error) {
	session := "teamctl-" + strings.ReplaceAll(string(name), ".", "_")
	window := append([]string{"-d", "-n", string(member), "--"}, command...)
	if _, err = t.run(ctx, append([]string{"new-session", "-s", session, "-x", "160", "-y", "48"}, window...)...); err != nil {
		if _, missing := t.run(ctx, "has-session", "-t", "="+session); missing == nil {
			_, err = t.run(ctx, append([]string{"new-window", "-t", "=" + session + ":"}, window...)...)
		}
	}
	if os.Getenv("TMUX") != "" && t.socket == "" {
		return t.command("switch-client", "-t", session), err
	}
	return t.command("attach", "-t", session), err
}

// pane is the ID of a pane of the server that this process runs in.
type pane string

func (p pane) text(ctx context.Context) (string, error) {
	return tmux{}.run(ctx, "capture-pane", "-p", "-t", string(p))
}

// submit enters a prompt. Keys could answer a dialog that has opened meanwhile,
// so the words are pasted, which dialogs ignore, and Enter is pressed only once
// they show and the agent is still ready. A busy program may miss that key, so it is
// pressed once more if taken reports false.
func (p pane) submit(ctx context.Context, words string, ready, taken func() bool) error {
	const looks, looksPerPaste = 40, 4
	stamp, buffer, target := time.Now().Format("(15:04:05.000)"), "teamctl"+string(p), string(p)
	pressed := false
	for look := range looks {
		// A program that is still starting drops what it is given.
		if look%looksPerPaste == 0 && !pressed {
			_, err := tmux{}.run(ctx, "copy-mode", "-q", "-t", target, ";",
				"set-buffer", "-b", buffer, words+" "+stamp, ";", "paste-buffer", "-d", "-p", "-b", buffer, "-t", target)
			if err != nil {
				return err
			}
		}
		// An Enter that comes too soon after a paste is taken as part of it.
		if err := sleep(ctx, 700*time.Millisecond); err != nil || !ready() {
			return err
		}
		screen, err := p.text(ctx)
		switch {
		case err != nil:
			return err
		case !strings.Contains(screen, stamp) && pressed:
			return nil
		case !strings.Contains(screen, stamp):
			continue
		}
		if _, err := (tmux{}).run(ctx, "send-keys", "-t", target, "Enter"); err != nil || taken() {
			return err
		}
		if pressed {
			return nil
		}
		pressed = true
	}
	return errors.New("its window takes no prompt")
}
