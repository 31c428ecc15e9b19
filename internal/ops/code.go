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
	return Define(Spec{Name: "commit", For: Members, Covers: []string{"git commit", "git add"},
		About: "Commit your changed files. It works where your sandbox keeps git from writing."},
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
			return branches.Pull(ctx, c.Session, in.From)
		})
}
