// Package recap says what has come of a team's work: the summary that a run ends
// with, and the review that a person reads later. It only reads the team, and
// knows nothing of how agents are run.
package recap

import (
	"fmt"
	"slices"
	"strings"

	"teamctl/internal/fail"
	"teamctl/internal/git"
	"teamctl/internal/plan/planfile"
	"teamctl/internal/safetext"
	"teamctl/internal/team/clone"
	"teamctl/internal/team/insight"
	"teamctl/internal/team/lifecycle"
	"teamctl/internal/team/merge"
	"teamctl/internal/team/state"
	"teamctl/internal/team/state/progress"
	"teamctl/internal/usage"
	"teamctl/internal/words"
)

// Summary is how a run has ended. Its tasks and cost are the team's, earlier runs included.
type Summary struct {
	Team         state.Name           `json:"team"`
	LastingName  state.Name           `json:"lasting_name,omitempty"` // means this team even after a later one has taken its name
	Branch       git.Branch           `json:"branch"`                 // that the work is on; empty for pull requests
	Landed       []Landed             `json:"landed"`
	Undone       []Undone             `json:"undone,omitempty"`
	Left         []Left               `json:"left"`
	LeftOut      []planfile.Omission  `json:"left_out"` // the plan's open items that got no task, or a cancelled one
	Remarks      []insight.Remark     `json:"remarks"`
	Refused      []clone.Refused      `json:"refused"` // what the CLIs of this clone did not let their agents do
	Leftovers    []Leftover           `json:"leftovers"`
	StoppedBy    Stop                 `json:"stopped_by"`
	Cause        string               `json:"cause,omitempty"` // what stands in the way of all that is left
	Hint         string               `json:"hint,omitempty"`
	Cancelled    []state.TaskID       `json:"cancelled,omitempty"`
	PullRequests []*merge.PullRequest `json:"pull_requests,omitempty"`
	Check        string               `json:"check,omitempty"`     // the command that work had to pass
	Unchecked    bool                 `json:"unchecked,omitempty"` // work has landed, and the run had no check
	Seconds      float64              `json:"seconds"`
	Usage        usage.Spent          `json:"usage"`
	ReviewUsage  usage.Spent          `json:"review_usage"`     // the reviewer's part of it
	PlanUsage    usage.Spent          `json:"plan_usage"`       // the planner's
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
	Stage   progress.Stage   `json:"stage"`
	Why     string           `json:"why"`
	Hint    string           `json:"hint,omitempty"`
}

// Leftover is work of an agent's that belongs to no task which is left, and is kept only in this clone.
type Leftover struct {
	Member state.MemberName `json:"member"`
	What   string           `json:"what"`
	Where  string           `json:"where"` // a branch, a ref or a folder
}

// NewSummary is that of a team that has done nothing.
func NewSummary(team state.Name, branch git.Branch) *Summary {
	return &Summary{
		Team: team, Branch: branch, GateRecord: state.EmptyGateRecord(),
		Landed: []Landed{}, Left: []Left{}, LeftOut: []planfile.Omission{}, Remarks: []insight.Remark{}, Leftovers: []Leftover{},
		Refused: []clone.Refused{},
	}
}

// SetUsage takes the team's spending.
func (s *Summary) SetUsage(spent *usage.Summary) {
	s.Usage, s.ReviewUsage = spent.Total, spent.Member(string(state.ReviewerSeat))
	s.PlanUsage = spent.Member(string(state.PlannerSeat))
}

// Cost says what was spent, and how much of that on planning and on reviews.
func (s *Summary) Cost() string {
	if s.Usage.Total == 0 {
		return "No usage was reported"
	}
	var parts []string
	if s.PlanUsage.Total > 0 {
		parts = append(parts, s.PlanUsage.Brief()+" for planning")
	}
	if s.ReviewUsage.Total > 0 {
		share := float64(s.ReviewUsage.Total) / float64(s.Usage.Total)
		if s.Usage.Unpriced == 0 && s.Usage.CostUSD > 0 {
			share = s.ReviewUsage.CostUSD / s.Usage.CostUSD
		}
		parts = append(parts, fmt.Sprintf("%s (%.0f%%) for reviews", s.ReviewUsage.Brief(), 100*share))
	}
	if len(parts) == 0 {
		return "Cost: " + s.Usage.String()
	}
	return fmt.Sprintf("Cost: %s, of which %s", s.Usage, strings.Join(parts, " and "))
}

// Explain says why an item is left, and what a person can do about it.
type Explain func(*progress.Item) (why, hint string)

// Fill sets all that the team's records say, in place of what they said before.
// Each task goes into one of the lists.
func (s *Summary) Fill(v *state.View, now *progress.Progress, explain Explain) error {
	all, tasksErr := v.AllTasks()
	record, recordErr := v.GateRecord()
	remarks, remarksErr := insight.Remarks(v)
	if err := fail.First(tasksErr, recordErr, remarksErr); err != nil {
		return err
	}
	s.LastingName, s.GateRecord, s.Remarks = v.Charter.LastingName(), *record, remarks
	s.Report = words.Command("teamctl report --team %s", s.LastingName)
	s.LeftOut = s.LeftOut[:len(s.LeftOut)-len(s.Cancelled)] // the cancelled tasks come last
	s.Landed, s.Left, s.Cancelled = []Landed{}, []Left{}, nil
	leave := func(item *progress.Item, status state.TaskStatus) {
		why, hint := explain(item)
		s.Left = append(s.Left, Left{ID: item.ID(), Subject: item.Subject(), Status: status, Stage: item.Stage, Why: why, Hint: hint})
	}
	items := map[state.TaskID]*progress.Item{}
	for _, item := range now.Items {
		items[item.ID()] = item
	}
	for _, task := range all {
		item := items[task.ID]
		switch {
		case task.Mends && !task.Open() && item != nil && items[task.Follows] != nil: // it is left as part of that one
		case item != nil && !item.Settled():
			leave(item, task.Status)
			s.Unchanged = slices.DeleteFunc(s.Unchanged, func(other state.UnchangedTask) bool { return other.ID == task.ID })
		case task.Open() || s.IsUnchanged(task.ID):
		case progress.Outcome(task) == progress.Cancelled:
			s.Cancelled = append(s.Cancelled, task.ID)
			s.LeftOut = append(s.LeftOut, planfile.Omission{Subject: task.Subject, Why: whyCancelled(task)})
		case !task.Mends:
			s.Landed = append(s.Landed, Landed{task.ID, task.Subject, task.Owner, task.Summary})
		}
	}
	for _, item := range now.Unlanded() {
		if item.ID() == 0 {
			leave(item, state.Completed)
		}
	}
	return nil
}

func whyCancelled(task *state.Task) string {
	why := fmt.Sprintf("task %d was cancelled", task.ID)
	for _, note := range task.Notes {
		if note.At.Equal(task.ClosedAt) && note.Parked == "" {
			return why + ": " + safetext.Excerpt(note.Text, 300)
		}
	}
	return why
}

// Tally counts the tasks by what has become of them, as "2 tasks landed on main, 1 left".
func (s *Summary) Tally() string {
	parts := []string{fmt.Sprintf("%s landed on %s", words.Count(len(s.Landed), "task"), s.Branch)}
	if s.Branch == "" {
		parts[0] = words.Count(len(s.Landed), "task") + " " + progress.Gathered.Words()
	}
	count := func(n int, what string) {
		if n > 0 {
			parts = append(parts, fmt.Sprint(n, " ", what))
		}
	}
	count(len(s.Undone), "undone")
	count(len(s.Unchanged), "unchanged")
	count(len(s.Proposed), "proposed")
	count(len(s.Cancelled), "cancelled")
	count(len(s.Left), "left")
	return strings.Join(parts, ", ")
}
