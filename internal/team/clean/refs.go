package clean

import (
	"context"
	"maps"
	"path"
	"slices"
	"strings"

	"teamctl/internal/git"
	"teamctl/internal/team/lifecycle"
	"teamctl/internal/team/state"
	"teamctl/internal/words"
)

// ownRefs starts the name of each ref that teamctl keeps outside the branches: refs/teamctl-PURPOSE/TEAM/...
const ownRefs = "refs/teamctl-"

// findBranches returns the branches that teamctl named for finished teams, each with its team.
func (c *cleaner) findBranches() map[git.Branch]state.Name {
	found := map[git.Branch]state.Name{}
	for branch, name := range c.earlier.Branches {
		if c.refs[branch.Ref()] != "" {
			found[branch] = name
		}
	}
	for ref := range c.refs {
		branch, isBranch := ref.Branch()
		for _, f := range c.finished {
			if isBranch && f.named(branch) {
				found[branch] = f.s.Team()
			}
		}
	}
	// A team that has taken a finished one's name uses the same names again.
	maps.DeleteFunc(found, func(branch git.Branch, name state.Name) bool {
		return c.Only != "" && name != c.Only || slices.ContainsFunc(c.live, func(live state.Name) bool { return c.usedBy(live, branch) })
	})
	return found
}

// named reports whether teamctl made the branch for this team: for a member, a task or a pull request.
func (f *finished) named(branch git.Branch) bool {
	charter := f.v.Charter
	if slices.ContainsFunc(charter.Roster(), func(m *state.Member) bool { return lifecycle.MadeBranch(charter.Name, m, branch) }) {
		return true
	}
	if !strings.HasPrefix(string(branch)+"-", "review/"+string(charter.Name)+"-") {
		return false
	}
	handovers, _ := state.Handovers.All(f.v) // without them the branch is taken for the user's
	return slices.ContainsFunc(handovers, func(h *state.Handover) bool { return h.Landing != nil && h.Landing.Branch == branch }) ||
		slices.ContainsFunc(f.landed().Gathered, func(g state.Gathering) bool { return g.Branch == branch })
}

func (f *finished) landed() *state.Landed {
	if mark, err := f.v.Landed(); err == nil {
		return mark
	}
	return &state.Landed{}
}

// usedBy reports whether a live team has the branch. One that cannot be read may have any.
func (c *cleaner) usedBy(live state.Name, branch git.Branch) bool {
	v := c.liveViews[live]
	if v == nil {
		return strings.Contains(string(branch), string(live))
	}
	return (&finished{v: v}).named(branch) || branch == v.Charter.Base
}

func (c *cleaner) listBranches(ctx context.Context, branches map[git.Branch]state.Name) error {
	var kept []git.Hash
	for _, branch := range sortedKeys(branches) {
		tip := c.refs[branch.Ref()]
		item := Item{Kind: KindBranch, Name: string(branch), Team: branches[branch], About: "no work is lost with it"}
		only, err := c.work.onlyIn(ctx, tip)
		if err != nil {
			return err
		}
		holder, held, err := c.here.Holding(ctx, branch)
		switch {
		case err != nil:
			return err
		case len(only) > 0:
			item.About = c.work.describe(only)
			item.Hint = words.Sprintf("see it with `git log -p %s`, or give it up with `git branch -D %[1]s`", branch)
			kept = append(kept, tip)
		case held && !c.isSeated(holder):
			item.About, item.Hint = "it is checked out in "+holder.Root, "switch to another branch there, and run this again"
		default:
			c.drop(item, func(ctx context.Context) error { return c.dropBranch(ctx, branch, tip) })
			continue
		}
		c.keep(item)
		c.remains.addBranch(branch, item.Team)
	}
	c.work.keptBy(kept...)
	return nil
}

// isSeated reports whether a checkout is one that ending a deletion would remove.
func (c *cleaner) isSeated(checkout git.Checkout) bool {
	for _, f := range c.finished {
		for _, seat := range f.seats {
			if seat.Created && seat.Checkout.GitDir == checkout.GitDir {
				return true
			}
		}
	}
	return false
}

// dropBranch takes the branch's configuration along. One that has moved since it was judged stays.
func (c *cleaner) dropBranch(ctx context.Context, branch git.Branch, tip git.Hash) error {
	if now, err := c.repo.Resolve(ctx, string(branch.Ref())); now != tip || err != nil {
		return err
	}
	return git.Inside(c.here.CommonDir).DeleteBranches(ctx, []git.Branch{branch})
}

// refGroup is refs that stay or go together: one ref, or the three of a rescue.
type refGroup struct {
	name string
	root string // refs/teamctl-PURPOSE/TEAM
	team state.Name
	refs map[git.Ref]git.Hash
	last git.Ref // the one that descends from the others
	code bool    // else it has a team's records
}

func (c *cleaner) findRefGroups() (groups []*refGroup) {
	for _, ref := range sortedKeys(c.refs) {
		parts := strings.SplitN(string(ref), "/", 4)
		if !strings.HasPrefix(string(ref), ownRefs) || len(parts) < 3 || !c.covers(state.Name(parts[2])) {
			continue
		}
		name := string(ref)
		if slices.Contains([]string{"files", "head", "index"}, path.Base(name)) && len(parts) == 4 && strings.Count(parts[3], "/") == 2 {
			name = path.Dir(name)
		}
		if len(groups) == 0 || groups[len(groups)-1].name != name {
			groups = append(groups, &refGroup{
				name: name, root: path.Join(parts[:3]...), team: state.Name(parts[2]), refs: map[git.Ref]git.Hash{}, last: ref,
				code: parts[1] != "teamctl-fetched" && parts[1] != "teamctl-kept",
			})
		}
		groups[len(groups)-1].refs[ref] = c.refs[ref]
	}
	return groups
}

func (g *refGroup) tips() []git.Hash { return slices.Collect(maps.Values(g.refs)) }

func (c *cleaner) listRefs(ctx context.Context, groups []*refGroup) error {
	spent := map[string]*refGroup{}
	for _, g := range groups {
		var only []git.Authored
		if g.code {
			var err error
			if only, err = c.work.onlyIn(ctx, g.tips()...); err != nil {
				return err
			}
		}
		if len(only) > 0 {
			c.keep(Item{Kind: KindRefs, Name: g.name, Team: g.team, About: c.work.describe(only), Hint: g.howToUse(len(only))})
			continue
		}
		if spent[g.root] == nil {
			spent[g.root] = &refGroup{team: g.team, refs: map[git.Ref]git.Hash{}}
		}
		maps.Copy(spent[g.root].refs, g.refs)
	}
	for _, root := range sortedKeys(spent) {
		g := spent[root]
		item := Item{Kind: KindRefs, Name: root, Team: g.team, About: "saved commits; no work is lost with them"}
		c.drop(item, func(ctx context.Context) error { return c.repo.DeleteRefs(ctx, g.refs) })
	}
	return nil
}

func (g *refGroup) howToUse(commits int) string {
	var deletions []string
	for _, ref := range sortedKeys(g.refs) {
		deletions = append(deletions, words.Command("git update-ref -d %s", ref))
	}
	see := words.Sprintf("see it with `git log -p -m -%d %s`", max(commits, len(g.refs)-1), g.last)
	return see + ", or give it up with `" + strings.Join(deletions, " && ") + "`"
}
