package mail

import (
	"context"

	"teamctl/internal/fail"
	"teamctl/internal/safetext"
	"teamctl/internal/team/state"
)

// Told is a change of requirements, and who has heard of it.
type Told struct {
	Message state.MessageID    `json:"message"`
	To      []state.MemberName `json:"to"`       // who has it as mail; later conversations get it with the brief
	Done    []state.TaskID     `json:"finished"` // the tasks that were completed without it
}

// Tell changes a requirement for everybody: those at work now, later tasks and the reviewer. Only the lead may.
func Tell(ctx context.Context, s Session, text string) (*Told, error) {
	if err := (Draft{Body: text}).check(); err != nil {
		return nil, err
	}
	if len(text) > state.MaxChangeBytes {
		return nil, fail.TooLarge.Errorf("the text is over the limit of %d bytes, and every agent would be given it", state.MaxChangeBytes).
			Hintf("commit the details as a file, and name that in the text")
	}
	var told *Told
	err := s.DecideAsLead(ctx, "tell everybody", func(t *state.Txn) error {
		m := s.NewMessage(text)
		m.Kind, m.Because = state.KindBroadcast, state.BecauseSharedChange
		m.To = t.Charter.Names(func(other *state.Member) bool { return state.IsActive(other) && other.Name != t.Me.Name })
		if err := t.KeepChange(&m); err != nil {
			return err
		}
		if len(m.To) > 0 {
			t.Deliver(&m)
		}
		t.Describe(state.EventBroadcast, "tell everybody: %s", safetext.Excerpt(text, 60))
		told = &Told{Message: m.ID, To: state.OrEmpty(m.To), Done: []state.TaskID{}}
		tasks, err := t.AllTasks()
		for _, task := range tasks {
			if task.Status == state.Completed && !task.Mends {
				told.Done = append(told.Done, task.ID)
			}
		}
		return err
	})
	return told, err
}
