package merge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"teamctl/internal/fail"
	"teamctl/internal/git"
	"teamctl/internal/team/branches"
	"teamctl/internal/team/checkout"
	"teamctl/internal/team/clone"
	"teamctl/internal/team/state"
	"teamctl/worktree"
)

// merger lands work on the base, or gathers it on one other branch.
type merger struct {
	*Report
	s       Session
	opts    Options
	lock    *clone.MergeLock // nil in a dry run
	v       *state.View      // as the merge began
	backlog *branches.Backlog
	merges  worktree.TakeOptions
	checker *checkout.Checker
	judge   judge
	vouch   func(context.Context) ([]git.Hash, error) // for what else the base has; may be nil

	base      git.Hash
	start     git.Hash // what the first batch is merged into
	tip       git.Hash // what the next one is
	mark      git.Hash // the landed tip
	startMark git.Hash // what that was at start
	stackTip  git.Hash // of the team's stack, if that is the branch
	stacks    bool     // the branch is to become the stack

	footing []state.Gathering // on other branches, of the work that this one's was built on

	in       handoverSet // those that the base has, or that this merge has added to tip
	gathered handoverSet // those that start has from earlier merges
	landed   []*batch    // between start and tip
	failed   handoverSet
	accused  []*batch // they have failed, and have yet to be sent back

	clashes         bool        // the branch conflicts with the base, and goes on without it
	convention      *convention // once a commit message has needed it
	upstreamAtStart git.Hash    // of the base, where that is pushed
	pushedAhead     git.Hash    // what the remote was given before the branch here
	pushFailure     error       // of that attempt
}

// mostAttempts is how often one command starts again because the branch has moved under it.
const mostAttempts = 5

// Run lands finished work in the order it was built. All that is ready is
// audited, merged in memory and checked at once in another worktree, and only
// then does the branch move, so a merge can stop anywhere and be repeated. Work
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
		if lock, err = takeOver(ctx, s); err != nil {
			return nil, err
		}
		defer lock.Unlock()
	}
	var earlier *Report
	for attempt := 1; ; attempt++ {
		m, err := newMerger(s, v, opts, lock)
		if err != nil {
			return nil, err
		}
		admitted, err := branches.AdmitBase(ctx, s, v, opts.PR || m.gathers(), opts.PR || opts.Push)
		if err != nil && !opts.DryRun {
			return earlier, err
		}
		report, err := m.run(admitted)
		m.continues(earlier)
		// A watch starts again by itself, without the lock meanwhile.
		if !fail.BaseMoved.Is(err) || opts.watching || attempt == mostAttempts {
			return report, err
		}
		s.Notef("%s; starting again on what it has become", fail.Explain(err).Message)
		earlier = m.Report
		opts.Landed = nil // it is recorded
	}
}

// takeOver makes this process the clone's only merge, and clears up after one that was killed.
func takeOver(ctx context.Context, s Session) (*clone.MergeLock, error) {
	if err := branches.RequireNoOperation(ctx, s.Here()); err != nil {
		return nil, err
	}
	lock, err := clone.LockMerge(ctx, s)
	if err != nil {
		return nil, err
	}
	s.RecoverCheckout(ctx, time.Minute) // its git may still be at work
	worktree.SweepScratch(ctx, s.Here())
	return lock, nil
}

func newMerger(s Session, v *state.View, opts Options, lock *clone.MergeLock) (*merger, error) {
	local, err := s.Local()
	m := &merger{
		Report: &Report{Branch: opts.branch(v), DryRun: opts.DryRun, Work: []*Landing{}},
		s:      s, opts: opts, lock: lock, v: v, in: handoverSet{}, failed: handoverSet{},
		checker: &checkout.Checker{Command: local.Merge.Check, Limit: local.Merge.Timeout, Output: opts.Output, Progress: opts.Progress},
	}
	if opts.watching {
		m.checker.Limit = cmp.Or(m.checker.Limit, checkout.UnwatchedLimit)
	}
	m.judge, m.stacks = m.newJudge(), opts.stacks(v)
	return m, err
}

func (m *merger) run(ctx context.Context) (*Report, error) {
	if m.opts.PR {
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
func (m *merger) land(ctx context.Context, batches []*batch) (err error) {
	m.start, m.startMark, m.checker.SetUpAt = m.tip, m.mark, m.tip
	mark, err := m.v.Landed()
	if err != nil {
		return err
	}
	m.stackTip = mark.StackedOn(m.Branch)
	if m.gathered, err = m.gatheredEarlier(ctx, mark); err != nil {
		return err
	}
	for i, b := range batches {
		b.place = fmt.Sprintf("[%d/%d]", i+1, len(batches))
	}
	known := clone.BreakageNow(m.s)
	mayBeMended := known != nil && known.Commit != m.tip
	if mayBeMended && len(batches) == 0 && !m.opts.DryRun {
		clone.ForgetBreakage(m.s)
	}
	err = m.landAll(ctx, batches)
	for _, b := range batches {
		if b.skipped || b.Outcome == FateHeld && m.has(b.own[0]) {
			m.cameAlong(b)
		} else {
			m.Work = append(m.Work, b.Landing)
		}
	}
	return err
}

// gatheredEarlier finds the handovers that the branch has from earlier merges, perhaps as copies.
func (m *merger) gatheredEarlier(ctx context.Context, mark *state.Landed) (handoverSet, error) {
	ours := slices.DeleteFunc(slices.Clone(mark.Gathered), func(g state.Gathering) bool { return g.Branch != m.Branch })
	ours = append(ours, m.footing...)
	var commits []git.Hash
	for _, g := range ours {
		commits = append(commits, g.Commit)
	}
	lost, err := m.s.Here().Repo().Beyond(ctx, commits, string(m.start))
	there := handoverSet{}
	for _, g := range ours {
		for _, id := range g.Handovers {
			there[id] = there[id] || !lost.Has(g.Commit)
		}
	}
	return there, err
}

// cameAlong reports a batch that went in as a part of another, if it did so whole.
func (m *merger) cameAlong(b *batch) {
	at := slices.IndexFunc(m.landed, func(carrier *batch) bool { return slices.Contains(carrier.adds, b.own[0]) })
	if at < 0 || !state.Every(b.own, m.has) {
		return
	}
	carrier := m.landed[at]
	b.Outcome, b.Reason = carrier.Outcome, ""
	b.With = tasksBesides(carrier.adds, b.Task)
	m.Work = append(m.Work, b.Landing)
	if m.After != m.Before {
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
	isMembers := len(v.Charter.Names(func(o *state.Member) bool { return o.Branch == branch })) > 0
	if !branch.Valid() || branch.Ref() == s.Team().Ref() || isMembers {
		return fail.BadBranch.Errorf("work cannot be gathered on %q", branch).
			Hintf("pass --into a branch of its own, such as review/%s", s.Team())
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
	if m.pushesBase() {
		if err := m.rejoinUpstream(ctx); err != nil {
			return err
		}
	}
	if m.base, err = branches.BaseTip(ctx, s, m.v); err != nil {
		return err
	}
	if m.base == "" {
		return fail.NoBase.Errorf("the base branch %s does not exist in this clone", m.v.Charter.Base).
			Hintf("%s", branches.HowToGetBase(ctx, s, m.v))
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
	m.merges.Trial = m.opts.DryRun
	if m.Before, err = s.Here().Repo().Resolve(ctx, string(m.Branch.Ref())); err != nil {
		return err
	}
	m.tip, m.After = m.base, m.Before
	if !m.gathers() {
		return nil
	}
	tips, err := s.Here().Repo().BranchAndUpstream(ctx, m.Branch)
	// A branch that has been squashed starts afresh.
	tips = slices.DeleteFunc(tips, func(tip git.Hash) bool { return branches.Superseded(ctx, s, tip) })
	if err != nil {
		return err
	}
	if len(tips) == 0 {
		return m.startOnFooting(ctx)
	}
	landed, err := branches.LandedFor(ctx, s, &state.Landed{Base: m.base, Tip: m.mark}, m.base, tips...)
	if err != nil {
		return err
	}
	m.tip, err = worktree.Combine(ctx, s.Here(), tips[0], append(tips[1:], landed, m.base), m.merges)
	if isConflict(err) && m.opts.PR {
		m.clashes = true // a follow-up settles it
		m.tip, err = worktree.Combine(ctx, s.Here(), tips[0], tips[1:], m.merges)
	}
	if isConflict(err) {
		return fail.MergeConflict.Errorf("%s does not merge with %s: %v", m.Branch, m.v.Charter.Base, err).
			Hintf("merge them by hand on %s, or pass --into a new branch", m.Branch)
	}
	return err
}

// startOnFooting begins a new branch with the commits that other pull requests have of
// its dependencies. Copies of its own would clash with the base once those are merged.
func (m *merger) startOnFooting(ctx context.Context) error {
	var commits []git.Hash
	for _, g := range m.footing {
		commits = append(commits, g.Commit)
	}
	if len(commits) == 0 {
		return nil
	}
	tip, err := worktree.Combine(ctx, m.s.Here(), m.base, commits, m.merges)
	if isConflict(err) {
		return nil // the work itself has settled that
	}
	m.tip = tip
	return err
}

func isConflict(err error) bool {
	_, conflict := errors.AsType[*worktree.ConflictError](err)
	return conflict
}

// end tidies up, describes what was gathered and pushes it.
func (m *merger) end(ctx context.Context, batches []*batch) error {
	if m.gathers() {
		there := slices.DeleteFunc(batches, func(b *batch) bool { return b.Outcome != FateGathered && b.Outcome != FateReady })
		account, err := m.describe(m.v, there)
		if err != nil {
			return err
		}
		m.Description = account.standalone()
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
