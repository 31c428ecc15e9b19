package state

import (
	"fmt"
	"strings"

	"teamctl/internal/fail"
	"teamctl/internal/git"
	"teamctl/internal/words"
)

// RefuseTakenName refuses a name that a member has, or once had.
func (c *Charter) RefuseTakenName(name MemberName) error {
	if c.Members[name] == nil {
		return nil
	}
	return fail.NameTaken.Errorf("team %s already has a member named %s", c.Name, name).
		Hintf("%s is free: run `teamctl add %[1]s`", c.freeName(name))
}

// freeName is name with the first suffix that nobody has.
func (c *Charter) freeName(name MemberName) MemberName {
	free := name
	for n := 2; c.Members[free] != nil; n++ {
		free = MemberName(fmt.Sprintf("%.*s-%d", MaxNameLength-4, name, n))
	}
	return free
}

// Dimension is what a member named like "security-reviewer" looks for.
func (m *Member) Dimension() string {
	if dimension, ok := strings.CutSuffix(string(m.Name), "-reviewer"); ok {
		return dimension
	}
	return ""
}

// OnBranch returns the member who works on a branch, the newest if it has had several.
func (c *Charter) OnBranch(branch git.Branch) *Member {
	var found *Member
	for _, m := range c.Members {
		if m.HasBranch(branch) && (found == nil || m.Order > found.Order) {
			found = m
		}
	}
	return found
}

// CleanUpHint says how to free the checkout of a removed member.
func (v *View) CleanUpHint(m *Member) string {
	command := []string{"remove", string(m.Name)}
	if v.around.HasRemote() {
		command = []string{"sync"}
	}
	return words.Sprintf("run `teamctl %s`, which removes the hooks here and keeps all work", command)
}

// RequireLead refuses anyone but the lead; what completes "only the lead may".
func (c *Charter) RequireLead(m *Member, what string) error {
	if m.Name == c.Lead {
		return nil
	}
	return fail.LeadOnly.Errorf("only the lead (%s) may %s", c.Lead, what).Hintf("ask with `teamctl send %s TEXT`", c.Lead)
}

// RequireCommand is RequireLead for what the founder may do as well, since it
// owns the machine that the agents run on.
func (c *Charter) RequireCommand(m *Member, what string) error {
	if c.Commands(m) {
		return nil
	}
	return c.RequireLead(m, what)
}

// NameInUse refuses a join under the name of a member.
func (c *Charter) NameInUse(m *Member) error {
	taken := fail.Explain(c.RefuseTakenName(m.Name))
	free := c.freeName(m.Name)
	if m.Stopped {
		return taken.Hintf("it has shut down; run `teamctl join %s %s`", c.Name, free)
	}
	return taken.Hintf("run `teamctl join %s %s`; or, if you are %s and are moving here, add --takeover", c.Name, free, m.Name)
}

// Elsewhere refuses to act as a member of another clone.
func (c *Charter) Elsewhere(m *Member) error {
	return fail.OtherClone.Errorf("%s belongs to another clone of this repository", m.Name).
		Hintf("run it there, or take the name over with `teamctl join %s %s --takeover`", c.Name, m.Name)
}

// IsReview reports whether a task is held by a reviewer or meant for one.
func (c *Charter) IsReview(task *Task) bool {
	if owner := c.Members[task.Owner]; owner != nil && owner.IsReviewer() {
		return true
	}
	return task.For.isReviewer()
}

// IsReviewer reports whether the member's job is to review.
func (m *Member) IsReviewer() bool { return m.ReadOnly || m.Type.isReviewer() }

func (t MemberType) isReviewer() bool { return strings.Contains(string(t), "review") }

// Reviews reports whether m's checkout is to stay at the work under review.
func (c *Charter) Reviews(m *Member) bool {
	return m.ReadOnly && c.Target != nil && m.Start == c.Target.Head
}
