package run

import (
	"context"
	"slices"
	"sync"
	"time"

	"teamctl/internal/team/merge"
	"teamctl/internal/team/state"
	"teamctl/internal/words"
)

// landing is what the merge queue last said of itself.
type landing struct {
	seen    state.Bookmark // it has done all that it can up to here
	trouble error
	since   time.Time // of the trouble
	ended   error
}

// lander is the merge queue, which runs beside the loop.
type lander struct {
	lock sync.Mutex
	now  landing

	// These are read only once the queue has ended.
	held         map[state.TaskID]string // why
	pullRequests []*merge.PullRequest
}

func (l *lander) standing() landing {
	l.lock.Lock()
	defer l.lock.Unlock()
	return l.now
}

func (l *lander) rest(seen state.Bookmark, trouble error) {
	l.lock.Lock()
	defer l.lock.Unlock()
	if l.now.trouble == nil {
		l.now.since = time.Now()
	}
	l.now.seen, l.now.trouble = seen, trouble
}

// note keeps one entry for each pull request. One that this run has opened counts as opened, however often it was updated.
func (l *lander) note(pr merge.PullRequest) {
	at := slices.IndexFunc(l.pullRequests, func(known *merge.PullRequest) bool { return known.URL == pr.URL })
	if at < 0 {
		l.pullRequests = append(l.pullRequests, &pr)
		return
	}
	if l.pullRequests[at].Outcome == merge.PullRequestOpened && pr.Outcome == merge.PullRequestUpdated {
		pr.Outcome = merge.PullRequestOpened
	}
	l.pullRequests[at] = &pr
}

// hearLanding notes an event of the merge queue, and shows it.
func (r *runner) hearLanding(e merge.Event) {
	if e.Landing != nil {
		r.lander.held[e.Task] = e.Reason
	}
	if e.PullRequest != nil {
		r.lander.note(*e.PullRequest)
	}
	awaitsReviewer := e.Kind == merge.EventHeld && e.WithReviewer
	if e.Kind != merge.EventWatching && e.Kind != merge.EventAllDone && !awaitsReviewer {
		event := eventOfMerge(e)
		event.Routine = e.Kind == merge.EventPushed && len(r.lander.pullRequests) > 0
		r.tell(event)
	}
}

// keepLanding lands work as it is finished, until ctx ends.
func (r *runner) keepLanding(ctx context.Context) {
	l := &r.lander
	l.held = map[state.TaskID]string{}
	opts := r.landingOptions()
	opts.Again = words.Shell("teamctl", "run", "--team", string(r.Team))
	opts.Rest, opts.Tell = l.rest, r.hearLanding
	err := merge.Watch(ctx, r.s, opts)
	l.lock.Lock()
	defer l.lock.Unlock()
	l.now.ended = err
}
