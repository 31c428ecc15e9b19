package report

import (
	"slices"
	"time"

	"teamctl/internal/team/insight"
)

// A silence of the whole team that is longer than longestSilence, such as a
// night, is drawn no wider than foldedTo.
const longestSilence, foldedTo = 2 * time.Hour, 20 * time.Minute

// axis maps time to a place along the timeline.
type axis struct {
	start    time.Time
	silences [][2]time.Time
	length   time.Duration // as drawn
	ticks    []tick
}

// tick is a labelled time.
type tick struct {
	left  percent
	label string
}

func newAxis(c *insight.Chronicle) axis {
	a := axis{start: c.Charter.CreatedAt}
	last := a.start
	for _, m := range append(slices.Clip(c.Moments), insight.Moment{At: c.End}) {
		if m.At.Sub(last) > longestSilence {
			a.silences = append(a.silences, [2]time.Time{last, m.At})
		}
		last = m.At
	}
	a.length = a.drawn(c.End)
	from := a.start
	for _, s := range a.silences {
		a.tick(from, s[0])
		from = s[1]
	}
	a.tick(from, c.End)
	return a
}

// drawn is how far along the timeline a time is, with the silences folded.
func (a *axis) drawn(at time.Time) time.Duration {
	d := at.Sub(a.start)
	for _, s := range a.silences {
		if at.After(s[0]) {
			whole := s[1].Sub(s[0])
			d -= time.Duration(float64(min(whole, at.Sub(s[0]))) * (1 - float64(foldedTo)/float64(whole)))
		}
	}
	return d
}

func (a *axis) place(at time.Time) percent { return share(a.drawn(at), a.length) }

// tick labels round times between two silences.
func (a *axis) tick(from, to time.Time) {
	step := 24 * time.Hour * (1 + a.length/(8*24*time.Hour))
	for _, seconds := range []time.Duration{43200, 21600, 10800, 3600, 1800, 900, 600, 300, 120, 60, 30, 15, 10, 5, 2, 1} {
		if a.length/(seconds*time.Second) < 9 {
			step = seconds * time.Second
		}
	}
	layout := "15:04"
	if step < time.Minute {
		layout = time.TimeOnly
	} else if len(a.silences) > 0 || a.length > 24*time.Hour {
		layout = "2 Jan 15:04"
	}
	for at := from.Truncate(step).Add(step); at.Before(to); at = at.Add(step) {
		if left := a.place(at); left < 97 && (len(a.ticks) == 0 || left-a.ticks[len(a.ticks)-1].left > 10) {
			a.ticks = append(a.ticks, tick{left, at.Local().Format(layout)})
		}
	}
}
