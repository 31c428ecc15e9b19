package team

import "time"

// age is how long ago something happened, for every timer of the team. Time
// in which the team was paused does not count.
func (v *view) age(at time.Time) time.Duration {
	now := v.around.Now()
	return max(0, now.Sub(at)-v.pauses().between(at, now))
}
