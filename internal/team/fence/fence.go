// Package fence keeps an agent's git commands to what is the agent's own. All
// worktrees share one stash and one set of branches and tags, so each agent gets
// a wrapper named git on its PATH. The wrapper gives it a stash of its own, keeps
// it out of other checkouts, and makes sure that git asks Judge before any ref
// changes. The fence stops mistakes, not a program that is out to get past it.
package fence

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"

	"teamctl/internal/git"
	"teamctl/internal/team"
	"teamctl/internal/team/state"
)

// The variables by which teamctl finds the fence again, in the wrapper and in git's hooks.
const (
	dirVariable     = "TEAMCTL_FENCE"   // the fence's folder
	wrappedVariable = "TEAMCTL_WRAPPED" // set below a git that the wrapper has started
)

// Folder holds the fences of the agents that work in a checkout.
func Folder(c git.Checkout) string { return filepath.Join(c.GitDir, "teamctl-fences") }

// Fence says what is one agent's own, besides what it makes itself.
type Fence struct {
	Branch git.Branch // with the branches of its tasks; empty for none
	Saved  git.Ref    // the prefix of the refs that keep its stash from being pruned; empty for none

	dir string
}

// Session is all that this package may ask of a team.Session.
type Session interface {
	team.Standpoint
	team.Reader
	team.Seating
}

// ForMember returns env as the agent that plays the session's member must have
// it. A member without a branch commits on the base.
func ForMember(ctx context.Context, s Session, env []string) ([]string, error) {
	v, err := s.ReadLocal(ctx)
	if err != nil {
		return nil, err
	}
	me, err := s.Self(v)
	if err != nil {
		return nil, err
	}
	seat, err := s.WorkplaceOf(me)
	if err != nil {
		return nil, err
	}
	c := s.Here()
	if seat != nil {
		c = seat.Checkout
	}
	f := &Fence{Branch: me.OwnBranch(), Saved: s.Team().Saved(me.Name), dir: filepath.Join(Folder(c), string(s.ID())+"."+string(me.Name))}
	if f.Branch == "" {
		f.Branch = v.Charter.Base
	}
	return f.enter(ctx, s.Options().Binary, env)
}

// ForVisitor is ForMember for an agent that is no member and owns no branch.
func ForVisitor(ctx context.Context, c git.Checkout, binary string, env []string) ([]string, error) {
	return (&Fence{dir: filepath.Join(Folder(c), "visitor")}).enter(ctx, binary, env)
}

// around returns the fence around this process, and the checkout on which a command
// acts. The fence is nil for a person, and in any repository but the team's: in a
// test's, the agent does as it likes.
func around(line git.CommandLine) (*Fence, git.Checkout, error) {
	f := &Fence{dir: os.Getenv(dirVariable)}
	if f.dir == "" {
		return nil, git.Checkout{}, nil
	}
	here, _ := line.Checkout() // git itself reports that there is none
	own, _ := git.Discover(f.gitDir())
	if here.CommonDir == "" || here.CommonDir != own.CommonDir {
		return nil, here, nil
	}
	data, err := os.ReadFile(f.path("fence.json"))
	if err == nil {
		err = json.Unmarshal(data, f)
	}
	if err != nil {
		return nil, here, fmt.Errorf("reading what is this agent's own: %w", err)
	}
	return f, here, nil
}

func (f *Fence) path(names ...string) string {
	return filepath.Join(append([]string{f.dir}, names...)...)
}

// gitDir is that of the agent's own checkout.
func (f *Fence) gitDir() string { return filepath.Dir(filepath.Dir(f.dir)) }

// isAssigned reports whether a ref is the branch that the agent was given, or that of a task of its.
func (f *Fence) isAssigned(ref git.Ref) bool {
	branch, isBranch := ref.Branch()
	return isBranch && f.Branch != "" && (&state.Member{Branch: f.Branch}).HasBranch(branch)
}
