package git

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"time"

	"teamctl/internal/sys/fault"
)

// Remote is another repository, reached by git with the user's own SSH settings
// and credential helpers. Nothing prompts, and no wait is unbounded.
type Remote struct {
	repo     Repo
	name     string
	patience time.Duration
}

// Remote returns a named remote, which may stay silent for patience at a time.
func (r Repo) Remote(name string, patience time.Duration) Remote {
	r.detached = true
	if r.hookless {
		r = r.WithEnv("LC_ALL=C") // ssh may pass the locale on, and the server's words are read too
	}
	return Remote{name: name, patience: patience, repo: r.WithEnv(
		"GIT_TERMINAL_PROMPT=0", "SSH_ASKPASS_REQUIRE=never", "GCM_INTERACTIVE=never",
		"GIT_NO_LAZY_FETCH=0", // a partial clone may need the base of a delta
	)}
}

// RemoteNames lists the configured remotes.
func (r Repo) RemoteNames(ctx context.Context) ([]string, error) {
	out, err := r.run(ctx, "remote")
	return split(out, '\n'), err
}

// Setback is the way in which an exchange with a remote failed.
type Setback int

// The setbacks. After all but Unanswered the remote is known to be unchanged.
const (
	Unreachable Setback = iota // no connection, or it broke before anything was sent
	Unanswered                 // a push was sent and no answer came
	Refused                    // by the server's permissions or hooks
	Stale                      // the ref is not where the push expected it
	Locked                     // the server could not lock the ref
	NotUpdated                 // for a reason that may be a lost race
	NoSuchRef
)

// TransportError is a failed exchange with a remote.
type TransportError struct {
	Setback  Setback
	Words    string // what git and the server said
	TimedOut bool
}

func (e *TransportError) Error() string { return e.Words }

// exchange is what one command that talked to the remote has printed.
type exchange struct {
	stdout, stderr string
	failure        *TransportError // nil if it succeeded
}

// progress keeps the end of what git prints, and notes each sign of life.
type progress struct {
	text  []byte
	alive func()
}

func (p *progress) Write(data []byte) (int, error) {
	const keep = 32 << 10
	if p.text = append(p.text, data...); len(p.text) > 3*keep {
		p.text = append(p.text[:keep], p.text[len(p.text)-keep:]...)
	}
	p.alive()
	return len(data), nil
}

// longestExchange ends a transfer that trickles for ever.
const longestExchange = 30 * time.Minute

func (r Remote) talk(ctx context.Context, stdin string, args ...string) (exchange, error) {
	if err := fault.Step("git on " + r.name); err != nil {
		return exchange{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, longestExchange)
	defer cancel()
	started, silence := time.Now(), time.AfterFunc(r.patience, cancel)
	defer silence.Stop()

	var stdout bytes.Buffer
	stderr := progress{alive: func() { silence.Reset(r.patience) }}
	cmd := r.repo.command(ctx, args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(stdin), &stdout, &stderr
	cmd.WaitDelay = 500 * time.Millisecond // a shared SSH connection keeps the pipes open
	err := cmd.Run()
	done := exchange{stdout: stdout.String(), stderr: string(stderr.text)}
	if err == nil || errors.Is(err, exec.ErrWaitDelay) {
		return done, nil
	}
	if cmd.Process == nil && ctx.Err() == nil {
		return done, fmt.Errorf("running git: %w", err)
	}
	done.failure = &TransportError{Words: words(done.stderr), TimedOut: ctx.Err() != nil}
	switch {
	case done.failure.TimedOut:
		done.failure.Words = fmt.Sprintf("no answer from %s after %s", r.name, time.Since(started).Round(100*time.Millisecond))
	case containsAny(done.stderr, "Authentication failed", "could not read Username", "could not read Password",
		"Permission denied (", "Host key verification failed", "returned error: 401", "returned error: 403",
		"remote error:", "ERROR: ", "does not support --atomic"):
		done.failure.Setback = Refused
	}
	return done, nil
}

// words drops git's progress and advice from what it printed.
func words(stderr string) string {
	lines := strings.FieldsFunc(stderr, func(c rune) bool { return c == '\n' || c == '\r' })
	for i := range lines {
		lines[i] = strings.TrimSpace(lines[i])
	}
	return strings.Join(slices.DeleteFunc(lines, func(line string) bool {
		return line == "remote:" || containsAny(line, " objects: ", " deltas: ", "Total ", "Delta compression", "hint: ",
			"failed to push some refs", "Everything up-to-date", "Please make sure you have", "and the repository exists.")
	}), "\n")
}

// Refs returns those of the given refs that the remote has. A name may end in /*.
func (r Remote) Refs(ctx context.Context, refs ...Ref) (map[Ref]Hash, error) {
	args := []string{"ls-remote", "--refs", "--", r.name}
	for _, ref := range refs {
		args = append(args, string(ref))
	}
	done, err := r.talk(ctx, "", args...)
	if err != nil {
		return nil, err
	}
	if done.failure != nil {
		return nil, done.failure
	}
	found := map[Ref]Hash{}
	for _, line := range split(done.stdout, '\n') {
		hash, name, _ := strings.Cut(line, "\t")
		found[Ref(name)] = Hash(hash)
	}
	return found, nil
}
