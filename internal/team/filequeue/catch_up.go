package filequeue

import (
	"context"
	"slices"

	"teamctl/internal/fail"
	"teamctl/internal/git"
	"teamctl/internal/team/branches"
	"teamctl/internal/team/state"
	"teamctl/internal/words"
)

// Intake is what a branch took in along with some files.
type Intake struct {
	Merged     []git.Hash `json:"merged"`                // the commits that it lacked
	MergedWork string     `json:"merged_work,omitempty"` // whose they are
}

// CatchUp brings into a member's branch the work on the files that it holds, and says whose that is.
func CatchUp(ctx context.Context, s Session, name state.MemberName) (Intake, error) {
	in := Intake{Merged: []git.Hash{}}
	v, err := s.ReadLocal(ctx)
	if err != nil {
		return in, err
	}
	pulled, err := branches.TakeIn(ctx, s, branches.Intake{Member: name})
	if err != nil || len(pulled.Merged) == 0 {
		return in, err
	}
	work, err := state.Handovers.Open(v)
	work = slices.DeleteFunc(work, func(h *state.Handover) bool { return !slices.Contains(pulled.Merged, h.Commit) })
	in.Merged, in.MergedWork = pulled.Merged, state.DescribeWork(work)
	if len(work) == 0 {
		in.MergedWork = string(v.Charter.Base)
	} else if len(work) < len(in.Merged) {
		in.MergedWork += ", and " + string(v.Charter.Base)
	}
	return in, err
}

// Deliver keeps the promise of the messages that give the caller files: before
// they are shown, its branch has the last holder's work, or they say to pull.
func Deliver(ctx context.Context, s Session, v *state.View, mail []*state.Message) {
	givesFiles := func(m *state.Message) bool { return m.News == state.FilesGiven }
	if !slices.ContainsFunc(mail, givesFiles) {
		return
	}
	_, err := CatchUp(ctx, s, s.Me())
	me := v.Charter.Members[s.Me()]
	for _, m := range mail {
		if !givesFiles(m) {
			continue
		}
		if err != nil {
			m.Body += "\nIts last holder's work is not in your branch yet: " + err.Error() + "."
			*m = m.Hintf("\nRun `teamctl pull` before you change it.")
		} else if work, _ := v.NeededWork(me); me.Branch == "" && len(work) > 0 {
			*m = m.Hintf("\nRun `teamctl pull` before you change it.")
		}
	}
}

// RequireCurrent refuses changes to files that a member got from the queue
// while its branch lacks work on them. It runs git only for such files. Where
// clashes are caught at done, and in the middle of a merge, it has nothing to say.
func RequireCurrent(ctx context.Context, s Session, v *state.View, m *state.Member, paths []string) error {
	held, err := v.Holding(m.Name)
	if err != nil || len(held.Inherited) == 0 || m.Branch == "" || v.Charter.Shares() {
		return err
	}
	inherited := v.Fold(state.RegionOf(held.Inherited))
	paths = slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return !inherited.Match(path) })
	if len(paths) == 0 {
		return nil
	}
	seat, err := s.SeatOf(m.Name)
	if err != nil || seat == nil {
		return err
	}
	if operation, err := seat.Checkout.Operation(ctx); err != nil || operation != "" {
		return err
	}
	behind, err := changedElsewhere(ctx, s, v, m, seat.Checkout.Repo())
	paths = slices.DeleteFunc(paths, func(path string) bool { return !slices.Contains(behind, path) })
	if err != nil || len(paths) == 0 {
		return err
	}
	return fail.NotPulled.Errorf("you hold %s, but your branch lacks the last holder's work on it", words.Some(paths)).
		Hintf("run `teamctl pull`, which keeps your uncommitted changes")
}

// changedElsewhere lists the files changed by commits that a member's checkout has yet to take in.
func changedElsewhere(ctx context.Context, s Session, v *state.View, m *state.Member, repo git.Repo) (paths []string, err error) {
	needed, err := branches.Needed(ctx, s, v, m)
	if err != nil {
		return nil, err
	}
	missing, err := repo.Beyond(ctx, needed, "HEAD")
	if err != nil || len(missing) == 0 {
		return nil, err
	}
	head, err := repo.Resolve(ctx, "HEAD")
	if err != nil {
		return nil, err
	}
	known := []git.Hash{head}
	for _, tip := range needed {
		if !missing.Has(tip) || slices.Contains(known, tip) {
			continue
		}
		commits, err := repo.CommitsBeyond(ctx, tip, known)
		if err != nil {
			return nil, err
		}
		for _, c := range commits {
			paths = append(paths, c.Paths...)
		}
		known = append(known, tip)
	}
	return paths, nil
}
