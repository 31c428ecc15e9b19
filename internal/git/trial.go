package git

import (
	"context"
	"slices"
	"strings"
)

// Overlay merges two commits for a trial, and returns a commit whose conflicted
// files hold markers. No ref keeps it, and the same two give the same commit.
func (r Repo) Overlay(ctx context.Context, ours, theirs Hash) (commit Hash, conflicts []string, err error) {
	merged, err := r.MergeTree(ctx, ours, theirs)
	if err != nil {
		return "", nil, err
	}
	commit, err = r.StandIn(ctx, merged.Tree, []Hash{ours, theirs})
	return commit, merged.Conflicts, err
}

// StandIn returns a commit with the files of a tree or commit, and these parents.
// It is for merges in memory, and must never become part of a branch.
func (r Repo) StandIn(ctx context.Context, files Hash, parents []Hash) (Hash, error) {
	for _, role := range []string{"GIT_AUTHOR_", "GIT_COMMITTER_"} {
		// Git walks history by date, and takes a parent newer than its child for a faulty clock.
		r = r.WithEnv(role+"NAME=teamctl", role+"EMAIL=teamctl@teamctl.invalid", role+"DATE=@4000000000 +0000")
	}
	args := []string{"commit-tree", "--no-gpg-sign", "-m", "trial", string(files) + "^{tree}"}
	for _, parent := range parents {
		args = append(args, "-p", string(parent))
	}
	out, err := r.run(ctx, args...)
	return Hash(out), err
}

// StartMerge merges a commit into the checkout as MergeTree would, and stops
// before committing, with markers in the files that conflict. It runs no hook.
func (r Repo) StartMerge(ctx context.Context, commit Hash, message string) error {
	_, err := r.WithoutHooks().test(ctx, "-c", "merge.directoryRenames=false", "merge", "--quiet", "--strategy=ort", "--no-ff", "--no-commit",
		"--no-squash", "--no-autostash", "--no-overwrite-ignore", "--no-verify-signatures", "--no-stat", "--message", message, string(commit))
	return err
}

// DiscardMerge ends the checkout's merge, and drops every change to a tracked
// file. Unlike `git merge --abort`, it works after any edit. It runs no hook.
func (r Repo) DiscardMerge(ctx context.Context) error {
	return r.WithoutHooks().do(ctx, "reset", "--quiet", "--hard", "--no-recurse-submodules")
}

// Content names the files of a commit, of the index or of the working tree.
type Content string

// The contents that are no commit's.
const (
	InIndex    Content = "--cached"
	InWorktree Content = ""
)

// Marked lists the files that conflicted in a merge of parents and still hold
// conflict markers. Lines that one of the parents has are no markers.
func (r Repo) Marked(ctx context.Context, parents []Hash, content Content) ([]string, error) {
	var marked []string
	for i, parent := range parents {
		args := append(everyPath("diff"), "--no-textconv", "--no-ext-diff", "-G^(<{7,}|>{7,}) ", string(parent))
		if content != InWorktree {
			args = append(args, string(content))
		}
		out, err := r.committing().run(ctx, append(args, "--")...)
		differing := split(out, 0)
		if i == 0 {
			marked = differing
		}
		marked = slices.DeleteFunc(marked, func(path string) bool { return !slices.Contains(differing, path) })
		if len(marked) == 0 || err != nil {
			return nil, err
		}
	}
	automatic, err := r.Remerge(ctx, parents, false)
	return slices.DeleteFunc(marked, func(path string) bool { return !slices.Contains(automatic.Conflicts, path) }), err
}

// MarkedByPick lists those of the paths that hold a conflict marker as Pick writes
// them, which is labelled with a hash.
func (r Repo) MarkedByPick(ctx context.Context, paths []string, content Content) ([]string, error) {
	args := []string{"grep", "--no-color", "--full-name", "-lzE", "-e", "^(<{7,}|>{7,}) [0-9a-f]{40}"}
	if content != InWorktree {
		args = append(args, string(content))
	}
	out, err := r.committing().literal().run(ctx, slices.Concat(args, []string{"--"}, paths)...)
	if exited(err, 1) {
		return nil, nil
	}
	marked := split(out, 0)
	for i, name := range marked {
		marked[i] = strings.TrimPrefix(name, string(content)+":")
	}
	return marked, err
}

// Heads returns those of the commits that are in g and that none of the others contains.
func (g Graph) Heads(commits ...Hash) []Hash {
	var parents, heads []Hash
	for _, commit := range commits {
		parents = append(parents, g[commit]...)
	}
	contained := g.From(parents...)
	for _, commit := range commits {
		if g.Has(commit) && !contained.Has(commit) && !slices.Contains(heads, commit) {
			heads = append(heads, commit)
		}
	}
	return heads
}

// BuildsOn reports whether a commit of g has this parent.
func (g Graph) BuildsOn(parent Hash) bool {
	for _, parents := range g {
		if slices.Contains(parents, parent) {
			return true
		}
	}
	return false
}

// Above returns the part of g that reaches any of the commits, themselves included.
func (g Graph) Above(commits ...Hash) Graph {
	children := Graph{}
	for commit, parents := range g {
		if !children.Has(commit) {
			children[commit] = nil
		}
		for _, parent := range parents {
			children[parent] = append(children[parent], commit)
		}
	}
	above := Graph{}
	for commit := range children.From(commits...) {
		if g.Has(commit) {
			above[commit] = g[commit]
		}
	}
	return above
}
