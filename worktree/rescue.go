package worktree

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"teamctl/internal/git"
)

// Saved names the refs of one rescue. Each commit is the parent of the next.
type Saved struct {
	Head  git.Ref // the commit that was checked out; empty on a branch with no commit
	Index git.Ref // what was staged
	Files git.Ref // every tracked and untracked file
}

// Rescue stores the state of c as commits under prefix/N/, where N counts the
// rescues. It changes neither index nor files. Ignored files, which often hold
// secrets, and nested repositories are left out: MoveAside keeps those.
func Rescue(ctx context.Context, c git.Checkout, prefix git.Ref) (Saved, error) {
	repo := git.Inside(c.GitDir)
	head, index, files, err := snapshot(ctx, c)
	if err != nil {
		return Saved{}, err
	}
	earlier, err := repo.Refs(ctx, prefix)
	if err != nil {
		return Saved{}, err
	}
	var saved Saved
	for n := 1; saved.Files == "" || earlier[saved.Head]+earlier[saved.Index]+earlier[saved.Files] != ""; n++ {
		dir := git.Ref(fmt.Sprintf("%s/%d/", prefix, n))
		saved = Saved{Head: dir + "head", Index: dir + "index", Files: dir + "files"}
	}
	refs := map[git.Ref]git.Hash{saved.Index: index, saved.Files: files}
	if head == "" {
		saved.Head = ""
	} else {
		refs[saved.Head] = head
	}
	return saved, repo.CreateRefs(ctx, refs)
}

// snapshot stores the index as a commit on HEAD, and the files as one on that.
func snapshot(ctx context.Context, c git.Checkout) (head, index, files git.Hash, err error) {
	repo := git.Inside(c.GitDir)
	indexTree, filesTree, err := snapshotTrees(ctx, c)
	if err != nil {
		return "", "", "", err
	}
	if head, err = repo.Resolve(ctx, "HEAD"); err != nil {
		return "", "", "", err
	}
	var parents []git.Hash
	if head != "" {
		parents = append(parents, head)
	}
	index, err = repo.CommitTree(ctx, git.NewCommit{Tree: indexTree, Parents: parents, Message: "chore: save the index of a worktree"})
	if err != nil {
		return "", "", "", err
	}
	files, err = repo.CommitTree(ctx, git.NewCommit{Tree: filesTree, Parents: []git.Hash{index},
		Message: "chore: save the files of a worktree"})
	return head, index, files, err
}

// snapshotTrees stores the index and the files as trees, through a copy of the index.
func snapshotTrees(ctx context.Context, c git.Checkout) (staged, files git.Hash, err error) {
	status, err := statusOf(ctx, c)
	if err != nil {
		return "", "", err
	}
	index := filepath.Join(c.GitDir, fmt.Sprintf("index.rescue-%d", os.Getpid()))
	defer os.Remove(index)
	if err := copyWithTime(filepath.Join(c.GitDir, "index"), index); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", "", err
	}
	if !exists(c.Root) {
		staged, err = git.Inside(c.GitDir).WithIndex(index).WriteTree(ctx, nil)
		return staged, staged, err
	}
	// A tree cannot hold a conflict. Its sides are in commits already.
	repo := c.Repo().WithIndex(index)
	if staged, err = repo.WriteTree(ctx, status.Unmerged); err != nil {
		return "", "", err
	}
	untracked := slices.DeleteFunc(status.Untracked, func(path string) bool { return strings.HasSuffix(path, "/") })
	files, err = repo.WriteTree(ctx, append(status.Changed, untracked...))
	return staged, files, err
}

// copyWithTime keeps the time too: git compares it with each file's to notice
// an edit made in the instant the index was written.
func copyWithTime(from, to string) error {
	info, err := os.Stat(from)
	if err != nil {
		return err
	}
	data, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	if err := os.WriteFile(to, data, info.Mode().Perm()); err != nil {
		return err
	}
	return os.Chtimes(to, info.ModTime(), info.ModTime())
}

// ClearUntracked removes untracked files that a Rescue has stored, and the folders that this empties.
func ClearUntracked(c git.Checkout, paths []string) (err error) {
	for _, name := range paths {
		err = errors.Join(err, os.Remove(filepath.Join(c.Root, name)))
		for dir := filepath.Dir(name); dir != "." && os.Remove(filepath.Join(c.Root, dir)) == nil; {
			dir = filepath.Dir(dir)
		}
	}
	return err
}
