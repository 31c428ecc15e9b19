package worktree

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"teamctl/internal/git"
)

// Undoing is where some work takes back others' changes that its author never had.
// That happens when a branch gains commits while its files stay as they were: by
// `git reset --soft main` after main has moved, by `git merge -s ours`, or by
// putting an old copy of a file back after a merge or a rebase.
type Undoing struct {
	Arrived   git.Hash // the commit that brought those changes
	Paths     []string
	Restored  git.Hash // a tree in which the Paths have them again, beside the author's own
	Conflicts []string // those of the Paths in which the two are between markers

	// IsSquash means that the author has only squashed its commits onto Arrived, so Redo can mend it unasked.
	IsSquash bool

	before, merged git.Hash // the branch before the arrival, and the tree that merging would have given
}

// arrival is a branch going from one commit to having another.
type arrival struct {
	before, after git.Hash
	unseen        bool     // the files may not have followed
	edited        []string // where a merge commit differs from the automatic merge
}

// FindUndoing examines the changes, which must end at the tip of a branch of c's,
// and what has happened in c since HEAD reached the commit since. It returns
// nil if they undo nothing by accident. Whoever has merged a change and then edits
// it means to, and so does a commit whose subject starts with "revert". Files for
// which rebuilt is true are made by a tool. It starts no process for plain commits.
func FindUndoing(ctx context.Context, c git.Checkout, changes []Change, since git.Hash, rebuilt func(string) bool) (*Undoing, error) {
	if len(changes) == 0 {
		return nil, nil
	}
	moves, err := c.Moves(ctx)
	if err != nil {
		return nil, err
	}
	arrivals := arrivalsIn(moves, since)
	work := examined{repo: c.Repo(), tip: changes[len(changes)-1].Commit, rebuilt: rebuilt}
	for _, change := range changes {
		for _, parent := range change.Parents[min(1, len(change.Parents)):] {
			arrivals = append(arrivals, arrival{before: change.Parents[0], after: parent, edited: change.Paths})
		}
		work.touched = append(work.touched, change.Paths...)
		if strings.HasPrefix(strings.ToLower(change.Subject), "revert") {
			work.reverted = append(work.reverted, change.Paths...)
		}
	}
	for _, a := range arrivals {
		if slices.ContainsFunc(changes, func(own Change) bool { return own.Commit == a.after }) {
			continue
		}
		if undoing, err := work.undoing(ctx, a); undoing != nil || err != nil {
			return undoing, err
		}
	}
	return nil, nil
}

// arrivalsIn lists the resets and rebases among the moves that follow the first one to since.
func arrivalsIn(moves []git.Move, since git.Hash) (arrivals []arrival) {
	start := 1 + slices.IndexFunc(moves, func(move git.Move) bool { return move.To == since })
	afterReset := false
	for _, move := range moves[start:] {
		left, entered, _ := strings.Cut(strings.TrimPrefix(move.Detail, "moving from "), " to ")
		resets := move.Command == "reset" || move.Command == "branch" || move.Command == "" || move.Command == "checkout" && left == entered
		switch {
		case move.From == "" || move.To == "" || move.From == move.To:
			continue
		case resets && afterReset:
			arrivals[len(arrivals)-1].after = move.To
		case resets || move.Step == "start":
			arrivals = append(arrivals, arrival{before: move.From, after: move.To, unseen: resets})
		}
		afterReset = resets
	}
	return arrivals
}

// examined is the work that FindUndoing looks at.
type examined struct {
	repo              git.Repo
	tip               git.Hash
	touched, reverted []string
	rebuilt           func(string) bool
}

func (w examined) undoing(ctx context.Context, a arrival) (*Undoing, error) {
	automatic, err := w.repo.Remerge(ctx, []git.Hash{a.before, a.after}, false)
	if err != nil {
		// The reflog may name commits that have been pruned.
		return nil, ctx.Err()
	}
	gained, err := w.repo.ChangedPaths(ctx, a.before, automatic.Tree)
	if err != nil || len(gained) == 0 {
		return nil, err
	}
	suspects, err := w.suspects(ctx, a, gained, automatic.Tree)
	if err != nil || len(suspects) == 0 {
		return nil, err
	}
	if built, err := w.repo.IsAncestor(ctx, a.after, w.tip); !built {
		return nil, err
	}
	u := &Undoing{Arrived: a.after, before: a.before, merged: automatic.Tree}
	restored, err := u.restore(ctx, w.repo, w.tip)
	if err != nil {
		return nil, err
	}
	lacking, err := w.repo.ChangedPaths(ctx, w.tip, restored.Tree)
	if err != nil {
		return nil, err
	}
	u.Restored = restored.Tree
	for _, path := range suspects {
		conflicts := slices.Contains(restored.Conflicts, path) || slices.Contains(automatic.Conflicts, path)
		if conflicts && !w.rebuilt(path) && w.lacksEveryNewLine(ctx, u, path) {
			u.Paths, u.Conflicts = append(u.Paths, path), append(u.Conflicts, path)
		} else if !conflicts && slices.Contains(lacking, path) {
			u.Paths = append(u.Paths, path)
		}
	}
	if len(u.Paths) == 0 {
		return nil, nil
	}
	if a.unseen && len(u.Conflicts) == 0 && len(u.Paths) == len(gained) {
		earlier, err := w.repo.ChangedPaths(ctx, a.after, automatic.Tree)
		u.IsSquash = len(among(earlier, w.touched)) > 0
		return u, err
	}
	return u, nil
}

// suspects picks those of the gained files that the author may not have had. After
// a merge or a rebase it had them all, unless the merge itself dropped one, or a
// file that both sides changed is exactly as the author had it before.
func (w examined) suspects(ctx context.Context, a arrival, gained []string, merged git.Hash) ([]string, error) {
	gained = except(gained, w.reverted)
	if a.unseen {
		return among(gained, w.touched), nil
	}
	changedSince, err := w.repo.ChangedPaths(ctx, a.before, w.tip)
	if err != nil {
		return nil, err
	}
	stale := except(except(gained, changedSince), a.edited)
	if len(stale) > 0 {
		own, err := w.repo.ChangedPaths(ctx, a.after, merged)
		if err != nil {
			return nil, err
		}
		stale = among(stale, own)
	}
	return append(stale, among(gained, a.edited)...), nil
}

// lacksEveryNewLine judges a file in which the two sides' changes meet. Git cannot
// tell a dropped change from an edited one there, but an edit keeps some of it.
func (w examined) lacksEveryNewLine(ctx context.Context, u *Undoing, path string) bool {
	before, _ := w.repo.Text(ctx, u.before, path)
	merged, isText := w.repo.Text(ctx, u.merged, path)
	now, kept := w.repo.Text(ctx, w.tip, path)
	added := slices.DeleteFunc(except(strings.Split(merged, "\n"), strings.Split(before, "\n")), func(line string) bool {
		return strings.Trim(line, "= \t\r") == "" || strings.HasPrefix(line, "<<<<<<<") || strings.HasPrefix(line, ">>>>>>>") ||
			strings.HasPrefix(line, "|||||||")
	})
	return isText && kept && len(added) > 0 && len(among(added, strings.Split(now, "\n"))) == 0
}

// restore applies the arrived changes to a commit's files once more.
func (u *Undoing) restore(ctx context.Context, repo git.Repo, commit git.Hash) (git.Merged, error) {
	ours, err := repo.StandIn(ctx, commit, []git.Hash{u.before})
	if err != nil {
		return git.Merged{}, err
	}
	theirs, err := repo.StandIn(ctx, u.merged, []git.Hash{u.before})
	if err != nil {
		return git.Merged{}, err
	}
	return repo.MergeTree(ctx, ours, theirs)
}

// Redo makes the changes again, each with the arrived ones left in, and returns the
// new tip. It moves no ref. The error is a *ConflictError if one of them needs a decision.
func (u *Undoing) Redo(ctx context.Context, repo git.Repo, changes []Change) (tip git.Hash, err error) {
	history, err := repo.Beyond(ctx, []git.Hash{changes[len(changes)-1].Commit}, string(u.Arrived))
	if err != nil {
		return "", err
	}
	later, redone := history.Above(u.Arrived), map[git.Hash]git.Hash{}
	for _, change := range changes {
		if !later.Has(change.Commit) {
			continue
		}
		restored, err := u.restore(ctx, repo, change.Commit)
		if err != nil {
			return "", err
		}
		if len(restored.Conflicts) > 0 {
			return "", &ConflictError{Paths: restored.Conflicts, Commit: u.Arrived}
		}
		author, message, err := repo.Describe(ctx, change.Commit)
		if err != nil {
			return "", err
		}
		commit := git.NewCommit{Tree: restored.Tree, Author: author.Name, Message: message, Shared: true}
		for _, parent := range change.Parents {
			commit.Parents = append(commit.Parents, cmp.Or(redone[parent], parent))
		}
		if tip, err = repo.WrittenBy(author).CommitTree(ctx, commit); err != nil {
			return "", err
		}
		redone[change.Commit] = tip
	}
	return tip, nil
}

// among returns those of the items that the others hold too, and except the rest.
func among(items, others []string) []string  { return sift(items, others, true) }
func except(items, others []string) []string { return sift(items, others, false) }

func sift(items, others []string, wanted bool) []string {
	held := map[string]bool{}
	for _, other := range others {
		held[other] = true
	}
	return slices.DeleteFunc(slices.Clone(items), func(item string) bool { return held[item] != wanted })
}
