// Package checkout fits a member's checkout out: its place on the disk, its
// untracked files and set-up, and the guard's hooks. It changes nothing on the
// team's branch.
package checkout

import (
	"teamctl/internal/git"
	"teamctl/internal/team"
	"teamctl/internal/team/clone"
	"teamctl/internal/team/state"
	"teamctl/internal/words"
)

// Session is all that this package may ask of a team.Session.
type Session interface {
	team.Standpoint
	team.Reader
	RequirePerson(c *state.Charter, what string, forcing bool) error
	Seats() (map[state.MemberName]*clone.Seat, error)
}

// Site is the part of a Session that it takes to place and furnish a worktree.
// The team need not exist yet.
type Site interface {
	Team() state.Name
	Me() state.MemberName
	Here() git.Checkout
	Local() (clone.Local, error)
	Notef(format string, args ...any)
}

// Prospect is the Site of a team that is yet to be made.
type Prospect struct {
	Name     state.Name
	Checkout git.Checkout
	Settings clone.Local
	Note     func(text string) // is told what is going on
}

// Team is the name that it will have.
func (p Prospect) Team() state.Name { return p.Name }

// Me is nobody yet.
func (Prospect) Me() state.MemberName { return "" }

// Here is the checkout that will be its lead's.
func (p Prospect) Here() git.Checkout { return p.Checkout }

// Local is the configuration that it will have.
func (p Prospect) Local() (clone.Local, error) { return p.Settings, nil }

// Notef passes a note on.
func (p Prospect) Notef(format string, args ...any) { p.Note(words.Sprintf(format, args...)) }
