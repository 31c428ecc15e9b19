// Package branches moves code between members' branches, the base and the
// remote: what a member has done, what it must take in, what is handed over or
// parked, and what has landed. It decides nothing about who holds a task or a
// file.
package branches

import (
	"context"

	"teamctl/internal/team"
	"teamctl/internal/team/checkout"
	"teamctl/internal/team/state"
)

// Session is all that this package may ask of a team.Session.
type Session interface {
	checkout.Session
	team.Seating
	team.Publisher
	Decide(ctx context.Context, op func(t *state.Txn) error) error
	TellLeadOnce(ctx context.Context, v *state.View, m state.Message, occasion ...string) error
}
