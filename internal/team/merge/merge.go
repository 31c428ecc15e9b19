package merge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"teamctl/internal/fail"
	"teamctl/internal/git"
	"teamctl/internal/team/branches"
	"teamctl/internal/team/checkout"
	"teamctl/internal/team/clone"
	"teamctl/internal/team/state"
	"teamctl/worktree"
)

// merger lands work on one branch.
type merger struct {
	*Report
	s       Session
	opts    Options
	lock    *clone.MergeLock // nil in a dry run
	v       *state.View      // as the run began
	backlog *branches.Backlog
	merges  worktree.TakeOptions
	base    git.Hash
	start   git.Hash    // what the first batch is merged into
	tip     git.Hash    // what the next one is
	mark    git.Hash    // the landed tip
	in      handoverSet // those that tip has
	landed  []*batch    // between start and tip
	failed  handoverSet
	accused []*batch // they have failed, and have yet to be sent back
	checker *checkout.Checker
	judge   judge
	vouch   func(context.Context) ([]git.Hash, error) // for what else the base has; may be nil
	clashes bool                                      // the branch conflicts with the base, and goes on without it
}

// Run lands finished work in the order it was built. All that is ready is
// audited, merged in memory and checked at once in a scratch worktree, and only
// then does the branch move, so a run can stop anywhere and be repeated. Work
// that fails goes back to its author, and the rest goes on. If only the push
// fails, it returns the report with the error.
func Run(ctx context.Context, s Session, opts Options) (*Report, error) {
	v, me, err := s.ReadAsActor(ctx)
	if err != nil {
		return nil, err
	}
	if err := admit(s, v, me, opts); err != nil {
		return nil, err
	}
	var lock *clone.MergeLock
	if !opts.DryRun {
		if err := branches.RequireNoOperation(ctx, s.Here()); err != nil {
			return nil, err
		}
		if lock, err = clone.LockMerge(ctx, s); err != nil {
			return nil, err
		}
		defer lock.Unlock()
		worktree.SweepScratch(ctx, s.Here())
	}
	m, err := newMerger(s, v, opts, lock)
	if err != nil {
		return nil, err
	}
	defer m.checker.Close()
	if opts.PR {
		return m.propose(ctx)
	}
	batches, err := m.plan(ctx)
	if err == nil {
		err = m.land(ctx, batches)
	}
	if err != nil {
		return nil, err
	}
	return m.Report, m.end(ctx, batches)
}

func newMerger(s Session, v *state.View, opts Options, lock *clone.MergeLock) (*merger, error) {
	local, err := s.Local()
	m := &merger{
		Report: &Report{Branch: opts.branch(v), DryRun: opts.DryRun, Work: []*Landing{}},
		s:      s, opts: opts, lock: lock, v: v, in: handoverSet{}, failed: handoverSet{},
		checker: &checkout.Checker{Command: local.Merge.Check, Limit: local.Merge.Timeout, Output: opts.Output},
	}
	if opts.watching {
		m.checker.Limit = cmp.Or(m.checker.Limit, checkout.UnwatchedLimit)
	}
	m.judge = judge{run: m.runCheck, flaked: m.noteFlake, verdicts: map[git.Hash]*verdict{}}
	return m, err
}

// plan closes what the base has already, and orders the rest.
func (m *merger) plan(ctx context.Context) ([]*batch, error) {
	if err := m.begin(ctx); err != nil {
		return nil, err
	}
	open, err := state.Handovers.Open(m.v)
	if err != nil {
		return nil, err
	}
	batches, err := planMerge(ctx, m.s, m.v, slices.DeleteFunc(open, m.has), m.base)
	if err != nil {
		return nil, err
	}
	if m.backlog, err = branches.ReadBacklog(ctx, m.s, m.v, m.mark); err != nil {
		return nil, err
	}
	return m.choose(batches)
}

// land adds the fate of each batch to the report.
func (m *merger) land(ctx context.Context, batches []*batch) error {
	// Set-up runs on the branch as it is, so that its failure is never a task's.
	m.start, m.checker.SetUpAt = m.tip, m.tip
	for i, b := range batches {
		b.place = fmt.Sprintf("[%d/%d]", i+1, len(batches))
	}
	if known := clone.BreakageNow(m.s); len(batches) == 0 && !m.opts.DryRun && known != nil && known.Commit != m.tip {
		clone.ForgetBreakage(m.s)
	}
	err := m.landAll(ctx, batches)
	for _, b := range batches {
		if b.skipped || b.Outcome == FateHeld && m.has(b.own[0]) {
			m.cameAlong(b)
		} else {
			m.Work = append(m.Work, b.Landing)
		}
	}
	return err
}

// cameAlong reports a batch that went in as a part of another, if it did so whole.
func (m *merger) cameAlong(b *batch) {
	at := slices.IndexFunc(m.landed, func(carrier *batch) bool { return slices.Contains(carrier.adds, b.own[0]) })
	if at < 0 || !state.Every(b.own, m.has) {
		return
	}
	carrier := m.landed[at]
	b.Outcome, b.Reason = carrier.Outcome, ""
	b.With = slices.DeleteFunc(state.TasksOf(carrier.adds), func(id state.TaskID) bool { return id == b.Task })
	if m.Work = append(m.Work, b.Landing); m.After != m.Before {
		m.tellOf(b.Landing)
	}
}

func (m *merger) gathers() bool { return m.Branch != m.v.Charter.Base }

func (m *merger) has(h *state.Handover) bool { return m.in.has(h) }

func (m *merger) progressf(format string, args ...any) {
	if m.opts.Progress != nil {
		m.opts.Progress(fmt.Sprintf(format, args...))
	}
}

// admit refuses a merge that could never work.
func admit(s Session, v *state.View, me *state.Member, opts Options) error {
	if !opts.DryRun {
		if err := v.Charter.RequireLead(me, "merge"); err != nil {
			return err
		}
	}
	branch := opts.branch(v)
	if !branch.Valid() || branch.Ref() == s.Team().Ref() || len(v.Charter.Names(func(o *state.Member) bool { return o.Branch == branch })) > 0 {
		return fail.BadBranch.Errorf("work cannot be gathered on %q", branch).Hintf("pass --into a branch of its own, such as review/%s", s.Team())
	}
	return nil
}

// begin finds the base, closes what it already has, and finds where to go on from.
func (m *merger) begin(ctx context.Context) (err error) {
	s := m.s
	if m.opts.Push || m.opts.PR {
		if err := branches.FetchUpstreams(ctx, s, m.v.Charter.Base, m.Branch); err != nil {
			return err
		}
	}
	if m.v, err = s.ReadLocal(ctx); err != nil {
		return err
	}
	if m.base, err = branches.BaseTip(ctx, s, m.v); m.base == "" {
		return fail.First(err, fail.NoBase.Errorf("the base branch %s does not exist in this clone", m.v.Charter.Base).Hintf("%s", branches.HowToGetBase(ctx, s, m.v)))
	}
	if err := m.recognise(ctx); err != nil {
		return err
	}
	return m.openBranch(ctx)
}

// openBranch finds the commit into which the first batch is merged.
func (m *merger) openBranch(ctx context.Context) (err error) {
	s := m.s
	if m.merges, err = branches.MergeOptions(s, m.v, s.Me(), m.Branch); err != nil {
		return err
	}
	tips, err := s.Here().Repo().BranchAndUpstream(ctx, m.Branch)
	if err != nil {
		return err
	}
	if m.Before, err = s.Here().Repo().Resolve(ctx, string(m.Branch.Ref())); err != nil {
		return err
	}
	m.tip, m.After = m.base, m.Before
	if !m.gathers() {
		return nil
	}
	// A branch that has been squashed starts afresh.
	if tips = slices.DeleteFunc(tips, func(tip git.Hash) bool { return branches.Superseded(ctx, s, tip) }); len(tips) > 0 {
		var landed git.Hash
		if landed, err = branches.LandedFor(ctx, s, &state.Landed{Base: m.base, Tip: m.mark}, m.base, tips...); err != nil {
			return err
		}
		m.tip, err = worktree.Combine(ctx, s.Here(), tips[0], append(tips[1:], landed, m.base), m.merges)
		if _, conflict := errors.AsType[*worktree.ConflictError](err); conflict && m.opts.PR {
			m.clashes = true // a follow-up settles it
			m.tip, err = worktree.Combine(ctx, s.Here(), tips[0], tips[1:], m.merges)
		}
		if conflict, ok := errors.AsType[*worktree.ConflictError](err); ok {
			return fail.MergeConflict.Errorf("%s does not merge with %s: %v", m.Branch, m.v.Charter.Base, conflict).
				Hintf("merge them by hand on %s, or pass --into a new branch", m.Branch)
		}
	}
	return err
}

// recognise closes the work that reached the base some other way: by a pull
// request, by hand, or in a run that was interrupted.
func (m *merger) recognise(ctx context.Context) error {
	var vouched []git.Hash
	for _, id := range m.opts.Landed {
		own, err := m.v.HandoversOf(id)
		if len(own) == 0 {
			return fail.First(err, nothingToLand(id))
		}
		vouched = append(vouched, state.CommitsOf(own)...)
	}
	if m.vouch != nil {
		merged, err := m.vouch(ctx)
		if err != nil {
			return err
		}
		vouched = append(vouched, merged...)
	}
	mark, err := m.v.Landed()
	if err != nil {
		return err
	}
	m.mark = mark.Tip
	found, err := branches.FindLanded(ctx, m.s, m.v, m.base, vouched...)
	if found == nil {
		return err
	}
	m.mark = found.Tip
	work, err := state.Collect(state.Handovers.Each(m.v, found.Handovers))
	if err != nil {
		return err
	}
	m.in.add(work)
	for _, h := range work {
		landing := &Landing{Task: h.Task, Subject: firstLine(h.Summary), Author: h.Member, Outcome: FateRecognised, With: []state.TaskID{}}
		if task, _ := state.Tasks.Get(m.v, h.Task); task != nil {
			landing.Subject = task.Subject
		}
		if h.Task == 0 || !slices.ContainsFunc(m.Work, func(l *Landing) bool { return l.Task == h.Task }) {
			m.Work = append(m.Work, landing)
		}
	}
	if m.opts.DryRun {
		return nil
	}
	if err := m.record(ctx, found); err != nil {
		return err
	}
	for _, landing := range m.Work {
		m.opts.tell(eventOf(landing, m.v.Charter.Base, m.base))
	}
	return nil
}

// record closes work that the base has. A teammate may have noticed some of it
// first, and then the rest is looked for again.
func (m *merger) record(ctx context.Context, found *branches.Arrival) error {
	for tries := 3; ; tries-- {
		m.mark = found.Tip
		if err := branches.RecordLanded(ctx, m.s, found); !fail.LandingRaced.Is(err) || tries == 0 {
			return err
		}
		v, err := m.s.ReadLocal(ctx)
		if err != nil {
			return err
		}
		mark, err := v.Landed()
		if err != nil {
			return err
		}
		m.mark = mark.Tip
		if found, err = branches.FindLanded(ctx, m.s, v, found.Base, found.Tip); found == nil {
			return err
		}
	}
}

// end tidies up, describes what was gathered and pushes it.
func (m *merger) end(ctx context.Context, batches []*batch) (err error) {
	if m.gathers() {
		there := slices.DeleteFunc(batches, func(b *batch) bool { return b.Outcome != FateGathered && b.Outcome != FateReady })
		if m.Description, err = m.describe(there); err != nil {
			return err
		}
	}
	if m.opts.DryRun {
		return nil
	}
	defer branches.Tidy(ctx, m.s)
	if !m.gathers() {
		m.base = m.tip
	}
	v, err := m.s.ReadLocal(ctx)
	if err == nil {
		err = branches.CloseParkings(ctx, m.s, v, m.base)
	}
	if err != nil || !m.opts.Push || m.After == "" {
		return err
	}
	return m.push(ctx)
}
