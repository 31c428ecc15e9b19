package team

import (
	"context"
	"math"
	"slices"
	"time"

	"teamctl/internal/fail"
	"teamctl/internal/git"
	"teamctl/worktree"
)

// HandoverID is a handover's number, from 1.
type HandoverID int

// handover records audited commits leaving a member's hands. It stays open
// until they have landed on the base.
type handover struct {
	ID        HandoverID `toml:"id"`
	Member    MemberName `toml:"member"`
	Previous  HandoverID `toml:"previous,omitzero"` // the same member's
	Task      TaskID     `toml:"task,omitzero"`
	Cause     Event      `toml:"cause"`
	Commit    git.Hash   `toml:"commit"`
	At        time.Time  `toml:"at"`
	Files     []string   `toml:"files"`
	Free      []string   `toml:"free,omitempty"`       // those of Files that the policy opened to it, though it did not hold them
	Summary   string     `toml:"summary,omitempty"`    // of work without a task
	FollowUps []TaskID   `toml:"follow_ups,omitempty"` // tasks that must end before it lands, and land with it
	LandedIn  git.Hash   `toml:"landed_in,omitempty"`
	Grants    []grant    `toml:"grants,omitempty"` // what the member held when they were audited
}

var handovers = table[HandoverID, handover, *handover]{dir: "handovers"}

func (h *handover) number() HandoverID { return h.ID }

func (h *handover) validate() error {
	return fail.First(
		want(h.ID > 0, "id"),
		want(h.Previous < h.ID, "previous"),
		want(validName(h.Member), "member"),
		want(validName(h.Cause), "cause"),
		want(h.Commit.Valid(), "commit"),
		want(h.LandedIn == "" || h.LandedIn.Valid(), "landed_in"),
		want(every(h.Grants, grant.valid), "a pattern"),
	)
}

// exclusiveFiles lists the changed files that the member held alone.
func (h *handover) exclusiveFiles() []string {
	return slices.DeleteFunc(slices.Clone(h.Files), func(path string) bool { return slices.Contains(h.Free, path) })
}

// filesChanged lists the files of a member's handovers and of its work since.
func (v *view) filesChanged(held *holding, w *work) ([]string, error) {
	const mostHandovers = 200
	all := []*handover{{Files: w.files}}
	for id := held.Latest; id > 0 && len(all) <= mostHandovers; {
		h, err := handovers.get(v, id)
		if err != nil && !v.tolerate(err) {
			return nil, err
		}
		if h == nil {
			break
		}
		all, id = append(all, h), h.Previous
	}
	return filesOf(all), nil
}

// trusted lists the commits whose ancestors need no audit on m's branch.
func (s *Session) trusted(ctx context.Context, v *view, m *Member) ([]git.Hash, error) {
	held, err := v.holding(m.Name)
	if err != nil {
		return nil, err
	}
	commits, err := s.trustedBefore(ctx, v, math.MaxInt)
	return known(append(commits, m.Start, held.Handed)...), err
}

// trustedBefore lists the base, landed and parked work, and the handovers older than id.
func (s *Session) trustedBefore(ctx context.Context, v *view, id HandoverID) ([]git.Hash, error) {
	mark, err := v.landed()
	if err != nil {
		return nil, err
	}
	unlanded, err := handovers.open(v)
	if err != nil {
		return nil, err
	}
	parked, err := parkings.open(v)
	if err != nil {
		return nil, err
	}
	commits, err := s.here.Repo().BranchAndUpstream(ctx, v.charter.Base)
	commits = append(append(commits, mark.Tip), commitsOf(slices.DeleteFunc(unlanded, func(h *handover) bool { return h.ID >= id }))...)
	for _, p := range parked {
		commits = append(commits, p.all()...)
	}
	return known(commits...), err
}

// changesOf finds a handover's own commits afresh, as this clone sees the base.
func (s *Session) changesOf(ctx context.Context, v *view, h *handover) ([]worktree.Change, error) {
	trusted, err := s.trustedBefore(ctx, v, h.ID)
	if err != nil {
		return nil, err
	}
	for _, m := range v.charter.Members {
		trusted = append(trusted, m.Start)
	}
	return worktree.OwnChanges(ctx, s.here.Repo(), h.Commit, known(trusted...))
}

// handOver audits m's work and records it as handed over, if there is any.
func (t *txn) handOver(m *Member, w *work, cause Event) error {
	task, err := t.currentTask(m.Name)
	if err != nil || len(w.changes) == 0 {
		return err
	}
	held := t.held[m.Name]
	switch {
	case held.Handed == w.tip:
		return nil
	case held.Handed != w.since && m.Name != t.me.Name:
		return fail.TaskTaken.Errorf("%s has just handed over other commits", m.Name).Hintf("run the command again")
	case len(w.files) == 0 && (task == nil || !task.Mends):
		// Merges that change nothing are no work, unless settling a conflict was the task.
		t.editHolding(m.Name, func(held *holding) { held.Handed = w.tip })
		return nil
	}
	if err := t.audit(m, w); err != nil {
		return err
	}
	grants, err := t.grantsOf(m)
	if err != nil {
		return err
	}
	mine, err := t.region(m)
	if err != nil {
		return err
	}
	id := handovers.next(t)
	handovers.put(t, &handover{
		ID: id, Member: m.Name, Previous: held.Latest, Task: held.Task, Cause: cause, Commit: w.tip, At: t.now,
		Files: w.files, Free: slices.DeleteFunc(slices.Clone(w.files), mine.Match), Grants: grants,
	})
	t.editHolding(m.Name, func(held *holding) { held.Handed, held.Latest, held.Left = w.tip, id, nil })
	t.tx.Pin(w.tip)
	return nil
}

// audit refuses commits that change files which m may not change.
func (v *view) audit(m *Member, w *work) error {
	verdicts, err := v.judgeChanges(m, w.files, true)
	if err != nil {
		return err
	}
	if err = v.refusal(m, verdicts); err == nil {
		return nil
	}
	refusal := fail.Explain(err)
	refusal.Message = "commits on " + string(m.Branch) + " break the rules: " + refusal.Message
	return refusal.Hintf("take those changes out of the commits, starting from `git reset --soft %s^`; or %s", w.changes[0].Commit.Short(), refusal.Hint)
}
