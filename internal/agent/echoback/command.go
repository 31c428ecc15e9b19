package echoback

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"teamctl/internal/fail"
	"teamctl/internal/git"
	"teamctl/internal/safetext"
	"teamctl/internal/sys/awake"
	"teamctl/internal/sys/proc"
	"teamctl/internal/team/clone"
	"teamctl/internal/team/fence"
	"teamctl/internal/words"
	"teamctl/worktree"
)

// Limits on a worker's commands.
const (
	mostCommandBytes = 64 << 10
	floodBytes       = 64 << 20 // a command that prints this much is stopped
)

var errFlood = fmt.Errorf("it printed more than %d MiB", floodBytes>>20)

// environment is that of every process started for the worker. Under it,
// teamctl acts as the worker and refuses what is kept for the user.
func (w *Worker) environment(ctx context.Context, more ...string) ([]string, error) {
	return fence.ForMember(ctx, w.s, slices.Concat(git.Environ(), w.s.MemberEnv(), more))
}

// execute runs a program in the worktree, with no input, within the limits.
func (w *Worker) execute(ctx context.Context, config clone.LocalEcho, title string, args []string, env ...string) (entry, error) {
	port, err := clone.PortEnv(w.checkout, w.s.Team(), w.Name())
	if err != nil {
		return entry{}, err
	}
	env, err = w.environment(ctx, append(env, port)...)
	if err != nil {
		return entry{}, err
	}
	timeout := config.Timeout
	limited, cancel := awake.WithTimeoutCause(ctx, timeout, fmt.Errorf("it ran past the time limit of %s", timeout))
	defer cancel()
	limited, stop := context.WithCancelCause(limited)
	defer stop(nil)
	output := &ends{half: config.MaxOutput / 2, flooded: func() { stop(errFlood) }}
	cmd := exec.CommandContext(limited, args[0], args[1:]...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = w.checkout.Root, env, output, output
	err = proc.Run(cmd)

	outcome := carriedOut("It ended with exit status 0.\n")
	_, exited := errors.AsType[*exec.ExitError](err)
	switch {
	case err == nil:
	case ctx.Err() != nil:
		return entry{}, ctx.Err()
	case limited.Err() != nil:
		outcome.Text = fmt.Sprintf("It was stopped, because %v.\n", context.Cause(limited))
	case exited:
		outcome.Text = fmt.Sprintf("It ended with %v.\n", err)
	default:
		return entry{}, fail.CannotRun.Errorf("%v", err).Hintf("relay this to the lead")
	}
	if output.total == 0 {
		outcome.Text += "It printed nothing.\n"
	} else {
		outcome.Text += safetext.Frame(title, output.String())
	}
	return outcome, nil
}

// ends keeps the start and the end of a program's output, where it says what it
// set out to do and how that went.
type ends struct {
	half       int
	head, tail []byte
	total      int
	flooded    func()
}

func (e *ends) Write(p []byte) (int, error) {
	e.total += len(p)
	if e.total > floodBytes {
		e.flooded()
	}
	room := min(len(p), e.half-len(e.head))
	e.head, e.tail = append(e.head, p[:room]...), append(e.tail, p[room:]...)
	e.tail = e.tail[max(0, len(e.tail)-e.half):]
	return len(p), nil
}

func (e *ends) String() string {
	gap := ""
	if left := e.total - len(e.head) - len(e.tail); left > 0 {
		gap = fmt.Sprintf("\n[truncated at the output limit: %s left out]\n", words.Count(left, "byte"))
	}
	return strings.ToValidUTF8(string(e.head)+gap+string(e.tail), "\ufffd")
}

// survey is enough of a worktree's state to tell which files a command changed.
type survey struct {
	head  git.Hash
	dirty map[string]stamp
}

type stamp struct {
	size, modified int64
	mode           os.FileMode
}

func (w *Worker) survey(ctx context.Context) (survey, error) {
	repo, s := w.checkout.Repo(), survey{dirty: map[string]stamp{}}
	status, err := repo.Status(ctx)
	if err != nil {
		return s, err
	}
	for _, path := range slices.Concat(status.Changed, status.Untracked) {
		path = strings.TrimSuffix(path, "/")
		s.dirty[path] = stamp{}
		if info, err := os.Lstat(filepath.Join(w.checkout.Root, path)); err == nil {
			s.dirty[path] = stamp{size: info.Size(), modified: info.ModTime().UnixNano(), mode: info.Mode()}
		}
	}
	s.head, err = repo.Resolve(ctx, "HEAD")
	return s, err
}

// strays reports the files changed since before that the worker may not change.
// One that is back as it was committed is no longer among them.
func (w *Worker) strays(ctx context.Context, before survey) (refusal, err error) {
	after, err := w.survey(ctx)
	if err != nil {
		return nil, err
	}
	var changed []string
	for path, now := range after.dirty {
		if was, ok := before.dirty[path]; !ok || was != now {
			changed = append(changed, path)
		}
	}
	if before.head != after.head {
		commits, err := worktree.OwnChanges(ctx, w.checkout.Repo(), after.head, []git.Hash{before.head})
		if err != nil {
			return nil, err
		}
		for _, commit := range commits {
			changed = append(changed, commit.Paths...)
		}
	}
	slices.Sort(changed)
	return reportStrays(ctx, w.s, slices.Compact(changed))
}
