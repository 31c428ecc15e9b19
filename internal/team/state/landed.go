package state

import (
	"slices"

	"teamctl/internal/fail"
	"teamctl/internal/git"
)

// Landed stands for every handover that has left the open table, so that
// nothing has to read the closed ones. Its commits are pinned: another clone can
// build on landed work before the base has been pushed.
type Landed struct {
	Base git.Hash `toml:"base,omitempty"` // the base when work was last found there
	// Tip has the files of Base and descends from all landed work. It differs
	// from Base only after a squash or a rebase.
	Tip git.Hash `toml:"tip,omitempty"`
	// What `merge --into` has made, by which a squashed pull request is recognised.
	Gathered []Gathering `toml:"gathered,omitempty"`
	Stack    *Stack      `toml:"stack,omitempty"`
}

// Stack is a branch that gathers all of a plan's work. Tasks start from it, as
// they would from the base if the work landed there.
type Stack struct {
	Branch git.Branch `toml:"branch"`
	Tip    git.Hash   `toml:"tip"` // has the branch's files, and descends from it and from all work gathered there
}

// StackedOn returns the tip of the stack if that is this branch, and else "".
func (l *Landed) StackedOn(branch git.Branch) git.Hash {
	if l.Stack == nil || l.Stack.Branch != branch {
		return ""
	}
	return l.Stack.Tip
}

// Gathers reports whether any work waits on a branch.
func (l *Landed) Gathers(branch git.Branch) bool {
	return slices.ContainsFunc(l.Gathered, func(g Gathering) bool { return g.Branch == branch })
}

// Gathering is a commit that brings handovers together for a pull request.
type Gathering struct {
	Branch    git.Branch   `toml:"branch"`
	Commit    git.Hash     `toml:"commit"`
	Handovers []HandoverID `toml:"handovers"`
}

// LandedPath is the file that holds Landed.
const LandedPath = "landed.toml"

// Validate checks a record as it is read or written.
func (l *Landed) Validate() error {
	return fail.First(
		Want(l.Base == "" && l.Tip == "" || l.Base.Valid() && l.Tip.Valid(), "base or tip"),
		Want(Every(l.Gathered, func(g Gathering) bool { return g.Branch.Valid() && g.Commit.Valid() }), "gathered"),
		Want(l.Stack == nil || l.Stack.Branch.Valid() && l.Stack.Tip.Valid(), "stack"),
	)
}

// Landed returns how far the base has the team's work.
func (v *View) Landed() (*Landed, error) { return LoadOrZero[Landed](v, LandedPath) }

// Bridge is Tip if the base itself does not descend from the landed work.
func (l *Landed) Bridge() git.Hash {
	if l.Tip == l.Base {
		return ""
	}
	return l.Tip
}

// NonEmpty drops the empty hashes.
func NonEmpty(commits ...git.Hash) []git.Hash {
	return slices.DeleteFunc(commits, func(commit git.Hash) bool { return commit == "" })
}
