package clean

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"teamctl/internal/git"
	"teamctl/internal/safetext"
	"teamctl/internal/team/state"
	"teamctl/internal/words"
	"teamctl/worktree"
)

// work tells which commits would be lost with a ref or a folder. A commit exists
// elsewhere if one of the user's branches or tags has it, or a remote's branch; if
// it belongs to a task whose landed commit exists there; or if a base has its
// content. Nothing is taken on the team's word: the user may have reset the base since.
type work struct {
	repo    git.Repo
	apart   git.Graph // the commits that none of the user's refs reach
	commits map[git.Hash]git.Authored
	spent   map[git.Hash]bool         // whether such a commit can go, once that is known
	tasks   map[git.Hash]state.TaskID // by the commits that were handed over
	bases   []base

	handovers []*state.Handover
	kept      []git.Hash // the tips that were found to have work of their own
}

// base is a branch on which work lands, with what stands for the work that was squashed onto it.
type base struct{ tip, bridge git.Hash }

func (c *cleaner) readWork(ctx context.Context, branches map[git.Branch]state.Name, groups []*refGroup, folders []*folder) (*work, error) {
	w := &work{
		repo: git.Inside(c.here.CommonDir), apart: git.Graph{},
		commits: map[git.Hash]git.Authored{}, spent: map[git.Hash]bool{}, tasks: map[git.Hash]state.TaskID{},
	}
	var tips []git.Hash
	for branch := range branches {
		tips = append(tips, c.refs[branch.Ref()])
	}
	for _, g := range groups {
		if g.code {
			tips = append(tips, g.tips()...)
		}
	}
	for _, f := range folders {
		tips = append(tips, state.NonEmpty(f.files)...)
	}
	w.handovers = slices.Clone(c.earlier.Handovers)
	for _, f := range c.finished {
		all, _ := state.Handovers.All(f.v) // without its record, work is judged by its content alone
		w.handovers = append(w.handovers, all...)
	}
	for _, h := range w.handovers {
		w.tasks[h.Commit] = h.Task
		tips = append(tips, state.NonEmpty(landedAs(h))...)
	}
	commits, err := w.repo.CommitsOfAll(ctx, tips, c.usersTips(branches))
	if err != nil {
		return nil, err
	}
	for _, commit := range commits {
		w.apart[commit.Commit], w.commits[commit.Commit] = commit.Parents, commit
	}
	if err := c.findBases(ctx, w); err != nil {
		return nil, err
	}
	// The tasks of a squashed pull request are on the base only as a whole.
	for branch := range branches {
		tip := c.refs[branch.Ref()]
		if w.apart.Has(tip) && w.baseHas(ctx, tip) {
			w.keptBy(tip)
		}
	}
	for _, h := range w.handovers {
		if w.apart.Has(h.Commit) && w.stillLanded(ctx, h) {
			w.spend(h)
		}
	}
	return w, ctx.Err()
}

// usersTips lists the commits of the branches and tags that stay, here and on the remotes.
func (c *cleaner) usersTips(going map[git.Branch]state.Name) (tips []git.Hash) {
	for ref, tip := range c.refs {
		branch, isBranch := ref.Branch()
		_, goes := going[branch]
		if isBranch && !goes || strings.HasPrefix(string(ref), "refs/tags/") || strings.HasPrefix(string(ref), "refs/remotes/") {
			tips = append(tips, tip)
		}
	}
	return tips
}

// findBases finds the teams' bases, here and on their remotes. The user's own branch stands in for those of teams that are gone.
func (c *cleaner) findBases(ctx context.Context, w *work) error {
	add := func(branch git.Branch, mark *state.Landed) error {
		tips, err := w.repo.BranchAndUpstream(ctx, branch)
		for _, tip := range tips {
			b := base{tip: tip}
			if has, _ := w.repo.IsAncestor(ctx, mark.Base, tip); has { // it may be gone altogether
				b.bridge = mark.Bridge()
			}
			if !w.apart.Has(tip) && !slices.Contains(w.bases, b) {
				w.bases = append(w.bases, b)
			}
		}
		return err
	}
	for _, f := range c.finished {
		if err := add(f.v.Charter.Base, f.landed()); err != nil {
			return err
		}
	}
	current, err := git.Inside(c.here.GitDir).CurrentBranch(ctx)
	if current == "" {
		return err
	}
	return add(current, &state.Landed{})
}

// landedAs is the commit that has a handover's work on the base or on a gathered branch, or "".
func landedAs(h *state.Handover) git.Hash {
	if h.Landing != nil && h.Landing.Commit != "" {
		return h.Landing.Commit
	}
	return h.LandedIn
}

// stillLanded reports whether that commit exists elsewhere, as it is or rebased.
func (w *work) stillLanded(ctx context.Context, h *state.Handover) bool {
	landed := landedAs(h)
	if landed == "" {
		return false
	}
	if !w.apart.Has(landed) || w.spent[landed] {
		found, _ := w.repo.Resolve(ctx, string(landed)) // git may have pruned it
		return found != ""
	}
	if h.Landing == nil {
		return false
	}
	tips, _ := w.repo.BranchAndUpstream(ctx, h.Landing.Branch) // without the branch it has not landed
	rebased := slices.ContainsFunc(tips, func(tip git.Hash) bool {
		has, _ := w.repo.HasPatch(ctx, tip, landed)
		return has && !w.apart.Has(tip)
	})
	if rebased {
		w.spent[landed] = true
	}
	return rebased
}

// spend notes that a handover's own commits have landed. Those beneath them may not have.
func (w *work) spend(h *state.Handover) {
	beneath := w.apart.From(h.From...)
	for commit := range w.apart.From(h.Commit) {
		if !beneath.Has(commit) {
			w.spent[commit] = true
		}
	}
}

// keptBy notes that the work of these commits stays, with all that is beneath them.
func (w *work) keptBy(tips ...git.Hash) {
	for commit := range w.apart.From(tips...) {
		w.spent[commit] = true
	}
}

func (w *work) baseHas(ctx context.Context, commit git.Hash) bool {
	return slices.ContainsFunc(w.bases, func(b base) bool {
		has, _ := worktree.LandedSince(ctx, w.repo, commit, b.tip, b.bridge) // what cannot be told has not landed
		return has
	})
}

// onlyIn lists the commits of some tips whose changes exist nowhere else.
func (w *work) onlyIn(ctx context.Context, tips ...git.Hash) (only []git.Authored, err error) {
	for _, hash := range slices.Sorted(maps.Keys(w.apart.From(tips...))) {
		if _, known := w.spent[hash]; !known {
			if w.spent[hash], err = w.addsNothing(ctx, w.commits[hash]); err != nil {
				return nil, err
			}
		}
		if !w.spent[hash] {
			only = append(only, w.commits[hash])
		}
	}
	hasNone := func(tip git.Hash) bool {
		history := w.apart.From(tip)
		return !slices.ContainsFunc(only, func(c git.Authored) bool { return history.Has(c.Commit) }) || w.baseHas(ctx, tip)
	}
	if state.Every(tips, hasNone) {
		return nil, nil
	}
	w.kept = append(w.kept, tips...)
	return only, ctx.Err()
}

// beneathKept lists the handovers in the history of the work that is kept.
func (w *work) beneathKept() (beneath []*state.Handover) {
	history := w.apart.From(w.kept...)
	for _, h := range w.handovers {
		if history.Has(h.Commit) {
			beneath = append(beneath, &state.Handover{Task: h.Task, Commit: h.Commit, From: h.From, LandedIn: h.LandedIn, Landing: h.Landing})
		}
	}
	return beneath
}

// addsNothing reports whether a commit is empty, or a merge that anyone could make again.
func (w *work) addsNothing(ctx context.Context, commit git.Authored) (bool, error) {
	if len(commit.Parents) < 2 {
		return len(commit.Paths) == 0, nil
	}
	for _, parent := range commit.Parents {
		if changed, err := w.repo.ChangedPaths(ctx, parent, commit.Commit); len(changed) == 0 {
			return err == nil, err
		}
	}
	merged, err := w.repo.Remerge(ctx, commit.Parents, false)
	if err != nil {
		return false, err
	}
	changed, err := w.repo.ChangedPaths(ctx, merged.Tree, commit.Commit)
	return len(changed) == 0 && err == nil, err
}

// describe names work by its tasks, or else by a commit, and by its files.
func (w *work) describe(only []git.Authored) string {
	var tasks []state.TaskID
	var files []string
	for _, commit := range only {
		files = append(files, commit.Paths...)
		if id := w.tasks[commit.Commit]; id != 0 {
			tasks = append(tasks, id)
		}
	}
	slices.Sort(tasks)
	slices.Sort(files)
	what := fmt.Sprintf("%q", safetext.Excerpt(only[0].Subject, 60))
	if len(only) > 1 {
		what += " and " + words.Count(len(only)-1, "more commit")
	}
	if len(tasks) > 0 {
		what = "task " + words.Join(slices.Compact(tasks)) + ", " + what
	}
	if len(files) > 0 {
		what += ", in " + words.Some(slices.Compact(files))
	}
	return "work that exists nowhere else: " + what
}
