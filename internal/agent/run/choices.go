package run

import (
	"cmp"
	"slices"

	"teamctl/internal/git"
	"teamctl/internal/team/state/progress"
)

// Choices are what a run remembers for the next one on its team.
type Choices struct {
	Agents []string   `toml:"agents,omitempty"` // AGENT or AGENT:MODEL, dealt out to the teammates in turn
	Lead   string     `toml:"lead,omitempty"`   // the agent that judges, in the same form
	Model  string     `toml:"model,omitempty"`
	Size   int        `toml:"size,omitzero"`
	Allow  *bool      `toml:"allow,omitempty"`
	Into   git.Branch `toml:"into,omitempty"`
	PR     bool       `toml:"pr,omitempty"`
	Push   bool       `toml:"push,omitempty"`

	AllowCmd []string `toml:"allow_cmd,omitempty"` // more commands for a teammate without a sandbox

	PerTask bool `toml:"pr_per_task,omitempty"` // with PR, each task gets its own

	ReviewBy string `toml:"reviewer,omitempty"` // AGENT or AGENT:MODEL
	NoReview bool   `toml:"no_review,omitempty"`

	Remote string `toml:"-"` // to publish the team on, or to find it on. The team itself remembers both of these.
	Signed bool   `toml:"-"`
}

// over fills in what c leaves open.
func (c Choices) over(earlier Choices) Choices {
	if len(c.Agents) == 0 { // a model was chosen for those agents
		c.Agents, c.Model = earlier.Agents, cmp.Or(c.Model, earlier.Model)
	}
	if c.Into == "" && !c.PR {
		c.Into, c.PR, c.PerTask = earlier.Into, earlier.PR, earlier.PerTask
	}
	if c.ReviewBy == "" && !c.NoReview {
		c.ReviewBy, c.NoReview = earlier.ReviewBy, earlier.NoReview
	}
	c.Lead = cmp.Or(c.Lead, earlier.Lead)
	c.Size = cmp.Or(c.Size, earlier.Size)
	c.Allow = cmp.Or(c.Allow, earlier.Allow)
	if c.Allow != nil && *c.Allow {
		c.AllowCmd = slices.Compact(slices.Sorted(slices.Values(slices.Concat(earlier.AllowCmd, c.AllowCmd))))
	}
	c.Push = c.Push || earlier.Push
	return c
}

// target is where the work is to go.
func (c Choices) target() progress.Target { return progress.Target{Into: c.Into, PR: c.PR} }
