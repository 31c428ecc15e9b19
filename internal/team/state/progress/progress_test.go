package progress_test

import (
	"slices"
	"strings"
	"testing"

	"teamctl/internal/git"
	"teamctl/internal/team/state"
	"teamctl/internal/team/state/progress"
	"teamctl/internal/testing/memteam"
)

var commit = git.Hash(strings.Repeat("a", 40))

// records is a team's state, as a test writes it down.
type records struct {
	tasks    []state.Task
	work     []state.Handover
	blocker  *state.Blocker
	gathered git.Branch // has all the work
}

func (r records) view(t *testing.T) *state.View {
	team := memteam.New(t, "ann", "bob")
	team.Do(memteam.Lead, func(txn *state.Txn) {
		for i, task := range r.tasks {
			task.ID = state.TaskID(i + 1)
			if task.Open() {
				state.Tasks.Put(txn, &task)
			} else {
				txn.CloseTask(&task, task.Status)
			}
		}
		gathering := state.Gathering{Branch: r.gathered, Commit: commit}
		for i, h := range r.work {
			h.ID, h.Member, h.Commit = state.HandoverID(i+1), "ann", commit
			state.Handovers.Put(txn, &h)
			gathering.Handovers = append(gathering.Handovers, h.ID)
		}
		if r.gathered != "" {
			state.Put(txn, state.LandedPath, &state.Landed{Gathered: []state.Gathering{gathering}})
		}
		if r.blocker != nil {
			r.blocker.Message, r.blocker.From = state.NewMessageID(txn.Now), "ann"
			state.Put(txn, r.blocker.Path(), r.blocker)
		}
	})
	return team.View()
}

func TestEachTaskHasOneStage(t *testing.T) {
	type (
		tasks  = []state.Task
		work   = []state.Handover
		stages = []progress.Stage
	)
	pending := state.Task{Status: state.Pending}
	held := state.Task{Status: state.InProgress, Owner: "ann"}
	completed := state.Task{Status: state.Completed, Owner: "ann"}
	done := state.Handover{Task: 1, Cause: state.EventDone}
	sentBack := state.Handover{Task: 1, Cause: state.EventDone, FollowUps: []state.TaskID{2}}
	released := state.Handover{Task: 1, Cause: state.EventRelease}
	mending := state.Task{Status: state.Pending, Owner: memteam.Lead, Mends: true, Follows: 1}

	for name, c := range map[string]struct {
		records
		target progress.Target
		want   stages
		why    string // of the last
		done   bool
	}{
		"nothing": {done: true},
		"landed or cancelled": {
			records: records{tasks: tasks{completed, {Status: state.Cancelled}}}, done: true,
		},
		"in order": {
			records: records{tasks: tasks{held, pending, {Status: state.Pending, After: []state.TaskID{1, 2}}}},
			want:    stages{progress.Working, progress.Ready, progress.Blocked}, why: "waits for tasks 1, 2",
		},
		"a plan": {
			records: records{tasks: tasks{{Status: state.InProgress, Owner: "ann", PlanState: state.Unanswered, PlanRequest: "plan-1"}}},
			want:    stages{progress.PlanWaiting},
		},
		"a question to the lead": {
			records: records{tasks: tasks{held}, blocker: &state.Blocker{On: memteam.Lead, LeadKnows: true, About: "the colour"}},
			want:    stages{progress.Asking}, why: "the colour",
		},
		"a blocker on a teammate": {
			records: records{tasks: tasks{held}, blocker: &state.Blocker{On: "bob"}},
			want:    stages{progress.NeedsTeammate}, why: "blocked on bob",
		},
		"failed": {
			records: records{tasks: tasks{{Status: state.Pending, Owner: memteam.Lead, FailedBy: []state.MemberName{"ann", "bob"}}}},
			want:    stages{progress.GivenUp}, why: "failed 2 times",
		},
		"the lead's own": {
			records: records{tasks: tasks{{Status: state.Completed, Owner: memteam.Lead}, mending}},
			want:    stages{progress.WithLead},
		},
		"handed back with work": {
			records: records{tasks: tasks{pending}, work: work{released}},
			want:    stages{progress.Ready},
		},
		"cancelled with work": {
			records: records{tasks: tasks{{Status: state.Cancelled}}, work: work{released}}, done: true,
		},
		"finished in two handovers": {
			records: records{tasks: tasks{completed}, work: work{released, done}},
			want:    stages{progress.Landing},
		},
		"finished without a task": {
			records: records{work: work{{Cause: state.EventDone}, {Cause: state.EventRelease}}},
			want:    stages{progress.Landing},
		},
		"finished, and not yet checked for the branch": {
			records: records{tasks: tasks{completed}, work: work{done}}, target: progress.Target{Into: "night"},
			want: stages{progress.Landing},
		},
		"sent back too often": {
			records: records{tasks: tasks{completed, mending}, work: work{sentBack}},
			want:    stages{progress.GivenUp, progress.SentBack}, why: "waits for task 2",
		},
		"before a review task": {
			records: records{tasks: tasks{completed, {Status: state.Pending, For: "reviewer", After: []state.TaskID{1}}}, work: work{done}},
			want:    stages{progress.Ready, progress.NeedsReview},
		},
		"gathered where it was to go": {
			records: records{tasks: tasks{completed}, work: work{done}, gathered: "night"}, target: progress.Target{Into: "night"},
			want: stages{progress.Gathered}, done: true,
		},
		"gathered for a pull request": {
			records: records{tasks: tasks{completed}, work: work{done}, gathered: "review/1"}, target: progress.Target{PR: true},
			want: stages{progress.Gathered}, done: true,
		},
		"gathered elsewhere": {
			records: records{tasks: tasks{completed}, work: work{done}, gathered: "night"},
			want:    stages{progress.Landing},
		},
	} {
		t.Run(name, func(t *testing.T) {
			v := c.view(t)
			p, err := progress.Of(v, c.target)
			if err != nil {
				t.Fatal(err)
			}
			var got stages
			for _, item := range p.Items {
				got = append(got, item.Stage)
				if item.Stage.WaitsFor() == progress.Lead && (item.Hint == "" || item.Occasion == "") {
					t.Errorf("the lead cannot be told of %+v", item)
				}
			}
			if !slices.Equal(got, c.want) {
				t.Fatalf("got %v, want %v", got, c.want)
			}
			if c.why != "" && !strings.Contains(p.Items[len(got)-1].Why, c.why) {
				t.Errorf("%q lacks %q", p.Items[len(got)-1].Why, c.why)
			}
			if left, err := progress.FirstLeft(v, c.target); (left == nil) != c.done || p.Done() != c.done || err != nil {
				t.Errorf("FirstLeft is %+v (%v) and Done is %v, want %v", left, err, p.Done(), c.done)
			}
		})
	}
}
