package undo

import (
	"context"
	"fmt"
	"time"

	"teamctl/internal/fail"
	"teamctl/internal/team/clone"
	"teamctl/internal/team/merge"
	"teamctl/internal/team/state"
)

// ApproveForNextRun approves a task that was proposed in a run which has finished. The
// next run of the plan does it, as it does one that was undone with feedback. The
// proposal is named by its request or by its task's number.
func ApproveForNextRun(ctx context.Context, s merge.Session, v *state.View, typed string) (*state.ProposedTask, error) {
	record, err := v.GateRecord()
	if err != nil {
		return nil, err
	}
	for _, proposed := range record.Proposed {
		if typed != string(proposed.Request) && typed != fmt.Sprint(proposed.ID) {
			continue
		}
		return &proposed, clone.RecordUndos(ctx, s.Here(), []clone.Undo{{
			Team: v.Charter.ID, Task: proposed.ID, At: time.Now(),
			Feedback: string(state.Approved), Subject: proposed.Subject, Description: proposed.Description,
		}})
	}
	return nil, fail.TeamDeleted.Errorf("team %s has finished, and has no proposed task %q", s.Team(), typed).
		Hintf("see what it has left with `teamctl review --team %s`", s.Team())
}
