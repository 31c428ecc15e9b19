package run

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"teamctl/internal/git"
	"teamctl/internal/plan/planfile"
	"teamctl/internal/team/insight"
	"teamctl/internal/team/lifecycle"
	"teamctl/internal/team/merge"
	"teamctl/internal/team/notify"
	"teamctl/internal/team/state"
	"teamctl/internal/team/state/progress"
	"teamctl/internal/usage"
	"teamctl/internal/words"
)

// Summary is how a run has ended. Its tasks and cost are the team's, earlier runs included.
type Summary struct {
	Team         state.Name           `json:"team"`
	Branch       git.Branch           `json:"branch"` // that the work is on; empty for pull requests
	Landed       []Landed             `json:"landed"`
	Left         []Left               `json:"left"`
	LeftOut      []planfile.Omission  `json:"left_out"` // the plan's open items that got no task, or a cancelled one
	Remarks      []insight.Remark     `json:"remarks"`
	Leftovers    []Leftover           `json:"leftovers"`
	StoppedBy    Stop                 `json:"stopped_by"`
	Cause        string               `json:"cause,omitempty"` // what stands in the way of all that is left
	Hint         string               `json:"hint,omitempty"`
	Cancelled    []state.TaskID       `json:"cancelled,omitempty"`
	PullRequests []*merge.PullRequest `json:"pull_requests,omitempty"`
	Seconds      float64              `json:"seconds"`
	Usage        usage.Spent          `json:"usage"`
	Report       string               `json:"report,omitempty"` // the command
	Kept         bool                 `json:"team_kept"`
	Stays        string               `json:"-"` // how to end a team that another run would not end either
	Deletion     *lifecycle.Deletion  `json:"deletion,omitempty"`

	state.GateRecord
}

// Landed is a task whose work is where it was to go. Its follow-ups count as part of it.
type Landed struct {
	ID      state.TaskID     `json:"id"`
	Subject string           `json:"subject"`
	By      state.MemberName `json:"by"`
	Summary string           `json:"summary"` // its author's
}

// Left is a task that is open, or whose work has not landed.
type Left struct {
	ID      state.TaskID     `json:"id"` // zero for work without a task
	Subject string           `json:"subject"`
	Status  state.TaskStatus `json:"status"`
	Why     string           `json:"why"`
	Hint    string           `json:"hint,omitempty"`
}

// emptySummary has only what the proposal says.
func (p *Proposal) emptySummary(stop Stop) *Summary {
	return &Summary{
		Team: p.Team, Branch: cmp.Or(p.Into, p.Base), StoppedBy: stop, LeftOut: slices.Clone(p.LeftOut),
		Landed: []Landed{}, Left: []Left{}, Remarks: []insight.Remark{}, Leftovers: []Leftover{}, GateRecord: state.EmptyGateRecord(),
	}
}

func (r *runner) summarise(ctx context.Context, stop Stop) (*Summary, error) {
	situation, err := r.look(ctx)
	if err != nil {
		return nil, err
	}
	n := r.last
	s := r.emptySummary(stop)
	s.PullRequests, s.Usage = r.lander.pullRequests, n.spent.Total
	s.Report = words.Command("teamctl report --team %s", r.Team)
	s.Kept, s.Stays, s.Deletion = !n.Charter.Deleted(), r.stays, r.deletion
	if r.Joining {
		s.Kept = !r.cleanedUp
	}
	if r.PR || r.over && len(n.progress.Unlanded()) > 0 {
		s.Branch = ""
	}
	if err := r.listTasks(s, situation); err != nil {
		return nil, err
	}
	if s.Remarks, err = insight.Remarks(n.View); err != nil {
		return nil, err
	}
	saved, err := r.savedWork(ctx)
	if err != nil {
		return nil, err
	}
	s.Leftovers = state.OrEmpty(append(r.late, saved...))
	s.Cause, s.Hint = r.cause(situation, stop)
	if stop.unasked() {
		r.notify(notify.Event{
			Kind: notify.RunStopped, Key: fmt.Sprint(situation.Now.UnixMilli()),
			Message: fmt.Sprintf("The run has stopped with %s left: %s.", words.Count(len(s.Left), "task"), cmp.Or(s.Cause, stop.Words())),
			Hint:    cmp.Or(s.Hint, "see what is left with `teamctl status`"),
		})
	}
	s.Hint = r.aim(s.Hint)
	return s, nil
}

// listTasks puts each task of the team into one of the summary's lists.
func (r *runner) listTasks(s *Summary, situation Situation) error {
	all, err := r.last.AllTasks()
	if err != nil {
		return err
	}
	record, err := r.last.GateRecord()
	if err != nil {
		return err
	}
	s.GateRecord = *record
	items := map[state.TaskID]*progress.Item{}
	for _, item := range situation.Progress.Items {
		items[item.ID()] = item
	}
	for _, task := range all {
		item := items[task.ID]
		switch {
		case item != nil && !item.Settled() && !r.over:
			why, hint := r.whyLeft(situation, item, s.StoppedBy)
			s.Left = append(s.Left, Left{task.ID, task.Subject, task.Status, why, r.aim(hint)})
			s.Unchanged = slices.DeleteFunc(s.Unchanged, func(other state.UnchangedTask) bool { return other.ID == task.ID })
		case task.Open() || s.IsUnchanged(task.ID):
		case progress.Outcome(task) == progress.Cancelled:
			s.Cancelled = append(s.Cancelled, task.ID)
			s.LeftOut = append(s.LeftOut, planfile.Omission{Subject: task.Subject, Why: whyCancelled(task)})
		case !task.Mends:
			s.Landed = append(s.Landed, Landed{task.ID, task.Subject, task.Owner, task.Summary})
		}
	}
	for _, item := range situation.Progress.Unlanded() {
		if item.ID() == 0 && !r.over {
			why, hint := r.whyLeft(situation, item, s.StoppedBy)
			subject := item.Subject()
			s.Left = append(s.Left, Left{Subject: subject, Status: state.Completed, Why: why, Hint: r.aim(hint)})
		}
	}
	return nil
}
