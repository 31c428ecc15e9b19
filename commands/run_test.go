package commands

import (
	"testing"
	"time"
)

func TestADeadlineIsASpanOrATime(t *testing.T) {
	now := time.Date(2030, 1, 31, 22, 30, 0, 0, time.FixedZone("", 2*3600))
	for text, want := range map[string]time.Duration{
		"8h": 8 * time.Hour, "90": 90 * time.Second, "23:00": 30 * time.Minute, "07:00": 510 * time.Minute, "7am": 510 * time.Minute,
		"22:30": 24 * time.Hour, "2030-02-01 00:00": 90 * time.Minute, "2030-01-31T21:00:00Z": 30 * time.Minute,
		"0": 0, "-1h": 0, "soon": 0, "25:00": 0, "2029-01-01T00:00": 0, "": 0,
	} {
		var f deadlineFlag
		err := f.read(text, now)
		if got := f.from(now).Sub(now); (err != nil) != (want == 0) || err == nil && got != want {
			t.Errorf("%q: in %v (%v), want %v", text, got, err, want)
		}
	}
}
