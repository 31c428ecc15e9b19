package git

import (
	"context"
	"errors"
	"fmt"
	"strings"
)

// ErrUnrelated means that two commits have no common ancestor in this clone.
var ErrUnrelated = errors.New("the histories have no commit in common; in a shallow clone, run `git fetch --unshallow`")

// Merged is the outcome of an automatic merge.
type Merged struct {
	Tree      Hash     // conflicted files hold conflict markers
	Conflicts []string // empty when the merge is clean
}

// MergeTree merges two commits in memory, touching no ref, index or file. It
// does not follow renamed folders: that would move one owner's new files into
// another's.
func (r Repo) MergeTree(ctx context.Context, ours, theirs Hash) (Merged, error) {
	merged, clean, err := r.mergeTree(ctx, "false", string(ours), string(theirs))
	if err == nil && !clean && len(merged.Conflicts) == 0 {
		return Merged{}, fmt.Errorf("%s and %s conflict, and git names no file", ours.Short(), theirs.Short())
	}
	return merged, err
}

func (r Repo) mergeTree(ctx context.Context, directoryRenames string, args ...string) (merged Merged, clean bool, err error) {
	out, err := r.run(ctx, append([]string{"-c", "merge.directoryRenames=" + directoryRenames,
		"merge-tree", "--write-tree", "-z", "--name-only", "--no-messages"}, args...)...)
	// Status 1 is a conflict, or with no output a commit that is missing.
	if items := split(out, 0); len(items) > 0 && (err == nil || exited(err, 1)) {
		return Merged{Tree: Hash(items[0]), Conflicts: items[1:]}, err == nil, nil
	}
	if failure, ok := errors.AsType[*Error](err); ok && strings.Contains(failure.Stderr, "unrelated histories") {
		err = ErrUnrelated
	}
	return Merged{}, false, err
}

// FastForward moves the checked-out branch and its files to a descendant. It
// changes nothing if that would overwrite an uncommitted, untracked or ignored
// file. It runs no hook.
func (r Repo) FastForward(ctx context.Context, commit Hash) error {
	return r.WithoutHooks().do(ctx, "-c", "maintenance.auto=false", "merge", "--quiet", "--ff-only", "--no-squash",
		"--no-autostash", "--no-overwrite-ignore", "--no-verify-signatures", "--no-stat", string(commit))
}

// Rewind moves the checked-out branch and its files from one commit to any other,
// keeping uncommitted changes, staged or not. It changes nothing if one is in
// the way, never drops a commit made meanwhile, and runs no hook.
func (r Repo) Rewind(ctx context.Context, from, to Hash) error {
	r = r.WithoutHooks()
	if _, err := r.test(ctx, "update-index", "-q", "--refresh"); err != nil {
		return err
	}
	if err := r.do(ctx, "read-tree", "-m", "-u", "--no-recurse-submodules", string(from), string(to)); err != nil {
		return err
	}
	return r.do(ctx, "update-ref", "-m", "teamctl: moving to "+to.Short(), "HEAD", string(to), string(from))
}

// ForceCheckout detaches a temporary working tree at commit, dropping every change
// to a tracked file. It runs no hook.
func (r Repo) ForceCheckout(ctx context.Context, commit Hash) error {
	return r.WithoutHooks().do(ctx, "checkout", "--quiet", "--force", "--detach", "--no-recurse-submodules", string(commit), "--")
}

// Related reports whether commit has an ancestor in common with rev, which need not exist.
func (r Repo) Related(ctx context.Context, commit Hash, rev string) (bool, error) {
	other, err := r.Resolve(ctx, rev)
	if other == "" {
		return false, err
	}
	return r.test(ctx, "merge-base", string(commit), string(other))
}

// Remerge repeats any merge that git could have made, an octopus or one of
// unrelated histories too, without touching an index or a file. With
// followFolders, a file added to a folder that the other side renamed moves
// with it, as in git's default configuration.
func (r Repo) Remerge(ctx context.Context, parents []Hash, followFolders bool) (Merged, error) {
	renames := "false"
	if followFolders {
		renames = "conflict"
	}
	var merged Merged
	ours := parents[0]
	for i, theirs := range parents[1:] {
		if i > 0 {
			var err error
			if ours, err = r.CommitTree(ctx, NewCommit{Tree: merged.Tree, Parents: []Hash{ours, parents[i]}, Message: "step"}); err != nil {
				return Merged{}, err
			}
		}
		step, _, err := r.mergeTree(ctx, renames, "--allow-unrelated-histories", string(ours), string(theirs))
		if err != nil {
			return Merged{}, err
		}
		merged = Merged{Tree: step.Tree, Conflicts: append(merged.Conflicts, step.Conflicts...)}
	}
	return merged, nil
}
