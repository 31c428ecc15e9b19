package recap

import (
	"context"
	"slices"

	"teamctl/internal/fail"
	"teamctl/internal/team"
	"teamctl/internal/team/clone"
	"teamctl/internal/team/insight"
	"teamctl/internal/team/state"
	"teamctl/internal/team/state/progress"
)

// Review is the summary of a team's last run, brought up to date, with what each task changed.
type Review struct {
	*Summary
	Running bool    `json:"running"`
	Tasks   []*Task `json:"tasks"` // but for follow-ups, which count as part of their task
}

// Read reviews the session's team, which may be finished, or have had no run.
// patchBytes bounds all tasks' patches together; with zero there are none.
func Read(ctx context.Context, s *team.Session, patchBytes int) (*Review, error) {
	r, err := newReader(ctx, s)
	if err != nil {
		return nil, err
	}
	all, err := r.v.AllTasks()
	if err != nil {
		return nil, err
	}
	review := &Review{Summary: r.summary, Running: clone.RunIsOn(s), Tasks: []*Task{}}
	room := patchBytes
	for _, task := range all {
		if task.Follows != 0 || task.Proposed() {
			continue
		}
		// No one task takes the room of all that come after it.
		described, err := r.describe(ctx, task, min(room, patchBytes/4))
		if err != nil {
			return nil, err
		}
		room -= len(described.Patch)
		described.Cut = described.Cut || patchBytes > 0 && described.Patch == "" && len(described.Files) > 0
		review.Tasks = append(review.Tasks, described)
	}
	return review, nil
}

// ReadTask reviews one task. A follow-up stands for the task that it mends.
func ReadTask(ctx context.Context, s *team.Session, id state.TaskID, patchBytes int) (*Task, error) {
	r, err := newReader(ctx, s)
	if err != nil {
		return nil, err
	}
	task, err := r.v.Task(id)
	if err == nil {
		task, err = r.v.Original(task)
	}
	if err != nil {
		return nil, err
	}
	return r.describe(ctx, task, patchBytes)
}

// Headline says in a few words where the team stands.
func (r *Review) Headline() string {
	switch {
	case r.Running:
		return "the run is on"
	case len(r.Left) == 0:
		return "finished"
	case r.StoppedBy == "" || r.StoppedBy == Done:
		return "work is left"
	}
	return "stopped, because " + r.StoppedBy.Words()
}

// Caveats are the approvals that came with findings. No author has acted on those.
func (r *Review) Caveats() []state.WorkVerdict {
	return slices.DeleteFunc(slices.Clone(r.Verdicts), func(v state.WorkVerdict) bool {
		return v.Verdict != state.VerdictApprove || len(v.Findings) == 0
	})
}

// NeedsPerson reports whether anything is left that a person should answer or read.
func (r *Review) NeedsPerson() bool {
	return r.Unchecked || len(r.Left)+len(r.Flags)+len(r.Proposed)+len(r.Caveats())+len(r.Remarks)+len(r.Refused)+len(r.Leftovers) > 0
}

func newReader(ctx context.Context, s *team.Session) (*reader, error) {
	v, err := s.ReadAny(ctx)
	if err != nil {
		return nil, err
	}
	saved, savedErr := savedSummary(s, v.Charter)
	spent, spentErr := insight.Spending(s)
	refused, refusedErr := clone.AllRefused(s)
	if err := fail.First(savedErr, spentErr, refusedErr); err != nil {
		return nil, err
	}
	summary := NewSummary(v.Charter.Name, v.Charter.Base)
	var wasLeft []Left
	if saved != nil {
		summary, wasLeft = saved, saved.Left
	}
	now, err := progress.Of(v, progress.AnyBranch)
	if err != nil {
		return nil, err
	}
	summary.SetUsage(spent)
	summary.Refused, summary.Kept = refused, !v.Charter.Deleted()
	err = summary.Fill(v, now, func(item *progress.Item) (why, hint string) { return whyStillLeft(item, wasLeft) })
	err = fail.First(err, summary.SetUndoneApart(s.Here(), v.Charter.ID))
	if len(summary.Left) == 0 {
		summary.Cause, summary.Hint = "", ""
	}
	return &reader{s: s, v: v, progress: now, spent: spent, summary: summary}, err
}

// whyStillLeft prefers the run's reason, which knew its agents, while the item is where the run left it.
func whyStillLeft(item *progress.Item, wasLeft []Left) (why, hint string) {
	at := slices.IndexFunc(wasLeft, func(left Left) bool { return left.ID != 0 && left.ID == item.ID() && left.Stage == item.Stage })
	if at < 0 {
		return item.Why, item.Hint
	}
	return wasLeft[at].Why, wasLeft[at].Hint
}
