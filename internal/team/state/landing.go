package state

import (
	"slices"

	"teamctl/internal/git"
)

// HistoryShape says what landed work looks like in the history of the base.
type HistoryShape string

// The shapes of history.
const (
	HistoryMerge  HistoryShape = "merge"  // the members' own commits, merged
	HistoryLinear HistoryShape = "linear" // one commit for each task, in a straight line
)

// Linear reports whether each task lands as one commit.
func (c *Charter) Linear() bool { return c.Policy.History == HistoryLinear }

// CheckResult says whether work passed the user's check before it landed. It is
// empty for work that reached the base without teamctl.
type CheckResult string

// The results of landed work. Work that fails does not land.
const (
	CheckPassed CheckResult = "passed"
	CheckNone   CheckResult = "none" // no check was set
)

// Landing says where a handover's work is on the base, or on the branch that gathers it.
type Landing struct {
	Branch git.Branch `toml:"branch" json:"branch"`
	// The work is the change from Onto to Commit. Both are empty where it reached
	// the base by hand, in no commit that names its task.
	Commit  git.Hash    `toml:"commit,omitempty"  json:"commit,omitempty"`
	Onto    git.Hash    `toml:"onto,omitempty"    json:"onto,omitempty"`
	Check   CheckResult `toml:"check,omitempty"   json:"check,omitempty"`
	Checked git.Hash    `toml:"checked,omitempty" json:"checked,omitempty"` // whose files passed: Commit, or a later one of its line
}

func (l *Landing) valid() bool {
	return l.Branch.Valid() && Every(NonEmpty(l.Commit, l.Onto, l.Checked), git.Hash.Valid) &&
		slices.Contains([]CheckResult{"", CheckPassed, CheckNone}, l.Check)
}

// LandingsOf lists where a task's work has landed or is gathered, oldest first.
// There are several only if a part of it came with another task.
func (v *View) LandingsOf(id TaskID) ([]Landing, error) {
	task, err := v.Task(id)
	if err != nil {
		return nil, err
	}
	work, err := v.EveryHandoverOf(task)
	var landings []Landing
	for _, h := range work {
		landing := h.Landing
		if landing == nil && h.LandedIn != "" {
			landing = &Landing{Branch: v.Charter.Base}
		}
		if landing != nil && !slices.Contains(landings, *landing) {
			landings = append(landings, *landing)
		}
	}
	return landings, err
}
