package insight

import (
	"context"
	"slices"

	"teamctl/internal/fail"
	"teamctl/internal/safetext"
	"teamctl/internal/team/branches"
	"teamctl/internal/team/clone"
	"teamctl/internal/team/state"
)

// Request returns one request, open or closed.
func Request(ctx context.Context, s Session, id string) (*state.Request, error) {
	if state.IsPermission(id) {
		return clone.Permission(s, id)
	}
	v, err := s.ReadAny(ctx)
	if err != nil {
		return nil, err
	}
	r, err := v.Request(id)
	if r == nil && err == nil {
		return nil, fail.UnknownRequest.Errorf("there is no request %q", safetext.Excerpt(id, 60)).
			Hintf("see them with `teamctl plan list` or `teamctl shutdown status`")
	}
	if err == nil && r.Review != nil && len(r.Review.Work) > 0 {
		r.Review.Diff = diffUnderReview(ctx, s, v, r)
	}
	return r, err
}

// diffUnderReview covers all that a verdict would let land, follow-ups and unfinished work of others too.
func diffUnderReview(ctx context.Context, s Session, v *state.View, r *state.Request) string {
	work, err := state.Collect(state.Handovers.Each(v, r.Review.Work))
	var diff *branches.TaskDiff
	if err == nil {
		diff, err = branches.WorkDiff(ctx, s, work, branches.DiffOptions{Limit: branches.DiffForAgents})
	}
	if err != nil {
		s.Notef("the changes cannot be shown: %v", err)
		return ""
	}
	if diff.Cut {
		s.Notef("the diff is cut short; see all of a task's with `teamctl task diff %d`", r.Task)
	}
	return diff.Patch
}

// Requests lists the requests of a kind, or of every kind if that is empty: the
// open ones, or all there have been. It works on a deleted team.
func Requests(ctx context.Context, s Session, kind state.RequestKind, all bool) ([]*state.Request, error) {
	v, err := s.ReadAny(ctx)
	if err != nil {
		return nil, err
	}
	read := state.Requests.Open
	if all {
		read = state.Requests.All
	}
	list, err := read(v)
	return state.OrEmpty(slices.DeleteFunc(list, func(r *state.Request) bool { return kind != "" && r.Kind != kind })), err
}

// Task returns one task, of a deleted team too.
func Task(ctx context.Context, s Session, id state.TaskID) (*state.Task, error) {
	v, err := s.ReadAny(ctx)
	if err != nil {
		return nil, err
	}
	task, err := v.Task(id)
	return clone.WithOutput(s, task), err
}

// TaskFilter picks tasks. Its zero value picks all.
type TaskFilter struct {
	Open   bool
	Status state.TaskStatus
	Owner  string
}

// Tasks returns tasks in order, of a deleted team too.
func Tasks(ctx context.Context, s Session, f TaskFilter) ([]*state.Task, error) {
	if f.Status != "" {
		if err := state.OneOf("the status", f.Status, state.Pending, state.InProgress, state.Completed, state.Cancelled); err != nil {
			return nil, fail.BadStatus.Errorf("%v", err).Hintf("run `teamctl task list` for all of them")
		}
	}
	v, err := s.ReadAny(ctx)
	if err != nil {
		return nil, err
	}
	owner := &state.Member{}
	if f.Owner != "" {
		if owner, err = v.Charter.Find(f.Owner); err != nil {
			return nil, err
		}
	}
	read := v.AllTasks
	if f.Open || f.Status == state.Pending || f.Status == state.InProgress {
		read = v.OpenTasks
	}
	list, err := read()
	return state.OrEmpty(slices.DeleteFunc(list, func(task *state.Task) bool {
		return f.Status != "" && task.Status != f.Status || f.Owner != "" && task.Owner != owner.Name
	})), err
}
