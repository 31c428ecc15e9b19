package merge

import (
	"context"
	"fmt"
	"slices"

	"teamctl/internal/fail"
	"teamctl/internal/git"
	"teamctl/internal/team/clone"
	"teamctl/internal/team/flow"
	"teamctl/internal/team/state"
	"teamctl/internal/words"
	"teamctl/worktree"
)

// rebuff is a batch's own fault, which goes back to its author.
type rebuff struct {
	cause          fail.Cause
	reason, output string
	advice         string
	paths          []string // that the follow-up needs besides the batch's own
}

func (s *rebuff) Error() string { return s.reason }

func (s *rebuff) conflicts() bool { return s.cause == fail.MergeConflict }

func (b *batch) fail(why *rebuff) {
	b.Outcome, b.Code, b.Reason, b.Output, b.cause = FateFailed, why.cause.Code, why.reason, why.output, why.cause
	b.rebuff = why
}

// culpritIn picks the batch that answers for a failed one. Tasks that were built
// on parts of each other, as on one that was then reopened, are all in the batch
// of the first. It goes back through their completions until the check passes.
func (m *merger) culpritIn(ctx context.Context, failed *batch, todo []*batch) (*batch, error) {
	var commits []git.Hash
	var finishers []*batch
	for at, h := range failed.adds {
		// A done with nothing new hands nothing over, so a task ends with its last handover of any kind.
		sameTask := func(later *state.Handover) bool { return later.Task == h.Task }
		ends := h.Task == 0 || !slices.ContainsFunc(failed.adds[at+1:], sameTask)
		if i := slices.IndexFunc(todo, func(b *batch) bool { return b.owns(h) }); ends && i >= 0 && !todo[i].decided() {
			commits, finishers = append(commits, h.Commit), append(finishers, todo[i])
		}
	}
	if len(finishers) == 0 {
		return failed, nil
	}
	last := len(finishers) - 1
	for ; slices.ContainsFunc(finishers[:last], func(b *batch) bool { return b != finishers[last] }); last-- {
		commit, err := m.tryCombining(ctx, m.tip, commits[:last])
		if isConflict(err) {
			continue
		} else if err != nil {
			return nil, err
		}
		of := "the work finished before " + state.DescribeWork(finishers[last].own)
		if passed, err := m.passes(ctx, trial{commit: commit, of: of}, twice); err != nil {
			return nil, err
		} else if passed {
			break
		}
	}
	culprit := finishers[last]
	culprit.bring(m.has)
	culprit.tip = failed.tip
	return culprit, nil
}

// tryCombining merges commits onto another, only to check the files.
func (m *merger) tryCombining(ctx context.Context, onto git.Hash, commits []git.Hash) (git.Hash, error) {
	if m.v.Charter.Linear() {
		var err error
		if onto, err = m.s.Here().Repo().StandIn(ctx, onto, state.NonEmpty(slices.Compact([]git.Hash{onto, m.mark, m.stackTip})...)); err != nil {
			return "", err
		}
	}
	return worktree.Combine(ctx, m.s.Here(), onto, commits, m.merges.ForTrial())
}

// accuse fails the batch that turns the check red. It goes back only once the
// check has passed on something since: a server that is down fails everything.
func (m *merger) accuse(ctx context.Context, b *batch) error {
	failure := m.judge.verdicts[b.tip].failure
	why := &rebuff{cause: fail.CheckFailed, reason: failure.Reason, output: failure.Output, advice: "Make the check pass with new commits."}
	partner, err := m.partnerOf(ctx, b)
	if err != nil {
		return err
	}
	if partner != nil {
		b.FailsWith = state.TasksOf(partner)
		why.reason = fmt.Sprintf("it passes alone, and fails only together with %s, which %s has: %s",
			state.DescribeWork(partner), m.Branch, failure.Reason)
		why.advice = "Claiming this task brings that work in. Make the two agree with new commits."
		if m.gathers() && m.stackTip == "" {
			why.advice = words.Sprintf("Run `git merge %s --ff --no-edit`, and make the two agree with new commits.", m.tip.Short())
		}
	}
	b.fail(why)
	m.accused = append(m.accused, b)
	return m.sendBackConfirmed(ctx)
}

func (m *merger) sendBackConfirmed(ctx context.Context) error {
	for len(m.accused) > 0 {
		b := m.accused[0]
		if passedSince := m.judge.passedAt > m.judge.verdicts[b.tip].failedAt; !passedSince {
			break
		}
		if err := m.sendBack(ctx, b); err != nil {
			return err
		}
		m.accused = m.accused[1:]
	}
	return nil
}

// confirm settles the accused when nothing else is left to check.
func (m *merger) confirm(ctx context.Context) error {
	if len(m.accused) == 0 {
		return nil
	}
	suspects := slices.Clone(m.accused)
	if sound, err := m.baseIsSound(ctx); err != nil || sound {
		return err
	}
	return m.holdForBreakage(ctx, suspects)
}

// acquit takes back the failures that a broken base may explain.
func (m *merger) acquit() {
	for _, b := range m.accused {
		b.Outcome, b.Code, b.Reason, b.Output, b.FailsWith = "", "", "", "", nil
	}
	m.accused = nil
}

// arrival is something that the branch has gained: handovers, or with none
// whatever was committed to it outside the team.
type arrival struct {
	commits []git.Hash
	work    []*state.Handover
}

// partnerOf finds the landed work without which a failed batch passes, if there
// is any. It adds what the batch's author had not seen, in the order of landing.
func (m *merger) partnerOf(ctx context.Context, b *batch) ([]*state.Handover, error) {
	own := state.CommitsOf(b.adds)
	// The landed tip has the files of the base, and also the commits that the base has only as copies.
	tips, start := state.NonEmpty(m.tip, m.mark), state.NonEmpty(m.start, m.startMark)
	for _, other := range m.landed {
		tips = append(tips, state.CommitsOf(other.adds)...)
	}
	unseen, err := m.s.Here().Repo().Beyond(ctx, tips, revisions(own...)...)
	if err != nil || len(unseen) == 0 {
		return nil, err
	}
	arrivals := append(m.landedEarlier(b, unseen), arrival{commits: start})
	atStart := len(arrivals)
	for _, other := range m.landed {
		if commits := state.CommitsOf(other.adds); slices.ContainsFunc(commits, unseen.Has) {
			arrivals = append(arrivals, arrival{commits, other.own})
		}
	}
	// The batch fails with arrivals[:bad], and passes with arrivals[:good] once good is 0 or more.
	good, bad := -1, len(arrivals)
	for bad > 0 && bad-good > 1 && slices.ContainsFunc(arrivals[:bad], func(a arrival) bool { return a.work != nil }) {
		next, commits := (good+bad)/2, slices.Clone(own)
		if good < 0 {
			next = 0
			if atStart < bad {
				next = atStart
			}
		}
		for _, a := range arrivals[:next] {
			commits = append(commits, a.commits...)
		}
		commit, err := worktree.Combine(ctx, m.s.Here(), own[len(own)-1], commits, m.merges.ForTrial())
		if isConflict(err) {
			return nil, nil
		} else if err != nil {
			return nil, err
		}
		of := state.DescribeWork(b.own) + " with less of the other work"
		if passed, err := m.passes(ctx, trial{commit: commit, of: of}, once); err != nil {
			return nil, err
		} else if passed {
			good = next
		} else {
			bad = next
		}
	}
	if good < 0 {
		return nil, nil
	}
	return arrivals[bad-1].work, nil
}

// landedEarlier lists the unseen handovers that earlier merges have landed, among
// those made about the same time as the batch.
func (m *merger) landedEarlier(b *batch, unseen git.Graph) (arrivals []arrival) {
	const reach = 100
	for id := max(1, b.own[0].ID-reach); id <= b.last().ID+reach; id++ {
		h, _ := state.Handovers.Get(m.v, id) // one that cannot be read is only not named
		if h != nil && h.LandedIn != "" && unseen.Has(h.Commit) {
			arrivals = append(arrivals, arrival{[]git.Hash{h.Commit}, []*state.Handover{h}})
		}
	}
	return arrivals
}

// sendBack gives the author of a failed batch a follow-up task.
func (m *merger) sendBack(ctx context.Context, b *batch) (err error) {
	m.failed.add(b.own)
	if m.opts.DryRun {
		return nil
	}
	why := b.rebuff
	followUp := flow.FollowUp{
		Of: b.Task, Subject: b.Subject, Author: b.Author, Work: b.own, Paths: why.paths, Unattended: m.opts.watching,
		Feedback: fmt.Sprintf("The work did not land: %s. %s", why.reason, why.advice),
	}
	if others := slices.DeleteFunc(slices.Clone(b.adds), b.owns); len(others) > 0 {
		followUp.Feedback += fmt.Sprintf(" It goes together with %s, where the cause may lie.", state.DescribeWork(others))
	}
	if why.output != "" {
		if followUp.Output, err = clone.KeepOutput(m.s, why.output); err != nil {
			return err
		}
		followUp.Feedback += " The output stays in the lead's clone, where claiming or showing this task prints its end. " +
			"In another clone, run the check yourself."
	}
	err = m.s.Decide(ctx, func(t *state.Txn) error {
		task, err := flow.AddFollowUp(t, followUp)
		if err != nil {
			return err
		}
		b.sentBackAs(task, t.Charter.Lead)
		t.Describe(state.EventReopen, "send %s back as task %d: %s", state.DescribeWork(b.own), task.ID, why.cause.Code)
		if why.conflicts() {
			return flow.Postpone(t, b.own, task)
		}
		return nil
	})
	if err == nil {
		m.tellSentBack(b.Landing)
	}
	return err
}
