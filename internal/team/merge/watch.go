package merge

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"teamctl/internal/fail"
	"teamctl/internal/git"
	"teamctl/internal/team/branches"
	"teamctl/internal/team/clone"
	"teamctl/internal/team/state"
	"teamctl/internal/team/state/progress"
	"teamctl/internal/words"
)

// A watch sleeps until a file changes. Only what shows in no file has a timer:
// news on the remote, and the end of whatever made a merge fail.
const (
	shortestWait = time.Second
	longestWait  = time.Minute
	// A broken base is checked again, unchanged, after ten times as long as that took.
	recheckFactor = 10
)

// watcher is one call of Watch.
type watcher struct {
	s       Session
	opts    Options
	tellAll func(Event)
	seen    string            // the inputs of the last merge
	said    map[string]string // the last message on each lasting state
	latest  state.Bookmark    // as the last look began
	trouble error             // in which the last look ended
	polls   bool              // the remote may have news that matters
	moves   int               // how often in a row the branch has moved during a merge

	wait    time.Duration // before the next look at the remote, or retry
	alarm   time.Time     // when that is; it stands, however often the team changes meanwhile
	recheck time.Time     // when to merge though no input has changed; zero for never
}

// Watch lands work as it is completed, until ctx ends or the team is deleted,
// and then returns nil. It gives opts.Tell each event, on the caller's
// goroutine, and a lasting state only once. An error means that it could never
// work, as for a caller who is not the lead; any other is an EventTrouble, and
// it tries again. It keeps nothing that a restart would need, and holds the
// merge lock only while it lands.
func Watch(ctx context.Context, s Session, opts Options) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	v, me, err := s.ReadAsActor(ctx)
	if err == nil {
		err = admit(s, v, me, opts)
	}
	if err != nil {
		return err
	}
	changed, err := s.Watch(ctx)
	if err != nil {
		return err
	}
	w := &watcher{s: s, opts: opts, tellAll: opts.tell, said: map[string]string{}, wait: shortestWait}
	w.opts.Tell, w.opts.hopeless, w.opts.watching = w.tell, map[string]bool{}, true
	w.opts.listings = map[git.Branch]*listing{}
	defer clone.ShowLanding(s)()
	files := watchFiles(s, v.Charter.Base, opts.branch(v))
	defer files.close()
	w.tellAll(Event{Kind: EventWatching, Branch: opts.branch(v), Message: "watching for completed work"})
	for {
		armed, began := files.arm(), time.Now()
		err := w.look(ctx, w.alarmHasRung())
		switch {
		case ctx.Err() != nil || fail.TeamDeleted.Is(err):
			return nil
		case fail.LeadOnly.Is(err):
			return err
		case fail.BaseMoved.Is(err):
			w.backOff(ctx, err, time.Since(began))
			continue
		case err != nil:
			w.trouble = err
			if failure := fail.Explain(err); !fail.Busy.Is(err) {
				w.tellOnce("trouble", Event{Kind: EventTrouble, Code: failure.Code, Message: failure.Message, Hint: failure.Hint})
			}
		}
		if opts.Rest != nil {
			opts.Rest(w.latest, w.trouble)
		}
		select {
		case <-changed: // closed when ctx ends
		case <-files.changed:
		case <-w.setAlarm(armed):
		}
	}
}

func (w *watcher) alarmHasRung() bool {
	if w.alarm.IsZero() || time.Now().Before(w.alarm) {
		return false
	}
	w.alarm, w.wait = time.Time{}, min(w.wait*3/2, longestWait)
	return true
}

// setAlarm returns nil if only a change to a file can bring news. Armed says that those are watched.
func (w *watcher) setAlarm(armed bool) <-chan time.Time {
	switch soon := time.Now().Add(w.wait); {
	case armed && !w.polls && w.trouble == nil:
		w.alarm = w.recheck
	case w.alarm.IsZero() || soon.Before(w.alarm):
		w.alarm = soon
	}
	if w.alarm.IsZero() {
		return nil
	}
	return time.After(time.Until(w.alarm))
}

// backOff says that a merge which took that long was in vain, and waits before the next.
func (w *watcher) backOff(ctx context.Context, cause error, took time.Duration) {
	w.moves++
	w.seen = ""
	delay := delayAfterMoves(w.moves, took)
	e := Event{Kind: EventBaseMoved, Code: fail.BaseMoved.Code, Message: fail.Explain(cause).Message + ", so it is checked again"}
	if delay > 0 {
		e.Message += fmt.Sprintf(" in %s; that is %d times in a row", words.Span(delay), w.moves)
		e.Hint = "work lands once the branch stays still for a whole check; commit on another branch meanwhile"
	}
	w.tellAll(e)
	_ = pause(ctx, delay) // the next look finds that ctx has ended
}

// delayAfterMoves keeps a busy branch from having checks run all the time for nothing.
func delayAfterMoves(moves int, took time.Duration) time.Duration {
	const longest, mostDoublings = 5 * time.Minute, 10
	if moves < 2 {
		return 0
	}
	return min(max(took/4, time.Second).Round(time.Second)<<min(moves-2, mostDoublings), longest)
}

func pause(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
	return ctx.Err()
}

// look runs a merge if anything that decides its outcome has changed.
func (w *watcher) look(ctx context.Context, due bool) error {
	v, err := w.s.ReadLocal(ctx)
	if err != nil {
		return err
	}
	w.latest = v.Bookmark()
	// Only a merge reads pull requests, and on a broken base each would repeat the check.
	asks := due && w.polls && w.opts.PR && w.recheck.IsZero()
	if due && w.polls && !asks {
		if err := branches.FetchUpstreams(ctx, w.s, v.Charter.Base, w.opts.branch(v)); err != nil {
			return err
		}
	}
	inputs, waiting, err := w.inputs(ctx, v)
	if err != nil {
		return err
	}
	overdue := !w.recheck.IsZero() && !time.Now().Before(w.recheck)
	if overdue {
		clear(w.opts.hopeless)
	}
	retries := due && w.trouble != nil
	if overdue || asks || retries || inputs != w.seen {
		if inputs != w.seen {
			w.wait = shortestWait
		}
		// Work that landed before a restart or an error may not have been pushed.
		needed := waiting || w.trouble != nil || w.seen == ""
		w.seen, w.recheck, w.trouble, w.polls = inputs, time.Time{}, nil, false
		if needed {
			if err := w.merge(ctx); err != nil {
				return err
			}
		}
	}
	if w.trouble != nil {
		return nil //nolint:nilerr // the watch has told of it, and goes on
	}
	return w.tellIfDone(ctx)
}

func (w *watcher) merge(ctx context.Context) error {
	began := time.Now()
	report, err := Run(ctx, w.s, w.opts)
	if err != nil {
		return err
	}
	w.moves = 0
	delete(w.said, "trouble")
	if report.Broken != nil {
		w.recheck = time.Now().Add(max(longestWait, recheckFactor*time.Since(began)))
	} else if clone.BreakageNow(w.s) == nil && w.said["broken"] != "" {
		delete(w.said, "broken")
		mended := fmt.Sprintf("%s is mended", report.Branch)
		w.tellAll(Event{Kind: EventBaseMended, Branch: report.Branch, Commit: report.After, Message: mended})
	}
	hasGathered := slices.ContainsFunc(report.Work, func(l *Landing) bool { return l.Outcome == FateGathered })
	usesRemote := w.opts.Push || w.opts.PR
	w.polls = len(report.PullRequests) > 0 || usesRemote && (report.Broken != nil || hasGathered)
	for _, l := range report.Work {
		if l.Outcome == FateHeld {
			w.tellOnce(fmt.Sprint("held ", l.Task, l.Author), eventOf(l, report.Branch, ""))
		}
	}
	if report.NoGH {
		w.tellOnce("gh", Event{Kind: EventNoGH, Message: withoutGH, Description: report.Description})
	}
	if report.Pushed != "" {
		pushed := fmt.Sprintf("%s has %s", report.Pushed, report.After.Short())
		w.tellOnce("pushed", Event{Kind: EventPushed, Branch: report.Branch, Commit: report.After, Message: pushed})
	}
	return nil
}

// inputs sums up all that a merge goes by, and says whether any work is unlanded.
func (w *watcher) inputs(ctx context.Context, v *state.View) (sum string, waiting bool, err error) {
	work, workErr := state.Handovers.Open(v)
	tasks, tasksErr := v.OpenTasks()
	asked, askedErr := state.Requests.OpenNumbers(v)
	local, err := w.s.Local()
	if err := fail.First(workErr, tasksErr, askedErr, err); err != nil || len(work) == 0 {
		return "nothing", false, err
	}
	var text strings.Builder
	fmt.Fprintln(&text, local.Merge, local.Worktree, v.Charter.Lead, v.Charter.Policy, asked, v.Charter.Names(state.IsActive))
	if w.opts.PR && w.opts.ForPlan { // its description tells of these too
		record, err := v.GateRecord()
		if err != nil {
			return "", false, err
		}
		fmt.Fprintln(&text, len(tasks), len(record.Verdicts), len(record.Unchanged), len(record.Proposed))
	}
	unfinished := map[state.TaskID]bool{}
	for _, h := range work {
		fmt.Fprintln(&text, h.ID, h.Cause, h.FollowUps)
		unfinished[h.Task] = true
	}
	for _, task := range tasks {
		if task.Mends || unfinished[task.ID] || v.Charter.IsReview(task) {
			fmt.Fprintln(&text, task.ID, task.After)
		}
	}
	for _, branch := range slices.Compact([]git.Branch{v.Charter.Base, w.opts.branch(v)}) {
		tips, err := w.s.Here().Repo().BranchAndUpstream(ctx, branch)
		if err != nil {
			return "", false, err
		}
		fmt.Fprintln(&text, tips)
	}
	return text.String(), true, nil
}

// tell passes on a merge's event, unless it is of a state that every merge finds.
func (w *watcher) tell(e Event) {
	switch {
	case e.Kind == EventBaseBroken:
		w.tellIfNew("broken", e.Breakage.Since.String(), e)
	case e.Kind == EventPullRequest && e.PullRequest.Outcome == PullRequestClosed:
		w.tellOnce(e.PullRequest.URL, e)
	default:
		w.tellAll(e)
	}
}

func (w *watcher) tellOnce(topic string, e Event) { w.tellIfNew(topic, e.Message+e.Description, e) }

func (w *watcher) tellIfNew(topic, news string, e Event) {
	if w.said[topic] != news {
		w.said[topic] = news
		w.tellAll(e)
	}
}

// tellIfDone says when every task is closed and its work is where it was to go.
func (w *watcher) tellIfDone(ctx context.Context) error {
	v, err := w.s.ReadLocal(ctx)
	if err != nil {
		return err
	}
	branch := w.opts.branch(v)
	if w.opts.PR { // a review may yet send work back
		branch = v.Charter.Base
	}
	left, leftErr := progress.FirstLeft(v, progress.Target{Into: branch})
	closed, err := state.LoadOrZero[state.Tally](v, state.TallyPath)
	if err := fail.First(leftErr, err); err != nil || left != nil || closed.Completed == 0 {
		return err
	}
	message := fmt.Sprintf("all is done: %s completed, and the work is on %s", words.Count(closed.Completed, "task"), branch)
	w.tellOnce("done", Event{Kind: EventAllDone, Branch: branch, Message: message})
	return nil
}
