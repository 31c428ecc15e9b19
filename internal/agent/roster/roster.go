// Package roster brings a team to the members that it should have, each with a
// worktree that an agent can be started in. It is safe to kill at any moment and
// to call again. It starts no agent.
package roster

import (
	"context"
	"os"
	"path/filepath"
	"slices"

	"teamctl/internal/fail"
	"teamctl/internal/git"
	"teamctl/internal/team"
	"teamctl/internal/team/checkout"
	"teamctl/internal/team/clone"
	"teamctl/internal/team/lifecycle"
	"teamctl/internal/team/state"
)

// Fill resumes a team that is paused, and seats each of the members.
func Fill(ctx context.Context, s *team.Session, members []lifecycle.MemberSpec) error {
	if _, err := lifecycle.Resume(ctx, s); err != nil {
		return err
	}
	for _, spec := range members {
		if err := Seat(ctx, s, spec); err != nil {
			return err
		}
	}
	return nil
}

// Seat adds a member that the team lacks. One that it has in this clone gets its worktree back, if that has gone.
func Seat(ctx context.Context, s *team.Session, spec lifecycle.MemberSpec) error {
	v, err := s.ReadLocal(ctx)
	if err != nil {
		return err
	}
	name, err := state.ParseMemberName(spec.Name)
	if err != nil {
		return err
	}
	m := v.Charter.Members[name]
	if m == nil {
		return add(ctx, s, name, spec)
	}
	_ = os.Remove(buildingNote(s, name)) // left by a kill just after it was added
	hasWorktreeHere := m.Clone == s.Seat().Clone && m.Branch != "" && !m.Founder
	if !hasWorktreeHere || !state.IsActive(m) {
		return nil
	}
	return restore(ctx, s, name)
}

// buildingNote is a file that names the folder of a member's worktree while that is being made.
func buildingNote(s *team.Session, name state.MemberName) string {
	return filepath.Join(s.StateDir(), "building", string(name))
}

func add(ctx context.Context, s *team.Session, name state.MemberName, spec lifecycle.MemberSpec) error {
	path, err := checkout.DefaultPath(s, name)
	if err != nil {
		return err
	}
	note := buildingNote(s, name)
	if begun, _ := os.ReadFile(note); string(begun) == path {
		removeHalfMade(ctx, s, name, path)
	}
	// A folder that is there already is the user's, and must never be taken for a half-made one.
	if _, err := os.Lstat(path); err != nil {
		if err := clone.WriteFile(note, []byte(path)); err != nil {
			return err
		}
	}
	_, err = lifecycle.AddMember(ctx, s, spec)
	return fail.First(err, os.RemoveAll(note))
}

// removeHalfMade removes a worktree whose making was cut short. No agent has worked in it.
func removeHalfMade(ctx context.Context, s *team.Session, name state.MemberName, path string) {
	linked, _ := s.Here().Linked()
	at := slices.IndexFunc(linked, func(w git.Checkout) bool { return git.RealPath(w.Root) == git.RealPath(path) })
	if at >= 0 {
		_ = os.RemoveAll(linked[at].GitDir) // git refuses to remove one that it has not finished
	}
	_ = os.RemoveAll(path) // what stays is refused when the member is added, with its cause
	ClearLocks(ctx, s, name, s.Team().BranchesOf(name)...)
}

// restore mends a worktree that was deleted, pruned, or cut off by a move of the repository.
func restore(ctx context.Context, s *team.Session, name state.MemberName) error {
	seat, err := s.SeatOf(name)
	if err != nil {
		return err
	}
	if root := checkout.StrandedAt(s, seat); root != "" {
		return lifecycle.ReconnectWorktree(ctx, s, root)
	}
	if seat != nil && seat.Present() {
		return nil
	}
	s.Notef("the worktree of %s is gone, and is made again from its branch", name)
	return lifecycle.RestoreWorktree(ctx, s, name)
}
