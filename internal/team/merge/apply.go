package merge

import (
	"cmp"
	"context"
	"io"
	"strings"
	"time"

	"teamctl/internal/fail"
	"teamctl/internal/git"
	"teamctl/internal/safetext"
	"teamctl/internal/team/branches"
	"teamctl/internal/team/clone"
	"teamctl/internal/team/state"
)

// Change is commits that are no task's, such as those that take a task back.
type Change struct {
	Branch   git.Branch                                                 // empty for the base
	What     string                                                     // in words
	Again    string                                                     // the command that makes the change, for hints
	Make     func(ctx context.Context, onto git.Hash) (git.Hash, error) // returns a descendant of onto
	Progress func(string)                                               // told each step as it starts; may be nil
	Output   io.Writer                                                  // gets the check's output as it comes; may be nil
}

// Applied is a Change that its branch has.
type Applied struct {
	Branch git.Branch        `json:"branch"`
	Before git.Hash          `json:"before"`
	After  git.Hash          `json:"after"`
	Check  state.CheckResult `json:"check"`
}

// Apply makes a change on the tip of its branch, checks it, and moves the branch
// as a merge does. It writes nothing on the bus, and so works on a finished team.
func Apply(ctx context.Context, s Session, change Change) (*Applied, error) {
	v, err := s.ReadAny(ctx)
	if err != nil {
		return nil, err
	}
	lock, err := awaitMerge(ctx, s)
	if err != nil {
		return nil, err
	}
	defer lock.Unlock()
	opts := Options{Into: change.Branch, Progress: change.Progress, Output: change.Output}
	for attempt := 1; ; attempt++ {
		m, err := newMerger(s, v, opts, lock)
		if err != nil {
			return nil, err
		}
		applied, err := m.apply(ctx, change)
		if !fail.BaseMoved.Is(err) || attempt == mostAttempts {
			return applied, err
		}
		s.Notef("%s; starting again on what it has become", fail.Explain(err).Message)
	}
}

// awaitMerge is takeOver for a caller that waits for the merge that is running.
func awaitMerge(ctx context.Context, s Session) (*clone.MergeLock, error) {
	for waited := false; ; waited = true {
		lock, err := takeOver(ctx, s)
		if !fail.Busy.Is(err) {
			return lock, err
		}
		if !waited {
			s.Notef("waiting, since %s", fail.Explain(err).Message)
		}
		if err := pause(ctx, 250*time.Millisecond); err != nil {
			return nil, err
		}
	}
}

func (m *merger) apply(ctx context.Context, change Change) (_ *Applied, err error) {
	applied := &Applied{Branch: m.Branch, Check: state.CheckNone}
	if applied.Before, err = m.s.Here().Repo().Resolve(ctx, string(m.Branch.Ref())); err != nil {
		return nil, err
	}
	onto := applied.Before
	if !m.gathers() {
		if onto, err = branches.BaseTip(ctx, m.s, m.v); err != nil {
			return nil, err
		}
	}
	if onto == "" {
		return nil, fail.NoBase.Errorf("the branch %s does not exist in this clone", m.Branch).
			Hintf("create it with `git branch %s COMMIT`", m.Branch)
	}
	if applied.After, err = change.Make(ctx, onto); err != nil {
		return nil, err
	}
	m.checker.SetUpAt = onto
	passed, err := m.judge.passes(ctx, trial{commit: applied.After, of: change.What}, twice)
	if err != nil {
		return nil, err
	}
	if !passed {
		failure := m.judge.verdicts[applied.After].failure
		output := strings.TrimSuffix(safetext.Frame("the end of its output", cmp.Or(failure.Output, "(none)")), "\n")
		return nil, fail.CheckFailed.Errorf("%s does not pass the check: %s\n%s", change.What, failure.Reason, output).
			Hintf("%s is as it was; see what failed with `git switch --detach %s`", m.Branch, applied.After.Short())
	}
	if m.checker.Command != "" {
		applied.Check = state.CheckPassed
	}
	if err := requireUnmoved(ctx, m.s, m.Branch, applied.Before); err != nil {
		return nil, err
	}
	if err := advanceBranch(ctx, m.s, m.Branch, applied.Before, applied.After, change.Again); err != nil {
		return nil, err
	}
	return applied, nil
}
