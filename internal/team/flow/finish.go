package flow

import (
	"context"
	"time"

	"teamctl/internal/fail"
	"teamctl/internal/git"
	"teamctl/internal/team/clone"
	"teamctl/internal/team/state"
)

// Outcome is a task that is done, and what its holder is to do next.
type Outcome struct {
	*state.Finished
	Commit git.Hash `json:"commit,omitempty"` // that done has made
	// For an agent with a supervisor, either the task that has been claimed for it, or that it is to end its turn.
	Next       *Claimed `json:"next,omitempty"`
	Assignment string   `json:"assignment,omitempty"` // the next task in words, for the caller to fill in
	EndTurn    bool     `json:"end_turn,omitempty"`
}

// CommitAndDone is Done after committing all that the caller has changed, unless message is empty.
func CommitAndDone(ctx context.Context, s Session, id state.TaskID, message string, c Completion) (*Outcome, error) {
	var o Outcome
	var err error
	if message != "" {
		o.Commit, err = commitChanges(ctx, s, id, message, c)
	}
	if err == nil {
		o.Finished, err = Done(ctx, s, id, c)
	}
	if fail.UnsavedWork.Is(err) && message == "" && s.OwnAgent() != nil {
		refusal := fail.Explain(err)
		refusal.Hint = "pass --commit to have your changes committed; or " + refusal.Hint
	}
	return &o, err
}

// commitChanges first says what Done would refuse anyway. To have nothing to commit is no error.
func commitChanges(ctx context.Context, s Session, id state.TaskID, message string, c Completion) (git.Hash, error) {
	if err := c.Check(); err != nil {
		return "", err
	}
	v, me, err := s.ReadAsActor(ctx)
	if err != nil {
		return "", err
	}
	_, err = ownTask(v, me, id)
	if grants, _ := v.GrantsOf(me); err != nil && (!fail.NoTaskHeld.Is(err) || len(grants) == 0) {
		return "", err
	}
	hash, err := Commit(ctx, s, message, nil)
	if fail.NothingToCommit.Is(err) {
		return "", nil
	}
	return hash, err
}

// GoOn settles what follows done for a supervised agent. With mayClaim, it claims
// the next task if this conversation is the one to do it. Otherwise, and after any
// failure, that is left to the supervisor, which has ways to report one.
func (o *Outcome) GoOn(ctx context.Context, s Session, mayClaim bool) {
	agent := s.OwnAgent()
	if agent == nil {
		return
	}
	v, err := s.ReadLocal(ctx)
	if err != nil || s.Me() == v.Charter.Lead {
		return
	}
	if mayClaim && !agent.Custom && agent.TakesAnotherTask() && !v.Pauses().Current() {
		o.Next = claimNext(ctx, s, v)
	}
	o.EndTurn = o.Next == nil
	// At worst the conversation is told of its task again, or takes a step to end its turn.
	_, _ = clone.UpdateAgent(s, s.Me(), func(a *clone.Agent) {
		a.Turn.Dismissed = o.EndTurn && a.TurnsPerTask && a.Headless
		if o.Next != nil {
			a.Conversation.Task, a.ClaimedFor = o.Next.ID, o.Next.ID
		}
	})
}

// claimNext returns nil if there is no task for the caller, or it cannot be claimed.
// It waits as long as a quick review and landing take, since a new turn costs tokens. A longer wait is the supervisor's.
func claimNext(ctx context.Context, s Session, v *state.View) *Claimed {
	const patience, lookEvery = 30 * time.Second, 100 * time.Millisecond
	next, err := NextTask(s, v)
	for end := time.Now().Add(patience); err == nil && next.Task == 0 && next.Yields && time.Now().Before(end); {
		time.Sleep(lookEvery)
		v, err = s.ReadLocal(ctx)
		err = fail.First(ctx.Err(), err)
		if err == nil {
			next, err = NextTask(s, v)
		}
	}
	if err != nil || next.Task == 0 {
		return nil
	}
	claimed, err := claim(ctx, s, next.Task, 0)
	if err != nil {
		return nil
	}
	return claimed
}
