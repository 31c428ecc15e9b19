package clean

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"teamctl/internal/git"
	"teamctl/internal/team/checkout"
	"teamctl/internal/team/clone"
	"teamctl/internal/team/fence"
	"teamctl/internal/team/state"
	"teamctl/internal/words"
	"teamctl/worktree"
)

// folder is a worktree that was moved aside or that an agent added, or the ignored files of a removed one.
type folder struct {
	path  string
	team  state.Name
	tree  *git.Checkout // nil for ignored files
	files git.Hash      // a worktree's files as a commit
	only  []string      // what it has outside git, and nowhere else
}

// findFolders looks beside the places where finished teams had their worktrees.
func (c *cleaner) findFolders(ctx context.Context) (folders []*folder, err error) {
	linked, err := c.here.Linked()
	if err != nil {
		return nil, err
	}
	found := map[string]state.Name{}
	maps.Copy(found, c.earlier.Folders)
	for _, f := range c.finished {
		for _, root := range f.places() {
			c.parents = append(c.parents, filepath.Dir(root))
			for _, path := range worktree.SetAside(root) {
				found[path] = f.s.Team()
			}
		}
		for _, tree := range linked {
			if fence.AddedBy(tree) == f.v.Charter.ID {
				found[tree.Root] = f.s.Team()
			}
		}
	}
	for _, path := range sortedKeys(found) {
		f := &folder{path: path, team: found[path]}
		if at := slices.IndexFunc(linked, func(tree git.Checkout) bool { return tree.Root == path }); at >= 0 {
			f.tree = &linked[at]
		}
		if _, gone := os.Lstat(path); gone != nil && f.tree == nil || c.Only != "" && f.team != c.Only {
			continue
		}
		if f.tree != nil {
			f.files, f.only, err = worktree.Contents(ctx, *f.tree)
		} else {
			f.only, err = worktree.OnlyIn(c.here, path)
		}
		if err != nil {
			return nil, err
		}
		folders = append(folders, f)
	}
	return folders, nil
}

// places lists where teamctl made the team's worktrees in this clone.
func (f *finished) places() (roots []string) {
	for name := range f.v.Charter.Members {
		roots = append(roots, filepath.Join(git.RealPath(checkout.UsualFolder(f.s.Here(), f.v.Charter.Name)), string(name)))
		if last := checkout.LastSeat(f.s, name); last != nil && last.Created {
			roots = append(roots, last.Root)
		}
	}
	return roots
}

func (c *cleaner) listFolders(ctx context.Context, folders []*folder) error {
	for _, f := range folders {
		item := Item{Kind: KindFolder, Name: f.path, Team: f.team, About: "build output, and copies of files that your checkout has"}
		item.Hint = words.Sprintf("take what you need, then run `rm -r %s`", f.path)
		if f.tree != nil {
			item.Kind, item.About = KindWorktree, "no work is lost with it"
			item.Hint = words.Sprintf("take what you need, then run `git worktree remove --force %s`", f.path)
		}
		only, err := c.work.onlyIn(ctx, state.NonEmpty(f.files)...)
		switch {
		case err != nil:
			return err
		case len(only) > 0:
			item.About = c.work.describe(only)
		case len(f.only) > 0:
			item.About = "files that exist nowhere else: " + words.Some(f.only)
		case f.tree != nil && c.inUse(*f.tree):
			item.About = "it is in use"
		default:
			item.Hint = ""
			c.parents = append(c.parents, filepath.Dir(f.path))
			c.drop(item, f.remove)
			continue
		}
		c.keep(item)
		c.remains.addFolder(f.path, f.team)
	}
	return nil
}

// inUse reports whether the user stands in a worktree, has locked it, or has given it to a team.
func (c *cleaner) inUse(tree git.Checkout) bool {
	teams, err := clone.SeatedTeams(tree)
	_, unlocked := os.Stat(filepath.Join(tree.GitDir, "locked"))
	return tree.GitDir == c.here.GitDir || len(teams) > 0 || err != nil || unlocked == nil
}

func (f *folder) remove(ctx context.Context) error {
	if f.tree != nil {
		return worktree.Discard(ctx, *f.tree)
	}
	return os.RemoveAll(f.path)
}

// listCheckWorktrees lists the temporary worktrees, which all teams share, once no team is live.
func (c *cleaner) listCheckWorktrees() error {
	linked, err := c.here.Linked()
	for _, tree := range linked {
		if len(c.live) > 0 || !worktree.IsWarm(tree.Root) && !worktree.IsScratch(tree.Root) {
			continue
		}
		c.drop(Item{Kind: KindWorktree, Name: tree.Root, About: "checks ran in it"}, func(ctx context.Context) error {
			checkout.DiscardWarm(ctx, c.here)
			worktree.SweepScratch(ctx, c.here)
			if _, gone := os.Stat(tree.GitDir); gone == nil && worktree.IsWarm(tree.Root) {
				worktree.DiscardWarm(ctx, c.here, tree.Root) // its record is lost
			}
			return nil
		})
	}
	return err
}

// removeEmptyFolders removes those that held only what has gone. Git leaves its own at the top of refs.
func (c *cleaner) removeEmptyFolders() {
	for _, name := range c.teamNames() {
		if c.covers(name) {
			_ = os.Remove(clone.StateDir(c.here, name))
		}
	}
	for _, dir := range c.parents {
		if c.isTeamsFolder(dir) {
			_ = os.Remove(dir)
		}
	}
	for _, dir := range []string{"refs", "logs/refs", "refs/heads", "logs/refs/heads"} {
		for _, name := range ownEntries(filepath.Join(c.here.CommonDir, dir)) {
			if len(c.live) == 0 {
				removeIfHollow(name)
			}
		}
	}
}

// isTeamsFolder tells a folder that was made for a team's worktrees from one that the user chose for a member.
func (c *cleaner) isTeamsFolder(dir string) bool {
	names := slices.Collect(maps.Values(c.earlier.Folders))
	for _, f := range c.finished {
		names = append(names, f.v.Charter.Name)
	}
	return slices.ContainsFunc(names, func(name state.Name) bool {
		return filepath.Base(dir) == string(name) || filepath.Ext(dir) == "."+string(name)
	})
}

// removeIfHollow removes a tree of folders without a file.
func removeIfHollow(dir string) {
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		if entry.IsDir() {
			removeIfHollow(filepath.Join(dir, entry.Name()))
		}
	}
	if err == nil {
		_ = os.Remove(dir)
	}
}
