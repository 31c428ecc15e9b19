package clone

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"teamctl/gitbus"
	"teamctl/internal/git"
	"teamctl/internal/sys/awake"
	"teamctl/internal/team/state"
)

// Seat ties one checkout to one member. It is a file in the checkout's own git
// directory, so it follows `git worktree move` and goes when the worktree does.
type Seat struct {
	Checkout git.Checkout     `toml:"-"`
	Team     state.Name       `toml:"-"`
	TeamID   state.ID         `toml:"team_id"`
	Member   state.MemberName `toml:"member"`
	Clone    state.CloneID    `toml:"clone"`
	Root     string           `toml:"root"`              // where the checkout stood; git does not record it for a main one
	Home     bool             `toml:"home,omitempty"`    // init ran here
	Created  bool             `toml:"created,omitempty"` // teamctl made the worktree, and so may remove it
}

// SeatDir is the folder of a checkout's seats.
func SeatDir(c git.Checkout) string { return filepath.Join(c.GitDir, "teamctl-seats") }

// Path is the seat's file.
func (s *Seat) Path() string { return filepath.Join(SeatDir(s.Checkout), string(s.Team)) }

// Present reports whether the seat's folder still exists.
func (s *Seat) Present() bool {
	_, err := os.Stat(s.Checkout.Repo().Dir())
	return err == nil
}

// Usable reports whether there is a seat, with files to work on.
func (s *Seat) Usable() bool { return s != nil && s.Checkout.Root != "" && s.Present() }

// Write stores the seat.
func (s *Seat) Write() error {
	s.Root = s.Checkout.Root
	data, err := state.Encode(s)
	if err != nil {
		return err
	}
	return WriteFile(s.Path(), data)
}

// SeatedTeams lists the teams that have a member in the checkout. Only a
// founder's checkout can have several.
func SeatedTeams(c git.Checkout) ([]state.Name, error) {
	entries, err := os.ReadDir(SeatDir(c))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var teams []state.Name
	for _, entry := range entries {
		if state.ValidName(entry.Name()) {
			teams = append(teams, state.Name(entry.Name()))
		}
	}
	return teams, nil
}

// ReadSeat returns the checkout's seat on a team, or nil if it has none.
func ReadSeat(c git.Checkout, team state.Name) (*Seat, error) {
	seat := &Seat{Checkout: c, Team: team}
	_, err := readTOML(seat.Path(), seat)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w", seat.Path(), err)
	}
	return seat, nil
}

// AllSeats lists a team's seats in this clone, the main checkout's first.
func AllSeats(here git.Checkout, team state.Name) ([]*Seat, error) {
	linked, err := here.Linked()
	if err != nil {
		return nil, err
	}
	var seats []*Seat
	for _, c := range append([]git.Checkout{{GitDir: here.CommonDir, CommonDir: here.CommonDir}}, linked...) {
		seat, err := ReadSeat(c, team)
		switch {
		case err != nil:
			return nil, err
		case seat == nil:
			continue
		case c.GitDir == here.GitDir:
			seat.Checkout = here
		case c.Root == "" && seat.Root == "": // a bare repository
		case c.Root == "" && filepath.Base(c.GitDir) == ".git":
			seat.Checkout.Root = filepath.Dir(c.GitDir)
		case c.Root == "":
			seat.Checkout.Root = seat.Root
		}
		seats = append(seats, seat)
	}
	return seats, nil
}

// LockSeats serialises changes to the clone's worktrees and git configuration,
// which git does not make safe to run side by side. The lock dies with its process.
func LockSeats(ctx context.Context, c git.Checkout) (unlock func(), err error) {
	if err := os.MkdirAll(localDir(c), 0o777); err != nil {
		return nil, err
	}
	wait, cancel := awake.WithTimeout(ctx, 10*time.Minute)
	defer cancel()
	lock := flock.New(filepath.Join(localDir(c), "seats.lock"), flock.SetPermissions(0o666))
	if _, err := lock.TryLockContext(wait, 10*time.Millisecond); errors.Is(err, context.DeadlineExceeded) {
		return nil, fmt.Errorf("another teamctl is changing the worktrees: %w", gitbus.ErrBusy)
	} else if err != nil {
		return nil, err
	}
	return func() { _ = lock.Close() }, nil
}
