// Package checkout fits a member's checkout out: its place on the disk, its
// untracked files and set-up, and the guard's hooks. It changes nothing on the
// team's branch.
package checkout

import (
	"teamctl/internal/team"
	"teamctl/internal/team/clone"
	"teamctl/internal/team/state"
)

// Session is all that this package may ask of a team.Session.
type Session interface {
	team.Standpoint
	team.Reader
	RequirePerson(c *state.Charter, what string, forcing bool) error
	Seats() (map[state.MemberName]*clone.Seat, error)
}
