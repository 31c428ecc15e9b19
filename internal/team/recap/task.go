package recap

import (
	"cmp"
	"context"
	"slices"

	"teamctl/internal/git"
	"teamctl/internal/team"
	"teamctl/internal/team/branches"
	"teamctl/internal/team/state"
	"teamctl/internal/team/state/progress"
	"teamctl/internal/usage"
)

// Task is what has come of one task, together with its follow-ups.
type Task struct {
	ID          state.TaskID     `json:"id"`
	Subject     string           `json:"subject"`
	Description string           `json:"description,omitempty"`
	Stage       progress.Stage   `json:"stage"`
	By          state.MemberName `json:"by,omitempty"`
	Summary     string           `json:"summary,omitempty"` // its author's
	FollowUps   []FollowUp       `json:"follow_ups"`

	// Commit and Check are those of the last landing. There are several if a follow-up came after the first.
	Commit   git.Hash          `json:"commit,omitempty"`
	Check    state.CheckResult `json:"check,omitempty"`
	Landings []state.Landing   `json:"landings"`
	Undo     *Undone           `json:"undo,omitempty"`

	Verdict  string              `json:"verdict,omitempty"` // the last
	Verdicts []state.WorkVerdict `json:"verdicts"`
	Flags    []state.RaisedFlag  `json:"flags"`
	Usage    usage.Spent         `json:"usage"`

	Files []git.FileStat `json:"files"`
	Patch string         `json:"patch,omitempty"`
	Cut   bool           `json:"cut,omitempty"` // the patch goes on
	// Withheld is the review for which its commits wait in their clone. They may hold a secret, so Patch leaves them out.
	Withheld state.RequestID `json:"withheld,omitempty"`
}

// FollowUp is a task that mends another.
type FollowUp struct {
	ID      state.TaskID `json:"id"`
	Subject string       `json:"subject"`
	Summary string       `json:"summary,omitempty"`
}

// Lines counts the lines that the task has added and deleted.
func (task *Task) Lines() (added, deleted int) {
	for _, file := range task.Files {
		added += file.Added
		deleted += file.Deleted
	}
	return added, deleted
}

// reader holds what all tasks of a review are read from.
type reader struct {
	s        *team.Session
	v        *state.View
	progress *progress.Progress
	spent    *usage.Summary
	summary  *Summary
}

func (r *reader) describe(ctx context.Context, task *state.Task, patchBytes int) (*Task, error) {
	parts, err := r.v.WithFollowUps(task)
	if err != nil {
		return nil, err
	}
	d := &Task{
		ID: task.ID, Subject: task.Subject, Description: task.Description, Stage: r.stageOf(task), By: task.Owner, Summary: task.Summary,
		FollowUps: []FollowUp{}, Landings: []state.Landing{}, Verdicts: []state.WorkVerdict{}, Flags: []state.RaisedFlag{},
		Files: []git.FileStat{}, Undo: r.summary.undoOf(task.ID),
	}
	for _, verdict := range r.summary.Verdicts {
		if verdict.Task == task.ID {
			d.Verdicts = append(d.Verdicts, verdict)
			d.Verdict = verdict.Verdict
		}
	}
	for _, flag := range r.summary.Flags {
		if flag.Task == task.ID {
			d.Flags = append(d.Flags, flag)
		}
	}
	for _, part := range parts {
		if part != task {
			d.FollowUps = append(d.FollowUps, FollowUp{part.ID, part.Subject, part.Summary})
		}
		d.Usage.Add(r.spent.Task(int(part.ID)))
		if err := r.addChanges(ctx, d, part, patchBytes); err != nil {
			return nil, err
		}
	}
	return d, nil
}

func (r *reader) stageOf(task *state.Task) progress.Stage {
	item := r.progress.Item(task.ID)
	switch {
	case r.summary.undoOf(task.ID) != nil:
		return progress.Undone
	case r.summary.IsUnchanged(task.ID):
		return progress.Unchanged
	case item != nil:
		return item.Stage
	}
	return progress.Outcome(task)
}

// addChanges adds what a task or a follow-up changed: as it landed, or else as its author left it.
func (r *reader) addChanges(ctx context.Context, d *Task, part *state.Task, patchBytes int) error {
	landings, err := r.v.LandingsOf(part.ID)
	if err != nil {
		return err
	}
	shown := false
	for _, landing := range landings {
		if slices.Contains(d.Landings, landing) {
			shown = landing.Commit != ""
			continue
		}
		d.Landings = append(d.Landings, landing)
		d.Commit, d.Check = landing.Commit, landing.Check
		if landing.Commit != "" {
			// The commit is gone if its branch was rewritten and pruned.
			diff, err := branches.DiffBetween(ctx, r.s, landing.Onto, landing.Commit, patchBytes-len(d.Patch))
			shown = err == nil
			d.add(diff, patchBytes)
		}
	}
	if shown {
		return nil
	}
	if item := r.progress.Item(part.ID); item != nil && item.Review != nil && item.Review.Review.Withheld != nil {
		w := item.Review.Review.Withheld
		d.By, d.Withheld = cmp.Or(d.By, item.Review.From), item.Review.ID
		work := []*state.Handover{{Commit: w.Commit, From: w.From, Files: w.Files}}
		diff, _ := branches.WorkDiff(ctx, r.s, work, branches.DiffOptions{}) // they may be in another clone
		d.add(diff, 0)
		return ctx.Err()
	}
	diff, err := branches.DiffOf(ctx, r.s, r.v, part, branches.DiffOptions{Limit: patchBytes - len(d.Patch)})
	if err != nil {
		r.s.Notef("the changes of task %d cannot be shown: %v", part.ID, err)
	}
	d.add(diff, patchBytes)
	return ctx.Err()
}

func (task *Task) add(diff *branches.TaskDiff, patchBytes int) {
	if diff == nil {
		return
	}
	hadNoRoom := patchBytes > 0 && diff.Patch == "" && len(diff.Files) > 0
	task.Files = git.SumStats(task.Files, diff.Files)
	task.Patch += diff.Patch
	task.Cut = task.Cut || diff.Cut || hadNoRoom
}
