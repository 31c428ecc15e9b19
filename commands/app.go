package commands

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"teamctl/internal/agent/setup"
	"teamctl/internal/fail"
	"teamctl/internal/git"
	"teamctl/internal/safetext"
	"teamctl/internal/sys/proc"
	"teamctl/internal/team"
	"teamctl/internal/team/state"
	"teamctl/internal/ui/editor"
	"teamctl/internal/ui/tint"
	"teamctl/internal/words"
)

// app is one run of the program: its streams, the flags that every command
// takes, and the session once a command has opened it.
type app struct {
	stdin, stdout, stderr *os.File

	dir, team, as string
	json, verbose bool

	started bool // the arguments were understood, and a command's own code runs
	quiet   bool // no reminder of unread mail; for hooks and servers
	offline bool // never wait for the network to read
	session *team.Session
	edited  editor.Draft // what the user typed in their editor, if anything

	relayable map[string]relayedOperation // those of the commands that have been built

	noteLock sync.Mutex
	notes    []string
}

// runFunc is a command's own code.
type runFunc = func(cmd *cobra.Command, args []string) error

// run adapts a command that needs no team.
func (a *app) run(body func(ctx context.Context, args []string) error) runFunc {
	return func(cmd *cobra.Command, args []string) error {
		a.started = true
		return body(cmd.Context(), unshield(args))
	}
}

// withTeam adapts a command that acts on the caller's team.
func (a *app) withTeam(body func(ctx context.Context, s *team.Session, args []string) error) runFunc {
	return a.run(func(ctx context.Context, args []string) error {
		s, err := a.open(ctx)
		if err != nil {
			return err
		}
		return body(ctx, s, args)
	})
}

// open returns the caller's session, which the app closes at the end.
func (a *app) open(ctx context.Context) (*team.Session, error) {
	if a.session != nil {
		return a.session, nil
	}
	opts, err := a.options()
	if err == nil {
		a.session, err = team.Open(ctx, opts)
	}
	return a.session, err
}

func (a *app) options() (team.Options, error) {
	if _, err := os.Stat(a.dir); err != nil {
		return team.Options{}, fail.NoDirectory.Errorf("%v", err).Hintf("pass -C a folder that exists")
	}
	patience, err := remotePatience()
	if err != nil {
		return team.Options{}, err
	}
	// A sandbox's failure to reach the remote would keep the whole clone from trying for a while.
	_, sandboxed := relayAt(a.dir)
	binary, err := os.Executable()
	return team.Options{
		Dir:        a.dir,
		Team:       cmp.Or(a.team, os.Getenv("TEAMCTL_TEAM")),
		As:         cmp.Or(a.as, os.Getenv("TEAMCTL_AS")),
		Agent:      os.Getenv("TEAMCTL_MEMBER"),
		Binary:     binary,
		Offline:    a.offline || sandboxed,
		Terminal:   isTerminal(a.stdin),
		CI:         os.Getenv("CI") != "",
		Patience:   patience,
		Notify:     func(note string) { a.notef("%s", note) },
		Unsetup:    setup.RemoveAll,
		Resetup:    setup.Restore,
		Background: func(name state.Name) { a.maintainLater(binary, name) },
	}, err
}

// path resolves a path that the user typed against -C.
func (a *app) path(typed string) (string, error) {
	if filepath.IsAbs(typed) {
		return filepath.Clean(typed), nil
	}
	return filepath.Abs(filepath.Join(a.dir, typed))
}

func isTerminal(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }

// notef writes one line to stderr. With --json notes wait for the outcome, so
// that an error is the only thing there.
func (a *app) notef(format string, args ...any) {
	a.noteLock.Lock()
	a.notes = append(a.notes, safetext.Line(words.Sprintf(format, args...)))
	a.noteLock.Unlock()
	if !a.json {
		a.flushNotes()
	}
}

func (a *app) flushNotes() {
	a.noteLock.Lock()
	defer a.noteLock.Unlock()
	for _, note := range a.notes {
		p := painterFor(a.stderr)
		fmt.Fprintf(a.stderr, "%s %s\n", p.paint(tint.Faint, "note:"), p.prose(note))
	}
	a.notes = nil
}

// maintainLater starts the bus's housekeeping in a process that outlives this
// one. If that fails, a later command asks again.
func (a *app) maintainLater(binary string, name state.Name) {
	if r, sandboxed := relayAt(a.dir); sandboxed {
		_ = a.askOutside(context.Background(), r, relayed{Maintain: true})
		return
	}
	here, err := git.Discover(a.dir)
	if err != nil {
		return
	}
	cmd := exec.Command(binary, "maintain", "--team", string(name))
	cmd.Dir, cmd.Env = here.CommonDir, append(git.Environ(), "TEAMCTL_AS=", "TEAMCTL_MEMBER=")
	proc.Detach(cmd)
	if cmd.Start() == nil {
		go func() { _ = cmd.Wait() }()
	}
}

func (a *app) maintainCommand() *cobra.Command {
	return &cobra.Command{
		Use:    "maintain",
		Short:  "Pack the team's objects and deliver its outbox",
		Hidden: true,
		Args:   cobra.NoArgs,
		RunE:   a.withTeam(func(ctx context.Context, s *team.Session, _ []string) error { return s.Maintain(ctx) }),
	}
}

// openIfAny is open for a command that needs no team, and uses the caller's if it has one.
func (a *app) openIfAny(ctx context.Context) (*team.Session, error) {
	s, err := a.open(ctx)
	switch {
	case a.team != "":
		return s, err
	case fail.NoTeam.Is(err) || fail.NoRepository.Is(err) || fail.SeveralTeams.Is(err):
		return nil, nil
	case err != nil:
		return nil, err
	}
	v, err := s.ReadLocalAny(ctx)
	if err != nil || v.Charter.Deleted() {
		return nil, err
	}
	return s, nil
}
