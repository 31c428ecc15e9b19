package run

import (
	"context"
	"sync"
	"time"

	"teamctl/internal/fail"
	"teamctl/internal/team/merge"
	"teamctl/internal/team/state"
)

// How long the merge queue may fail before that counts as a standstill.
const (
	patienceWithCheckout = 3 * time.Second
	patienceWithOthers   = 10 * time.Minute // the remote, or another merge
)

// landing is what the merge queue last said of itself.
type landing struct {
	seen    state.Bookmark // it has done all that it can up to here
	trouble error
	since   time.Time // of the trouble
	ended   error
}

func (l landing) busy(n *scene) bool {
	if l.trouble == nil {
		return l.seen != n.op
	}
	patience := patienceWithCheckout
	if fail.Explain(l.trouble).Class == fail.Unreachable || fail.BaseMoved.Is(l.trouble) || fail.Busy.Is(l.trouble) {
		patience = patienceWithOthers
	}
	return l.seen != n.op || n.merging != nil || n.now.Sub(l.since) < patience
}

// lander is the merge queue, which runs beside the conductor.
type lander struct {
	done sync.WaitGroup

	lock         sync.Mutex
	now          landing
	held         map[state.TaskID]string // why
	pullRequests []*merge.PullRequest
}

func (l *lander) standing() landing {
	l.lock.Lock()
	defer l.lock.Unlock()
	return l.now
}

func (c *conductor) startLanding(ctx context.Context) {
	l := &c.lander
	l.held = map[state.TaskID]string{}
	opts := merge.Options{Into: c.Into, PR: c.PR, Push: c.Push}
	opts.Rest = func(seen state.Bookmark, trouble error) {
		l.lock.Lock()
		defer l.lock.Unlock()
		if l.now.trouble == nil {
			l.now.since = time.Now()
		}
		l.now.seen, l.now.trouble = seen, trouble
	}
	// The conductor reads what this keeps only once the queue has ended.
	opts.Tell = func(e merge.Event) {
		if e.Landing != nil {
			l.held[e.Task] = e.Reason
		}
		if e.PullRequest != nil {
			l.pullRequests = append(l.pullRequests, e.PullRequest)
		}
		if e.Kind != merge.EventWatching && e.Kind != merge.EventAllDone {
			c.tell(eventOfMerge(e))
		}
	}
	l.done.Go(func() {
		err := merge.Watch(ctx, c.s, opts)
		l.lock.Lock()
		defer l.lock.Unlock()
		l.now.ended = err
	})
}
