package state

import "time"

// PausesPath is the file that holds Pauses.
const PausesPath = "pauses.toml"

// MostPauses bounds the record. A timer older than that many has long run out.
const MostPauses = 32

// Pauses are the latest stretches of time in which the team's timers stood still.
type Pauses struct {
	Spans []PauseSpan `toml:"pause"`
}

// PauseSpan is one stretch of time in which the team was paused.
type PauseSpan struct {
	From time.Time `toml:"from"`
	To   time.Time `toml:"to,omitempty"` // zero while it lasts
}

// Validate checks a record as it is read or written.
func (*Pauses) Validate() error { return nil }

// Pauses reads the record. One that cannot be read stops no timer and no agent,
// and the next pause replaces it.
func (v *View) Pauses() *Pauses {
	p, err := LoadOrZero[Pauses](v, PausesPath)
	if err != nil {
		v.Tolerate(err)
		return &Pauses{}
	}
	return p
}

// Current reports whether the team is paused now.
func (p *Pauses) Current() bool { return len(p.Spans) > 0 && p.Spans[len(p.Spans)-1].To.IsZero() }

// between is how much of the time from start to end the team was paused.
func (p *Pauses) between(start, end time.Time) time.Duration {
	var total time.Duration
	for _, span := range p.Spans {
		to := end.Sub(start)
		if !span.To.IsZero() {
			to = min(to, span.To.Sub(start))
		}
		total += max(0, to-max(0, span.From.Sub(start)))
	}
	return total
}
