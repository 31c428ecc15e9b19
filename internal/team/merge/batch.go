package merge

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"teamctl/internal/fail"
	"teamctl/internal/git"
	"teamctl/internal/sys/fault"
	"teamctl/internal/team/branches"
	"teamctl/internal/team/flow"
	"teamctl/internal/team/state"
	"teamctl/internal/words"
	"teamctl/ownership"
	"teamctl/worktree"
)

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
	landing.With = slices.DeleteFunc(state.TasksOf(b.all), func(id state.TaskID) bool { return id == first.Task })
	m.Work = append(m.Work, landing)
	held := func() (bool, error) {
		v, err := m.s.Read(ctx)
		if err == nil {
			landing.Reason, err = hold(v, b)
		}
		return landing.Reason != "" || err != nil, err
	}
	if held, err := held(); held {
		return err
	}
	if at := slices.IndexFunc(b.all, func(h *state.Handover) bool { return slices.Contains(m.failed, h.ID) }); at >= 0 {
		landing.Reason = "it was built on " + state.DescribeWork(b.all[at:at+1]) + ", which fails"
		return nil
	}
	if landing.Reason = m.stuck; m.stuck != "" {
		return nil
	}
	step := fmt.Sprintf("[%d/%d] %s", n, of, state.DescribeWork(b.own))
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
	commits := append(state.NonEmpty(m.mark), state.CommitsOf(b.all)...)
	undos, err := branches.UndosFor(ctx, m.s, m.v, commits, "")
	if err != nil {
		return "", err
	}
	for _, h := range b.own {
		m.merges.Messages[h.Commit] = fmt.Sprintf("Merge %s into %s: %s", state.DescribeWork(b.own), m.Branch, b.title)
	}
	tip, err := worktree.Combine(ctx, m.s.Here(), m.tip, append(undos, commits...), m.merges)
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
	shared := m.v.Fold(ownership.Of(m.v.Charter.Policy.Shared))
	for _, h := range b.all {
		changes, err := branches.ChangesOf(ctx, m.s, m.v, h)
		if err != nil {
			return err
		}
		held := m.v.Fold(state.RegionOf(h.Grants))
		foreign := slices.DeleteFunc(branches.PathsOf(changes), func(path string) bool {
			return held.Match(path) || shared.Match(path) || slices.Contains(h.Free, path) || slices.ContainsFunc(b.all, func(fix *state.Handover) bool {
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
	if now, err := m.s.Here().Repo().Resolve(ctx, string(m.Branch.Ref())); err != nil || now != m.After {
		return "", fail.First(err, fail.BaseMoved.Errorf("%s has moved during the merge", m.Branch).Hintf("run `teamctl merge` again"))
	}
	if tip != m.After {
		if err := worktree.Advance(ctx, m.s.Here(), m.Branch, m.After, tip); err != nil {
			return "", branches.ExplainConflict(err, "teamctl merge")
		}
		branches.Resetup(ctx, m.s, m.s.Here())
	}
	m.After = tip
	ids := make([]state.HandoverID, len(b.all))
	for i, h := range b.all {
		ids[i] = h.ID
	}
	if m.gathers() {
		return FateGathered, recordGathered(ctx, m.s, b, state.Gathering{Branch: m.Branch, Commit: tip, Handovers: ids})
	}
	return FateLanded, m.record(ctx, &branches.Arrival{Before: m.mark, Base: tip, Tip: tip, Handovers: ids})
}

func recordGathered(ctx context.Context, s Session, b *batch, g state.Gathering) error {
	return s.Decide(ctx, func(t *state.Txn) error {
		mark, err := t.Landed()
		if err != nil || slices.ContainsFunc(mark.Gathered, func(old state.Gathering) bool {
			return old.Branch == g.Branch && slices.Contains(old.Handovers, b.own[len(b.own)-1].ID)
		}) {
			return err
		}
		mark.Gathered = append(mark.Gathered, g)
		state.Put(t, state.LandedPath, mark)
		t.Tx.Pin(g.Commit)
		for _, id := range state.TasksOf(b.own) {
			t.AboutTask(id)
		}
		t.Describe(state.EventGather, "gather %s on %s", state.DescribeWork(b.own), g.Branch)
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
	return m.s.Decide(ctx, func(t *state.Txn) error {
		feedback := fmt.Sprintf("The work did not land: %s. %s", why.reason, why.advice)
		if others := slices.DeleteFunc(slices.Clone(b.all), func(h *state.Handover) bool { return slices.Contains(b.own, h) }); len(others) > 0 {
			feedback += fmt.Sprintf(" It goes together with %s, where the cause may lie.", state.DescribeWork(others))
		}
		if why.output != "" {
			feedback += "\nThe output ended with:\n" + why.output
		}
		task, err := flow.AddFollowUp(t, flow.FollowUp{Of: b.own[0].Task, Subject: b.title, Author: b.author(), Work: b.own, Paths: why.paths, Feedback: feedback})
		if err != nil {
			return err
		}
		landing.FollowUp = task.ID
		t.Describe(state.EventReopen, "send %s back as task %d: %s", state.DescribeWork(b.own), task.ID, why.cause.Code)
		if why.cause == fail.LandingConflict {
			return flow.Postpone(t, b.own, task)
		}
		return nil
	})
}
