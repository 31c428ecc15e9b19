package undo

import (
	"context"
	"slices"
	"strings"

	"teamctl/internal/fail"
	"teamctl/internal/git"
	"teamctl/internal/team/branches"
	"teamctl/internal/team/merge"
	"teamctl/internal/team/state"
	"teamctl/internal/words"
)

// trailer names the task that a commit takes back.
const trailer = "Teamctl-Undo"

// reverts are the commits that take some tasks off a branch, as far as they could be made.
type reverts struct {
	tip     git.Hash
	commits map[state.TaskID]git.Hash // the last for each task whose work was still there

	clashed   *piece // the one that could not be reverted
	conflicts []string
}

// revert makes a commit for each piece of the tasks, the latest first, in no worktree. Only those that are for good are signed.
func (h *history) revert(ctx context.Context, branch git.Branch, onto git.Hash, tasks []state.TaskID, forGood bool) (*reverts, error) {
	r := &reverts{tip: onto, commits: map[state.TaskID]git.Hash{}}
	tree, err := h.repo.TreeOf(ctx, onto)
	if err != nil {
		return nil, err
	}
	for _, w := range slices.Backward(h.work) {
		if w.branch != branch || !w.isOf(tasks) || h.gone[w.tasks[0]] {
			continue
		}
		merged, err := h.without(ctx, tree, w)
		if err != nil {
			return nil, err
		}
		if len(merged.Conflicts) > 0 {
			if h.repo.HasReverted(ctx, onto, w.commit) { // by hand, as the refusal says
				continue
			}
			r.clashed, r.conflicts = w, merged.Conflicts
			return r, nil
		}
		if merged.Tree == tree {
			continue
		}
		tree = merged.Tree
		commit := git.NewCommit{Tree: tree, Parents: []git.Hash{r.tip}, ByUser: true, Author: string(h.v.Charter.Lead), Shared: forGood}
		if commit.Message, err = h.message(ctx, w); err != nil {
			return nil, err
		}
		if r.tip, err = h.repo.CommitTree(ctx, commit); err != nil {
			return nil, err
		}
		for _, id := range w.tasks {
			r.commits[id] = r.tip
		}
	}
	return r, nil
}

// without takes a piece out of a tree, by picking the opposite change.
func (h *history) without(ctx context.Context, tree git.Hash, w *piece) (git.Merged, error) {
	before, err := h.repo.TreeOf(ctx, w.onto)
	if err != nil {
		return git.Merged{}, err
	}
	opposite, err := h.repo.CommitTree(ctx, git.NewCommit{Tree: before, Parents: []git.Hash{w.commit}, Message: "opposite"})
	if err != nil {
		return git.Merged{}, err
	}
	return h.repo.Pick(ctx, tree, opposite, w.commit)
}

// message says what is taken back, and names its tasks in trailers.
func (h *history) message(ctx context.Context, w *piece) (string, error) {
	subject := h.tasks[w.tasks[0]].Subject
	if h.v.Charter.Linear() {
		_, message, err := h.repo.Describe(ctx, w.commit)
		if err != nil {
			return "", err
		}
		subject, _, _ = strings.Cut(message, "\n")
	}
	message := merge.RevertMessage(h.v.Charter.Policy, subject, w.commit, h.reason) + "\n\n"
	for _, id := range w.tasks {
		message += trailer + ": " + branches.TaskName(h.v.Charter.Name, id) + "\n"
	}
	return message, nil
}

// refusal is nil unless a revert has clashed, with changes that are no task's.
func (r *reverts) refusal(h *history) error {
	w := r.clashed
	if w == nil {
		return nil
	}
	refusal := fail.MergeConflict.Errorf("%s cannot be taken back by itself: %s has other changes to %s since",
		tasksNamed(w.tasks), w.branch, words.Some(r.conflicts))
	if h.v.Charter.Linear() {
		return refusal.Hintf("nothing was changed; on %s, run `git revert %s`, settle the conflicts, and run this again",
			w.branch, w.commit.Short())
	}
	return refusal.Hintf("nothing was changed; see what to take back by hand with `git diff %s %s`", w.commit.Short(), w.onto.Short())
}
