// Package guard decides what the git hooks and `check` let through. It never
// waits for the network, and writes nothing but a report to the lead and,
// where files are shared, what a member has committed.
package guard

import (
	"context"

	"teamctl/gitbus"
	"teamctl/internal/team/branches"
	"teamctl/internal/team/state"
)

// Session is all that this package may ask of a team.Session.
type Session interface {
	branches.Session
	Post(ctx context.Context, op state.Posted, how gitbus.Delivery) (queued bool, err error)
	Close()
}
