package git

import (
	"context"
	"io"
	"slices"
	"strings"
)

// everyPath makes a diff list each path that differs, both names of a rename
// among them, whatever the user has configured.
func everyPath(command ...string) []string {
	return append(command, "-z", "--name-only", "--no-renames", "--no-relative", "--ignore-submodules=none", "--no-color")
}

// Authored is a commit with the paths in which it differs from its only
// parent. A merge has no Paths.
type Authored struct {
	Commit  Hash
	Parents []Hash
	Subject string
	Paths   []string
}

// CommitsBeyond lists the commits of tip that are no ancestors of known,
// parents before children. Known commits that this clone lacks are skipped.
func (r Repo) CommitsBeyond(ctx context.Context, tip Hash, known []Hash) ([]Authored, error) {
	// The tip precedes --ignore-missing so that it must exist.
	return r.authored(ctx, selecting(nil, known), "--reverse", "--topo-order", string(tip), "--ignore-missing", "--stdin")
}

// CommitsOfAll is CommitsBeyond for many tips, in no order. It skips tips that this clone lacks.
func (r Repo) CommitsOfAll(ctx context.Context, tips, known []Hash) ([]Authored, error) {
	if len(tips) == 0 {
		return nil, nil
	}
	return r.authored(ctx, selecting(tips, known), "--ignore-missing", "--stdin")
}

func selecting(tips, known []Hash) io.Reader {
	var stdin strings.Builder
	for _, tip := range tips {
		stdin.WriteString(string(tip) + "\n")
	}
	for _, commit := range known {
		if commit.Valid() {
			stdin.WriteString("^" + string(commit) + "\n")
		}
	}
	return strings.NewReader(stdin.String())
}

// Child returns commit if parent is its only parent, else nil.
func (r Repo) Child(ctx context.Context, parent, commit Hash) (*Authored, error) {
	commits, err := r.authored(ctx, nil, "-1", string(commit))
	if len(commits) == 0 || !slices.Equal(commits[0].Parents, []Hash{parent}) {
		return nil, err
	}
	return &commits[0], nil
}

// authored asks log, because diff-tree reads the index, which is slow in a big checkout.
func (r Repo) authored(ctx context.Context, stdin io.Reader, selection ...string) ([]Authored, error) {
	args := append(everyPath("log"), "--format=%x00%H %P%x09%s", "--root", "--diff-merges=off", "--no-show-signature", "--encoding=UTF-8")
	out, err := r.WithEnv("GIT_NO_LAZY_FETCH=1").output(ctx, stdin, slices.Concat(args, selection, []string{"--"})...)
	if err != nil {
		return nil, err
	}
	var commits []Authored
	for record := range strings.SplitSeq(strings.TrimPrefix(string(out), "\x00"), "\x00\x00") {
		header, paths, _ := strings.Cut(record, "\x00")
		names, subject, _ := strings.Cut(header, "\t")
		if hashes := hashesIn(names); len(hashes) > 0 {
			commits = append(commits, Authored{hashes[0], hashes[1:], subject, split(strings.TrimPrefix(paths, "\n"), 0)})
		}
	}
	return commits, nil
}
