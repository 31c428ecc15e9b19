package flow

import (
	"context"
	"fmt"
	"slices"
	"time"

	"teamctl/internal/fail"
	"teamctl/internal/team/branches"
	"teamctl/internal/team/clone"
	"teamctl/internal/team/state"
	"teamctl/internal/words"
	"teamctl/worktree"
)

// Lapse is why an agent's task cannot stay with it. Why goes on the team's
// branch, so it holds no figure of cost and nothing that the agent has printed.
type Lapse struct {
	Why     string
	Failure bool // it counts against the task
	Down    bool // the agent will take no other task either
	ToLead  bool // nobody may go on with it until the lead says so
}

// MostFailures is how often a task is tried before it waits for the lead.
const MostFailures = 3

// HandBack gives up the caller's task with all its work: its changes to tracked
// files are committed and handed over, and the rest is saved under a ref. It
// returns the task as it then is, or nil if the caller held none.
func HandBack(ctx context.Context, s Session, lapse Lapse) (*state.Task, error) {
	v, me, err := s.ReadAsActor(ctx)
	if err != nil {
		return nil, err
	}
	task, err := v.CurrentTask(me.Name)
	var w *holderWork
	if task != nil && err == nil {
		w, err = secureOwnWork(ctx, s, v, me, task)
	}
	if err != nil {
		return nil, err
	}
	if w != nil && len(w.Files) > 0 && branches.Audit(v, me, w.Work) == nil {
		refusal := s.Screen(ctx, w.Tip)
		w.refused = fail.HookRefused.Is(refusal) || fail.Unpushed.Is(refusal)
	}
	able := ableTeammates(s, v)
	err = s.Decide(ctx, func(t *state.Txn) (err error) {
		if task, err = t.CurrentTask(t.Me.Name); err != nil {
			return err
		}
		var opened []*state.Task
		if lapse.Down {
			if opened, err = reservedFor(t.View, t.Me, able); err != nil {
				return err
			}
			unreserve(t, opened)
		}
		switch {
		case task != nil:
			err = giveUp(t, task, w, lapse, able)
		case len(opened) > 0:
			describeOpening(t, opened)
		default:
			return nil
		}
		if err != nil {
			return err
		}
		return t.WakeWaiting()
	})
	if err != nil {
		return nil, err
	}
	return task, nil
}

// secureOwnWork commits the caller's changes to files that git tracks, and saves the
// rest under a ref. A file that the agent never added may be a log or a secret, so
// it stays in this clone, and leaves the worktree, where a later commit would take it.
func secureOwnWork(ctx context.Context, s Session, v *state.View, me *state.Member, task *state.Task) (w *holderWork, err error) {
	w = &holderWork{name: me.Name}
	if w.Work, err = branches.MendedWork(ctx, s, v, me); err != nil {
		return nil, err
	}
	mine := slices.DeleteFunc(slices.Clone(w.Unsaved.Changed), func(file string) bool { return v.Permit(me, []string{file}) != nil })
	// A commit would conclude a merge, conflicts and all.
	if len(mine) > 0 && w.Unsaved.Operation == "" && w.RequireOnBranch(ctx, me) == nil {
		message := branches.UnfinishedMessage(task.ID)
		_, _ = Commit(ctx, s, message, mine) // what the project's own hooks refuse is saved below
		if w.Work, err = branches.MendedWork(ctx, s, v, me); err != nil {
			return nil, err
		}
	}
	if w.Seat == nil || w.RequireSaved(me) == nil && w.RequireOnBranch(ctx, me) == nil {
		return w, nil
	}
	saved, err := rescue(ctx, s, w)
	if err != nil || w.Seat.Home || len(w.Unsaved.Untracked) == 0 {
		return w, err
	}
	w.rescued += words.Sprintf("\nThe files that it had not added to git are only there, in its clone: %s. "+
		"Take back those that belong to the task with `git restore --source %s -- FILE`.", words.Some(w.Unsaved.Untracked), saved.Files)
	return w, worktree.ClearUntracked(w.Seat.Checkout, w.Unsaved.Untracked)
}

func giveUp(t *state.Txn, task *state.Task, w *holderWork, lapse Lapse, able []*state.Member) error {
	m, err := holderAsInspected(t.View, task, w)
	if err != nil {
		return err
	}
	if w.refused || branches.AuditFiles(t.View, m, w.Work) != nil {
		// Commits that break the rules are kept, but nobody builds on them.
		branches.LeaveBehind(t, m, task)
		t.AddNote(task, w.rescued)
		t.Vacate(task)
	} else if err := takeTask(t, m, task, w, state.EventRelease); err != nil {
		return err
	}
	// The last note is the one that is shown as the reason.
	t.AddNote(task, fmt.Sprintf("Taken from %s, because %s. Its work so far comes with it, and may be incomplete.", m.Name, lapse.Why))
	task.Notes[len(task.Notes)-1].Lapse = true
	return passOn(t, task, m, lapse, able)
}

// PassOver gives up a pending task that the caller's agent will not or cannot
// claim, and returns it as it then is. It returns nil unless it was kept for the caller.
func PassOver(ctx context.Context, s Session, id state.TaskID, why string) (task *state.Task, err error) {
	v, err := s.ReadLocal(ctx)
	if err != nil {
		return nil, err
	}
	able := ableTeammates(s, v)
	err = s.Decide(ctx, func(t *state.Txn) (err error) {
		if task, err = t.Task(id); err != nil || task.Status != state.Pending || task.Owner != t.Me.Name {
			task = nil
			return err
		}
		return passOn(t, task, t.Me, Lapse{Why: why, Failure: true}, able)
	})
	return task, err
}

// passOn settles who is next to have a task that m has let go of, and tells the lead.
func passOn(t *state.Txn, task *state.Task, m *state.Member, lapse Lapse, able []*state.Member) error {
	if lapse.Failure {
		task.FailedBy = append(task.FailedBy, m.Name)
	}
	next := "Anyone may claim it."
	switch {
	case lapse.ToLead || lapse.Failure && len(task.FailedBy) >= MostFailures:
		task.Owner = t.Charter.Lead
		next = words.Sprintf("It waits for you: pass it on with `teamctl task assign %d NAME`, or end it with `teamctl task cancel %[1]d`.",
			task.ID)
	case lapse.Failure && !lapse.Down:
		to, kind := successor(t.View, task, m, able), task.For
		if err := assign(t, task, to, ""); err != nil {
			return err
		}
		task.For, next = kind, fmt.Sprintf("It goes to %s.", to.Name)
	}
	state.Tasks.Put(t, task)
	t.AboutTask(task.ID)
	t.Tell(t.Charter.Lead, state.Message{Kind: state.KindNotice, Task: task.ID, Body: fmt.Sprintf(
		"Task %d (%s) was taken from me with its work, because %s.\n", task.ID, task.Subject, lapse.Why)}.Hintf("%s", next))
	t.Describe(state.EventRelease, "hand back task %d: %s", task.ID, lapse.Why)
	return nil
}

// ableTeammates lists the others whose agents, as far as this clone knows, can
// work. Those with one that runs here come first.
func ableTeammates(s Session, v *state.View) []*state.Member {
	var running, others []*state.Member
	for _, m := range v.Charter.Roster() {
		if m.Name == s.Me() || m.Name == v.Charter.Lead || !state.IsActive(m) {
			continue
		}
		if agent, _ := clone.AgentOf(s, m.Name); agent == nil {
			others = append(others, m)
		} else if agent.Able() {
			running = append(running, m)
		}
	}
	return append(running, others...)
}

// couldDo reports whether m could take a task over from its holder.
func couldDo(m, holder *state.Member, task *state.Task) bool {
	return (task.For == "" || task.For == m.Type) && (len(task.Owns) == 0 || !m.ReadOnly && len(m.Owns)+len(holder.Owns) == 0)
}

func isFree(v *state.View, m *state.Member) bool {
	held, err := v.Holding(m.Name)
	return err == nil && held.Task == 0
}

// successor prefers a teammate who has not failed at the task, then one who is
// known to be there, then one who is free. With none, its holder tries again.
func successor(v *state.View, task *state.Task, holder *state.Member, able []*state.Member) *state.Member {
	best, bestScore := holder, -1
	for _, m := range able {
		box, err := v.Mailbox(m.Name)
		if err != nil || !couldDo(m, holder, task) {
			continue
		}
		score := 0
		for _, merit := range []bool{!slices.Contains(task.FailedBy, m.Name), box.Idle || box.Offered || !isFree(v, m),
			isFree(v, m), m.Type == holder.Type} {
			score *= 2
			if merit {
				score++
			}
		}
		if score > bestScore {
			best, bestScore = m, score
		}
	}
	return best
}

// reservedFor lists the pending tasks of a member's that one of its kind among takers could do.
func reservedFor(v *state.View, me *state.Member, takers []*state.Member) ([]*state.Task, error) {
	if me.Name == v.Charter.Lead || len(takers) == 0 {
		return nil, nil
	}
	open, err := v.OpenTasks()
	return slices.DeleteFunc(open, func(task *state.Task) bool {
		return task.Status != state.Pending || task.Owner != me.Name || !anyCouldDo(takers, me, task)
	}), err
}

func anyCouldDo(takers []*state.Member, me *state.Member, task *state.Task) bool {
	return slices.ContainsFunc(takers, func(m *state.Member) bool { return m.Type == me.Type && couldDo(m, me, task) })
}

func unreserve(t *state.Txn, tasks []*state.Task) {
	for _, task := range tasks {
		task.Owner, task.For = "", t.Me.Type
		state.Tasks.Put(t, task)
		t.AboutTask(task.ID)
	}
}

func describeOpening(t *state.Txn, tasks []*state.Task) {
	t.Describe(state.EventAssign, "open %s to any %s, since %s cannot work now", words.Count(len(tasks), "task"), t.Me.Type, t.Me.Name)
}

// MakeWay lets teammates who are free have the work of a caller whose agent has
// been held up for so long: the tasks that it has not begun at once, and its
// own once it would count as gone. It returns that one, if it was handed back.
func MakeWay(ctx context.Context, s Session, heldUp time.Duration) (*state.Task, error) {
	v, err := s.ReadLocal(ctx)
	if err != nil {
		return nil, err
	}
	me := v.Charter.Members[s.Me()]
	free := slices.DeleteFunc(ableTeammates(s, v), func(m *state.Member) bool { return !isFree(v, m) })
	task, err := v.CurrentTask(s.Me())
	if limit := v.Charter.Policy.StaleAfter; err == nil && task != nil && limit > 0 && heldUp > limit && task.PlanState != state.Unanswered {
		// A task is taken only for someone who is waiting for one.
		waiting := slices.DeleteFunc(slices.Clone(free), func(m *state.Member) bool {
			box, err := v.Mailbox(m.Name)
			return err != nil || !box.Idle && !box.Offered
		})
		if anyCouldDo(waiting, me, task) {
			return HandBack(ctx, s, Lapse{Why: "its agent has waited for its provider for more than " + words.Span(limit), Down: true})
		}
	}
	// Deciding may need the remote, so it is done only if there is something to decide.
	if reserved, err := reservedFor(v, me, free); len(reserved) == 0 || err != nil {
		return nil, err
	}
	return nil, s.Decide(ctx, func(t *state.Txn) error {
		reserved, err := reservedFor(t.View, t.Me, free)
		if len(reserved) == 0 || err != nil {
			return err
		}
		unreserve(t, reserved)
		describeOpening(t, reserved)
		return t.WakeWaiting()
	})
}
