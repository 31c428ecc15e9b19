package state

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"teamctl/internal/fail"
	"teamctl/internal/git"
	"teamctl/internal/safetext"
	"teamctl/internal/team/settings"
	"teamctl/internal/words"
	"teamctl/ownership"
)

// Policy is the team's rules. It travels on the bus, so it never holds a
// command to run: those belong in Local.
type Policy struct {
	Shared              ownership.Set `toml:"shared"               help:"patterns that every teammate may commit, such as lock files"`
	Unowned             Unowned       `toml:"unowned"              help:"may teammates commit files that nobody holds: refuse, allow, or share (allow, and catch clashes early)"`
	Branches            Branching     `toml:"branches"             help:"what gets a branch of its own: each member, or each task"`
	History             HistoryShape  `toml:"history"              help:"how work lands: merge (as its own commits), or linear (one commit a task)"`
	IgnoreCase          bool          `toml:"ignore_case"          help:"treat paths that differ only in case or Unicode form as one file, on every machine"`
	Protected           []git.Branch  `toml:"protected"            help:"branches that teammates may not move or push, besides the base"`
	ConventionalCommits Strictness    `toml:"conventional_commits" help:"check commit subjects: warn, require or off"`
	Approvals           Approvals     `toml:"approvals"            help:"who gives plan verdicts and forces: lead, or human (the lead, at a terminal)"`
	Gate                bool          `toml:"gate" help:"refuse work that changes nothing, hold risky work for a verdict, and make teammates' new tasks proposals"`
	GatePaths           ownership.Set `toml:"gate_paths" help:"under the gate, patterns whose changes only a person can pass"`
	Review              bool          `toml:"review" help:"land work only once run's reviewer, or the lead, has approved it"`
	BroadcastsPerHour   int           `toml:"broadcasts_per_hour"  help:"how many broadcasts a teammate may send in an hour"`
	EscalateAfter       time.Duration `toml:"escalate_after"       help:"how long a blocker may go unanswered before the lead is told"`
	StaleAfter          time.Duration `toml:"stale_after"          help:"how long a member may show no sign of life before it counts as gone"`
}

// Unowned says whether teammates may commit files that nobody holds.
type Unowned string

// Strictness says what happens when a check fails.
type Strictness string

// Approvals says who may give plan verdicts and force things.
type Approvals string

// The values of the policy's choices.
const (
	UnownedRefuse Unowned = "refuse"
	UnownedAllow  Unowned = "allow"
	UnownedShare  Unowned = "share"

	Warn    Strictness = "warn"
	Require Strictness = "require"
	Off     Strictness = "off"

	ApprovalsLead  Approvals = "lead"
	ApprovalsHuman Approvals = "human"
)

// DefaultPolicy is the policy of a new team.
func DefaultPolicy() Policy {
	return Policy{
		Shared:              ownership.Set{},
		GatePaths:           ownership.Set{},
		Unowned:             UnownedRefuse,
		Branches:            BranchPerMember,
		History:             HistoryMerge,
		Protected:           []git.Branch{"main", "master", "dev"},
		ConventionalCommits: Warn,
		Approvals:           ApprovalsLead,
		BroadcastsPerHour:   3,
		EscalateAfter:       10 * time.Minute,
		StaleAfter:          15 * time.Minute,
	}
}

// Validate checks each value.
func (p *Policy) Validate() error {
	p.Branches = cmp.Or(p.Branches, BranchPerMember) // the first release does not write it
	p.History = cmp.Or(p.History, HistoryMerge)
	p.GatePaths = OrEmpty(p.GatePaths)
	return fail.First(
		p.Shared.Validate(),
		p.GatePaths.Validate(),
		OneOf("unowned", p.Unowned, UnownedRefuse, UnownedAllow, UnownedShare),
		OneOf("branches", p.Branches, BranchPerMember, BranchPerTask),
		OneOf("history", p.History, HistoryMerge, HistoryLinear),
		Want(Every(p.Protected, git.Branch.Valid), "a branch in protected"),
		OneOf("conventional_commits", p.ConventionalCommits, Warn, Require, Off),
		OneOf("approvals", p.Approvals, ApprovalsLead, ApprovalsHuman),
		Want(p.BroadcastsPerHour >= 0, "broadcasts_per_hour"),
		Want(p.EscalateAfter >= 0, "escalate_after"),
		Want(p.StaleAfter >= 0, "stale_after"),
	)
}

// OneOf is the check of a field that has a few choices.
func OneOf[T ~string](field string, value T, choices ...T) error {
	if slices.Contains(choices, value) {
		return nil
	}
	return fmt.Errorf("%s is %.60q and must be one of: %s", field, value, words.Join(choices))
}

// Shares reports whether clashes in files that nobody holds are looked for.
func (c *Charter) Shares() bool { return c.Policy.Unowned == UnownedShare }

// Protects reports whether teammates must keep off a branch.
func (c *Charter) Protects(branch git.Branch) bool {
	return branch == c.Base || slices.Contains(c.Policy.Protected, branch)
}

// BadSetting explains why a key cannot be set.
func BadSetting(key string, err error) error {
	if errors.Is(err, settings.ErrUnknown) {
		return fail.UnknownSetting.Errorf("there is no setting %q", safetext.Excerpt(key, 60)).Hintf("see them all with `teamctl config list`")
	}
	return fail.BadSetting.Errorf("cannot set %s: %v", key, err).Hintf("see what it means with `teamctl config list`")
}

// Set changes one key from values as typed, and checks the result.
func (p *Policy) Set(key string, values []string, patterns func([]string) (ownership.Set, error)) error {
	switch key {
	case "shared", "gate_paths":
		set, err := patterns(values)
		if err != nil {
			return err
		}
		if key == "shared" {
			p.Shared = OrEmpty(set)
		} else {
			p.GatePaths = OrEmpty(set)
		}
		return nil
	case "protected":
		values = strings.Fields(strings.ReplaceAll(strings.Join(values, " "), ",", " "))
	}
	if err := fail.First(settings.Set(p, key, values), p.Validate()); err != nil {
		return BadSetting(key, err)
	}
	return nil
}
