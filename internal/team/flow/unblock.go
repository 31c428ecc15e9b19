package flow

import (
	"context"
	"fmt"
	"slices"

	"teamctl/internal/fail"
	"teamctl/internal/team/state"
	"teamctl/internal/team/template"
	"teamctl/internal/words"
)

// Stub is a wait that the lead has ended.
type Stub struct {
	Waiter   state.MemberName `json:"waiter"`
	Provider state.MemberName `json:"provider"`
	Task     state.TaskID     `json:"task,omitempty"` // the waiter's
	Dropped  []state.TaskID   `json:"dropped"`        // the dependencies that it no longer has
}

// Unblock asks provider for a stub, and lets waiter start against it: its
// blocker ends, and its task stops depending on provider's.
func Unblock(ctx context.Context, s Session, waiter, provider string) (*Stub, error) {
	var stub *Stub
	err := s.DecideAsLead(ctx, "end a wait", func(t *state.Txn) error {
		from, fromErr := t.Charter.FindActive(waiter)
		on, onErr := t.Charter.FindActive(provider)
		waits, err := t.Waits()
		if err := fail.First(fromErr, onErr, err); err != nil {
			return err
		}
		waits = slices.DeleteFunc(waits, func(w state.Wait) bool { return w.From != from.Name || w.On != on.Name || !w.Stubbable() })
		if len(waits) == 0 {
			return fail.NotWaiting.Errorf("%s waits on no blocker or task of %s", from.Name, on.Name).
				Hintf("run `teamctl doctor` to see who waits on whom")
		}
		stub = &Stub{Waiter: from.Name, Provider: on.Name, Dropped: []state.TaskID{}}
		need := ""
		for _, w := range waits {
			if w.Blocker != nil {
				t.Remove(w.Blocker.Path())
				need += "\nIt needs: " + w.Blocker.About
			} else if stub.Task == 0 || stub.Task == w.Task {
				stub.Task, stub.Dropped = w.Task, append(stub.Dropped, w.Through)
			}
		}
		start := "Go on now"
		if stub.Task != 0 {
			task, err := dropDependencies(t, stub)
			if err != nil {
				return err
			}
			need += "\nIt is for task " + task.Title() + "."
			start = words.Sprintf("Task %d no longer waits for task %s. Start it (`teamctl claim %[1]d`)", task.ID, words.Join(stub.Dropped))
		}
		t.Tell(on.Name, state.Message{Kind: state.KindNotice, Task: stub.Task, Body: fmt.Sprintf(
			"%s is waiting for you. Commit a stub now: the names and signatures, with no behaviour yet.%s\n", from.Name, need)}.
			Hintf("Then run: teamctl send %s %s", from.Name, template.Integration.Flags()))
		t.Tell(from.Name, state.Message{Kind: state.KindUnblocked, Task: stub.Task}.Hintf(
			"%s has been asked for a stub. %s, and write against the interface.\nOnce it is committed, run: teamctl pull --from %[1]s",
			on.Name, start))
		t.Describe(state.EventUnblock, "ask %s for a stub, and let %s start against it", on.Name, from.Name)
		return nil
	})
	return stub, err
}

func dropDependencies(t *state.Txn, stub *Stub) (*state.Task, error) {
	task, err := t.OpenTask(stub.Task)
	if err != nil {
		return nil, err
	}
	stub.Dropped = slices.Compact(slices.Sorted(slices.Values(stub.Dropped)))
	task.After = slices.DeleteFunc(task.After, func(id state.TaskID) bool { return slices.Contains(stub.Dropped, id) })
	t.AddNote(task, fmt.Sprintf("This was to follow task %s, and starts against a stub from %s instead.",
		words.Join(stub.Dropped), stub.Provider))
	state.Tasks.Put(t, task)
	return task, nil
}
