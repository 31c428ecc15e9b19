package supervise

import (
	"slices"
	"testing"
	"time"
)

func TestBackingOffGoesFromTenSecondsToFifteenMinutes(t *testing.T) {
	var seconds []float64
	for _, failures := range []int{1, 2, 3, 7, 8, 1000} {
		seconds = append(seconds, pace(10*time.Second).backoff(failures).Seconds())
	}
	if !slices.Equal(seconds, []float64{10, 20, 40, 640, 900, 900}) {
		t.Errorf("the waits are %v", seconds)
	}
}

func TestRetriesAreSpreadOverAtMostThirtySeconds(t *testing.T) {
	spreads := make([]time.Duration, 200)
	for i := range spreads {
		spreads[i] = spread(5 * time.Hour)
	}
	if least, most := slices.Min(spreads), slices.Max(spreads); least < 0 || most > 30*time.Second || most-least < 15*time.Second {
		t.Errorf("they reach from %s to %s", least, most)
	}
}
