package merge

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"teamctl/internal/git"
	"teamctl/internal/team/clone"
	"teamctl/internal/team/state"
	"teamctl/internal/words"
)

// line is batches merged one upon another, so that the last commit has them all.
type line []*batch

func (l line) trial() trial {
	return trial{commit: l[len(l)-1].tip, of: describeBatches(l), work: l}
}

func (l line) adds() (work []*state.Handover) {
	for _, b := range l {
		work = append(work, b.adds...)
	}
	return work
}

// errRestack means that work was reopened while it was being checked, so that
// what was merged on top of it must be merged again.
var errRestack = errors.New("the queue has changed")

// landAll decides the fate of every batch. Each round decides at least one.
func (m *merger) landAll(ctx context.Context, batches []*batch) error {
	for {
		todo := slices.DeleteFunc(slices.Clone(batches), (*batch).decided)
		if len(todo) == 0 && len(m.accused) == 0 {
			return nil
		}
		l, err := m.stack(ctx, todo)
		switch {
		case err != nil:
		case len(l) > 0:
			err = m.settle(ctx, l, todo)
		default:
			err = m.confirm(ctx)
		}
		if err != nil && !errors.Is(err, errRestack) {
			return err
		}
	}
}

// stack audits and merges all that is ready. A batch that conflicts waits for
// the next round unless it comes first: what it conflicts with may never land.
func (m *merger) stack(ctx context.Context, todo []*batch) (l line, err error) {
	holds, err := m.holds(ctx)
	if err != nil {
		return nil, err
	}
	pile, err := m.pile(ctx, m.tip, todo)
	if err != nil {
		return nil, err
	}
	stacked, waiting := handoverSet{}, handoverSet{}
	for _, b := range m.accused {
		waiting.add(b.own)
	}
	for _, b := range todo {
		if m.has(b.own[0]) {
			b.skipped = true // it came with a batch that was built on it
			continue
		}
		if stacked.has(b.own[0]) {
			continue
		}
		b.bring(func(h *state.Handover) bool { return m.has(h) || stacked.has(h) })
		if slices.ContainsFunc(b.adds, waiting.has) {
			waiting.add(b.own)
			continue
		}
		if held, err := m.hold(holds, b); err != nil {
			return nil, err
		} else if held {
			continue
		}
		m.progressf("%s %s: merging", b.place, state.DescribeWork(b.own))
		onto := pile.Tip
		if err = m.audit(ctx, b); err == nil {
			b.tip, err = m.addTo(ctx, pile, b)
		}
		if err == nil {
			err = m.judgeAgain(ctx, holds, b, onto)
		}
		switch why, isSetback := errors.AsType[*rebuff](err); {
		case err == nil:
			l = append(l, b)
			stacked.add(b.adds)
		case !isSetback:
			return nil, err
		case why.conflicts() && len(l) > 0:
			waiting.add(b.own)
		default:
			b.fail(why)
			waiting.add(b.own) // the next round finds the follow-up
			if err := m.sendBack(ctx, b); err != nil {
				return nil, err
			}
		}
	}
	return l, nil
}

// settle checks a whole line at once. If that fails, it lands what comes before
// the first batch at fault, and leaves what comes after to the next round.
func (m *merger) settle(ctx context.Context, l line, todo []*batch) error {
	if l.trial().commit == m.tip {
		return m.advance(ctx, l)
	}
	if passed, err := m.passes(ctx, l.trial(), twice); err != nil {
		return err
	} else if passed {
		return m.advance(ctx, l)
	}
	if sound, err := m.baseIsSound(ctx); err != nil {
		return err
	} else if !sound {
		return m.seekMender(ctx, l)
	}
	culprit, err := bisect(len(l),
		func(from, to, tries int) (bool, error) {
			passed, err := m.passes(ctx, l[from:to].trial(), tries)
			if err == nil && passed {
				err = m.advance(ctx, l[from:to])
			}
			return passed, err
		})
	if err != nil || culprit == len(l) {
		return err
	}
	b, err := m.culpritIn(ctx, l[culprit], todo)
	if err != nil {
		return err
	}
	return m.accuse(ctx, b)
}

// bisect finds the first of n steps that fails for good, given that all of them
// together have failed twice. It returns n if those failures were flakes. The
// function land tries the steps from one up to another, on top of those before.
func bisect(n int, land func(from, to, tries int) (bool, error)) (int, error) {
	good, bad := 0, n
	for good < n {
		next, tries := (good+bad+1)/2, once
		if next == bad {
			tries = twice
		}
		if next == n && n > 1 {
			tries++ // all the rest has passed since, which is what a flake looks like
		}
		switch passed, err := land(good, next, tries); {
		case err != nil:
			return 0, err
		case passed && next == bad:
			good, bad = next, n
		case passed:
			good = next
		case next == bad:
			return good, nil
		default:
			bad = next
		}
	}
	return n, nil
}

// passes asks the judge. A pass also shows that the check itself works, and so
// confirms the failures before it.
func (m *merger) passes(ctx context.Context, t trial, tries int) (bool, error) {
	passed, err := m.judge.passes(ctx, t, tries)
	if err != nil {
		return false, err
	}
	return passed, m.sendBackConfirmed(ctx)
}

// advance lands a line that has passed, unless some of it was reopened meanwhile.
func (m *merger) advance(ctx context.Context, l line) error {
	if m.judge.runs > 0 && m.checker.Command != "" {
		holds, err := m.holds(ctx)
		if err != nil {
			return err
		}
		for _, b := range l {
			if held, err := m.hold(holds, b); err != nil {
				return err
			} else if held {
				return errRestack
			}
		}
	}
	fate, err := m.move(ctx, l)
	if err != nil {
		return err
	}
	for _, b := range l {
		m.in.add(b.adds)
		m.landed, b.Outcome = append(m.landed, b), fate
		if b.tip == m.tip && m.gathers() {
			continue // an earlier merge gathered it
		}
		m.tip = b.tip
		if !m.opts.DryRun {
			m.Broken = nil
			clone.ForgetBreakage(m.s)
		}
		m.tellOf(b.Landing)
	}
	return nil
}

func tasksIn(batches []*batch) []state.TaskID {
	ids := []state.TaskID{}
	for _, b := range batches {
		ids = append(ids, state.TasksOf(b.own)...)
	}
	return ids
}

func describeBatches(batches []*batch) string {
	const most = 10
	var work []*state.Handover
	for _, b := range batches[:min(most, len(batches))] {
		work = append(work, b.own...)
	}
	if len(batches) > most {
		return fmt.Sprintf("%s and %s", state.DescribeWork(work), words.Count(len(batches)-most, "other"))
	}
	return state.DescribeWork(work)
}

// handoverSet is a set of handovers.
type handoverSet map[state.HandoverID]bool

func (set handoverSet) has(h *state.Handover) bool { return set[h.ID] }

func (set handoverSet) add(work []*state.Handover) {
	for _, h := range work {
		set[h.ID] = true
	}
}

func revisions(commits ...git.Hash) (revs []string) {
	for _, commit := range commits {
		revs = append(revs, string(commit))
	}
	return revs
}
