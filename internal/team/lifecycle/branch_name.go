package lifecycle

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"teamctl/internal/fail"
	"teamctl/internal/git"
	"teamctl/internal/team"
	"teamctl/internal/team/state"
)

// branchList is the branches of this clone, and those it knows on its remotes.
type branchList struct {
	tips       map[git.Ref]git.Hash
	ignoreCase bool
}

func listBranches(ctx context.Context, s *team.Session) (branchList, error) {
	tips, err := s.Here().Repo().Refs(ctx, "refs/heads/", "refs/remotes/")
	return branchList{tips, s.Here().IgnoreCase()}, err
}

// inTheWayOf finds a ref beside which git cannot have the branch, since the name
// of one would be a folder for the other. One of this clone comes first.
func (b branchList) inTheWayOf(branch git.Branch) git.Ref {
	for _, ref := range slices.Sorted(maps.Keys(b.tips)) {
		mine, other := string(branch), string(ref.Namesake())
		if b.ignoreCase {
			mine, other = strings.ToLower(mine), strings.ToLower(other)
		}
		if strings.HasPrefix(mine, other+"/") || strings.HasPrefix(other, mine+"/") {
			return ref
		}
	}
	return ""
}

// refuseBlocked refuses a branch that one of this clone rules out.
func (b branchList) refuseBlocked(branch git.Branch) *fail.Error {
	other, local := b.inTheWayOf(branch).Branch()
	if !local {
		return nil
	}
	return fail.Unexplained.Errorf("git cannot make the branch %s while there is one named %s", branch, other).
		Hintf("rename it with `git branch -m %s %s`, then run this again", other, b.otherName(other))
}

// otherName is a free name for a branch that has to give way.
func (b branchList) otherName(branch git.Branch) git.Branch {
	first := git.Branch(strings.ReplaceAll(string(branch), "/", "-") + "-work")
	free := first
	for n := 2; b.tips[free.Ref()] != "" || b.inTheWayOf(free) != ""; n++ {
		free = git.Branch(fmt.Sprintf("%s.%d", first, n))
	}
	return free
}

// freeFor names a member's branch at start. One that an earlier team left
// elsewhere is not reused.
func (b branchList) freeFor(team state.Name, member state.MemberName, start git.Hash) git.Branch {
	names := team.BranchesOf(member)
	at := slices.IndexFunc(names, func(name git.Branch) bool {
		other := b.inTheWayOf(name).Namesake()
		return other == "" || len(other) > len(name)
	})
	if at < 0 {
		at = len(names) - 1
	}
	free := names[at]
	for n := 2; b.tips[free.Ref()] != "" && b.tips[free.Ref()] != start || b.hasTaskBranches(free); n++ {
		free = git.Branch(fmt.Sprintf("%s.%d", names[at], n))
	}
	return free
}

// namedFor reports whether freeFor could have given a member this branch.
func namedFor(team state.Name, member state.MemberName, branch git.Branch) bool {
	name, number, _ := strings.Cut(string(branch), ".")
	return slices.Contains(team.BranchesOf(member), git.Branch(name)) && strings.Trim(number, "0123456789") == ""
}

// MadeBranch reports whether teamctl named a branch for the member or for a task of its.
func MadeBranch(team state.Name, m *state.Member, branch git.Branch) bool {
	return m.HasBranch(branch) && (m.TaskOn(branch) != 0 || namedFor(team, m.Name, branch))
}

// hasTaskBranches reports whether any branch is that of a task, named after own.
func (b branchList) hasTaskBranches(own git.Branch) bool {
	for ref := range b.tips {
		if (&state.Member{Branch: own}).TaskOn(ref.Namesake()) != 0 {
			return true
		}
	}
	return false
}

// requireRoomForBus refuses to start or join a team whose branch git could not
// hold, or which is a branch of the project's.
func requireRoomForBus(ctx context.Context, s *team.Session) error {
	branches, err := listBranches(ctx, s)
	if err != nil {
		return err
	}
	bus, _ := s.Team().Ref().Branch()
	if refusal := branches.refuseBlocked(bus); refusal != nil {
		return refusal
	}
	tip := branches.tips[bus.Ref()]
	if tip == "" {
		return nil
	}
	// A team's history shares no commit with the code.
	if code, err := s.Here().Repo().Related(ctx, tip, "HEAD"); err != nil || !code {
		return err
	}
	return fail.BranchTaken.Errorf("the branch %s, on which the team would be stored, holds the project's code", bus).
		Hintf("rename it with `git branch -m %s %s`, or choose another name for the team", bus, branches.otherName(bus))
}
