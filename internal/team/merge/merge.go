package merge

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"github.com/gofrs/flock"

	"teamctl/internal/fail"
	"teamctl/internal/git"
	"teamctl/internal/team/branches"
	"teamctl/internal/team/state"
	"teamctl/worktree"
)

// merger is one run of Merge.
type merger struct {
	*Report
	s      Session
	opts   Options
	v      *state.View // as the run began
	merges worktree.TakeOptions
	base   git.Hash
	tip    git.Hash           // what the next batch is merged into
	mark   git.Hash           // the landed tip
	in     []state.HandoverID // those that tip has
	failed []state.HandoverID
	stuck  string // why nothing more can land in this run
	check  checker
}

// Run lands finished work in the order it was built. Each piece is merged in
// memory, audited and checked in a scratch worktree, and only then does the
// branch move, so a run can stop anywhere and be repeated. Work that fails goes
// back to its author, and the rest goes on. If only the push fails, it returns
// the report with the error.
func Run(ctx context.Context, s Session, opts Options) (*Report, error) {
	v, me, err := s.ReadAsActor(ctx)
	if err != nil {
		return nil, err
	}
	m := &merger{s: s, opts: opts, v: v, Report: &Report{Branch: cmp.Or(opts.Into, v.Charter.Base), DryRun: opts.DryRun, Work: []*Landing{}}}
	if err := m.admit(ctx, me); err != nil {
		return nil, err
	}
	if !opts.DryRun {
		unlock, err := lockMerge(s)
		if err != nil {
			return nil, err
		}
		defer unlock()
		worktree.SweepScratch(ctx, s.Here())
	}
	defer m.check.close()
	if err := m.begin(ctx); err != nil {
		return nil, err
	}
	open, err := state.Handovers.Open(m.v)
	if err != nil {
		return nil, err
	}
	batches, err := planMerge(ctx, s, m.v, slices.DeleteFunc(open, m.has), m.base)
	if err != nil {
		return nil, err
	}
	for i, b := range batches {
		if err := m.land(ctx, b, i+1, len(batches)); err != nil {
			return nil, err
		}
	}
	return m.Report, m.end(ctx)
}

func (m *merger) gathers() bool { return m.Branch != m.v.Charter.Base }

func (m *merger) has(h *state.Handover) bool { return slices.Contains(m.in, h.ID) }

func (m *merger) admit(ctx context.Context, me *state.Member) error {
	if !m.opts.DryRun {
		if err := fail.First(m.v.Charter.RequireLead(me, "merge"), branches.RequireNoOperation(ctx, m.s.Here())); err != nil {
			return err
		}
	}
	if !m.Branch.Valid() || m.Branch.Ref() == m.s.Team().Ref() || len(m.v.Charter.Names(func(o *state.Member) bool { return o.Branch == m.Branch })) > 0 {
		return fail.BadBranch.Errorf("work cannot be gathered on %q", m.Branch).Hintf("pass --into a branch of its own, such as review/%s", m.s.Team())
	}
	return nil
}

// lockMerge keeps two merges from running the check side by side. The lock dies
// with its process.
func lockMerge(s Session) (unlock func(), err error) {
	if err := os.MkdirAll(s.StateDir(), 0o777); err != nil {
		return nil, err
	}
	lock := flock.New(filepath.Join(s.StateDir(), "merge.lock"), flock.SetPermissions(0o666))
	if free, err := lock.TryLock(); !free {
		return nil, fail.First(err, fail.MergeRunning.Errorf("another `teamctl merge` is running").Hintf("wait for it, then run this again"))
	}
	return func() { _ = lock.Close() }, nil
}

// begin finds the base, closes what it already has, and finds where to go on from.
func (m *merger) begin(ctx context.Context) (err error) {
	s := m.s
	if m.opts.Push {
		if err := branches.FetchUpstreams(ctx, s, m.v.Charter.Base, m.Branch); err != nil {
			return err
		}
	}
	if m.v, err = s.ReadLocal(ctx); err != nil {
		return err
	}
	if m.base, err = branches.BaseTip(ctx, s, m.v); m.base == "" {
		return fail.First(err, fail.BaseMissing.Errorf("the base branch %s does not exist in this clone", m.v.Charter.Base).Hintf("%s", branches.HowToGetBase(ctx, s, m.v)))
	}
	if err := m.recognise(ctx); err != nil {
		return err
	}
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
	if m.gathers() && len(tips) > 0 {
		m.tip, err = worktree.Combine(ctx, s.Here(), tips[0], state.NonEmpty(append(tips[1:], m.mark, m.base)...), m.merges)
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
			return fail.First(err, fail.NothingToLand.Errorf("task %d has no unlanded work", id).Hintf("see what is unlanded with `teamctl merge --dry-run`"))
		}
		vouched = append(vouched, state.CommitsOf(own)...)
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
	m.mark, m.in = found.Tip, found.Handovers
	work, err := state.Collect(state.Handovers.Each(m.v, found.Handovers))
	if err != nil {
		return err
	}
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
	return m.record(ctx, found)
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
func (m *merger) end(ctx context.Context) (err error) {
	if m.gathers() {
		if m.Description, err = m.describe(); err != nil {
			return err
		}
	}
	if m.opts.DryRun {
		return nil
	}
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
	if err := m.catchUp(ctx); err != nil {
		return err
	}
	m.progressf("pushing %s", m.Branch)
	upstream, err := branches.PushBranch(ctx, m.s, v, m.Branch, true)
	if err == nil {
		m.Pushed = upstream.String()
	}
	return err
}
