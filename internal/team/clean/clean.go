// Package clean clears away what finished teams have left in a clone. It first
// lists each thing with the way to remove it, so what is shown is what is done. It
// never touches a live team, a remote, or work that exists nowhere else.
package clean

import (
	"context"
	"os"
	"slices"
	"strings"

	"teamctl/internal/fail"
	"teamctl/internal/git"
	"teamctl/internal/team"
	"teamctl/internal/team/clone"
	"teamctl/internal/team/state"
)

// Options say how much to clean.
type Options struct {
	team.Options
	Only   state.Name // one team; empty for every finished one
	All    bool       // the clone's settings too, and all else of teamctl's
	Remove bool       // else only list

	// Remember lets a front end note what it needs of a team that is about to go. It may be nil.
	Remember func(context.Context, *team.Session) error
}

// Kind says what an Item is.
type Kind string

// The kinds of Item.
const (
	KindTeam     Kind = "team"
	KindBranch   Kind = "branch"
	KindRefs     Kind = "refs"
	KindWorktree Kind = "worktree"
	KindFolder   Kind = "folder"
	KindSettings Kind = "settings"

	KindPlaceholders Kind = "placeholders"
)

// Item is one thing that teamctl has left.
type Item struct {
	Kind  Kind       `json:"kind"`
	Name  string     `json:"name"`
	Team  state.Name `json:"team,omitempty"`
	About string     `json:"about"`          // what it holds, or why it is kept
	Hint  string     `json:"hint,omitempty"` // what can be done with one that is kept

	remove func(context.Context) error
}

// Report is what was removed, or would be, and what stays.
type Report struct {
	Removed   bool     `json:"removed"`
	Leftovers []Item   `json:"leftovers"`
	Kept      []Item   `json:"kept"`
	NotOurs   []string `json:"not_ours,omitempty"` // what the teams have left outside this clone
}

// cleaner builds one Report. Leftovers are removed in the order in which they were listed.
type cleaner struct {
	Options
	Report
	here git.Checkout
	repo git.Repo

	refs      map[git.Ref]git.Hash
	sessions  []*team.Session
	finished  []*finished
	live      []state.Name // with those that cannot be read, and those that a run is about to make
	liveViews map[state.Name]*state.View
	work      *work
	parents   []string  // folders that may be empty afterwards
	earlier   remainder // what an earlier cleaning kept
	remains   remainder
}

func (c *cleaner) drop(item Item, remove func(context.Context) error) {
	item.remove = remove
	c.Leftovers = append(c.Leftovers, item)
}

func (c *cleaner) keep(item Item) { c.Kept = append(c.Kept, item) }

// covers reports whether what is left under a team's name is to be cleaned.
func (c *cleaner) covers(name state.Name) bool {
	return !slices.Contains(c.live, name) && (c.Only == "" || name == c.Only)
}

// Run lists what is left, and removes it if opts say so. It can be run again after an interruption.
func Run(ctx context.Context, opts Options) (*Report, error) {
	here, err := git.Discover(opts.Dir)
	if err != nil {
		return nil, err
	}
	if opts.Remove && opts.Agent != "" {
		return nil, fail.PersonOnly.Errorf("an agent may not remove what teams have left").
			Hintf("ask the person leading the team to run it in their own terminal")
	}
	c := &cleaner{Options: opts, here: here, repo: git.Storage(here.CommonDir)}
	c.Report = Report{Removed: opts.Remove, Leftovers: []Item{}, Kept: []Item{}}
	defer c.closeTeams()
	if err := c.findTeams(ctx); err != nil {
		return nil, err
	}
	if !opts.Remove {
		return &c.Report, c.list(ctx)
	}
	if err := c.endDeletions(ctx); err != nil {
		return nil, err
	}
	if _, unused := os.Stat(clone.Dir(here)); unused != nil || opts.All {
		defer c.removeLocalFolder()
	}
	// No team is made, or takes the name of a finished one, while this is held.
	unlock, err := clone.LockSeats(ctx, here)
	if err != nil {
		return nil, err
	}
	defer unlock()
	if err := c.findTeams(ctx); err != nil {
		return nil, err
	}
	if err := c.list(ctx); err != nil {
		return nil, err
	}
	return &c.Report, c.removeListed(context.WithoutCancel(ctx))
}

// list puts a team's record after all that is found through it.
func (c *cleaner) list(ctx context.Context) error {
	c.earlier = readRemainder(c.here)
	folders, err := c.findFolders(ctx)
	if err != nil {
		return err
	}
	branches, groups := c.findBranches(), c.findRefGroups()
	if c.work, err = c.readWork(ctx, branches, groups, folders); err != nil {
		return err
	}
	if err := c.listBranches(ctx, branches); err != nil {
		return err
	}
	if err := c.listRefs(ctx, groups); err != nil {
		return err
	}
	if err := c.listFolders(ctx, folders); err != nil {
		return err
	}
	if err := c.listCheckWorktrees(); err != nil {
		return err
	}
	c.listTeams()
	c.listSandboxMarks()
	c.noteWhatIsNotOurs()
	return c.listSettings()
}

func (c *cleaner) listSandboxMarks() {
	if len(c.live) > 0 || c.Only != "" || len(git.SandboxMarks(c.here)) == 0 {
		return
	}
	item := Item{Kind: KindPlaceholders, Name: c.here.CommonDir, About: "empty files and folders that Claude Code's sandbox made there"}
	c.drop(item, func(context.Context) error {
		git.RemoveSandboxMarks(c.here)
		return nil
	})
}

func (c *cleaner) noteWhatIsNotOurs() {
	for _, ref := range sortedKeys(c.refs) {
		pushed, isRemote := strings.CutPrefix(string(ref), "refs/remotes/")
		if isRemote && slices.ContainsFunc(c.finished, func(f *finished) bool { return f.named(ref.Namesake()) }) {
			c.NotOurs = append(c.NotOurs, "the pushed branch "+pushed+", which its pull request needs while it is open")
		}
	}
	if len(c.finished) > 0 {
		c.NotOurs = append(c.NotOurs, "any transcripts that the agents' CLIs keep in your home folder")
	}
}

func (c *cleaner) removeListed(ctx context.Context) error {
	if err := c.awaitQuiet(); err != nil {
		return err
	}
	if err := c.saveRemainder(); err != nil {
		return err
	}
	for _, item := range c.Leftovers {
		if item.remove == nil {
			continue
		}
		if err := item.remove(ctx); err != nil {
			return fail.CleanupFailed.Errorf("removing the %s %s failed: %v", item.Kind, item.Name, err).
				Hintf("no work was lost; mend the cause and run this again")
		}
	}
	c.removeEmptyFolders()
	if c.All {
		return removeAll(c.localFiles()) // last, since every other step may write there
	}
	return nil
}
