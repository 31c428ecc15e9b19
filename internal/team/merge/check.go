package merge

import (
	"context"
	"fmt"

	"teamctl/internal/git"
	"teamctl/internal/safetext"
	"teamctl/internal/team/checkout"
	"teamctl/internal/team/clone"
)

// trial is a commit to check, and the work in it.
type trial struct {
	commit git.Hash
	of     string // in words
	work   []*batch
}

// verdict is what the check has said of one commit.
type verdict struct {
	passed   bool
	failures int                    // in a row
	failure  *checkout.CheckFailure // the latest
	failedAt int                    // the number of the run that failed first
}

// judge runs the check, and remembers what it said.
type judge struct {
	run      func(context.Context, trial) (*checkout.CheckFailure, error)
	flaked   func(trial, *checkout.CheckFailure)
	verdicts map[git.Hash]*verdict
	runs     int
	doubts   bool // a run has failed, so only a new one counts
	passedAt int  // the number of the latest run that passed
}

// The tries that a commit gets. Nobody is blamed on one failure.
const (
	once  = 1
	twice = 2
)

// passes runs the check until the commit has passed, or failed that many times.
func (j *judge) passes(ctx context.Context, t trial, tries int) (bool, error) {
	v := j.verdicts[t.commit]
	if v == nil {
		v = &verdict{}
		j.verdicts[t.commit] = v
	}
	for !v.passed && v.failures < tries {
		failure, err := j.run(ctx, t)
		if err != nil {
			return false, err
		}
		j.runs++
		if failure != nil {
			if v.failures == 0 {
				v.failedAt = j.runs
			}
			v.failures++
			v.failure, j.doubts = failure, true
			continue
		}
		v.passed, j.passedAt = true, j.runs
		if v.failures > 0 {
			j.flaked(t, v.failure)
		}
	}
	return v.passed, nil
}

// forgetPass has a commit checked again, since what the check depends on outside
// the repository can break at any time.
func (j *judge) forgetPass(commit git.Hash) {
	if v := j.verdicts[commit]; v != nil && v.passed {
		delete(j.verdicts, commit)
	}
}

func (m *merger) newJudge() judge {
	return judge{run: m.runCheck, flaked: m.noteFlake, verdicts: map[git.Hash]*verdict{}}
}

// runCheck is the one place where a merge starts merge.check.
func (m *merger) runCheck(ctx context.Context, t trial) (*checkout.CheckFailure, error) {
	if m.checker.Command == "" || m.opts.DryRun {
		return nil, nil
	}
	command, step := safetext.WithoutSecrets(m.checker.Command, m.checker.Command, nil), t.of
	if len(t.work) > 0 {
		step = t.work[len(t.work)-1].place + " " + step
	}
	if !m.judge.doubts {
		if passed, err := m.checker.HasPassed(ctx, m.s, t.commit); passed || err != nil {
			return nil, err
		}
	}
	m.progressf("%s: running %s", step, command)
	m.Checks++
	defer m.lock.Show(nil)
	return m.checker.Rerun(ctx, m.s, t.commit, func(pid int) {
		m.lock.Show(&clone.RunningCheck{Command: command, Of: t.of, PID: pid, Since: m.s.Now(), Limit: m.checker.Limit})
	})
}

func (m *merger) noteFlake(t trial, failure *checkout.CheckFailure) {
	flake := &Flake{Of: t.of, Tasks: tasksIn(t.work), Reason: failure.Reason, Output: failure.Output}
	m.Flaky = append(m.Flaky, flake)
	m.opts.tell(Event{Kind: EventFlaky, Branch: m.Branch, Flake: flake, Message: fmt.Sprint(flake)})
}
