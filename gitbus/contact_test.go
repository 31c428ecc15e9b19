package gitbus

import (
	"testing"
	"time"
)

func TestPausesGrowWithTheTroubleAndDiffer(t *testing.T) {
	start, seen := time.Unix(1e9, 0), map[time.Duration]bool{}
	for range 20 {
		var log contactLog
		tries := 0
		for now := start; now.Sub(start) < 10*time.Minute; now = now.Add(log.rest(now)) {
			log, tries = log.failed(&mishap{cause: ErrUnreachable}, now), tries+1
			if log.Pause < shortestPause/2 || log.Pause > longestPause || log.shunned(now) {
				t.Fatalf("after %s: %+v", now.Sub(start), log)
			}
		}
		seen[log.Pause] = true
		if tries > 32 {
			t.Fatalf("%d tries in ten minutes", tries)
		}
	}
	if len(seen) < 10 {
		t.Errorf("20 clones chose %d pauses", len(seen))
	}
	log := contactLog{}.failed(&mishap{cause: ErrThrottled, pause: 5 * time.Minute}, start)
	if !log.shunned(start.Add(5*time.Minute-1)) || log.shunned(start.Add(6*time.Minute)) || log.shunned(start.Add(-time.Second)) {
		t.Errorf("the server's pause is not kept: %+v", log)
	}
}

func TestAnIdleHourCostsFewPolls(t *testing.T) {
	polls := 0
	for quiet := time.Duration(0); quiet < time.Hour; quiet += pollPause(quiet) {
		polls++
	}
	if polls > 160 || pollPause(0) > 500*time.Millisecond {
		t.Errorf("%d polls, the first after %s", polls, pollPause(0))
	}
}
