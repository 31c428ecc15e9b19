package team

import (
	"fmt"
	"slices"
	"time"

	"teamctl/internal/fail"
	"teamctl/internal/git"
	"teamctl/internal/words"
	"teamctl/ownership"
)

// Policy is the team's rules. It travels on the bus, so it never holds a
// command to run: those belong in Local.
type Policy struct {
	Shared              ownership.Set `toml:"shared"               help:"patterns that every teammate may commit, such as lock files"`
	Unowned             Unowned       `toml:"unowned"              help:"may teammates commit files that nobody holds: refuse or allow"`
	IgnoreCase          bool          `toml:"ignore_case"          help:"treat paths that differ only in case or Unicode form as one file, on every machine"`
	Protected           []git.Branch  `toml:"protected"            help:"branches that teammates may not move or push, besides the base"`
	ConventionalCommits Strictness    `toml:"conventional_commits" help:"check commit subjects: warn, require or off"`
	Approvals           Approvals     `toml:"approvals"            help:"who gives plan verdicts and forces: lead, or human (the lead, at a terminal)"`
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
		Unowned:             UnownedRefuse,
		Protected:           []git.Branch{"main", "master", "dev"},
		ConventionalCommits: Warn,
		Approvals:           ApprovalsLead,
		BroadcastsPerHour:   3,
		EscalateAfter:       10 * time.Minute,
		StaleAfter:          15 * time.Minute,
	}
}

func (p *Policy) validate() error {
	return fail.First(
		p.Shared.Validate(),
		oneOf("unowned", p.Unowned, UnownedRefuse, UnownedAllow),
		want(every(p.Protected, git.Branch.Valid), "a branch in protected"),
		oneOf("conventional_commits", p.ConventionalCommits, Warn, Require, Off),
		oneOf("approvals", p.Approvals, ApprovalsLead, ApprovalsHuman),
		want(p.BroadcastsPerHour >= 0, "broadcasts_per_hour"),
		want(p.EscalateAfter >= 0, "escalate_after"),
		want(p.StaleAfter >= 0, "stale_after"),
	)
}

func oneOf[T ~string](field string, value T, choices ...T) error {
	if slices.Contains(choices, value) {
		return nil
	}
	return fmt.Errorf("%s is %.60q and must be one of: %s", field, value, words.Join(choices))
}

// protects reports whether teammates must keep off a branch.
func (c *Charter) protects(branch git.Branch) bool {
	return branch == c.Base || slices.Contains(c.Policy.Protected, branch)
}
