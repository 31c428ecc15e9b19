package team

import (
	"context"
	"fmt"

	"teamctl/internal/fail"
	"teamctl/worktree"
)

// The events of a task leaving its holder unfinished.
const (
	EventRelease Event = "release"
	EventAssign  Event = "assign"
	EventCancel  Event = "cancel"
)

// holderWork is the work of whoever held a task when it was inspected.
type holderWork struct {
	*work
	name    MemberName
	rescued string // where --force saved the unsaved part, for the task's notes
}

// holderWorkOf inspects the work on an open task. It is nil for a pending one.
func (s *Session) holderWorkOf(ctx context.Context, v *view, id TaskID) (*holderWork, error) {
	task, err := v.openTask(id)
	if err != nil || task.Status == Pending {
		return nil, err
	}
	m, err := v.charter.Find(string(task.Owner))
	if err != nil {
		return nil, err
	}
	w, err := s.workOf(ctx, v, m)
	return &holderWork{work: w, name: m.Name}, err
}

// holderAsInspected returns a task's holder, or nil if it is pending. It
// refuses a task that has changed hands since its work was inspected.
func (v *view) holderAsInspected(task *Task, w *holderWork) (*Member, error) {
	if task.Status == Pending {
		return nil, nil
	}
	if w == nil || w.name != task.Owner {
		return nil, fail.TaskTaken.Errorf("%s has just claimed task %d", task.Owner, task.ID).Hintf("run the command again if you still mean it")
	}
	return v.charter.Members[task.Owner], nil
}

// takeBack is an operation that may take a task out of someone's hands.
type takeBack struct {
	task    TaskID
	event   Event
	what    string // completes "only the lead may"
	mine    bool   // the task's owner may do it too
	force   bool   // rescue unsaved work instead of refusing
	note    string
	prepare func(*view) error // git work for the finish; may be nil
}

// run hands over the holder's work, then calls finish with the task pending.
func (op takeBack) run(ctx context.Context, s *Session, finish func(*txn, *Task) error) error {
	v, me, err := s.readAsActor(ctx)
	if err != nil {
		return err
	}
	if _, err := op.allowed(v, me); err != nil {
		return err
	}
	w, err := s.holderWorkOf(ctx, v, op.task)
	if err == nil && w != nil {
		err = op.secure(ctx, s, v, w)
	}
	if err == nil && op.prepare != nil {
		err = op.prepare(v)
	}
	if err != nil {
		return err
	}
	err = s.decide(ctx, func(t *txn) error {
		task, err := op.allowed(t.view, t.me)
		if err != nil {
			return err
		}
		m, err := t.holderAsInspected(task, w)
		if err != nil {
			return err
		}
		t.aboutTask(task.ID)
		t.addNote(task, op.note)
		if m != nil {
			if err := t.takeTask(m, task, w, op.event); err != nil {
				return err
			}
			t.tell(m.Name, Message{Kind: KindNotice, Task: task.ID, Body: fmt.Sprintf(
				stopWork+"%d (%s): it is no longer yours (%s). Your commits are kept.\n%s", task.ID, task.Subject, op.event, op.note)})
		}
		return finish(t, task)
	})
	if err != nil || w == nil || op.event != EventCancel {
		return err
	}
	if v, err = s.readLocal(ctx); err == nil {
		err = s.parkLeftover(ctx, v, v.charter.Members[w.name])
	}
	if err != nil {
		s.notef("%s's commits will be parked at its next claim: %v", w.name, err)
	}
	return nil
}

// takeTask takes a task in progress from its holder, whose commits are handed
// over or, where they are unwanted or out of sight, parked.
func (t *txn) takeTask(m *Member, task *Task, w *holderWork, cause Event) error {
	if m.Clone != t.me.Clone && m.Branch != "" || cause == EventCancel && len(w.files) > 0 {
		t.leaveBehind(m, task)
	} else if err := t.handOver(m, w.work, cause); err != nil {
		return err
	}
	t.addNote(task, w.rescued)
	t.vacate(task)
	return nil
}

func (op takeBack) allowed(v *view, me *Member) (*Task, error) {
	task, err := v.openTask(op.task)
	if err != nil || op.mine && task.Owner == me.Name {
		return task, err
	}
	return task, v.charter.requireLead(me, op.what)
}

// secure refuses unsaved work, or under force saves it as commits.
func (op takeBack) secure(ctx context.Context, s *Session, v *view, w *holderWork) error {
	if op.force {
		if err := s.requirePerson(v.charter, "use --force", true); err != nil {
			return err
		}
	}
	m := v.charter.Members[w.name]
	unsaved := w.requireSaved(m)
	switch {
	case unsaved == nil && !op.force && op.event != EventCancel:
		return w.requireOnBranch(ctx, m)
	case unsaved == nil:
		return nil
	case !op.force && w.name == s.me:
		return unsaved
	case !op.force:
		return unsaved.Hintf("have %s commit it, or add --force to save a copy under a ref and go on", w.name)
	}
	return s.rescue(ctx, w)
}

// rescue saves a copy of a holder's unsaved work, for the task's notes.
func (s *Session) rescue(ctx context.Context, w *holderWork) error {
	saved, err := worktree.Rescue(ctx, w.seat.Checkout, s.team.saved(w.name))
	if err != nil {
		return err
	}
	w.rescued = fmt.Sprintf("%s's uncommitted work is saved at %s; see it with: git diff %s %[2]s", w.name, saved.Files, saved.Head)
	s.notef("%s", w.rescued)
	return nil
}

func (t *txn) addNote(task *Task, text string) {
	if text != "" {
		task.Notes = append(task.Notes, TaskNote{By: t.me.Name, At: t.now, Text: text})
	}
}

// vacate makes a task in progress pending again. A plan was its holder's, and
// does not pass to the next one.
func (t *txn) vacate(task *Task) {
	t.letGo(task)
	task.Status, task.Owner = Pending, ""
	task.PlanState, task.PlanRequest, task.Rejections = "", "", 0
}

// Release hands a task back unfinished, with a note of what is and is not done.
// With id zero it is the caller's own.
func (s *Session) Release(ctx context.Context, id TaskID, note string, force bool) (*Task, error) {
	if err := requireText("note", note, `teamctl task release ID --note "WHAT IS DONE, and what is not"`); err != nil {
		return nil, err
	}
	if id == 0 {
		v, me, err := s.readAsActor(ctx)
		if err != nil {
			return nil, err
		}
		task, err := v.ownTask(me, 0)
		if err != nil {
			return nil, err
		}
		id = task.ID
	}
	var released *Task
	op := takeBack{task: id, event: EventRelease, what: "release someone else's task", mine: true, force: force, note: note}
	err := op.run(ctx, s, func(t *txn, task *Task) error {
		released, task.Owner = task, ""
		tasks.put(t, task)
		t.tell(t.charter.Lead, Message{Kind: KindNotice, Task: id, Body: fmt.Sprintf("I have handed back task %d (%s).\n%s", id, task.Subject, note)})
		t.describe(EventRelease, "release task %d: %s", id, task.Subject)
		return t.wakeWaiting()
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
func (s *Session) Assign(ctx context.Context, id TaskID, a Assignment) (*Task, error) {
	if err := checkText("contract", a.Contract); err != nil {
		return nil, err
	}
	if (a.To == "") == (a.For == "") {
		return nil, fail.NoAssignee.Errorf("a task is assigned to either a member or a type").Hintf("run `teamctl task assign %d NAME` or `teamctl task assign %[1]d --for TYPE`", id)
	}
	assigned, err := s.confirmHolder(ctx, id, a)
	if assigned != nil || err != nil {
		return assigned, err
	}
	op := takeBack{task: id, event: EventAssign, what: "assign a task", force: a.Force}
	err = op.run(ctx, s, func(t *txn, task *Task) error {
		assigned = task
		if err := t.applyAssignment(task, a); err != nil {
			return err
		}
		tasks.put(t, task)
		return t.wakeWaiting()
	})
	if err == nil {
		s.noteUnclaimable(ctx, assigned)
	}
	return assigned, err
}

// confirmHolder deals with an assignment to the member who is working on the
// task, which only passes on the contract. For any other it returns nil.
func (s *Session) confirmHolder(ctx context.Context, id TaskID, a Assignment) (*Task, error) {
	held := func(v *view) *Task {
		if task, _ := v.openTask(id); task != nil && task.Status == InProgress && string(task.Owner) == foldName(a.To) {
			return task
		}
		return nil
	}
	v, _, err := s.readAsActor(ctx)
	if err != nil || held(v) == nil {
		return nil, err
	}
	var task *Task
	err = s.decideAsLead(ctx, "assign a task", func(t *txn) error {
		if task = held(t.view); task == nil || a.Contract == "" {
			return nil
		}
		t.addNote(task, "Interface contract: "+a.Contract)
		tasks.put(t, task)
		t.aboutTask(id)
		t.tell(task.Owner, Message{Kind: KindAssignment, Task: id, Body: fmt.Sprintf(
			"Task %d (%s) is still yours: carry on with it.\nInterface contract: %s", id, task.Subject, a.Contract)})
		t.describe(EventAssign, "assign task %d to %s, who holds it", id, task.Owner)
		return nil
	})
	if task != nil && err == nil {
		s.notef("%s already holds task %d, and carries on with it", task.Owner, id)
	}
	return task, err
}

func (t *txn) applyAssignment(task *Task, a Assignment) (err error) {
	isType := func(m *Member) bool { return string(m.Type) == foldName(a.To) }
	if t.charter.Members[MemberName(foldName(a.To))] == nil && len(t.charter.names(isType)) > 0 {
		a.To, a.For = "", a.To
	}
	if a.Contract != "" && a.For != "" {
		t.addNote(task, "Interface contract: "+a.Contract)
	}
	if a.For != "" {
		task.Owner = ""
		task.For, err = ParseMemberType(a.For)
		t.describe(EventAssign, "assign task %d to any %s", task.ID, task.For)
		return err
	}
	to, err := t.charter.findActive(a.To)
	if err != nil {
		return err
	}
	t.describe(EventAssign, "assign task %d to %s", task.ID, to.Name)
	return t.assign(task, to, a.Contract)
}
