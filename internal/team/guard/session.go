// Package guard decides what the git hooks and `check` let through. It never
// waits for the network, and writes nothing but a report to the lead.
package guard

import "teamctl/internal/team/branches"

// Session is all that this package may ask of a team.Session.
type Session interface {
	branches.Session
	Close()
}
