package merge

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/fsnotify/fsnotify"

	"teamctl/internal/fail"
	"teamctl/internal/git"
	"teamctl/internal/team/branches"
	"teamctl/internal/team/clone"
	"teamctl/internal/team/state"
	"teamctl/internal/team/state/progress"
	"teamctl/internal/words"
)

// A watch sleeps until a file changes. Only what shows in no file has a timer:
// news on the remote, and the end of whatever made a run fail.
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
	seen    string            // the inputs of the last run
	said    map[string]string // the last message on each lasting state
	wait    time.Duration     // before the next look at the remote, or retry
	recheck time.Time         // when to run though no input has changed; zero for never
	failing bool              // the last run or look ended in an error
	trouble error             // that error
	latest  state.Bookmark    // as the last look began
	polls   bool              // the remote may have news that matters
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
	defer clone.ShowLanding(s)()
	files := watchFiles(s, v.Charter.Base, opts.branch(v))
	defer files.close()
	w.tellAll(Event{Kind: EventWatching, Branch: opts.branch(v), Message: "watching for completed work"})
	var alarm time.Time // it stands, however often the team changes meanwhile
	for {
		armed, due := files.arm(), !alarm.IsZero() && !time.Now().Before(alarm)
		if due {
			alarm, w.wait = time.Time{}, min(w.wait*3/2, longestWait)
		}
		err := w.look(ctx, due)
		switch {
		case ctx.Err() != nil || fail.TeamDeleted.Is(err):
			return nil
		case fail.LeadOnly.Is(err):
			return err
		case err != nil:
			w.failing, w.trouble = true, err
			if failure := fail.Explain(err); !fail.Busy.Is(err) && !fail.BaseMoved.Is(err) {
				w.tellOnce("trouble", Event{Kind: EventTrouble, Code: failure.Code, Message: failure.Message, Hint: failure.Hint})
			}
		}
		if soon := time.Now().Add(w.wait); !w.polls && !w.failing && armed {
			alarm = w.recheck
		} else if alarm.IsZero() || soon.Before(alarm) {
			alarm = soon
		}
		if !w.failing {
			w.trouble = nil
		}
		if opts.Rest != nil {
			opts.Rest(w.latest, w.trouble)
		}
		var timer <-chan time.Time
		if !alarm.IsZero() {
			timer = time.After(time.Until(alarm))
		}
		select {
		case <-changed: // closed when ctx ends
		case <-files.changed:
		case <-timer:
		}
	}
}

// look runs a merge if anything that decides its outcome has changed.
func (w *watcher) look(ctx context.Context, due bool) error {
	v, err := w.s.ReadLocal(ctx)
	if err != nil {
		return err
	}
	w.latest = v.Bookmark()
	// Only a run reads pull requests, and on a broken base each would repeat the check.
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
	if again := overdue || asks || due && w.failing; again || inputs != w.seen {
		if inputs != w.seen {
			w.wait = shortestWait
		}
		// Work that landed before a restart or an error may not have been pushed.
		needed := waiting || w.failing || w.seen == ""
		if w.seen, w.recheck, w.failing, w.polls = inputs, (time.Time{}), false, false; needed {
			if err := w.run(ctx); err != nil {
				return err
			}
		}
	}
	if w.failing {
		return nil
	}
	return w.tellIfDone(ctx)
}

func (w *watcher) run(ctx context.Context) error {
	began := time.Now()
	report, err := Run(ctx, w.s, w.opts)
	if err != nil {
		return err
	}
	delete(w.said, "trouble")
	if report.Broken != nil {
		w.recheck = time.Now().Add(max(longestWait, recheckFactor*time.Since(began)))
	} else if clone.BreakageNow(w.s) == nil && w.said["broken"] != "" {
		delete(w.said, "broken")
		w.tellAll(Event{Kind: EventBaseMended, Branch: report.Branch, Commit: report.After, Message: fmt.Sprintf("%s is mended", report.Branch)})
	}
	w.polls = len(report.PullRequests) > 0 || (w.opts.Push || w.opts.PR) && (report.Broken != nil || slices.ContainsFunc(report.Work, func(l *Landing) bool { return l.Outcome == FateGathered }))
	for _, l := range report.Work {
		if l.Outcome == FateHeld {
			w.tellOnce(fmt.Sprint("held ", l.Task, l.Author), eventOf(l, report.Branch, ""))
		}
	}
	if report.NoGH {
		w.tellOnce("gh", Event{Kind: EventNoGH, Message: withoutGH, Description: report.Description})
	}
	if report.Pushed != "" {
		w.tellOnce("pushed", Event{Kind: EventPushed, Branch: report.Branch, Commit: report.After, Message: fmt.Sprintf("%s has %s", report.Pushed, report.After.Short())})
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

// tell passes on a run's event, unless it is of a state that every run finds.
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

// fileWatch signals when a branch or the clone's settings may have changed.
type fileWatch struct {
	changed chan struct{}
	events  *fsnotify.Watcher // nil where the system has none left
	folders []string
}

func watchFiles(s Session, names ...git.Branch) *fileWatch {
	common := s.Here().CommonDir
	f := &fileWatch{changed: make(chan struct{}, 1), folders: []string{filepath.Dir(clone.LocalPath(s.Here())), filepath.Join(common, "reftable")}}
	link, _ := s.Link()
	for _, name := range names {
		for _, ref := range []string{string(name.Ref()), "refs/remotes/" + cmp.Or(link.Name, "origin") + "/" + string(name)} {
			for dir := filepath.Dir(ref); dir != "."; dir = filepath.Dir(dir) {
				f.folders = append(f.folders, filepath.Join(common, dir))
			}
		}
	}
	if f.events, _ = fsnotify.NewWatcher(); f.events != nil {
		go f.forward()
	}
	return f
}

func (f *fileWatch) forward() {
	for open := true; open; {
		var event fsnotify.Event
		select {
		case event, open = <-f.events.Events:
		case _, open = <-f.events.Errors: // events were dropped
		}
		if strings.HasSuffix(event.Name, ".lock") {
			continue
		}
		select {
		case f.changed <- struct{}{}:
		default:
		}
	}
}

// arm watches those of the folders that exist, for git makes and removes them.
// It reports whether it watches any.
func (f *fileWatch) arm() (armed bool) {
	for _, folder := range f.folders {
		armed = f.events != nil && f.events.Add(folder) == nil || armed
	}
	return armed
}

func (f *fileWatch) close() {
	if f.events != nil {
		_ = f.events.Close()
	}
}
