package team

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"teamctl/internal/fail"
	"teamctl/internal/git"
	"teamctl/worktree"
)

// EventPark is commits being taken back that had already been pushed.
const EventPark Event = "park"

type parkingID int

// parking is published commits whose task has ended without them. They cannot
// be rewritten, since other branches may have them, so a commit that takes them
// back goes wherever they go. It is open until the base has them all.
type parking struct {
	ID      parkingID  `toml:"id"`
	Task    TaskID     `toml:"task"`
	Commits []git.Hash `toml:"commits"`
	Undo    git.Hash   `toml:"undo,omitempty"` // empty if others have built on them, so that they stay
}

var parkings = table[parkingID, parking, *parking]{dir: "parked"}

func (p *parking) number() parkingID { return p.ID }

func (p *parking) validate() error {
	return fail.First(want(p.ID > 0, "id"), want(every(p.Commits, git.Hash.Valid), "commits"), want(p.Undo == "" || p.Undo.Valid(), "undo"))
}

func (p *parking) all() []git.Hash { return known(append(slices.Clone(p.Commits), p.Undo)...) }

func (t *txn) park(p parking) {
	p.ID = parkings.next(t)
	parkings.put(t, &p)
	for _, commit := range p.all() {
		t.tx.Pin(commit)
	}
}

// undosFor lists the commits that take back parked work which the given
// commits, or the branch if there is one, contain.
func (s *Session) undosFor(ctx context.Context, v *view, commits []git.Hash, branch git.Branch) ([]git.Hash, error) {
	parked, err := parkings.open(v)
	if err != nil {
		return nil, err
	}
	revs := make([]string, len(commits))
	for i, commit := range commits {
		revs[i] = string(commit)
	}
	if branch != "" {
		revs = append(revs, string(branch.Ref()))
	}
	var tips, undos []git.Hash
	for _, p := range parked {
		tips = append(tips, p.Commits...)
	}
	absent, err := s.here.Repo().Beyond(ctx, tips, revs...)
	for _, p := range parked {
		if p.Undo != "" && !every(p.Commits, absent.Has) {
			undos = append(undos, p.Undo)
		}
	}
	return undos, err
}

// leftover is a task that left a member's hands while its commits stayed on the
// branch: it was cancelled, or taken away from another clone.
type leftover struct {
	Task  TaskID  `toml:"task"`
	Clone CloneID `toml:"clone"`
	Ref   git.Ref `toml:"ref"` // where they are kept
}

// leaveBehind has m's clone park the commits that m has not handed over.
func (t *txn) leaveBehind(m *Member, task *Task) {
	// A task can be taken away twice, and an earlier team may have had its number.
	ref := git.Ref(fmt.Sprintf("%s/task-%d-%s", t.charter.Name.saved(m.Name), task.ID, randomID(4)))
	t.editHolding(m.Name, func(held *holding) { held.Left = &leftover{Task: task.ID, Clone: m.Clone, Ref: ref} })
	t.addNote(task, fmt.Sprintf("Commits that %s had not handed over are parked in its clone, under %s.", m.Name, ref))
}

// afterParking is parkLeftover for a caller that goes on with the view.
func (s *Session) afterParking(ctx context.Context, v *view, m *Member) (*view, error) {
	if held, err := v.holding(m.Name); err != nil || held.Left == nil {
		return v, err
	}
	if err := s.parkLeftover(ctx, v, m); err != nil {
		return nil, err
	}
	return s.readLocal(ctx)
}

// parkLeftover takes the commits of a task that m has lost off its branch. It
// does nothing the second time.
func (s *Session) parkLeftover(ctx context.Context, v *view, m *Member) error {
	held, err := v.holding(m.Name)
	if err != nil || held.Left == nil || held.Left.Clone != s.seat.Clone {
		return err
	}
	// The ref alone cannot tell a parking that was cut short from parked commits
	// that the member has since merged back.
	if s.settled(m, held.Left) {
		return nil
	}
	parked, err := s.parkCommits(ctx, v, m, held.Left)
	if !parked || err != nil {
		return err
	}
	return s.settle(m, held.Left)
}

func (s *Session) settledPath(m *Member) string {
	return filepath.Join(s.StateDir(), "parked", string(m.Name))
}

// settled reports whether this clone has parked a leftover, or decided to keep it.
func (s *Session) settled(m *Member, left *leftover) bool {
	done, _ := os.ReadFile(s.settledPath(m))
	return git.Ref(done) == left.Ref
}

func (s *Session) settle(m *Member, left *leftover) error {
	return WriteFile(s.settledPath(m), []byte(left.Ref))
}

func (s *Session) parkCommits(ctx context.Context, v *view, m *Member, left *leftover) (parked bool, err error) {
	repo := s.here.Repo()
	refs, err := repo.Refs(ctx, left.Ref, m.Branch.Ref())
	if kept := refs[left.Ref]; err != nil || kept != "" && kept != refs[m.Branch.Ref()] {
		return false, err
	}
	w, err := s.workOf(ctx, v, m)
	if err != nil || w.seat == nil || w.tip == "" {
		return false, err
	}
	if len(w.files) == 0 {
		return true, repo.SetRef(ctx, left.Ref, w.tip)
	}
	if err := requireOwnBranch(ctx, w.seat, m); err != nil {
		return false, err
	}
	opts, err := s.mergeOptions(v, m.Name, m.Branch)
	if err != nil {
		return false, err
	}
	tips, err := repo.BranchAndUpstream(ctx, m.Branch)
	if err != nil {
		return false, err
	}
	unpushed, err := repo.Beyond(ctx, []git.Hash{w.tip}, string(tips[len(tips)-1]))
	if err != nil {
		return false, err
	}
	if len(tips) == 1 || unpushed.Has(w.changes[0].Commit) {
		err = worktree.Park(ctx, w.seat.Checkout, w.changes, left.Ref, opts)
	} else {
		err = s.parkPushed(ctx, w, left, opts)
	}
	if err == nil {
		s.notef("%s's commits for task %d are parked under %s", m.Name, left.Task, left.Ref)
	}
	return true, err
}

// parkPushed takes back commits that the remote's branch has, going forward.
func (s *Session) parkPushed(ctx context.Context, w *work, left *leftover, opts worktree.TakeOptions) error {
	undo, err := worktree.Revert(ctx, s.here, w.tip, w.changes, undoMessage(left.Task), opts)
	if err != nil {
		return err
	}
	if err := s.decide(ctx, func(t *txn) error {
		t.park(parking{Task: left.Task, Commits: []git.Hash{w.tip}, Undo: undo})
		t.aboutTask(left.Task)
		t.describe(EventPark, "take back the pushed commits of task %d", left.Task)
		return nil
	}); err != nil {
		return err
	}
	if err := s.here.Repo().SetRef(ctx, left.Ref, w.tip); err != nil {
		return err
	}
	_, err = worktree.TakeIn(ctx, w.seat.Checkout, []git.Hash{undo}, opts)
	return err
}

func undoMessage(id TaskID) string {
	return fmt.Sprintf("revert: take back the commits of task %d", id)
}

// closeParkings drops the records whose commits, and what takes them back, the base has.
func (s *Session) closeParkings(ctx context.Context, v *view, base git.Hash) error {
	parked, err := parkings.open(v)
	if err != nil || len(parked) == 0 {
		return err
	}
	mark, err := v.landed()
	if err != nil {
		return err
	}
	var tips []git.Hash
	for _, p := range parked {
		tips = append(tips, p.all()...)
	}
	revs := []string{string(base)}
	if mark.Tip != "" {
		revs = append(revs, string(mark.Tip))
	}
	absent, err := s.here.Repo().Beyond(ctx, tips, revs...)
	parked = slices.DeleteFunc(parked, func(p *parking) bool { return slices.ContainsFunc(p.all(), absent.Has) })
	if err != nil || len(parked) == 0 {
		return err
	}
	return s.decide(ctx, func(t *txn) error {
		open, err := parkings.openNumbers(t.view)
		for _, p := range parked {
			if slices.Contains(open, p.ID) {
				parkings.close(t, p)
				t.aboutTask(p.Task)
			}
		}
		t.describe(EventPark, "settle parked commits that %s has", t.charter.Base)
		return err
	})
}
