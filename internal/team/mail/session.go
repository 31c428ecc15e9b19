// Package mail sends and reads messages, fills templates from what the team
// knows, and keeps the scratch notes. It changes no task and no holding.
package mail

import (
	"context"
	"time"

	"teamctl/gitbus"
	"teamctl/internal/team/branches"
	"teamctl/internal/team/state"
)

// Session is all that this package may ask of a team.Session.
type Session interface {
	branches.Session
	Bus() *gitbus.Bus
	CountTurn()
	DecideAsLead(ctx context.Context, what string, op func(t *state.Txn) error) error
	EscalateDue(ctx context.Context, v *state.View) (*state.View, <-chan time.Time)
	NewMessage(body string) state.Message
	NoteStale(cause error)
	Post(ctx context.Context, op state.Posted, how gitbus.Delivery) (queued bool, err error)
	RequireTurn() error
}
