package branches

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"teamctl/internal/git"
	"teamctl/internal/team/clone"
	"teamctl/internal/team/state"
	"teamctl/worktree"
)

// UndosFor lists the commits that take back parked work which the given
// commits, or the branch if there is one, contain.
func UndosFor(ctx context.Context, s Session, v *state.View, commits []git.Hash, branch git.Branch) ([]git.Hash, error) {
	parked, err := state.Parkings.Open(v)
	if err != nil {
		return nil, err
	}
	revs := revisions(commits)
	if branch != "" {
		revs = append(revs, string(branch.Ref()))
	}
	var tips, undos []git.Hash
	for _, p := range parked {
		tips = append(tips, p.Commits...)
	}
	absent, err := s.Here().Repo().Beyond(ctx, tips, revs...)
	for _, p := range parked {
		if p.Undo != "" && !state.Every(p.Commits, absent.Has) {
			undos = append(undos, p.Undo)
		}
	}
	return undos, err
}

// LeaveBehind has m's clone park the commits that m has not handed over.
func LeaveBehind(t *state.Txn, m *state.Member, task *state.Task) {
	// A task can be taken away twice, and an earlier team may have had its number.
	ref := git.Ref(fmt.Sprintf("%s/task-%d-%s", t.Charter.Name.Saved(m.Name), task.ID, state.RandomID(4)))
	t.EditHolding(m.Name, func(held *state.Holding) { held.Left = &state.Leftover{Task: task.ID, Clone: m.Clone, Ref: ref} })
	t.AddNote(task, fmt.Sprintf("Commits that %s had not handed over are parked in its clone, under %s.", m.Name, ref))
	task.Notes[len(task.Notes)-1].Parked = ref
}

// Park takes the commits of a task that m has lost off its branch, and returns the
// team as it then is. It does nothing the second time. A caller that has m's work
// passes it, and it is then inspected again only if it has changed.
func Park(ctx context.Context, s Session, v *state.View, m *state.Member, w *Work) (*state.View, error) {
	if held, err := v.Holding(m.Name); err != nil || held.Left == nil {
		return v, err
	}
	seat, err := s.SeatOf(m.Name)
	if err != nil || seat == nil {
		return v, err
	}
	unlock, err := lockCheckout(ctx, s, seat, checkoutPatience)
	defer unlock()
	if err == nil {
		err = parkLeftover(ctx, s, v, m, w)
	}
	if err != nil {
		return nil, err
	}
	return s.ReadLocal(ctx)
}

// parkLeftover is Park for a caller that holds lockCheckout.
func parkLeftover(ctx context.Context, s Session, v *state.View, m *state.Member, w *Work) error {
	held, err := v.Holding(m.Name)
	if err != nil || held.Left == nil || held.Left.Clone != s.Seat().Clone {
		return err
	}
	// The ref alone cannot tell a parking that was cut short from parked commits
	// that the member has since merged back.
	if LeftoverSettled(s, m, held.Left) {
		return nil
	}
	parked, err := parkCommits(ctx, s, v, m, held.Left, w)
	if !parked || err != nil {
		return err
	}
	return SettleLeftover(s, m, held.Left)
}

func settledPath(s Session, m *state.Member) string {
	return filepath.Join(s.StateDir(), "parked", string(m.Name))
}

// LeftoverSettled reports whether this clone has parked a leftover, or decided to keep it.
func LeftoverSettled(s Session, m *state.Member, left *state.Leftover) bool {
	done, _ := os.ReadFile(settledPath(s, m))
	return git.Ref(done) == left.Ref
}

// SettleLeftover notes that this clone has parked a leftover, or decided to keep it.
func SettleLeftover(s Session, m *state.Member, left *state.Leftover) error {
	return clone.WriteFile(settledPath(s, m), []byte(left.Ref))
}

func parkCommits(ctx context.Context, s Session, v *state.View, m *state.Member, left *state.Leftover, w *Work) (parked bool, err error) {
	repo := s.Here().Repo()
	refs, err := repo.Refs(ctx, left.Ref, m.Branch.Ref())
	if kept := refs[left.Ref]; err != nil || kept != "" && kept != refs[m.Branch.Ref()] {
		return false, err
	}
	if w == nil || w.Tip != refs[m.Branch.Ref()] || w.since != v.Held[m.Name].Handed {
		w, err = WorkOf(ctx, s, v, m)
	}
	if err != nil || w.Seat == nil || w.Tip == "" {
		return false, err
	}
	if len(w.Files) == 0 {
		return true, repo.SetRef(ctx, left.Ref, w.Tip)
	}
	if err := RequireOwnBranch(ctx, w.Seat, m); err != nil {
		return false, err
	}
	opts, err := UndoOptions(s, v, m.Name, m.Branch)
	if err != nil {
		return false, err
	}
	tips, err := repo.BranchAndUpstream(ctx, m.Branch)
	if err != nil {
		return false, err
	}
	unpushed, err := repo.Beyond(ctx, []git.Hash{w.Tip}, string(tips[len(tips)-1]))
	if err != nil {
		return false, err
	}
	if len(tips) == 1 || unpushed.Has(w.Changes[0].Commit) {
		err = worktree.Park(ctx, w.Seat.Checkout, w.Changes, left.Ref, opts)
	} else {
		err = parkPushed(ctx, s, w, left, opts)
	}
	if err == nil {
		s.Notef("%s's commits for task %d are parked under %s", m.Name, left.Task, left.Ref)
	}
	return true, err
}

// parkPushed takes back commits that the remote's branch has, going forward.
func parkPushed(ctx context.Context, s Session, w *Work, left *state.Leftover, opts worktree.TakeOptions) error {
	undo, err := worktree.Revert(ctx, s.Here(), w.Tip, w.Changes, UndoMessage(left.Task), opts)
	if err != nil {
		return err
	}
	if err := s.Decide(ctx, func(t *state.Txn) error {
		t.Park(state.Parking{Task: left.Task, Commits: []git.Hash{w.Tip}, Undo: undo})
		t.AboutTask(left.Task)
		t.Describe(state.EventPark, "take back the pushed commits of task %d", left.Task)
		return nil
	}); err != nil {
		return err
	}
	if err := s.Here().Repo().SetRef(ctx, left.Ref, w.Tip); err != nil {
		return err
	}
	_, err = worktree.TakeIn(ctx, w.Seat.Checkout, []git.Hash{undo}, opts)
	return err
}

// UndoMessage is the message of the commit that takes a task's commits back.
func UndoMessage(id state.TaskID) string {
	return fmt.Sprintf("revert: take back the commits of task %d", id)
}

// CloseParkings drops the records whose commits, and what takes them back, the base has.
func CloseParkings(ctx context.Context, s Session, v *state.View, base git.Hash) error {
	parked, err := state.Parkings.Open(v)
	if err != nil || len(parked) == 0 {
		return err
	}
	mark, err := v.Landed()
	if err != nil {
		return err
	}
	var tips []git.Hash
	for _, p := range parked {
		tips = append(tips, p.All()...)
	}
	revs := []string{string(base)}
	if mark.Tip != "" {
		revs = append(revs, string(mark.Tip))
	}
	absent, err := s.Here().Repo().Beyond(ctx, tips, revs...)
	parked = slices.DeleteFunc(parked, func(p *state.Parking) bool { return slices.ContainsFunc(p.All(), absent.Has) })
	if err != nil || len(parked) == 0 {
		return err
	}
	return s.Decide(ctx, func(t *state.Txn) error {
		open, err := state.Parkings.OpenNumbers(t.View)
		for _, p := range parked {
			if slices.Contains(open, p.ID) {
				state.Parkings.Close(t, p)
				t.AboutTask(p.Task)
			}
		}
		t.Describe(state.EventPark, "settle parked commits that %s has", t.Charter.Base)
		return err
	})
}
