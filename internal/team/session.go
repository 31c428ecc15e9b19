// Package team holds a team's records and every rule about them. A Session is
// one member acting on one team; each of its decisions is one commit on the
// bus. The package never prints or exits and knows no flag: an outcome
// that users must act on is an *Error with a code and a hint.
package team

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"teamctl/gitbus"
	"teamctl/internal/git"
	"teamctl/internal/words"
)

// Options say where a Session stands and who it claims to be.
type Options struct {
	Dir      string // any folder of a checkout
	Team     string // needed only where the checkout belongs to several teams, or none
	As       string // the member to act as, from the lead's checkout
	Agent    string // the member that this process was started as
	Binary   string // the program that hooks are to run
	Offline  bool   // never wait for the network to read; guards and hooks set it
	Terminal bool   // a person is at a terminal

	Patience   time.Duration    // how long the remote may stay silent; zero is the bus's default
	Now        func() time.Time // nil is the system clock
	Notify     func(string)     // receives notes that belong beside a result; may be nil
	Background func(Name)       // starts Maintain in a detached process; may be nil

	// Unsetup takes agents' settings out of a checkout that leaves the team. It may be nil.
	Unsetup func(context.Context, git.Checkout) error
	// Resetup puts them back after a merge has replaced their files. It may be nil.
	Resetup func(ctx context.Context, c git.Checkout, binary string) error
}

// Session is one member's, or an onlooker's, view of one team. It is safe for
// concurrent use.
type Session struct {
	opts    Options
	here    git.Checkout
	team    Name
	id      ID
	seat    *Seat      // nil in a checkout of no team
	me      MemberName // empty for an onlooker, who can only read
	bus     *gitbus.Bus
	charter *atomic.Pointer[parsedCharter]
	opened  time.Time
	noted   *sync.Map // when each kind of recurring note was last given
}

// Open finds the team and the caller's identity from where it stands. In a
// checkout of no team it opens the repository's team for reading only.
func Open(ctx context.Context, opts Options) (*Session, error) {
	here, err := git.Discover(opts.Dir)
	if err != nil {
		return nil, err
	}
	return openAt(ctx, opts, here)
}

func openAt(ctx context.Context, opts Options, here git.Checkout) (*Session, error) {
	name, err := chooseTeam(ctx, here, opts.Team)
	if err != nil {
		return nil, err
	}
	s, err := connect(opts, here, name)
	if err != nil {
		return nil, err
	}
	if err := s.identify(ctx); err != nil {
		s.Close()
		return nil, err
	}
	s.showLife()
	if opts.Offline {
		s.bus.RefreshSoon(hookFreshFor)
	}
	return s, nil
}

// Seated lists the teams that have a member in the checkout that holds dir. It
// reads one folder, so hooks can cheaply leave other checkouts alone.
func Seated(dir string) ([]Name, error) {
	here, err := git.Discover(dir)
	if err != nil {
		return nil, err
	}
	return seatedTeams(here)
}

// connect opens the bus of a team that need not exist.
func connect(opts Options, here git.Checkout, name Name) (*Session, error) {
	s := &Session{opts: opts, here: here, team: name, charter: new(atomic.Pointer[parsedCharter]), noted: new(sync.Map)}
	s.opened = s.Now()
	busOptions := gitbus.Options{
		GitDir:   here.CommonDir,
		Ref:      name.Ref(),
		StateDir: filepath.Join(s.StateDir(), "bus"),
		Pins:     name.pins(),
		Replay:   s.replay,
		Bounce:   s.bounce,
		Now:      opts.Now,
		Patience: opts.Patience,
	}
	if opts.Background != nil {
		busOptions.Background = func() { opts.Background(name) }
	}
	var err error
	s.bus, err = gitbus.Open(busOptions)
	return s, err
}

// Close releases the session's files and processes.
func (s *Session) Close() { _ = s.bus.Close() }

// Team is the team's name.
func (s *Session) Team() Name { return s.team }

// Me is the acting member, or "" for an onlooker.
func (s *Session) Me() MemberName { return s.me }

// ID tells the session's team from an earlier one of its name.
func (s *Session) ID() ID { return s.id }

// Seat ties the session's checkout to a member. It is nil in a checkout of no team.
func (s *Session) Seat() *Seat { return s.seat }

// Options are those that the session was opened with.
func (s *Session) Options() Options { return s.opts }

// Bus is the team's branch, for operations on the branch as a whole.
func (s *Session) Bus() *gitbus.Bus { return s.bus }

// Link says which remote holds the team, if any does.
func (s *Session) Link() (gitbus.RemoteState, bool) { return s.bus.Remote() }

// Become says who a session from connect is, before it is shared.
func (s *Session) Become(id ID, me MemberName, seat *Seat) { s.id, s.me, s.seat = id, me, seat }

// Here is the checkout that the session was opened in.
func (s *Session) Here() git.Checkout { return s.here }

// Charter returns the roster and the policy, of a deleted team too. The caller
// must not change it.
func (s *Session) Charter(ctx context.Context) (*Charter, error) {
	v, err := s.readAny(ctx)
	if err != nil {
		return nil, err
	}
	return v.charter, nil
}

// Watch signals whenever the team may have changed, until ctx ends.
func (s *Session) Watch(ctx context.Context) (<-chan struct{}, error) { return s.bus.Watch(ctx) }

// Maintain does the housekeeping that writers leave to a background process.
func (s *Session) Maintain(ctx context.Context) error { return s.bus.Maintain(ctx) }

// Now is the session's clock, as precise as records store it.
func (s *Session) Now() time.Time {
	now := time.Now
	if s.opts.Now != nil {
		now = s.opts.Now
	}
	return now().UTC().Truncate(time.Millisecond)
}

func (s *Session) notef(format string, args ...any) {
	if s.opts.Notify != nil {
		s.opts.Notify(strings.ReplaceAll(words.Sprintf(format, args...), "\n", " ")) // git's errors can have several lines
	}
}

// NoteOnce is notef for what each of a command's reads would say again.
func (s *Session) NoteOnce(topic, format string, args ...any) {
	if last, ok := s.noted.Swap(topic, time.Now()); !ok || time.Since(last.(time.Time)) > 5*time.Second {
		s.notef(format, args...)
	}
}

func (s *Session) lifePath(name MemberName) string {
	return filepath.Join(s.StateDir(), "seen", string(name))
}

// showLife records a sign of life as a file's time, which costs no commit. It
// cannot fail, because reading must work where .git is read-only.
func (s *Session) showLife() {
	if s.me == "" {
		return
	}
	path, now := s.lifePath(s.me), s.Now()
	if os.Chtimes(path, now, now) != nil && os.MkdirAll(filepath.Dir(path), 0o777) == nil && os.WriteFile(path, nil, 0o666) == nil {
		_ = os.Chtimes(path, now, now)
	}
}

// lastSeen is when the member last ran teamctl in this clone, or zero.
func (s *Session) lastSeen(name MemberName) time.Time {
	info, err := os.Stat(s.lifePath(name))
	if err != nil {
		return time.Time{}
	}
	return info.ModTime().UTC()
}
