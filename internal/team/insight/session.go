// Package insight reads a team for people and agents: status, history, the
// briefing, and the evidence for doctor and the report. It decides nothing.
package insight

import (
	"context"
	"time"

	"teamctl/internal/git"
	"teamctl/internal/team/branches"
	"teamctl/internal/team/remote"
	"teamctl/internal/team/state"
)

// Session is all that this package may ask of a team.Session.
type Session interface {
	branches.Session
	remote.Session
	ViewAt(ctx context.Context, commit git.Hash) (*state.View, error)
	Waited(v *state.View, b *state.Blocker) time.Duration
}
