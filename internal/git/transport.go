package git

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"slices"
	"strings"
	"time"

	"teamctl/internal/sys/awake"
	"teamctl/internal/sys/fault"
)

// Remote is another repository, reached by git with the user's own SSH settings
// and credential helpers. Nothing prompts unless it is Attended, and no wait is
// unbounded.
type Remote struct {
	repo     Repo
	name     string
	patience time.Duration
	attended bool
}

// Remote returns a named remote, which may stay silent for patience at a time.
func (r Repo) Remote(name string, patience time.Duration) Remote {
	r.detached = true
	if r.hookless {
		r = r.WithEnv("LC_ALL=C") // ssh may pass the locale on, and the server's words are read too
	}
	return Remote{name: name, patience: patience, repo: r.WithEnv(noPrompts()...).WithEnv(
		"GIT_NO_LAZY_FETCH=0", // a partial clone may need the base of a delta
	)}
}

// Attended says whether a person is there to answer git's askpass program.
func (r Remote) Attended(attended bool) Remote {
	r.attended = attended
	return r
}

// RemoteNames lists the configured remotes.
func (r Repo) RemoteNames(ctx context.Context) ([]string, error) {
	out, err := r.run(ctx, "remote")
	return split(out, '\n'), err
}

// Mishap is the way in which an exchange with a remote failed.
type Mishap int

// The mishaps. After all but Unanswered the remote is known to be unchanged.
const (
	Unreachable Mishap = iota // no connection, or it broke before anything was sent
	Unanswered                // a push was sent and no answer came
	Refused                   // by the server's permissions or hooks
	Stale                     // the ref is not where the push expected it
	Locked                    // the server could not lock the ref
	NotUpdated                // for a reason that may be a lost race
	NoSuchRef
)

// TransportError is a failed exchange with a remote.
type TransportError struct {
	Mishap   Mishap
	Words    string // what git and the server said
	TimedOut bool

	Throttled bool          // it is Unreachable because the server asks to be left alone
	Pause     time.Duration // for so long, if git passed that on
	SignIn    bool          // it is Refused for want of credentials that the server accepts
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
	p.text = append(p.text, data...)
	if len(p.text) > 3*keep {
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
	ctx, cancel := awake.WithTimeout(ctx, longestExchange)
	defer cancel()
	started, silence := time.Now(), awake.AfterFunc(r.patience, cancel)
	defer silence.Stop()

	var stdout bytes.Buffer
	stderr := progress{alive: func() { silence.Reset() }}
	repo := r.repo
	if !r.attended {
		repo = repo.WithEnv(noAskpass()...)
	}
	cmd := repo.command(ctx, args...)
	// Git LFS shows its progress on standard output.
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(stdin), io.MultiWriter(&stdout, &progress{alive: stderr.alive}), &stderr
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
	if done.failure.TimedOut {
		done.failure.Words = fmt.Sprintf("no answer from %s after %s", r.name, time.Since(started).Round(100*time.Millisecond))
	} else {
		done.failure.classify(done.stderr)
	}
	return done, nil
}

// classify goes by the words of git, Git LFS, OpenSSH and the large hosts.
func (e *TransportError) classify(stderr string) {
	switch {
	case containsAny(strings.ToLower(stderr), "returned error: 429", "http 429", "returned error: 503", "rate limited by",
		"rate limit exceeded", "too many requests", "requested too many times", "rate exceeded", "exceeding usage of resource"):
		e.Throttled = true
		_, after, _ := strings.Cut(stderr, "please try again in ")
		if seconds, _, ok := strings.Cut(after, " seconds"); ok {
			e.Pause, _ = time.ParseDuration(seconds + "s") // without it the caller chooses
		}
	case containsAny(stderr, "Authentication failed", "could not read Username", "could not read Password", "unable to get password",
		"returned error: 401", "HTTP 401", "Git credentials for", "Permission denied (", "Too many authentication failures",
		"Host key verification failed"):
		e.Mishap, e.SignIn = Refused, true
	case containsAny(stderr, "returned error: 403", "remote error:", "ERROR: ", "does not support --atomic"):
		e.Mishap = Refused
	}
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
