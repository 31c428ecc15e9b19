package flow

import (
	"context"
	"fmt"

	"teamctl/internal/fail"
	"teamctl/internal/team/branches"
	"teamctl/internal/team/filequeue"
	"teamctl/internal/team/state"
	"teamctl/worktree"
)

// holderWork is the work of whoever held a task when it was inspected.
type holderWork struct {
	*branches.Work
	name    state.MemberName
	refused bool   // its commits may not go to the team's remote
	rescued string // where --force saved the unsaved part, for the task's notes
}

// holderWorkOf inspects the work on an open task. It is nil for a pending one.
func holderWorkOf(ctx context.Context, s Session, v *state.View, id state.TaskID) (*holderWork, error) {
	task, err := v.OpenTask(id)
	if err != nil || task.Status == state.Pending {
		return nil, err
	}
	m, err := v.Charter.Find(string(task.Owner))
	if err != nil {
		return nil, err
	}
	w, err := branches.WorkOf(ctx, s, v, m)
	return &holderWork{Work: w, name: m.Name}, err
}

// holderAsInspected returns a task's holder, or nil if it is pending. It
// refuses a task that has changed hands since its work was inspected.
func holderAsInspected(v *state.View, task *state.Task, w *holderWork) (*state.Member, error) {
	if task.Status == state.Pending {
		return nil, nil
	}
	if w == nil || w.name != task.Owner {
		return nil, fail.TaskTaken.Errorf("%s has just claimed task %d", task.Owner, task.ID).Hintf("run the command again if you still mean it")
	}
	return v.Charter.Members[task.Owner], nil
}

// takeBack is an operation that may take a task out of someone's hands.
type takeBack struct {
	task    state.TaskID
	event   state.Event
	what    string // completes "only the lead may"
	mine    bool   // the task's owner may do it too
	force   bool   // rescue unsaved work instead of refusing
	note    string
	prepare func(*state.View) error // git work for the finish; may be nil
}

// run hands over the holder's work, then calls finish with the task pending.
func (op takeBack) run(ctx context.Context, s Session, finish func(*state.Txn, *state.Task) error) error {
	v, me, err := s.ReadAsActor(ctx)
	if err != nil {
		return err
	}
	task, err := op.allowed(v, me)
	if err == nil && task.Status == state.InProgress && task.Owner == me.Name {
		err = branches.SetMergeAside(ctx, s, v, me)
	}
	if err != nil {
		return err
	}
	w, err := holderWorkOf(ctx, s, v, op.task)
	if err == nil && w != nil {
		err = op.secure(ctx, s, v, w)
	}
	if err == nil && op.prepare != nil {
		err = op.prepare(v)
	}
	if err != nil {
		return err
	}
	err = filequeue.Decide(ctx, s, func(t *state.Txn) error {
		task, err := op.allowed(t.View, t.Me)
		if err != nil {
			return err
		}
		m, err := holderAsInspected(t.View, task, w)
		if err != nil {
			return err
		}
		t.AboutTask(task.ID)
		t.AddNote(task, op.note)
		if m != nil {
			if err := takeTask(t, m, task, w, op.event); err != nil {
				return err
			}
			t.Tell(m.Name, state.Message{Kind: state.KindNotice, News: state.TaskTaken, Task: task.ID, Body: fmt.Sprintf(
				"Stop work on task %d (%s): it is no longer yours (%s). Your commits are kept.\n%s", task.ID, task.Subject, op.event, op.note)})
		}
		return finish(t, task)
	})
	if err != nil || w == nil || op.event != state.EventCancel {
		return err
	}
	if v, err = s.ReadLocal(ctx); err == nil {
		_, err = branches.Park(ctx, s, v, v.Charter.Members[w.name], w.Work)
	}
	if err != nil {
		s.Notef("%s's commits will be parked at its next claim: %v", w.name, err)
	}
	return nil
}

// takeTask takes a task in progress from its holder, whose commits are handed
// over or, where they are unwanted or out of sight, parked.
func takeTask(t *state.Txn, m *state.Member, task *state.Task, w *holderWork, cause state.Event) error {
	flagged, err := staysInClone(t, task, w.Work)
	if err != nil {
		return err
	}
	if flagged || m.Clone != t.Me.Clone && m.Branch != "" || cause == state.EventCancel && len(w.Files) > 0 {
		branches.LeaveBehind(t, m, task)
	} else if err := branches.HandOver(t, m, w.Work, cause); err != nil {
		return err
	}
	t.AddNote(task, w.rescued)
	t.Vacate(task)
	return nil
}

func (op takeBack) allowed(v *state.View, me *state.Member) (*state.Task, error) {
	task, err := v.OpenTask(op.task)
	if err != nil || op.mine && task.Owner == me.Name {
		return task, err
	}
	return task, v.Charter.RequireLead(me, op.what)
}

// secure refuses unsaved work, or under force saves it as commits.
func (op takeBack) secure(ctx context.Context, s Session, v *state.View, w *holderWork) error {
	if op.force {
		if err := s.RequirePerson(v.Charter, "use --force", true); err != nil {
			return err
		}
	}
	m := v.Charter.Members[w.name]
	unsaved := w.RequireSaved(m)
	switch {
	case unsaved == nil && !op.force && op.event != state.EventCancel:
		return w.RequireOnBranch(ctx, m)
	case unsaved == nil:
		return nil
	case !op.force && w.name == s.Me():
		return unsaved
	case !op.force:
		return unsaved.Hintf("have %s commit it, or add --force to save a copy under a ref and go on", w.name)
	}
	_, err := rescue(ctx, s, w)
	return err
}

// rescue saves a copy of a holder's unsaved work, for the task's notes.
func rescue(ctx context.Context, s Session, w *holderWork) (worktree.Saved, error) {
	saved, err := worktree.Rescue(ctx, w.Seat.Checkout, s.Team().Saved(w.name))
	if err != nil {
		return saved, err
	}
	w.rescued = fmt.Sprintf("%s's uncommitted work is saved at %s; see it with: git diff %s %[2]s", w.name, saved.Files, saved.Head)
	s.Notef("%s", w.rescued)
	return saved, nil
}

// Release hands a task back unfinished, with a note of what is and is not done.
// With id zero it is the caller's own.
func Release(ctx context.Context, s Session, id state.TaskID, note string, force bool) (*state.Task, error) {
	if err := state.RequireText("note", note, `teamctl task release ID --note "WHAT IS DONE, and what is not"`); err != nil {
		return nil, err
	}
	if id == 0 {
		v, me, err := s.ReadAsActor(ctx)
		if err != nil {
			return nil, err
		}
		task, err := ownTask(v, me, 0)
		if err != nil {
			return nil, err
		}
		id = task.ID
	}
	// With nobody watching, two agents could pass a task to and fro for ever.
	agent := s.OwnAgent()
	rationed := agent != nil && agent.ByRun
	var released *state.Task
	op := takeBack{task: id, event: state.EventRelease, what: "release someone else's task", mine: true, force: force, note: note}
	err := op.run(ctx, s, func(t *state.Txn, task *state.Task) error {
		released, task.Owner = task, ""
		if rationed {
			return fail.First(passOn(t, task, t.Me, Lapse{Why: "its agent gave it up", Failure: true}, ableTeammates(s, t.View)), t.WakeWaiting())
		}
		state.Tasks.Put(t, task)
		t.Tell(t.Charter.Lead, state.Message{Kind: state.KindNotice, Task: id,
			Body: fmt.Sprintf("I have handed back task %d (%s).\n%s", id, task.Subject, note)})
		t.Describe(state.EventRelease, "release task %d: %s", id, task.Subject)
		return t.WakeWaiting()
	})
	return released, err
}

// Assignment says whom a task is meant for.
type Assignment struct {
	To       string // a member; or
	For      string // a type of member
	Contract string // the interface that the work must meet
	Force    bool
}

// Assign reserves a task for a member or a type, taking it from its holder
// unless that is the member.
func Assign(ctx context.Context, s Session, id state.TaskID, a Assignment) (*state.Task, error) {
	if err := state.CheckText("contract", a.Contract); err != nil {
		return nil, err
	}
	if (a.To == "") == (a.For == "") {
		return nil, fail.NoAssignee.Errorf("a task is assigned to either a member or a type").
			Hintf("run `teamctl task assign %d NAME` or `teamctl task assign %[1]d --for TYPE`", id)
	}
	assigned, err := confirmHolder(ctx, s, id, a)
	if assigned != nil || err != nil {
		return assigned, err
	}
	op := takeBack{task: id, event: state.EventAssign, what: "assign a task", force: a.Force}
	err = op.run(ctx, s, func(t *state.Txn, task *state.Task) error {
		assigned = task
		if err := applyAssignment(t, task, a); err != nil {
			return err
		}
		state.Tasks.Put(t, task)
		return t.WakeWaiting()
	})
	if err == nil {
		noteUnclaimable(ctx, s, assigned)
	}
	return assigned, err
}

// confirmHolder deals with an assignment to the member who is working on the
// task, which only passes on the contract. For any other it returns nil.
func confirmHolder(ctx context.Context, s Session, id state.TaskID, a Assignment) (*state.Task, error) {
	held := func(v *state.View) *state.Task {
		if task, _ := v.OpenTask(id); task != nil && task.Status == state.InProgress && string(task.Owner) == state.FoldName(a.To) {
			return task
		}
		return nil
	}
	v, _, err := s.ReadAsActor(ctx)
	if err != nil || held(v) == nil {
		return nil, err
	}
	var task *state.Task
	err = s.DecideAsLead(ctx, "assign a task", func(t *state.Txn) error {
		task = held(t.View)
		if task == nil || a.Contract == "" {
			return nil
		}
		t.AddNote(task, "Interface contract: "+a.Contract)
		state.Tasks.Put(t, task)
		t.AboutTask(id)
		t.Tell(task.Owner, state.Message{Kind: state.KindAssignment, Task: id, Body: fmt.Sprintf(
			"Task %d (%s) is still yours: carry on with it.\nInterface contract: %s", id, task.Subject, a.Contract)})
		t.Describe(state.EventAssign, "assign task %d to %s, who holds it", id, task.Owner)
		return nil
	})
	if task != nil && err == nil {
		s.Notef("%s already holds task %d, and carries on with it", task.Owner, id)
	}
	return task, err
}

func applyAssignment(t *state.Txn, task *state.Task, a Assignment) (err error) {
	isType := func(m *state.Member) bool { return string(m.Type) == state.FoldName(a.To) }
	if t.Charter.Members[state.MemberName(state.FoldName(a.To))] == nil && len(t.Charter.Names(isType)) > 0 {
		a.To, a.For = "", a.To
	}
	if a.Contract != "" && a.For != "" {
		t.AddNote(task, "Interface contract: "+a.Contract)
	}
	if a.For != "" {
		task.Owner = ""
		task.For, err = state.ParseMemberType(a.For)
		t.Describe(state.EventAssign, "assign task %d to any %s", task.ID, task.For)
		return err
	}
	to, err := t.Charter.FindActive(a.To)
	if err != nil {
		return err
	}
	t.Describe(state.EventAssign, "assign task %d to %s", task.ID, to.Name)
	return assign(t, task, to, a.Contract)
}
