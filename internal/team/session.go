package team

import (
	"context"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"teamctl/gitbus"
	"teamctl/internal/fail"
	"teamctl/internal/git"
	"teamctl/internal/team/clone"
	"teamctl/internal/team/notary"
	"teamctl/internal/team/state"
	"teamctl/internal/words"
	"teamctl/worktree"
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
	CI       bool   // a CI job runs the command, so an askpass program is no dialog but a source of tokens

	Lead state.Fingerprint // a key that the user vouches for as the lead's of a signed team

	Patience   time.Duration    // how long the remote may stay silent; zero is the bus's default
	Now        func() time.Time // nil is the system clock
	Notify     func(string)     // receives notes that belong beside a result; may be nil
	Background func(state.Name) // starts Maintain in a detached process; may be nil

	// Unsetup takes agents' settings out of a checkout that leaves the team. It may be nil.
	Unsetup func(context.Context, git.Checkout) error
	// Resetup puts them back after a merge has replaced their files. It may be nil.
	Resetup func(ctx context.Context, c git.Checkout, binary string) error
}

// Attended reports whether git's askpass program will be answered. An agent's
// command and a hook may have a terminal that nobody looks at.
func (o Options) Attended() bool { return (o.Terminal || o.CI) && o.Agent == "" && !o.Offline }

// Session is one member's, or an onlooker's, view of one team. It is safe for
// concurrent use.
type Session struct {
	opts   Options
	here   git.Checkout
	team   state.Name
	id     state.ID
	seat   *clone.Seat      // nil in a checkout of no team
	me     state.MemberName // empty for an onlooker, who can only read
	bus    *gitbus.Bus
	notary *notary.Notary
	opened time.Time
	noted  *sync.Map // when each kind of recurring note was last given
}

// Open finds the team and the caller's identity from where it stands. In a
// checkout of no team it opens the repository's team for reading only.
func Open(ctx context.Context, opts Options) (*Session, error) {
	here, err := git.Discover(opts.Dir)
	if err != nil {
		return nil, err
	}
	return OpenAt(ctx, opts, here)
}

// OpenAt is Open for a checkout that has been found already.
func OpenAt(ctx context.Context, opts Options, here git.Checkout) (*Session, error) {
	name, err := ChooseTeam(ctx, here, opts.Team)
	if err != nil {
		return nil, err
	}
	s, err := Connect(opts, here, name)
	if err != nil {
		return nil, err
	}
	if err := s.identify(ctx); err != nil {
		s.Close()
		if fail.NoTeam.Is(err) {
			opts.Team = string(byLastingName(ctx, here, name))
			if opts.Team != "" {
				return OpenAt(ctx, opts, here)
			}
		}
		return nil, err
	}
	clone.ShowLife(s)
	if opts.Offline {
		s.bus.RefreshSoon(hookFreshFor)
	} else {
		s.RecoverCheckout(ctx, 0)
	}
	return s, nil
}

// RecoverCheckout takes back an update of this checkout's files that was cut short.
// It waits that long for one that is under way.
func (s *Session) RecoverCheckout(ctx context.Context, patience time.Duration) {
	switch tookBack, err := worktree.Recover(ctx, s.here, patience); {
	case err != nil:
		s.Notef("an update of the files in %s was cut short, and could not be taken back: %v", s.here.Root, err)
	case tookBack:
		s.Notef("an update of the files in %s was cut short, and has been taken back; no work is lost", s.here.Root)
	}
}

// Seated lists the teams that have a member in the checkout that holds dir. It
// reads one folder, so hooks can cheaply leave other checkouts alone.
func Seated(dir string) ([]state.Name, error) {
	here, err := git.Discover(dir)
	if err != nil {
		return nil, err
	}
	return clone.SeatedTeams(here)
}

// Connect opens the bus of a team that need not exist.
func Connect(opts Options, here git.Checkout, name state.Name) (*Session, error) {
	s := &Session{opts: opts, here: here, team: name, noted: new(sync.Map)}
	s.opened = s.Now()
	if opts.Agent != "" || opts.Offline {
		git.Unattend()
	}
	s.notary = &notary.Notary{KeyFile: clone.KeyPath(here), Team: name, Lead: opts.Lead}
	busOptions := gitbus.Options{
		GitDir:   here.CommonDir,
		Ref:      name.Ref(),
		StateDir: filepath.Join(s.StateDir(), "bus"),
		Pins:     name.Pins(),
		Replay:   s.replay,
		Bounce:   s.bounce,
		Now:      opts.Now,
		Patience: opts.Patience,
		Attended: opts.Attended(),
		Sign:     s.notary.Sign,
		Verify:   s.verify,
	}
	if opts.Background != nil {
		busOptions.Background = func() { opts.Background(name) }
	}
	var err error
	s.bus, err = gitbus.Open(busOptions)
	s.notary.Bus = s.bus
	return s, err
}

func (s *Session) verify(ctx context.Context, ours, theirs git.Hash) error {
	if _, linked := s.Link(); !linked && s.seat == nil {
		ours = "" // a copy of the branch that came with the clone has passed no check
	}
	return s.notary.Verify(ctx, ours, theirs)
}

// Notary signs and checks the commits of a signed team.
func (s *Session) Notary() *notary.Notary { return s.notary }

// Close releases the session's files and processes.
func (s *Session) Close() { _ = s.bus.Close() }

// Team is the team's name.
func (s *Session) Team() state.Name { return s.team }

// Me is the acting member, or "" for an onlooker.
func (s *Session) Me() state.MemberName { return s.me }

// ID tells the session's team from an earlier one of its name.
func (s *Session) ID() state.ID { return s.id }

// Seat ties the session's checkout to a member. It is nil in a checkout of no team.
func (s *Session) Seat() *clone.Seat { return s.seat }

// Options are those that the session was opened with.
func (s *Session) Options() Options { return s.opts }

// Bus is the team's branch, for operations on the branch as a whole.
func (s *Session) Bus() *gitbus.Bus { return s.bus }

// Link says which remote holds the team, if any does.
func (s *Session) Link() (gitbus.RemoteState, bool) { return s.bus.Remote() }

// Become says who a session from connect is, before it is shared.
func (s *Session) Become(id state.ID, me state.MemberName, seat *clone.Seat) {
	s.id, s.me, s.seat = id, me, seat
}

// Here is the checkout that the session was opened in.
func (s *Session) Here() git.Checkout { return s.here }

// Charter returns the roster and the policy, of a deleted team too. The caller
// must not change it.
func (s *Session) Charter(ctx context.Context) (*state.Charter, error) {
	v, err := s.ReadAny(ctx)
	if err != nil {
		return nil, err
	}
	return v.Charter, nil
}

// Watch signals whenever the team may have changed, until ctx ends. What a
// process does on such a signal is background work.
func (s *Session) Watch(ctx context.Context) (<-chan struct{}, error) {
	git.Unattend()
	return s.bus.Watch(ctx)
}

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

// Notef gives the user a note beside the result.
func (s *Session) Notef(format string, args ...any) {
	if s.opts.Notify != nil {
		s.opts.Notify(strings.ReplaceAll(words.Sprintf(format, args...), "\n", " ")) // git's errors can have several lines
	}
}

// NoteOnce is notef for what each of a command's reads would say again.
func (s *Session) NoteOnce(topic, format string, args ...any) {
	if last, ok := s.noted.Swap(topic, time.Now()); !ok || time.Since(last.(time.Time)) > 5*time.Second {
		s.Notef(format, args...)
	}
}

// Local reads the clone's configuration, as it applies to this team.
func (s *Session) Local() (clone.Local, error) { return clone.LocalOf(s.here, s.team) }

// StateDir is the folder for this team's local state. Front ends keep theirs in
// folders of their own below it. It may not exist yet.
func (s *Session) StateDir() string { return clone.StateDir(s.here, s.team) }

// MemberEnv is the variables that make a child process act as the caller, and
// as an agent, whoever started this one.
func (s *Session) MemberEnv() []string {
	return []string{"TEAMCTL_TEAM=" + string(s.team), "TEAMCTL_MEMBER=" + string(s.me), "TEAMCTL_AS="}
}
