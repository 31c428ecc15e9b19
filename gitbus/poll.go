package gitbus

import (
	"context"
	"math/rand/v2"
	"os"
	"time"
)

// pollPause is the time between polls once the branch has been quiet for so long.
func pollPause(quiet time.Duration) time.Duration {
	if quiet > 5*time.Minute {
		return 30 * time.Second
	}
	return min(500*time.Millisecond+max(quiet, 0)/4, 10*time.Second)
}

// poll asks the remote for news, the less often the longer nothing has happened,
// and not during the pause that follows a failure. Any process's contact counts
// as a poll, so a clone asks no more often for having many watchers.
func (b *Bus) poll(ctx context.Context, activity <-chan struct{}) {
	// The quiet is the clone's, so a watcher that starts again does not start over.
	active := time.Now()
	if info, err := os.Stat(b.stateFile(tallyFile)); err == nil && info.ModTime().Before(active) {
		active = info.ModTime()
	}
	for fresh := pollPause(0); ; {
		if b.readContact().rest(b.opts.Now()) == 0 {
			_ = b.refresh(ctx, fresh*3/4, false) // the problem is on record for Remote
		}
		fresh = pollPause(time.Since(active))
		// Clones that heard the same news do not ask in step.
		pause := fresh*4/5 + rand.N(fresh*2/5)
		if rest := b.readContact().rest(b.opts.Now()); rest > 0 {
			pause = max(pause, min(rest, longestPause))
		}
		select {
		case <-ctx.Done():
			return
		case <-activity:
			active, fresh = time.Now(), pollPause(0)
		case <-time.After(pause):
		}
	}
}
