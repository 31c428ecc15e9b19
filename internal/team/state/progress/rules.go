package progress

import (
	"fmt"
	"slices"
	"strings"

	"teamctl/internal/safetext"
	"teamctl/internal/team/state"
	"teamctl/internal/team/state/queue"
	"teamctl/internal/words"
)

// ofOpenTask gives a pending task, or one in progress, its stage.
func (r *records) ofOpenTask(task *state.Task) *Item {
	item := &Item{Task: task}
	held := task.Status == state.InProgress
	blocker := r.blockerOf(task)
	switch {
	case task.Awaits != "":
		r.awaitVerdict(item)
	case held && task.PlanState == state.Unanswered:
		item.Stage, item.Why = PlanWaiting, fmt.Sprintf("the plan of %s waits for a verdict", task.Owner)
		item.Hint, item.Occasion = HowToJudge(task.PlanRequest), string(task.PlanRequest)
	case blocker != nil && blocker.LeadKnows && blocker.From != r.v.Charter.Lead:
		item.Stage, item.Why = Asking, Question(r.v, blocker)
		item.Hint, item.Occasion = HowToAnswer(blocker.Message, blocker.From), string(blocker.Message)
	case blocker != nil:
		item.Stage, item.Why = NeedsTeammate, Question(r.v, blocker)
	case len(task.BlockedBy) > 0:
		item.Stage, item.Tasks, item.Why = Blocked, task.BlockedBy, "it waits for "+tasks(task.BlockedBy)
	case held && queue.Awaits(r.v, task.Owner):
		item.Stage, item.Why = NeedsFiles, fmt.Sprintf("%s holds it, and is in the queue for files", task.Owner)
	case held:
		item.Stage, item.Why = Working, fmt.Sprintf("%s holds it, with its work so far", task.Owner)
	case task.Owner == r.v.Charter.Lead:
		r.leaveToLead(item)
	default:
		item.Stage, item.Why = Ready, "it is ready"
	}
	return item
}

// ofFinishedWork gives a completed task with unlanded work its stage. The task is nil for work that had none.
func (r *records) ofFinishedWork(task *state.Task, work []*state.Handover) *Item {
	item := &Item{Task: task, Work: work}
	mending := r.openTasks(func(other *state.Task) bool {
		return slices.ContainsFunc(work, func(h *state.Handover) bool { return slices.Contains(h.FollowUps, other.ID) })
	})
	reviewing := r.openTasks(func(other *state.Task) bool {
		return slices.Contains(other.After, item.ID()) && r.v.Charter.IsReview(other)
	})
	review := r.reviewOf(work)
	branch, gathered := r.gathered[work[len(work)-1].ID]
	switch {
	case len(mending) > 0:
		item.Stage, item.Tasks, item.Why = SentBack, mending, "it was sent back, and waits for "+tasks(mending)
	case review != nil:
		r.underReview(item, review)
	case gathered:
		item.Stage, item.Why = Gathered, fmt.Sprintf("it is gathered on %s", branch)
	case len(reviewing) > 0:
		item.Stage, item.Tasks, item.Why = NeedsReview, reviewing, "it is finished, and waits for its review in "+tasks(reviewing)
	default:
		item.Stage, item.Why = Landing, "it is finished, and has not landed"
	}
	return item
}

// leaveToLead says why a pending task is the lead's.
func (r *records) leaveToLead(item *Item) {
	task := item.Task
	item.Stage, item.Hint = GivenUp, howToPassOn(task)
	item.Occasion = fmt.Sprint(task.ID, " after ", len(task.FailedBy))
	switch {
	case len(task.FailedBy) > 0:
		item.Why = fmt.Sprintf("it has failed %s, and waits for the lead%s", words.Count(len(task.FailedBy), "time"), lastNote(task))
	case task.Mends && !r.mendsLeadsWork(task):
		item.Why, item.Occasion = "it mends work that has been sent back too often, and waits for the lead", fmt.Sprint(task.ID, " sent back")
	default:
		item.Stage, item.Why = WithLead, "it is assigned to the lead, and no agent takes it"
	}
}

func (r *records) mendsLeadsWork(task *state.Task) bool {
	mended, _ := r.v.Task(task.Follows) // work that had no task is taken for a teammate's
	return mended != nil && mended.Owner == r.v.Charter.Lead
}

// blockerOf returns what a task's holder waits for, preferring what the lead knows of.
func (r *records) blockerOf(task *state.Task) (found *state.Blocker) {
	for _, b := range r.blockers {
		holders := task.Status == state.InProgress && b.From == task.Owner
		if holders && (found == nil || b.LeadKnows && !found.LeadKnows) {
			found = b
		}
	}
	return found
}

// Question puts a blocker into words.
func Question(v *state.View, b *state.Blocker) string {
	if m, _ := v.Message(b.Message); m != nil && m.Asks() {
		return fmt.Sprintf("%s asks: %s", m.From, safetext.Excerpt(m.Body, 300))
	}
	return fmt.Sprintf("%s is blocked on %s: %s", b.From, b.On, b.About)
}

func (r *records) openTasks(keep func(*state.Task) bool) (ids []state.TaskID) {
	for _, task := range r.open {
		if keep(task) {
			ids = append(ids, task.ID)
		}
	}
	return ids
}

func tasks(ids []state.TaskID) string {
	const most = 8
	switch {
	case len(ids) == 1:
		return fmt.Sprint("task ", ids[0])
	case len(ids) > most:
		return fmt.Sprintf("tasks %s and %d more", words.Join(ids[:most]), len(ids)-most)
	}
	return "tasks " + words.Join(ids)
}

// lastNote is the first sentence of what was noted at a task's last failure, in brackets.
func lastNote(task *state.Task) string {
	reasons := slices.DeleteFunc(slices.Clone(task.Notes), func(note state.TaskNote) bool { return note.Parked != "" })
	if len(reasons) == 0 {
		return ""
	}
	sentence, _, _ := strings.Cut(reasons[len(reasons)-1].Text, ". ")
	return " (" + safetext.Excerpt(sentence, 200) + ")"
}

// HowToJudge tells the lead how to answer a request.
func HowToJudge(id state.RequestID) string {
	return words.Sprintf("read it with `teamctl show %s`, then run `teamctl approve %[1]s` or `teamctl reject %[1]s --feedback TEXT`", id)
}

// HowToAnswer tells the lead how to answer a question.
func HowToAnswer(id state.MessageID, from state.MemberName) string {
	return words.Sprintf("read it with `teamctl show %s`, and answer with `teamctl send %s TEXT --reply-to %[1]s`", id, from)
}

func howToPassOn(task *state.Task) string {
	read := words.Sprintf("read `teamctl task show %d`", task.ID)
	if len(task.FailedBy) > 0 { // what a check or an agent has printed is only there
		read += words.Sprintf(" and `teamctl logs %s`", task.FailedBy[len(task.FailedBy)-1])
	}
	return read + words.Sprintf(", then run `teamctl task assign %d NAME` or `teamctl task cancel %[1]d`", task.ID)
}
