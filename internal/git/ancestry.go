package git

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"
)

// Graph holds the parents of each commit in a range.
type Graph map[Hash][]Hash

// Has reports whether commit is in the range.
func (g Graph) Has(commit Hash) bool {
	_, ok := g[commit]
	return ok
}

// From returns the part of g that the tips reach, themselves included.
func (g Graph) From(tips ...Hash) Graph {
	reached := Graph{}
	for todo := slices.Clone(tips); len(todo) > 0; {
		commit := todo[len(todo)-1]
		todo = todo[:len(todo)-1]
		if g.Has(commit) && !reached.Has(commit) {
			reached[commit] = g[commit]
			todo = append(todo, g[commit]...)
		}
	}
	return reached
}

// Boundary lists the parents of g's commits that lie outside it, sorted.
func (g Graph) Boundary() (outside []Hash) {
	for _, parents := range g {
		outside = append(outside, parents...)
	}
	slices.Sort(outside)
	return slices.DeleteFunc(slices.Compact(outside), g.Has)
}

// Beyond returns the commits that the tips reach and the revisions do not.
func (r Repo) Beyond(ctx context.Context, tips []Hash, revs ...string) (Graph, error) {
	graph := Graph{}
	if len(tips) == 0 {
		return graph, nil
	}
	var stdin strings.Builder
	for _, tip := range tips {
		stdin.WriteString(string(tip) + "\n")
	}
	for _, rev := range revs {
		stdin.WriteString("^" + rev + "\n")
	}
	out, err := r.output(ctx, strings.NewReader(stdin.String()), "rev-list", "--parents", "--stdin")
	for _, line := range split(string(out), '\n') {
		names := hashesIn(line)
		graph[names[0]] = names[1:]
	}
	return graph, err
}

// MergeBase returns a best common ancestor, or "" for unrelated histories.
func (r Repo) MergeBase(ctx context.Context, a, b Hash) (Hash, error) {
	out, err := r.run(ctx, "merge-base", string(a), string(b))
	if exited(err, 1) {
		return "", nil
	}
	return Hash(out), err
}

// HasPatch reports whether tip has a copy of a commit, as a rebase or a cherry-pick makes one.
func (r Repo) HasPatch(ctx context.Context, tip, commit Hash) (bool, error) {
	out, err := r.run(ctx, "cherry", string(tip), string(commit), string(commit)+"^")
	return out == "- "+string(commit), err
}

// CommonAncestor is MergeBase for any number of commits.
func (r Repo) CommonAncestor(ctx context.Context, commits []Hash) (Hash, error) {
	args := []string{"merge-base", "--octopus"}
	for _, commit := range commits {
		args = append(args, string(commit))
	}
	out, err := r.run(ctx, args...)
	if exited(err, 1) {
		return "", nil
	}
	return Hash(out), err
}

// Unreferenced lists the commits that only this checkout's HEAD keeps, newest first.
func (r Repo) Unreferenced(ctx context.Context) ([]Hash, error) {
	out, err := r.run(ctx, "rev-list", "--ignore-missing", "HEAD", "--not", "--glob=refs/*", "--")
	return hashesIn(out), err
}

// HasUnpublished reports whether the repository in gitDir has commits or
// stashes that it did not get from a remote and has not sent to one.
func HasUnpublished(ctx context.Context, gitDir string) (bool, error) {
	// A submodule's configuration may name a working tree that is gone.
	r := At(gitDir).WithEnv("GIT_DIR="+gitDir, "GIT_WORK_TREE="+gitDir)
	// A clone's tags come packed. One that stands in a file of its own may have been made here.
	own, theirs := []string{"HEAD", "--branches", "refs/stash"}, []string{"--not", "--remotes", "FETCH_HEAD"}
	err := fs.WalkDir(os.DirFS(gitDir), "refs/tags", func(ref string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && Ref(ref).Valid() {
			own, theirs = append(own, ref), append(theirs, "--exclude="+strings.TrimPrefix(ref, "refs/tags/"))
		}
		return err
	})
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return false, err
	}
	out, err := r.run(ctx, slices.Concat([]string{"rev-list", "-n1", "--ignore-missing"}, own, theirs, []string{"--tags", "--"})...)
	return out != "", err
}

// Step is one commit of a branch's first-parent line.
type Step struct {
	Commit, Tree Hash
	Paths        []string // what it changed from its first parent
}

// Steps lists the first-parent line of tip, oldest first, leaving out what the
// excluded commits reach.
func (r Repo) Steps(ctx context.Context, tip Hash, excluded ...Hash) ([]Step, error) {
	args := []string{"rev-list", "--first-parent", "--reverse", "--parents", string(tip), "--not"}
	for _, commit := range excluded {
		args = append(args, string(commit))
	}
	out, err := r.run(ctx, append(args, "--")...)
	if err != nil || out == "" {
		return nil, err
	}
	var pairs strings.Builder
	for _, line := range split(out, '\n') {
		names := strings.Fields(line)
		pairs.WriteString(strings.Join(names[:min(2, len(names))], " ") + "\n")
	}
	// No path starts with a slash, so one marks the start of each commit.
	diffs, err := r.output(ctx, strings.NewReader(pairs.String()),
		"diff-tree", "--stdin", "-r", "-z", "--name-only", "--no-renames", "--ignore-submodules=none", "--format=/%H %T")
	var steps []Step
	for _, item := range split(string(diffs), 0) {
		if header, ok := strings.CutPrefix(item, "/"); ok {
			names := hashesIn(header)
			steps = append(steps, Step{Commit: names[0], Tree: names[1]})
		} else if last := &steps[len(steps)-1]; last.Paths == nil {
			last.Paths = []string{strings.TrimPrefix(item, "\n")}
		} else {
			last.Paths = append(last.Paths, item)
		}
	}
	return steps, err
}

func hashesIn(out string) []Hash {
	var hashes []Hash
	for name := range strings.FieldsSeq(out) {
		hashes = append(hashes, Hash(name))
	}
	return hashes
}
