package clean

import (
	"context"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"teamctl/internal/fail"
	"teamctl/internal/git"
	"teamctl/internal/team"
	"teamctl/internal/team/clone"
	"teamctl/internal/team/fence"
	"teamctl/internal/team/lifecycle"
	"teamctl/internal/team/state"
	"teamctl/internal/words"
)

// finished is a deleted team.
type finished struct {
	s     *team.Session
	v     *state.View
	seats []*clone.Seat // left by a deletion that was cut short, or made in another clone
}

func (c *cleaner) closeTeams() {
	for _, s := range c.sessions {
		s.Close()
	}
	c.sessions, c.finished, c.live, c.liveViews = nil, nil, nil, map[state.Name]*state.View{}
}

// findTeams sorts the teams into finished and live ones, and refuses to clean the latter.
func (c *cleaner) findTeams(ctx context.Context) (err error) {
	c.closeTeams()
	if c.refs, err = c.repo.Refs(ctx, "refs/"); err != nil {
		return err
	}
	for _, name := range c.teamNames() {
		if err := c.sortTeam(ctx, name); err != nil {
			return err
		}
	}
	switch {
	case c.All && c.Remove && len(c.live) > 0:
		return fail.TeamExists.Errorf("the settings are in use by a team that has not finished: %s", words.Join(c.live)).
			Hintf("%s; or leave out --all", howToEnd(c.live[0]))
	case slices.Contains(c.live, c.Only):
		return fail.TeamExists.Errorf("team %s has not finished", c.Only).Hintf("%s", howToEnd(c.Only))
	case c.Only != "" && len(c.finished) == 0:
		return fail.NoTeam.Errorf("this repository has no finished team named %s", c.Only).Hintf("run `teamctl clean`, which lists them")
	}
	return nil
}

func howToEnd(name state.Name) string {
	return words.Sprintf("end it with `teamctl delete --force --team %s`, which saves its work", name)
}

// teamNames lists the names that have a branch or local state.
func (c *cleaner) teamNames() (names []state.Name) {
	for ref := range c.refs {
		if name, isTeams := strings.CutPrefix(string(ref), string(state.Name("").Ref())); isTeams {
			names = append(names, state.Name(name))
		}
	}
	entries, _ := os.ReadDir(clone.StateDir(c.here, "")) // there is none before the first team
	for _, entry := range entries {
		names = append(names, state.Name(entry.Name()))
	}
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name state.Name) bool { return !state.ValidName(name) })
}

func (c *cleaner) sortTeam(ctx context.Context, name state.Name) error {
	if clone.RunLock(clone.StateDir(c.here, name)).Held() {
		c.live = append(c.live, name)
		return nil
	}
	opts := c.Options.Options
	opts.Background = nil // it would write where this is about to remove
	s, err := team.Connect(opts, c.here, name)
	if err != nil {
		return err
	}
	c.sessions = append(c.sessions, s)
	v, err := s.ReadLocalAny(ctx)
	if err == nil && !v.Charter.Deleted() {
		v, err = s.ReadAny(ctx) // it may have been ended from another clone
	}
	switch {
	case fail.NoTeam.Is(err): // only state is left, or the branch is one of the user's
	case err != nil || !v.Charter.Deleted():
		c.live, c.liveViews[name] = append(c.live, name), v
	case c.Only == "" || c.Only == name || c.Only == v.Charter.LastingName():
		if c.Only != "" {
			c.Only = name
		}
		seats, err := clone.AllSeats(c.here, name)
		c.finished = append(c.finished, &finished{s: s, v: v, seats: seats})
		return err
	}
	return ctx.Err()
}

// endDeletions does what `teamctl delete` has yet to do in this clone.
func (c *cleaner) endDeletions(ctx context.Context) error {
	for _, f := range c.finished {
		if len(f.seats) == 0 {
			continue
		}
		f.s.Become(f.seats[0].TeamID, "", nil)
		d, err := lifecycle.Delete(ctx, f.s, false)
		if err != nil {
			return err
		}
		for _, root := range d.RemovedWorktrees {
			c.drop(Item{Kind: KindWorktree, Name: root, Team: f.s.Team(), About: "a member's"}, nil)
		}
	}
	return nil
}

// runRecord is the file in which run keeps which items of a plan are done. Without
// it the same command would do them all again, so it goes only with the settings.
const runRecord = "run.toml"

func (c *cleaner) listTeams() {
	for _, f := range c.finished {
		c.listTeam(f)
	}
	for _, name := range c.teamNames() {
		known := slices.ContainsFunc(c.finished, func(f *finished) bool { return f.s.Team() == name })
		if c.covers(name) && !known && len(c.stateOf(name)) > 0 {
			item := Item{Kind: KindFolder, Name: clone.StateDir(c.here, name), Team: name, About: "logs and local state"}
			c.drop(item, func(context.Context) error { return removeAll(c.stateOf(name)) })
		}
	}
	for _, name := range c.live {
		if c.Only == "" {
			c.keep(Item{Kind: KindTeam, Name: string(name), Team: name, About: "it has not finished", Hint: howToEnd(name)})
		}
	}
}

func (c *cleaner) listTeam(f *finished) {
	name := f.s.Team()
	for _, seat := range f.seats {
		if seat.Created {
			c.drop(Item{Kind: KindWorktree, Name: seat.Checkout.Root, Team: name, About: "a member's; unsaved work in it is kept"}, nil)
		}
	}
	records := map[git.Ref]git.Hash{name.Ref(): c.refs[name.Ref()]}
	c.noteRemoteCopy(f)
	for ref, commit := range c.refs {
		if strings.HasPrefix(string(ref), "refs/remotes/") && ref.Namesake().Ref() == name.Ref() {
			records[ref] = commit
		}
	}
	const about = "its tasks and mail, and its agents' logs"
	c.drop(Item{Kind: KindTeam, Name: string(name), Team: name, About: about}, func(ctx context.Context) error {
		if c.Remember != nil && !c.All {
			if err := c.Remember(ctx, f.s); err != nil {
				return err
			}
		}
		fences, err := fence.FoldersOf(c.here, f.v.Charter.ID)
		if err != nil {
			return err
		}
		if err := c.repo.DeleteRefs(ctx, records); err != nil {
			return err
		}
		return removeAll(append(c.stateOf(name), fences...))
	})
}

// noteRemoteCopy says how to remove a team from its remote. Only the user knows whether other clones still need it.
func (c *cleaner) noteRemoteCopy(f *finished) {
	link, linked := f.s.Link()
	if !linked {
		return
	}
	refs := []string{string(link.Ref)}
	for _, ref := range sortedKeys(c.refs) {
		if strings.HasPrefix(string(ref), string(f.s.Team().Pins())+"/") {
			refs = append(refs, string(ref))
		}
	}
	c.keep(Item{
		Kind: KindTeam, Name: string(f.s.Team()), Team: f.s.Team(),
		About: "its copy on " + link.Name + ", from which other clones learn that it has ended",
		Hint:  words.Sprintf("once they have, remove it with `git push %s --delete %s`", link.Name, refs),
	})
}

// stateOf lists what is to go of a team's local state.
func (c *cleaner) stateOf(name state.Name) (paths []string) {
	entries, _ := os.ReadDir(clone.StateDir(c.here, name)) // a team that came with the clone has none
	for _, entry := range entries {
		if entry.Name() != runRecord {
			paths = append(paths, filepath.Join(clone.StateDir(c.here, name), entry.Name()))
		}
	}
	return paths
}

func removeAll(paths []string) (err error) {
	for _, path := range paths {
		err = errors.Join(err, os.RemoveAll(path))
	}
	return err
}

func sortedKeys[K ~string, V any](m map[K]V) []K { return slices.Sorted(maps.Keys(m)) }
