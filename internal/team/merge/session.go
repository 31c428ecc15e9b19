// Package merge lands finished work on the base, or gathers it for a pull
// request, and sends back what fails.
package merge

import "teamctl/internal/team/flow"

// Session is all that this package may ask of a team.Session.
type Session interface {
	flow.Session
}
