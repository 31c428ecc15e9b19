package team

import (
	"context"
	"time"

	"teamctl/internal/fail"
)

// The events of a team resting.
const (
	EventPause  Event = "pause"
	EventResume Event = "resume"
)

const pausesPath = "pauses.toml"

// mostPauses bounds the record. A timer older than that many has long run out.
const mostPauses = 32

// pauses are the latest stretches of time in which the team's timers stood still.
type pauses struct {
	Spans []pauseSpan `toml:"pause"`
}

type pauseSpan struct {
	From time.Time `toml:"from"`
	To   time.Time `toml:"to,omitempty"` // zero while it lasts
}

func (*pauses) validate() error { return nil }

// pauses reads the record. One that cannot be read stops no timer and no agent,
// and the next pause replaces it.
func (v *view) pauses() *pauses {
	p, err := loadOrZero[pauses](v, pausesPath)
	if err != nil {
		v.tolerate(err)
		return &pauses{}
	}
	return p
}

func (p *pauses) current() bool { return len(p.Spans) > 0 && p.Spans[len(p.Spans)-1].To.IsZero() }

// between is how much of the time from start to end the team was paused.
func (p *pauses) between(start, end time.Time) time.Duration {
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

// Pause stops the team's timers and ends its agents, which keep their tasks,
// files, mail and conversations. It returns those of this clone; the others end
// when their clones hear of it.
func (s *Session) Pause(ctx context.Context) ([]*Run, error) {
	v, me, err := s.readAsActor(ctx)
	if err != nil {
		return nil, err
	}
	if err := fail.First(s.requireNoAgent("pause the team"), v.charter.requireCommand(me, "pause the team")); err != nil {
		return nil, err
	}
	// The agents go first, so that they stop even if the remote is out of reach.
	ended, err := s.endRuns(ctx, v.charter, RunPaused)
	if err != nil {
		return nil, err
	}
	err = s.decide(ctx, func(t *txn) error {
		if p := t.pauses(); !p.current() {
			p.Spans = append(p.Spans[max(0, len(p.Spans)+1-mostPauses):], pauseSpan{From: t.now})
			put(t, pausesPath, p)
			t.describe(EventPause, "pause the team")
		}
		return nil
	})
	if err != nil && len(ended) > 0 {
		s.notef("this clone's agents are paused all the same")
	}
	return ended, err
}

// Resume starts the team's timers again, and returns the paused agents of this
// clone that the caller is to start.
func (s *Session) Resume(ctx context.Context) ([]*Run, error) {
	v, me, err := s.readAsActor(ctx)
	if err = fail.First(err, s.requireNoAgent("resume the team")); err != nil {
		return nil, err
	}
	if v.pauses().current() {
		err = s.decide(ctx, func(t *txn) error {
			if p := t.pauses(); p.current() {
				p.Spans[len(p.Spans)-1].To = t.now
				put(t, pausesPath, p)
				t.describe(EventResume, "resume the team")
			}
			return t.charter.requireCommand(t.me, "resume the team")
		})
	}
	paused := []*Run{}
	for _, m := range v.charter.Roster() {
		run, runErr := s.RunOf(m.Name)
		if err = fail.First(err, runErr); run != nil && run.State == RunPaused && active(m) && (m == me || v.charter.commands(me)) {
			paused = append(paused, run)
		}
	}
	return paused, err
}
