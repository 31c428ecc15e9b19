// Package flow moves tasks and files between members: adding, claiming,
// planning, finishing, releasing and cancelling a task, and taking and giving
// files. It never moves the base.
package flow

import (
	"context"

	"teamctl/internal/team"
	"teamctl/internal/team/branches"
	"teamctl/internal/team/state"
	"teamctl/ownership"
)

// Session is all that this package may ask of a team.Session.
type Session interface {
	branches.Session
	DecideAsLead(ctx context.Context, what string, op func(t *state.Txn) error) error
	Options() team.Options
	MemberEnv() []string
	ParsePatterns(ctx context.Context, specs []string) (ownership.Set, error)
	PatternReader(ctx context.Context) *team.PatternReader
	WithoutLocalPaths(err error) string
}
