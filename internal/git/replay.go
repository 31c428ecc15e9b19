package git

import (
	"context"
	"fmt"
	"strings"
)

// Pick applies what a commit changes from its only parent to a tree, in memory.
func (r Repo) Pick(ctx context.Context, tree, commit, parent Hash) (Merged, error) {
	// merge-tree takes a merge base only from git 2.40 on.
	ours, err := r.CommitTree(ctx, NewCommit{Tree: tree, Parents: []Hash{parent}, Message: "step"})
	if err != nil {
		return Merged{}, err
	}
	return r.MergeTree(ctx, ours, commit)
}

// Authorship is who wrote a commit, and when.
type Authorship struct{ Name, Email, Date string }

// Describe returns a commit's authorship and its whole message.
func (r Repo) Describe(ctx context.Context, commit Hash) (Authorship, string, error) {
	out, err := r.run(ctx, "log", "-1", "--no-show-signature", "--encoding=UTF-8", "--date=raw",
		"--format=%an%n%ae%n%ad%n%B", string(commit), "--")
	lines := strings.SplitN(out+"\n", "\n", 4)
	if err != nil || len(lines) < 4 {
		return Authorship{}, "", fmt.Errorf("reading commit %s: %w", commit.Short(), err)
	}
	return Authorship{lines[0], lines[1], lines[2]}, strings.TrimSpace(lines[3]), nil
}

// WrittenBy returns a Repo whose new commits keep an address and a date.
func (r Repo) WrittenBy(a Authorship) Repo {
	return r.WithEnv("GIT_AUTHOR_EMAIL="+a.Email, "GIT_AUTHOR_DATE=@"+a.Date)
}
