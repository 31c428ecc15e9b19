// Package remote ties a team to the git remote that holds its truth, and says
// how this clone stands with it. It moves no code.
package remote

import (
	"context"

	"teamctl/gitbus"
	"teamctl/internal/team"
	"teamctl/internal/team/notary"
	"teamctl/internal/team/state"
)

// Session is all that this package may ask of a team.Session.
type Session interface {
	team.Standpoint
	team.Reader
	team.Decider
	team.Publisher
	Bus() *gitbus.Bus
	Live(v *state.View, err error) (*state.View, error)
	Notary() *notary.Notary
	UsualRemote(ctx context.Context) string
	ViewOf(snap *gitbus.Snapshot) (*state.View, error)
}
