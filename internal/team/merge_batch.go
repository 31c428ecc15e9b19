package team

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"teamctl/internal/fail"
	"teamctl/internal/fault"
	"teamctl/internal/git"
	"teamctl/internal/words"
	"teamctl/ownership"
	"teamctl/worktree"
)

// EventGather is finished work being put on a branch for a pull request.
const EventGather Event = "gather"

// setback is a batch's own fault, which goes back to its author.
type setback struct {
	cause          fail.Cause
	reason, output string
	advice         string
	paths          []string // that the follow-up needs besides the batch's own
}

func (s *setback) Error() string { return s.reason }

func (m *merger) progressf(format string, args ...any) {
	if m.opts.Progress != nil {
		m.opts.Progress(fmt.Sprintf(format, args...))
	}
}

// land tries one batch and adds its outcome to the report. An error ends the run.
func (m *merger) land(ctx context.Context, b *batch, n, of int) error {
	first := b.own[0]
	if m.has(first) {
		return nil // it and an earlier batch were built on each other
	}
	b.all = slices.DeleteFunc(b.all, m.has)
	landing := &Landing{Task: first.Task, Subject: b.title, Author: b.author(), Outcome: FateHeld}
	landing.With = slices.DeleteFunc(tasksOf(b.all), func(id TaskID) bool { return id == first.Task })
	m.Work = append(m.Work, landing)
	held := func() (bool, error) {
		v, err := m.s.read(ctx)
		if err == nil {
			landing.Reason, err = v.hold(b)
		}
		return landing.Reason != "" || err != nil, err
	}
	if held, err := held(); held {
		return err
	}
	if at := slices.IndexFunc(b.all, func(h *handover) bool { return slices.Contains(m.failed, h.ID) }); at >= 0 {
		landing.Reason = "it was built on " + describeWork(b.all[at:at+1]) + ", which fails"
		return nil
	}
	if landing.Reason = m.stuck; m.stuck != "" {
		return nil
	}
	step := fmt.Sprintf("[%d/%d] %s", n, of, describeWork(b.own))
	m.progressf("%s: merging", step)
	tip, err := m.try(ctx, b, step)
	if setback, ok := errors.AsType[*setback](err); ok {
		return m.fail(ctx, b, landing, setback)
	}
	if err != nil {
		return err
	}
	if m.check.used() {
		if held, err := held(); held {
			return err
		}
	}
	if landing.Outcome, err = m.advance(ctx, b, tip); err != nil {
		return err
	}
	for _, h := range b.all {
		m.in = append(m.in, h.ID)
	}
	m.tip = tip
	return nil
}

// try audits, merges and checks a batch, and returns the commit that has it.
func (m *merger) try(ctx context.Context, b *batch, step string) (git.Hash, error) {
	if err := m.audit(ctx, b); err != nil {
		return "", err
	}
	commits := append(known(m.mark), commitsOf(b.all)...)
	undos, err := m.s.undosFor(ctx, m.v, commits, "")
	if err != nil {
		return "", err
	}
	for _, h := range b.own {
		m.merges.Messages[h.Commit] = fmt.Sprintf("Merge %s into %s: %s", describeWork(b.own), m.Branch, b.title)
	}
	tip, err := worktree.Combine(ctx, m.s.here, m.tip, append(undos, commits...), m.merges)
	if conflict, ok := errors.AsType[*worktree.ConflictError](err); ok {
		return "", &setback{
			cause: fail.LandingConflict, reason: fmt.Sprintf("it does not merge into %s: %v", m.Branch, conflict), output: conflict.Output, paths: conflict.Paths,
			advice: words.Sprintf("Run `git merge %s --ff --no-edit`, settle the conflict and commit. If your clone lacks that commit, have the lead push %s.", m.tip.Short(), m.Branch),
		}
	}
	if err != nil || m.opts.DryRun || tip == m.tip {
		return tip, err
	}
	err = m.check.run(ctx, m, tip, step)
	if failure, ok := errors.AsType[*worktree.CommandError](err); ok {
		setback := &setback{
			cause: fail.CheckFailed, reason: words.Sprintf("`%s` exited with status %d", failure.Command, failure.ExitCode), output: failure.Output,
			advice: "Make the check pass with new commits.",
		}
		// One broken base or command must not send every task back.
		if m.check.passed != m.tip && m.check.run(ctx, m, m.tip, string(m.Branch)+" without it") != nil {
			if failure.ExitCode == 126 || failure.ExitCode == 127 { // the shell's codes for a program that it cannot run
				return "", fail.First(ctx.Err(), fail.CheckFailed.Errorf("the check `%s` cannot be run: %s", failure.Command, failure.Output).
					Hintf("nothing was sent back; correct it with `teamctl config set merge.check COMMAND`, then run `teamctl merge` again"))
			}
			m.stuck = fmt.Sprintf("the check fails on %s as it is", m.Branch)
			setback.reason += ", and fails without this work too"
		}
		return "", fail.First(ctx.Err(), setback)
	}
	return tip, err
}

// audit checks the commits again, against this clone's base and the patterns
// that were held. A follow-up answers for the files that it has changed.
func (m *merger) audit(ctx context.Context, b *batch) error {
	shared := m.v.fold(ownership.Of(m.v.charter.Policy.Shared))
	for _, h := range b.all {
		changes, err := m.s.changesOf(ctx, m.v, h)
		if err != nil {
			return err
		}
		held := m.v.fold(regionOf(h.Grants))
		foreign := slices.DeleteFunc(pathsOf(changes), func(path string) bool {
			return held.Match(path) || shared.Match(path) || slices.Contains(h.Free, path) || slices.ContainsFunc(b.all, func(fix *handover) bool {
				return slices.Contains(h.FollowUps, fix.Task) && slices.Contains(fix.Files, path)
			})
		})
		if len(foreign) > 0 {
			return &setback{
				cause: fail.AuditFailed, reason: fmt.Sprintf("%s's commits change files that it did not hold: %s", h.Member, words.Some(foreign)), paths: foreign,
				advice: "Take those changes back with a new commit.",
			}
		}
	}
	return nil
}

// advance moves the branch, and then says so on the bus. If it stops between
// the two, the next run recognises the work.
func (m *merger) advance(ctx context.Context, b *batch, tip git.Hash) (Fate, error) {
	if m.opts.DryRun {
		return FateReady, nil
	}
	if err := fault.Step("move " + string(m.Branch)); err != nil {
		return "", err
	}
	if now, err := m.s.here.Repo().Resolve(ctx, string(m.Branch.Ref())); err != nil || now != m.After {
		return "", fail.First(err, fail.BaseMoved.Errorf("%s has moved during the merge", m.Branch).Hintf("run `teamctl merge` again"))
	}
	if tip != m.After {
		if err := worktree.Advance(ctx, m.s.here, m.Branch, m.After, tip); err != nil {
			return "", explainConflict(err, "teamctl merge")
		}
		m.s.resetup(ctx, m.s.here)
	}
	m.After = tip
	ids := make([]HandoverID, len(b.all))
	for i, h := range b.all {
		ids[i] = h.ID
	}
	if m.gathers() {
		return FateGathered, m.s.recordGathered(ctx, b, gathering{Branch: m.Branch, Commit: tip, Handovers: ids})
	}
	return FateLanded, m.record(ctx, &arrival{before: m.mark, base: tip, tip: tip, handovers: ids})
}

func (s *Session) recordGathered(ctx context.Context, b *batch, g gathering) error {
	return s.decide(ctx, func(t *txn) error {
		mark, err := t.landed()
		if err != nil || slices.ContainsFunc(mark.Gathered, func(old gathering) bool {
			return old.Branch == g.Branch && slices.Contains(old.Handovers, b.own[len(b.own)-1].ID)
		}) {
			return err
		}
		mark.Gathered = append(mark.Gathered, g)
		put(t, landedPath, mark)
		t.tx.Pin(g.Commit)
		for _, id := range tasksOf(b.own) {
			t.aboutTask(id)
		}
		t.describe(EventGather, "gather %s on %s", describeWork(b.own), g.Branch)
		return nil
	})
}

// fail reports a setback, and sends the batch back to its author.
func (m *merger) fail(ctx context.Context, b *batch, landing *Landing, why *setback) error {
	landing.Outcome, landing.Code, landing.Reason, landing.Output = FateFailed, why.cause.Code, why.reason, why.output
	landing.cause = why.cause
	for _, h := range b.own {
		m.failed = append(m.failed, h.ID)
	}
	if m.opts.DryRun {
		return nil
	}
	return m.s.decide(ctx, func(t *txn) error {
		feedback := fmt.Sprintf("The work did not land: %s. %s", why.reason, why.advice)
		if others := slices.DeleteFunc(slices.Clone(b.all), func(h *handover) bool { return slices.Contains(b.own, h) }); len(others) > 0 {
			feedback += fmt.Sprintf(" It goes together with %s, where the cause may lie.", describeWork(others))
		}
		if why.output != "" {
			feedback += "\nThe output ended with:\n" + why.output
		}
		task, err := t.followUp(followUp{of: b.own[0].Task, subject: b.title, author: b.author(), work: b.own, paths: why.paths, feedback: feedback})
		if err != nil {
			return err
		}
		landing.FollowUp = task.ID
		t.describe(EventReopen, "send %s back as task %d: %s", describeWork(b.own), task.ID, why.cause.Code)
		if why.cause == fail.LandingConflict {
			return t.postpone(b.own, task)
		}
		return nil
	})
}
