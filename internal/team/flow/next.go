package flow

import (
	"context"
	"slices"
	"strings"
	"time"

	"teamctl/internal/fail"
	"teamctl/internal/team/clone"
	"teamctl/internal/team/state"
	"teamctl/internal/team/state/progress"
	"teamctl/internal/team/state/queue"
	"teamctl/ownership"
)

// firstRefusal is how long a task that has become ready is left to the agent that did its prerequisite.
const firstRefusal = 30 * time.Second

// landingPatience is how long an agent's next task waits for its last one to land.
const landingPatience = 90 * time.Second

// Next is the task that teamctl would claim for an agent.
type Next struct {
	Task   state.TaskID // zero if there is none
	Yields bool         // one is ready, and is left for a moment: to an agent that knows its code, or until the last has landed
}

// NextTask chooses for the caller's agent, which holds no task. After its own
// follow-ups and the tasks for which files are kept, it takes one that is assigned
// to it, then one whose code it knows, then the head of the longest chain.
func NextTask(s Session, v *state.View) (Next, error) {
	me := v.Charter.Members[s.Me()]
	if me == nil || me.Name == v.Charter.Lead || !state.IsActive(me) {
		return Next{}, nil
	}
	shutdown, err := v.Shutdown(me.Name)
	if err != nil || shutdown.Status == state.Unanswered {
		return Next{}, err
	}
	others, err := v.Holders(me.Name)
	if err != nil {
		return Next{}, err
	}
	if task := v.FollowUpFor(me, others); task != nil {
		return Next{Task: task.ID}, nil
	}
	favoured, err := queue.Favoured(v, me)
	if favoured != 0 || err != nil {
		return Next{Task: favoured}, err
	}
	open, err := v.OpenTasks()
	if err != nil {
		return Next{}, err
	}
	var next Next
	last := lastTaskOf(v, me.Name)
	for _, task := range inOrderFor(me.Name, last, open) {
		switch {
		case justReleased(task, me.Name) || v.ReasonToPass(me, task, others) != nil:
		case task.Owner == "" && !buildsOn(task, last) && isSpokenFor(s, v, task):
			next.Yields = true
		case !buildsOn(task, last) && awaitsOwnWork(s, v, last):
			return Next{Yields: true}, nil
		default:
			return Next{Task: task.ID}, nil
		}
	}
	return next, nil
}

// justReleased reports whether a member has itself chosen to give a task up.
func justReleased(task *state.Task, by state.MemberName) bool {
	if task.Owner != "" || len(task.Notes) == 0 {
		return false
	}
	last := task.Notes[len(task.Notes)-1]
	return last.By == by && !last.Lapse
}

// lastTaskOf returns the task that a member has completed last, or nil.
func lastTaskOf(v *state.View, name state.MemberName) *state.Task {
	held, err := v.Holding(name)
	if err != nil || held.Completed == 0 {
		return nil
	}
	task, _ := v.Task(held.Completed) // it only decides an order
	return task
}

// inOrderFor sorts the tasks that are ready by how well they suit a member, whose last task may be nil.
func inOrderFor(name state.MemberName, last *state.Task, open []*state.Task) []*state.Task {
	chains, merits := chainLengths(open), map[state.TaskID][]int{}
	var ready []*state.Task
	for _, task := range open {
		if task.Status != state.Pending || len(task.BlockedBy) > 0 {
			continue
		}
		merits[task.ID] = []int{oneIf(task.Owner == name), oneIf(buildsOn(task, last) || sharesFiles(task, last)), chains[task.ID]}
		ready = append(ready, task)
	}
	slices.SortStableFunc(ready, func(a, b *state.Task) int { return slices.Compare(merits[b.ID], merits[a.ID]) })
	return ready
}

func buildsOn(task, last *state.Task) bool {
	return last != nil && slices.Contains(task.After, last.ID)
}

// sharesFiles reports whether a task owns or names a file that the last one changed. Most tasks of a plan own none.
func sharesFiles(task, last *state.Task) bool {
	owned := ownership.Of(task.Owns)
	return last != nil && slices.ContainsFunc(last.Files, func(file string) bool {
		return owned.Match(file) || strings.Contains(task.Subject, file) || strings.Contains(task.Description, file)
	})
}

func oneIf(holds bool) int {
	if holds {
		return 1
	}
	return 0
}

// awaitsOwnWork reports whether run is about to review or land the last task of the
// caller's agent. A task that began now would lack that work, and might clash with it.
func awaitsOwnWork(s Session, v *state.View, last *state.Task) bool {
	if last == nil || s.Now().Sub(last.ClosedAt) > landingPatience {
		return false
	}
	if agent := s.OwnAgent(); agent == nil || !agent.ByRun || agent.Custom {
		return false
	}
	now, err := progress.Of(v, progress.AnyBranch)
	return err == nil && slices.ContainsFunc(now.At(progress.InReview, progress.Landing), func(item *progress.Item) bool {
		return item.ID() == last.ID
	})
}

// isSpokenFor reports whether another agent has just done a prerequisite of the
// task, and is about to go on to it in the same conversation.
func isSpokenFor(s Session, v *state.View, task *state.Task) bool {
	return slices.ContainsFunc(task.After, func(id state.TaskID) bool {
		before, err := v.Task(id)
		if err != nil || before.Owner == s.Me() || s.Now().Sub(before.ClosedAt) > firstRefusal {
			return false
		}
		author := v.Charter.Members[before.Owner]
		if author == nil || !state.IsActive(author) || !isFree(v, author) || task.For != "" && task.For != author.Type {
			return false
		}
		agent, _ := clone.AgentOf(s, author.Name)
		remembers := agent.Working() && agent.Session != "" && agent.Conversation.Task == id
		return remembers && !agent.FreshPerTask && !agent.Conversation.Large()
	})
}

// ClaimForAgent is Claim on behalf of the caller's agent, between two of its turns.
func ClaimForAgent(ctx context.Context, s Session, id state.TaskID) (*Claimed, error) {
	return claim(ctx, s, id, 0)
}

// claimAsAgent is Claim by a supervised agent. A task that was claimed for it is only shown.
func claimAsAgent(ctx context.Context, s Session, agent *clone.Agent, id state.TaskID) (*Claimed, error) {
	v, me, err := s.ReadAsActor(ctx)
	if err != nil {
		return nil, err
	}
	task, err := v.CurrentTask(me.Name)
	if err != nil {
		return nil, err
	}
	if id == 0 && task != nil && task.ID == agent.ClaimedFor {
		return describeClaim(ctx, s, v, task, nil), nil
	}
	var only state.TaskID
	if !agent.TakesAnotherTask() {
		only = agent.Conversation.Task
	}
	claimed, err := claim(ctx, s, id, only)
	if fail.NoTask.Is(err) {
		return nil, fail.Explain(err).Hintf("end your turn; the next task will be claimed for you")
	}
	if err == nil {
		// At worst the conversation is told of its task again.
		_, _ = clone.UpdateAgent(s, s.Me(), func(a *clone.Agent) { a.Conversation.Task = claimed.ID })
	}
	return claimed, err
}
