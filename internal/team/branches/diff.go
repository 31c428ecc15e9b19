package branches

import (
	"context"
	"slices"

	"teamctl/internal/fail"
	"teamctl/internal/git"
	"teamctl/internal/team/state"
	"teamctl/internal/words"
	"teamctl/worktree"
)

// The most bytes of a patch that its reader is given.
const (
	DiffForPeople = 64 << 20
	DiffForAgents = 32 << 10
)

// TaskDiff is what one task has changed.
type TaskDiff struct {
	Task    state.TaskID   `json:"task"`
	Subject string         `json:"subject"`
	Files   []git.FileStat `json:"files"`
	Patch   string         `json:"patch,omitempty"`
	Cut     bool           `json:"cut,omitempty"` // the patch goes on
}

// DiffOptions says how much of a task's diff is wanted.
type DiffOptions struct {
	Limit int               // the most bytes of patch; zero for none
	Paths func(string) bool // the files to show; nil for all
}

// Diff shows what a task's own commits change, landed or not: nothing of the
// base, of the work that it was built on, or of its author's other tasks.
func Diff(ctx context.Context, s Session, id state.TaskID, opts DiffOptions) (*TaskDiff, error) {
	v, err := s.Read(ctx)
	if err != nil {
		return nil, err
	}
	task, err := v.Task(id)
	if err != nil {
		return nil, err
	}
	if task.Awaits != "" {
		s.Notef("task %d waits for a verdict, and this leaves out any commits that wait with it; see `teamctl show %s`", id, task.Awaits)
	}
	if len(task.FollowUps) > 0 {
		s.Notef("task %d is followed up by task %s, which this leaves out", id, words.Join(task.FollowUps))
	}
	return DiffOf(ctx, s, v, task, opts)
}

// UnderReview returns what the tasks that a review comes after have changed, with
// their follow-ups, as much as an agent can take. What cannot be shown is a note.
func UnderReview(ctx context.Context, s Session, v *state.View, review *state.Task) (diffs []*TaskDiff) {
	if !v.Charter.IsReview(review) {
		return nil
	}
	ids, room := slices.Clone(review.After), DiffForAgents
	for i := 0; i < len(ids); i++ {
		task, err := v.Task(ids[i])
		if err != nil || task.Status != state.Completed {
			continue
		}
		ids = append(ids, slices.DeleteFunc(slices.Clone(task.FollowUps), func(id state.TaskID) bool { return slices.Contains(ids, id) })...)
		d, err := DiffOf(ctx, s, v, task, DiffOptions{Limit: room})
		switch {
		case err != nil:
			s.Notef("the changes of task %d cannot be shown: %v", task.ID, err)
		case len(d.Files) > 0:
			d.Cut = d.Cut || room == 0
			diffs, room = append(diffs, d), room-len(d.Patch)
		}
	}
	return diffs
}

// DiffOf is Diff for a task that has been read.
func DiffOf(ctx context.Context, s Session, v *state.View, task *state.Task, opts DiffOptions) (*TaskDiff, error) {
	pieces, err := piecesOf(ctx, s, v, task)
	if err != nil {
		return nil, err
	}
	d, err := WorkDiff(ctx, s, pieces, opts)
	if err == nil {
		d.Task, d.Subject = task.ID, task.Subject
	}
	return d, err
}

// WorkDiff shows what some handovers change, taken together.
func WorkDiff(ctx context.Context, s Session, work []*state.Handover, opts DiffOptions) (*TaskDiff, error) {
	repo, patch := s.Here().Repo(), &git.Patch{Limit: opts.Limit}
	d := &TaskDiff{Files: []git.FileStat{}}
	pieces, err := joinPieces(ctx, repo, work)
	if err != nil {
		return nil, err
	}
	for _, p := range pieces {
		before, err := treeBefore(ctx, repo, p)
		if err != nil {
			return nil, err
		}
		files := slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(p.Files))),
			func(path string) bool { return opts.Paths != nil && !opts.Paths(path) })
		stats, err := repo.Stat(ctx, before, p.Commit, files)
		if err == nil && opts.Limit > 0 {
			err = patch.AddBetween(ctx, repo, before, p.Commit, files)
		}
		if err != nil {
			return nil, err
		}
		d.Files = git.SumStats(d.Files, stats)
	}
	d.Patch, d.Cut = patch.String(), patch.Cut
	return d, nil
}

// DiffBetween shows how two commits differ, with at most limit bytes of patch.
func DiffBetween(ctx context.Context, s Session, from, to git.Hash, limit int) (*TaskDiff, error) {
	files, err := s.Here().Repo().ChangedPaths(ctx, from, to)
	if err != nil {
		return nil, err
	}
	return WorkDiff(ctx, s, []*state.Handover{{From: []git.Hash{from}, Commit: to, Files: files}}, DiffOptions{Limit: limit})
}

// piecesOf lists a task's handovers, and as one more what its holder has committed since.
func piecesOf(ctx context.Context, s Session, v *state.View, task *state.Task) ([]*state.Handover, error) {
	pieces, err := v.EveryHandoverOf(task)
	if err != nil {
		return nil, err
	}
	for _, h := range pieces {
		if here, err := s.Here().Repo().Resolve(ctx, string(h.Commit)); here == "" {
			return nil, fail.First(err, fail.UnknownTask.Errorf("this clone lacks commit %s of task %d", h.Commit.Short(), task.ID).
				Hintf("run `teamctl sync`, or fetch %s, where it may have landed", v.Charter.Base))
		}
		if h.From == nil {
			changes, err := HandedChanges(ctx, s, v, h)
			if err != nil {
				return nil, err
			}
			h.From = worktree.Below(changes)
		}
	}
	holder := v.Charter.Members[task.Owner]
	if task.Status != state.InProgress || holder == nil || s.Seat() == nil {
		return pieces, nil
	}
	if holder.Branch == "" {
		s.Notef("%s has no branch of its own, so its commits are on %s with everyone's", holder.Name, v.Charter.Base)
		return pieces, nil
	}
	w, err := committedWorkOf(ctx, s, v, holder)
	if fail.RemoteUnreachable.Is(err) {
		s.Notef("%s may have pushed more: %v", holder.Name, err)
		return pieces, nil
	}
	if err = fail.First(err, FindUnsaved(ctx, s, v, holder, w)); err != nil {
		return nil, err
	}
	if holder.Clone != s.Seat().Clone {
		s.Notef("%s works in another clone, so this is only what it has pushed or handed over", holder.Name)
	} else if paths := w.Unsaved.Paths(); len(paths) > 0 {
		s.Notef("this leaves out what %s has not committed: %s", holder.Name, words.Some(paths))
	}
	if len(w.Changes) > 0 {
		pieces = append(pieces, &state.Handover{Commit: w.Tip, From: worktree.Below(w.Changes), Files: slices.Concat(w.Files, w.Settled)})
	}
	return pieces, nil
}

// joinPieces makes one piece of those that continue each other. They stay apart
// where a later one took in someone's work that was built on an earlier one: no
// single tree then has that work without the task's.
func joinPieces(ctx context.Context, repo git.Repo, pieces []*state.Handover) (joined []*state.Handover, err error) {
	var own []git.Hash // the tips within the last of joined
	for _, p := range pieces {
		foreign := slices.DeleteFunc(slices.Clone(p.From), func(commit git.Hash) bool { return slices.Contains(own, commit) })
		continues := len(own) > 0 && slices.Contains(p.From, own[len(own)-1])
		if continues && len(foreign) > 0 {
			apart, err := repo.Beyond(ctx, own[:1], revisions(foreign)...)
			if err != nil {
				return nil, err
			}
			continues = apart.Has(own[0])
		}
		if !continues {
			joined, own = append(joined, &state.Handover{}), nil
			foreign = p.From
		}
		last := joined[len(joined)-1]
		last.Commit, last.From, last.Files = p.Commit, append(last.From, foreign...), append(last.Files, p.Files...)
		own = append(own, p.Commit)
	}
	return joined, nil
}

// treeBefore returns a commit or tree with all that a piece was built on.
func treeBefore(ctx context.Context, repo git.Repo, p *state.Handover) (git.Hash, error) {
	from := p.From
	if len(from) == 0 {
		return p.Commit, nil
	}
	if len(from) > 1 {
		var err error
		if from, err = repo.Independent(ctx, from); err != nil {
			return "", err
		}
	}
	if len(from) == 1 {
		return from[0], nil
	}
	merged, err := repo.Remerge(ctx, from, false)
	return merged.Tree, err
}

func revisions(commits []git.Hash) []string {
	revs := make([]string, len(commits))
	for i, commit := range commits {
		revs[i] = string(commit)
	}
	return revs
}
