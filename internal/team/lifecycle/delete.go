package lifecycle

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"teamctl/gitbus"
	"teamctl/internal/fail"
	"teamctl/internal/git"
	"teamctl/internal/team"
	"teamctl/internal/team/branches"
	"teamctl/internal/team/checkout"
	"teamctl/internal/team/clone"
	"teamctl/internal/team/remote"
	"teamctl/internal/team/state"
	"teamctl/internal/words"
	"teamctl/worktree"
)

// Deletion lists what deleting a team removed and kept in this clone.
type Deletion struct {
	Team             state.Name      `json:"team"`
	History          git.Ref         `json:"history"`
	RemovedWorktrees []string        `json:"removed_worktrees"`
	RemovedBranches  []git.Branch    `json:"removed_branches"` // all their work is on the base
	KeptWorktrees    []string        `json:"kept_worktrees"`   // adopted ones, now without hooks
	KeptBranches     []git.Branch    `json:"kept_branches"`
	KeptIgnored      []string        `json:"kept_ignored"` // folders with the ignored files of removed worktrees
	Saved            []Rescued       `json:"saved"`
	Unlanded         []Unlanded      `json:"unlanded"`
	Undelivered      []remote.Parcel `json:"undelivered,omitempty"` // queued mail that the deletion overtook
	Elsewhere        bool            `json:"elsewhere,omitempty"`   // the removed member's checkout is in another clone
}

// Unlanded is handed-over work that the base lacks. A ref keeps its commit.
type Unlanded struct {
	Task   state.TaskID     `json:"task"` // zero for work without one
	Member state.MemberName `json:"member"`
	Commit git.Hash         `json:"commit"`
}

// Rescued says where a member's worktree was saved.
type Rescued struct {
	Member  state.MemberName `json:"member"`
	Head    git.Ref          `json:"head"`
	Index   git.Ref          `json:"index"`
	Files   git.Ref          `json:"files"`
	Clean   bool             `json:"clean,omitempty"`    // it had no unsaved work
	Landed  bool             `json:"landed,omitempty"`   // and its commits are on the base, so all three are a commit and no ref is kept
	MovedTo string           `json:"moved_to,omitempty"` // where the folder is now, if it had unsaved work
}

// Delete ends the team and cleans up this clone, keeping the history and all
// work. Without force every teammate must have approved a shutdown. On a team
// that is already deleted it only cleans up, so it can be run again after an
// interruption, and in every other clone.
func Delete(ctx context.Context, s *team.Session, force bool) (*Deletion, error) {
	v, err := s.ReadAny(ctx)
	if err != nil {
		return nil, err
	}
	if force {
		if err := s.RequirePerson(v.Charter, "use --force", true); err != nil {
			return nil, err
		}
	}
	site, err := openSite(ctx, s)
	if err != nil {
		return nil, err
	}
	defer site.close()
	seats, err := clone.AllSeats(s.Here(), s.Team())
	if err != nil {
		return nil, err
	}
	seats = slices.DeleteFunc(seats, func(seat *clone.Seat) bool { return seat.TeamID != s.ID() })
	landed := branches.ReadLandedWork(ctx, s, v)
	if _, gone := s.Live(v, nil); gone == nil {
		err = end(ctx, s, seats, force, landed.LandedPins(ctx, s.Team()))
	} else if len(seats) == 0 {
		err = gone
	}
	if err != nil {
		return nil, err
	}
	// Past the decision, stopping halfway would help nobody.
	ctx = context.WithoutCancel(ctx)
	d, err := cleanUp(ctx, s, v.Charter, landed, seats, force)
	if d != nil {
		d.Unlanded, d.Undelivered = unlanded(landed.Unlanded), parcels(s)
	}
	return d, err
}

// unlanded lists each task's last handover.
func unlanded(open []*state.Handover) []Unlanded {
	list := []Unlanded{}
	for _, h := range open {
		list = slices.DeleteFunc(list, func(u Unlanded) bool { return u.Task == h.Task && (h.Task != 0 || u.Member == h.Member) })
		list = append(list, Unlanded{Task: h.Task, Member: h.Member, Commit: h.Commit})
	}
	return list
}

// end records the deletion on the bus, and lets go of the commits that have landed.
func end(ctx context.Context, s *team.Session, seats []*clone.Seat, force bool, landed []git.Hash) error {
	end := func(t *state.Txn) error {
		if err := t.Charter.RequireLead(t.Me, "delete the team"); err != nil {
			return err
		}
		running := t.Charter.Names(func(m *state.Member) bool { return state.IsActive(m) && m.Name != t.Me.Name })
		if len(running) > 0 && !force {
			return fail.MembersActive.Errorf("not everyone has approved a shutdown: %s", words.Join(running)).
				Hintf("run `teamctl shutdown request --all` and watch `teamctl shutdown status`; or `teamctl delete --force`, which saves their work first")
		}
		t.EditCharter(func(c *state.Charter) { c.DeletedAt = t.Now })
		for _, commit := range landed {
			t.Tx.Unpin(commit)
		}
		t.Describe(state.EventDelete, "delete team %s", s.Team())
		if len(running) > 0 {
			t.Subject += " by force, without " + words.Join(running)
		}
		return nil
	}
	if err := s.Rehearse(ctx, s.AsOperation(end)); err != nil {
		return err
	}
	for _, seat := range seats {
		if force || !seat.Created || !seat.Present() {
			continue
		}
		unsaved, err := worktree.Unsaved(ctx, seat.Checkout)
		if err != nil {
			return err
		}
		if !unsaved.Empty() {
			return fail.UnsavedWork.Errorf("%s has unsaved work in %s: %s", seat.Member, seat.Checkout.Root, unsaved).
				Hintf("run `teamctl delete --force`, which saves it and moves the worktree aside")
		}
	}
	return s.Decide(ctx, end)
}

func newDeletion(s *team.Session) *Deletion {
	return &Deletion{
		Team: s.Team(), History: s.Team().Ref(), Saved: []Rescued{}, KeptIgnored: []string{}, Unlanded: []Unlanded{},
		RemovedWorktrees: []string{}, RemovedBranches: []git.Branch{}, KeptWorktrees: []string{}, KeptBranches: []git.Branch{},
	}
}

func cleanUp(
	ctx context.Context, s *team.Session, charter *state.Charter, landed *branches.LandedWork, seats []*clone.Seat, force bool,
) (*Deletion, error) {
	// The agents go first, so that nothing is written after the copies are made.
	if _, err := StopAgents(ctx, s, charter); err != nil {
		return nil, fail.CleanupFailed.Errorf("the team is deleted, but ending its agents failed: %v", err).
			Hintf("nothing was lost; mend the cause and run `teamctl delete` again")
	}
	if worktree.IsBig(s.Here()) {
		s.Notef("removing the worktrees in which checks ran")
	}
	checkout.DiscardWarm(ctx, s.Here())
	d := newDeletion(s)
	// A run that was interrupted may have removed a worktree, with its seat, and not yet its branches.
	for _, m := range charter.Roster() {
		seated := slices.ContainsFunc(seats, func(seat *clone.Seat) bool { return seat.Member == m.Name })
		if charter.Deleted() && charter.ID == s.ID() && !seated && m.Branch != "" && m.Clone == seats[0].Clone {
			if err := dropBranches(ctx, s, d, landed, m, true); err != nil {
				return nil, err
			}
		}
	}
	// The caller's seat goes last, so that an interrupted run can be repeated from it.
	if at := slices.IndexFunc(seats, func(seat *clone.Seat) bool { return seat.Member == s.Me() }); at >= 0 {
		own := seats[at]
		seats = append(slices.Delete(seats, at, at+1), own)
	}
	began := time.Now()
	made := slices.DeleteFunc(slices.Clone(seats), func(seat *clone.Seat) bool { return !seat.Created })
	for _, seat := range seats {
		if seat.Created && (worktree.IsBig(seat.Checkout) || time.Since(began) > 10*time.Second) {
			s.Notef("removing the worktree of %s (%d of %d)", seat.Member, slices.Index(made, seat)+1, len(made))
		}
		if err := dismantle(ctx, s, d, charter, landed, seat, force); err != nil {
			return nil, fail.CleanupFailed.Errorf("the team is deleted, but cleaning up %s failed: %v", seat.Checkout.Root, err).
				Hintf("nothing was lost; mend the cause and run `teamctl delete` again")
		}
	}
	return d, fail.First(clone.EndOverrides(s.Here(), s.Team()), os.RemoveAll(filepath.Join(s.StateDir(), "seen")))
}

// dismantle removes one member's hooks, and its worktree and branch where that loses nothing.
func dismantle(
	ctx context.Context, s *team.Session, d *Deletion, charter *state.Charter, landed *branches.LandedWork, seat *clone.Seat, force bool,
) error {
	unsetup(ctx, s, seat)
	if seat.Home {
		return unseat(ctx, seat)
	}
	// Even a worktree whose folder is gone has an index and a HEAD.
	unsaved, err := worktree.Unsaved(ctx, seat.Checkout)
	if err != nil {
		return err
	}
	if err := landed.ClearSaved(ctx, s.Team().Saved(seat.Member)); err != nil {
		return err
	}
	head, _ := git.Inside(seat.Checkout.GitDir).Resolve(ctx, "HEAD")
	switch {
	case unsaved.Empty() && (!force || !seat.Present()):
	case unsaved.Empty() && landed.Has(ctx, head):
		d.Saved = append(d.Saved, Rescued{Member: seat.Member, Head: git.Ref(head), Index: git.Ref(head),
			Files: git.Ref(head), Clean: true, Landed: true})
	default:
		saved, err := worktree.Rescue(ctx, seat.Checkout, s.Team().Saved(seat.Member))
		if err != nil {
			return err
		}
		d.Saved = append(d.Saved, Rescued{Member: seat.Member, Head: saved.Head, Index: saved.Index, Files: saved.Files, Clean: unsaved.Empty()})
	}
	if err := worktree.UninstallHooks(ctx, seat.Checkout); err != nil {
		return err
	}
	switch {
	case !seat.Created:
		d.KeptWorktrees = append(d.KeptWorktrees, seat.Checkout.Root)
	case unsaved.Empty():
		var kept string
		if kept, err = worktree.Remove(ctx, seat.Checkout); kept != "" {
			d.KeptIgnored = append(d.KeptIgnored, kept)
		}
		d.RemovedWorktrees = append(d.RemovedWorktrees, seat.Checkout.Root)
		_ = os.Remove(filepath.Dir(seat.Checkout.Root)) // the team's folder, once it is empty
	default:
		d.Saved[len(d.Saved)-1].MovedTo, err = worktree.MoveAside(ctx, seat.Checkout)
	}
	if err != nil {
		return err
	}
	if m := charter.Members[seat.Member]; m != nil && charter.ID == seat.TeamID && m.Branch != "" {
		if err := dropBranches(ctx, s, d, landed, m, seat.Created && unsaved.Empty()); err != nil {
			return err
		}
	}
	return os.RemoveAll(clone.SeatDir(seat.Checkout))
}

// dropBranches deletes those of a member's branches that teamctl named, once all
// of one is on the base. With unused, none is checked out any more.
func dropBranches(ctx context.Context, s *team.Session, d *Deletion, landed *branches.LandedWork, m *state.Member, unused bool) error {
	repo := git.Inside(s.Here().CommonDir)
	tips, err := repo.Refs(ctx, m.OwnBranch().Ref(), state.TaskBranches(m.OwnBranch()).Ref())
	for _, ref := range slices.Sorted(maps.Keys(tips)) {
		branch, _ := ref.Branch()
		named := m.TaskOn(branch) != 0 || namedFor(s.Team(), m.Name, branch)
		free := named && (unused || branch != m.Branch)
		gathered := m.TaskOn(branch) != 0 && landed.IsGathered(tips[ref])
		switch {
		case !m.HasBranch(branch):
		// Git refuses a branch that someone else has checked out.
		case free && (gathered || landed.Has(ctx, tips[ref])) && repo.DeleteBranches(ctx, []git.Branch{branch}) == nil:
			d.RemovedBranches = append(d.RemovedBranches, branch)
		default:
			d.KeptBranches = append(d.KeptBranches, branch)
		}
	}
	return err
}

// unsetup takes agents' settings out of a checkout that leaves the team, unless
// another team still uses them.
func unsetup(ctx context.Context, s *team.Session, seat *clone.Seat) {
	if s.Options().Unsetup == nil || !seat.Usable() {
		return
	}
	if teams, _ := clone.SeatedTeams(seat.Checkout); len(teams) == 1 {
		if err := s.Options().Unsetup(ctx, seat.Checkout); err != nil {
			s.Notef("agents' settings stay in %s: %v", seat.Checkout.Root, err)
		}
	}
}

// parcels lists the queued messages that have been set aside in this clone.
func parcels(s *team.Session) (parcels []remote.Parcel) {
	for _, file := range s.Bus().Undelivered() {
		parcels = append(parcels, remote.ParcelOf(file))
	}
	for _, refused := range s.Bus().Refused() {
		parcels = append(parcels, remote.ParcelOf(gitbus.Undelivered{File: refused.File, Payload: refused.Payload}))
	}
	return parcels
}
