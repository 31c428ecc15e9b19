package announce

import (
	"fmt"

	"teamctl/internal/team/notify"
	"teamctl/internal/team/state"
	"teamctl/internal/team/state/progress"
)

// gateEvents covers the finished work that waits for the lead's verdict, and the tasks that teammates have proposed.
func gateEvents(v *state.View) (events []notify.Event) {
	open, _ := v.OpenRequests("")
	for _, r := range open {
		event := notify.Event{Key: string(r.ID), Member: string(r.From), Task: int(r.Task), Hint: progress.HowToJudge(r.ID)}
		switch {
		case r.Kind == state.ProposalRequest:
			event.Kind, event.Message = notify.TaskProposed, fmt.Sprintf("%s proposes task %d: %s", r.From, r.Task, gist(r.Body))
		case r.Kind == state.ReviewRequest && v.Charter.WaitsForLead(r):
			event.Kind, event.Message = notify.VerdictWaits, gist(r.Letter())
		default:
			continue
		}
		events = append(events, event)
	}
	return events
}
