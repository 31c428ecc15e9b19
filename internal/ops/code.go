package ops

import (
	"context"

	"teamctl/internal/git"
	"teamctl/internal/team/branches"
	"teamctl/internal/team/flow"
)

// CommitInput is the input of Commit.
type CommitInput struct {
	Message string   `json:"message"         cli:"--message -m" jsonschema:"such as: feat: list users"`
	Paths   []string `json:"paths,omitempty" cli:"arg"          jsonschema:"files or folders; leave it out for all that changed"`
}

// Committed is the result of Commit.
type Committed struct {
	Commit git.Hash `json:"id"`
}

// Commit stands in for git commit, so it has no command of its own.
func Commit() Op[CommitInput, Committed] {
	return Define(Spec{Name: "commit", For: Members | Worker, Covers: []string{"git commit -a --no-edit"},
		About: "Commit your changed files, or a settled merge. It works where git cannot write."},
		func(ctx context.Context, c Caller, in CommitInput) (Committed, error) {
			hash, err := flow.Commit(ctx, c.Session, in.Message, in.Paths)
			return Committed{hash}, err
		})
}

// PullInput is the input of Pull.
type PullInput struct {
	From string `json:"from,omitempty" cli:"--from" help:"also take the commits of teammate NAME" jsonschema:"also take this teammate's commits so far"`
}

// Pull brings others' work into the caller's branch.
func Pull() Op[PullInput, *branches.Pulled] {
	return Define(Spec{Name: "pull", For: Members | Worker, About: "Merge the base, and the work that your files build on, into your branch."},
		func(ctx context.Context, c Caller, in PullInput) (*branches.Pulled, error) {
			return c.pulled(branches.Pull(ctx, c.Session, in.From))
		})
}

// SettleInput is the input of Settle.
type SettleInput struct {
	Commit string `json:"commit" cli:"arg" jsonschema:"the one that a hint names"`
}

// Settle stands in for git merge, so it has no command of its own.
func Settle() Op[SettleInput, *branches.Pulled] {
	return Define(Spec{Name: "settle", For: Writer | Worker, Covers: []string{"git merge --ff --no-edit"},
		About: "In place of git merge: start a merge that conflicts. Edit out its markers, then commit."},
		func(ctx context.Context, c Caller, in SettleInput) (*branches.Pulled, error) {
			return c.pulled(branches.Settle(ctx, c.Session, in.Commit))
		})
}

func (c Caller) pulled(p *branches.Pulled, err error) (*branches.Pulled, error) {
	if p != nil {
		p.Next = c.Reader.Reword(p.Next)
	}
	return p, err
}
