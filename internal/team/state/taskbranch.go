package state

import (
	"cmp"
	"strconv"
	"strings"

	"teamctl/internal/git"
)

// Branching says what gets a branch of its own.
type Branching string

// The values of the policy on branches.
const (
	BranchPerMember Branching = "member"
	BranchPerTask   Branching = "task"
)

// BranchesPerTask reports whether each claim starts a branch.
func (c *Charter) BranchesPerTask() bool { return c.Policy.Branches == BranchPerTask }

// OwnBranch is the branch that a member has for life.
func (m *Member) OwnBranch() git.Branch { return cmp.Or(m.Home, m.Branch) }

// taskInfix stands between a member's own branch and a task's number. No name of
// a member has a dot, and git allows no branch below another.
const taskInfix = ".task-"

// TaskBranches is the pattern of the task branches that are named after a member's own.
func TaskBranches(own git.Branch) git.Branch { return own + taskInfix + "*" }

// TaskBranch names the branch on which a member works on a task. It has the
// member's name too: an earlier holder may still have its own checked out.
func (m *Member) TaskBranch(id TaskID) git.Branch {
	return m.OwnBranch() + git.Branch(TaskBranchSuffix(id))
}

// TaskBranchSuffix is how the name of a task's branch ends.
func TaskBranchSuffix(id TaskID) string { return taskInfix + strconv.Itoa(int(id)) }

// TaskOn returns the task whose branch this is, or zero if it is no task branch of m's.
func (m *Member) TaskOn(branch git.Branch) TaskID {
	number, found := strings.CutPrefix(string(branch), string(m.OwnBranch())+taskInfix)
	if id, _ := strconv.Atoi(number); found && id > 0 && m.TaskBranch(TaskID(id)) == branch {
		return TaskID(id)
	}
	return 0
}

// HasBranch reports whether a branch is the member's own or that of a task of its.
func (m *Member) HasBranch(branch git.Branch) bool {
	return branch != "" && (branch == m.OwnBranch() || m.TaskOn(branch) != 0)
}

// On returns the member as it would be on another of its branches.
func (m *Member) On(branch git.Branch) *Member {
	moved := *m
	moved.Branch, moved.Home = branch, m.OwnBranch()
	if moved.Home == branch {
		moved.Home = ""
	}
	return &moved
}

// BranchFor names the branch on which m is to work on a task that it claims.
func (c *Charter) BranchFor(m *Member, id TaskID) git.Branch {
	if c.BranchesPerTask() && m.Branch != "" && !c.Reviews(m) {
		return m.TaskBranch(id)
	}
	return m.OwnBranch()
}

// PutOnBranch says on which of its branches a member works from here on. Its
// clone moves the checkout afterwards.
func (t *Txn) PutOnBranch(name MemberName, branch git.Branch) {
	if t.Charter.Members[name].Branch == branch {
		return
	}
	t.EditCharter(func(c *Charter) { c.Members[name] = c.Members[name].On(branch) })
	t.EditHolding(name, func(held *Holding) { held.Handed = "" })
}
