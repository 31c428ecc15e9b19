package lifecycle

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"teamctl/internal/git"
	"teamctl/internal/team"
	"teamctl/internal/team/clone"
	"teamctl/internal/team/state"
)

// makeWay moves a finished team to its lasting name, so that a team which takes
// its name shares no history, pinned commits or remote with it. The function that
// it returns moves it back, unless the name has been taken by then.
func makeWay(ctx context.Context, opts team.Options, here git.Checkout, name state.Name) (undo func(), err error) {
	undo = func() {}
	unlock, err := clone.LockSeats(ctx, here)
	if err != nil {
		return undo, err
	}
	defer unlock()
	old, err := team.Connect(opts, here, name)
	if err != nil {
		return undo, err
	}
	defer old.Close()
	v, _ := old.ReadLocalAny(ctx) // usually there is none, and the caller reports a damaged one
	if v == nil || !v.Charter.Deleted() {
		return undo, nil
	}
	seats, err := clone.AllSeats(here, name)
	if err != nil || slices.ContainsFunc(seats, func(seat *clone.Seat) bool { return seat.TeamID == v.Charter.ID }) {
		return undo, err // it has yet to be cleaned up, which the caller says
	}
	if err := old.Bus().UnsetRemote(ctx); err != nil {
		return undo, err
	}
	ctx, lasting := context.WithoutCancel(ctx), v.Charter.LastingName()
	if err := rename(ctx, here, name, lasting); err != nil {
		return undo, err
	}
	old.Notef("what the earlier team of this name did can still be seen, with `teamctl review --team %s`", lasting)
	return func() {
		if taken, err := here.Repo().Resolve(ctx, string(name.Ref())); taken == "" && err == nil {
			_ = rename(ctx, here, lasting, name) // it can be read under either
		}
	}, nil
}

// rename moves a team's folders of local state and its run's summary, and then its branch and its pins.
// The files beside those folders belong to the name, such as the record of its runs.
// Work saved from its members stays where the team's notes say that it is.
func rename(ctx context.Context, here git.Checkout, from, to state.Name) error {
	source, target := clone.StateDir(here, from), clone.StateDir(here, to)
	if err := os.MkdirAll(target, 0o777); err != nil {
		return err
	}
	entries, _ := os.ReadDir(source) // a team that came with the clone has no state
	for _, entry := range entries {
		if !entry.IsDir() && entry.Name() != clone.RunSummary {
			continue
		}
		place := filepath.Join(target, entry.Name())
		if err := errors.Join(os.RemoveAll(place), os.Rename(filepath.Join(source, entry.Name()), place)); err != nil {
			return err
		}
	}
	repo := git.Storage(here.CommonDir)
	refs, err := repo.Refs(ctx, from.Ref(), from.Pins())
	if err != nil {
		return err
	}
	moves := map[git.Ref]git.Hash{}
	for ref, commit := range refs {
		moves[ref] = ""
		if pin, isPin := strings.CutPrefix(string(ref), string(from.Pins())); isPin {
			moves[to.Pins()+git.Ref(pin)] = commit
		} else {
			moves[to.Ref()] = commit
		}
	}
	return repo.SetRefs(ctx, moves)
}
