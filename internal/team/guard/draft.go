package guard

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"teamctl/gitbus"
	"teamctl/internal/git"
	"teamctl/internal/team/branches"
	"teamctl/internal/team/state"
	"teamctl/internal/words/stray"
)

// pendingPath holds the draft of an update that has passed, until git has made
// it. The hooks' script calls Committed only while this file exists.
func (g *Guard) pendingPath() string { return filepath.Join(g.s.Here().GitDir, "teamctl-pending") }

// prepareDraft notes the files that an update changes, if the team shares files
// and would learn anything. A rewrite may also have dropped some.
func (g *Guard) prepareDraft(ctx context.Context, update git.RefUpdate, files []string, rewrite bool) error {
	if !g.v.Charter.Shares() {
		return nil
	}
	before, err := g.v.Draft(g.me.Name)
	if err != nil {
		return err
	}
	held, err := g.v.Holding(g.me.Name)
	if err != nil {
		return err
	}
	draft := state.Draft{Task: held.Task, Commit: update.New,
		Files: slices.Compact(slices.Sorted(slices.Values(slices.Concat(before.Files, files))))}
	if rewrite {
		changes, err := branches.OwnChanges(ctx, g.s, g.v, g.me, update.New)
		if err != nil {
			return err
		}
		left := state.Draft{Files: branches.PathsOf(changes)}
		draft.Files = slices.DeleteFunc(draft.Files, func(file string) bool { return !left.Has(file) })
	}
	// Only other clones need to hear of each commit: this one reads the branch.
	if _, linked := g.s.Link(); slices.Equal(draft.Files, before.Files) && (!linked || len(draft.Files) == 0) {
		return nil
	}
	data, err := json.Marshal(stray.Strings(draft, stray.Hide))
	if err != nil {
		return err
	}
	return os.WriteFile(g.pendingPath(), data, 0o666)
}

// Committed tells the team of an update that Transaction passed. Like a report,
// that has to wait until git has let go of its locks.
func (g *Guard) Committed(ctx context.Context, updates []git.RefUpdate) error {
	data, err := os.ReadFile(g.pendingPath())
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	var draft state.Draft
	if err := errors.Join(err, os.Remove(g.pendingPath()), json.Unmarshal(data, &draft)); err != nil {
		return err
	}
	if !slices.ContainsFunc(updates, func(u git.RefUpdate) bool { return u.New == draft.Commit }) {
		return nil
	}
	before, err := g.v.Draft(g.me.Name)
	if err != nil {
		return err
	}
	if _, linked := g.s.Link(); linked {
		// A draft takes its commit to the remote.
		draft.Unpinned = g.requirePublishable(ctx, draft.Commit) != nil || g.s.NeedsScreening(ctx, g.v, draft.Commit)
	}
	draft, how := stray.Strings(draft, stray.Restore), gitbus.Later
	if slices.Equal(draft.Files, before.Files) {
		how = gitbus.Unhurried
	}
	_, err = g.s.Post(ctx, state.Posted{Draft: &draft}, how)
	return err
}

// requirePublishable refuses the member's commits up to one if the gate keeps them in this clone.
func (g *Guard) requirePublishable(ctx context.Context, commit git.Hash) error {
	if !g.v.Charter.Policy.Gate {
		return nil
	}
	w, err := branches.CommittedAt(ctx, g.s, g.v, g.me, commit)
	if err != nil {
		return err
	}
	return w.RequirePublishable(g.me)
}
