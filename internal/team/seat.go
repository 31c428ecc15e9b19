package team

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
)

// Seat ties one checkout to one member. It is a file in the checkout's own git
// directory, so it follows `git worktree move` and goes when the worktree does.
type Seat struct {
	Checkout git.Checkout `toml:"-"`
	Team     Name         `toml:"-"`
	TeamID   ID           `toml:"team_id"`
	Member   MemberName   `toml:"member"`
	Clone    CloneID      `toml:"clone"`
	Root     string       `toml:"root"`              // where the checkout stood; git does not record it for a main one
	Home     bool         `toml:"home,omitempty"`    // init ran here
	Created  bool         `toml:"created,omitempty"` // teamctl made the worktree, and so may remove it
}

func seatDir(c git.Checkout) string { return filepath.Join(c.GitDir, "teamctl-seats") }

func (s *Seat) path() string { return filepath.Join(seatDir(s.Checkout), string(s.Team)) }

// Present reports whether the seat's folder still exists.
func (s *Seat) Present() bool {
	_, err := os.Stat(s.Checkout.Repo().Dir())
	return err == nil
}

// Usable reports whether there is a seat, with files to work on.
func (s *Seat) Usable() bool { return s != nil && s.Checkout.Root != "" && s.Present() }

func (s *Seat) write() error {
	s.Root = s.Checkout.Root
	data, err := encode(s)
	if err != nil {
		return err
	}
	return WriteFile(s.path(), data)
}

// seatedTeams lists the teams that have a member in the checkout. Only a
// founder's checkout can have several.
func seatedTeams(c git.Checkout) ([]Name, error) {
	entries, err := os.ReadDir(seatDir(c))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var teams []Name
	for _, entry := range entries {
		if validName(entry.Name()) {
			teams = append(teams, Name(entry.Name()))
		}
	}
	return teams, nil
}

// readSeat returns the checkout's seat on a team, or nil if it has none.
func readSeat(c git.Checkout, team Name) (*Seat, error) {
	seat := &Seat{Checkout: c, Team: team}
	_, err := readTOML(seat.path(), seat)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w", seat.path(), err)
	}
	return seat, nil
}

// allSeats lists a team's seats in this clone, the main checkout's first.
func allSeats(here git.Checkout, team Name) ([]*Seat, error) {
	linked, err := here.Linked()
	if err != nil {
		return nil, err
	}
	var seats []*Seat
	for _, c := range append([]git.Checkout{{GitDir: here.CommonDir, CommonDir: here.CommonDir}}, linked...) {
		seat, err := readSeat(c, team)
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

// Seats returns the checkouts that the team's members have in this clone.
func (s *Session) Seats() (map[MemberName]*Seat, error) {
	seats, err := allSeats(s.here, s.team)
	byMember := map[MemberName]*Seat{}
	for _, seat := range seats {
		if seat.TeamID == s.id {
			byMember[seat.Member] = seat
		}
	}
	return byMember, err
}

// SeatOf returns a member's checkout in this clone, or nil if it has none.
func (s *Session) SeatOf(name MemberName) (*Seat, error) {
	if s.seat != nil && s.seat.Member == name {
		return s.seat, nil
	}
	seats, err := s.Seats()
	return seats[name], err
}

// workplaceOf returns the checkout in which a member works in this clone, or
// nil. A member without a branch works in the founder's.
func (s *Session) workplaceOf(m *Member) (*Seat, error) {
	seats, err := s.Seats()
	for _, seat := range seats {
		if (seat.Member == m.Name || m.Branch == "" && seat.Home) && seat.Usable() {
			return seat, err
		}
	}
	return nil, err
}

// lockSeats serialises changes to the clone's worktrees and git configuration,
// which git does not make safe to run side by side. The lock dies with its process.
func lockSeats(ctx context.Context, c git.Checkout) (unlock func(), err error) {
	if err := os.MkdirAll(localDir(c), 0o777); err != nil {
		return nil, err
	}
	wait, cancel := context.WithTimeout(ctx, 10*time.Minute)
	defer cancel()
	lock := flock.New(filepath.Join(localDir(c), "seats.lock"), flock.SetPermissions(0o666))
	if _, err := lock.TryLockContext(wait, 10*time.Millisecond); errors.Is(err, context.DeadlineExceeded) {
		return nil, fmt.Errorf("another teamctl is changing the worktrees: %w", gitbus.ErrBusy)
	} else if err != nil {
		return nil, err
	}
	return func() { _ = lock.Close() }, nil
}
