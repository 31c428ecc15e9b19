// Package clone keeps what only this clone knows, in files below its git
// directory: the local settings, which member a checkout is, signs of life,
// agents' records and workers' permissions. It never reads or writes the team's
// branch.
package clone

import (
	"time"

	"teamctl/internal/team/state"
)

// Session is all that this package may ask of a team.Session.
type Session interface {
	ID() state.ID
	Me() state.MemberName
	Now() time.Time
	StateDir() string
}
