package life

import (
	"time"

	"teamctl/internal/team/clone"
)

// Policy is the settings by which an agent is tried again.
type Policy struct {
	Backoff    time.Duration // the first wait
	MaxCrashes int           // in a row
}

// PolicyOf reads the Policy from a clone's settings.
func PolicyOf(local clone.Local) Policy {
	return Policy{Backoff: local.Spawn.Backoff, MaxCrashes: local.Spawn.MaxCrashes}
}

const (
	longestBackoff = 15 * time.Minute
	widestSpread   = 30 * time.Second
)

// backoff is the wait after so many failures in a row.
func (p Policy) backoff(failures int) time.Duration {
	wait := p.Backoff
	for ; failures > 1 && wait < longestBackoff; failures-- {
		wait *= 2
	}
	return min(wait, max(longestBackoff, p.Backoff))
}

// spread is added to a wait, so that agents which one limit has stopped do not all come back at once.
func spread(wait time.Duration, chance float64) time.Duration {
	return time.Duration(chance * float64(min(widestSpread, wait/4)))
}

// afterCrash tries once almost at once, since most crashes do not repeat.
func (p Policy) afterCrash(crashes int) time.Duration {
	if crashes <= 1 {
		return p.Backoff / 10
	}
	return p.backoff(crashes - 1)
}

// beforeNudge is the rest that an agent gets after so many nudges in vain.
func (p Policy) beforeNudge(nudges int) time.Duration {
	if nudges == 0 {
		return 0
	}
	return p.backoff(2*nudges - 1)
}
