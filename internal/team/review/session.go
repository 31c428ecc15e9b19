// Package review keeps reviewers' findings and the lead's synthesis of them. It
// touches no checkout.
package review

import (
	"context"

	"teamctl/internal/team"
	"teamctl/internal/team/state"
)

// Session is all that this package may ask of a team.Session.
type Session interface {
	team.Decider
	ReadAny(ctx context.Context) (*state.View, error)
}
