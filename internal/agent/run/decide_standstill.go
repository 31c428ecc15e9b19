package run

import (
	"fmt"
	"slices"

	"teamctl/internal/team/flow"
	"teamctl/internal/team/notify"
	"teamctl/internal/team/recap"
	"teamctl/internal/team/state"
	"teamctl/internal/words"
)

// mostReliefs bounds the agents that are added to a team whose own all wait for answers.
const mostReliefs = 4

// standstill decides what follows when nothing will move by itself.
func (d *decider) standstill() recap.Stop {
	if d.escalateBlockers() {
		return ""
	}
	if !d.OverBudget && (d.freePassedOn() || d.setAside() || d.relieve()) {
		return ""
	}
	stop, patience := d.obstacle(), d.Limits.Remedy
	answerable := func(j Decidable) bool { return j.Kind != notify.TaskStuck }
	if stop == recap.Judgement && slices.ContainsFunc(d.Judgements, answerable) {
		patience = d.Limits.Answer
	}
	begins := d.waitingSince.IsZero()
	if begins {
		d.waitingSince = d.stillSince
	}
	if d.Now.Sub(d.waitingSince) >= patience {
		return stop
	}
	if begins {
		message := fmt.Sprintf("nothing can move without you (%s); waiting up to %s", stop.Words(), words.Span(patience))
		d.do(say{Event{Kind: EventWaiting, Message: message}})
	}
	return ""
}

// obstacle names the broadest cause of a standstill.
func (d *decider) obstacle() recap.Stop {
	wanted := func(a AgentFacts) bool { return !a.alive() && d.hasWork(a) }
	switch {
	case d.OverBudget && (len(d.Progress.OpenTasks()) > 0 || d.awaitsReviewer()):
		return recap.Budget
	case d.Queue.Trouble != nil:
		return recap.Landing
	case d.BaseBroken && len(d.Progress.Unlanded()) > 0:
		return recap.BaseBroken
	case slices.ContainsFunc(d.Agents, wanted):
		return recap.AgentsDown
	case d.TaskOverBudget:
		return recap.Budget
	case len(d.Judgements) > 0:
		return recap.Judgement
	}
	return recap.Blocked
}

// Each of the remedies below reports whether it has found something to do.

// escalateBlockers spares them their timers: whoever they wait for is at rest.
func (d *decider) escalateBlockers() bool {
	var ids []state.MessageID
	for _, id := range d.Unheard {
		if d.once(deed{"escalate", string(id)}) {
			ids = append(ids, id)
		}
	}
	if len(ids) > 0 {
		d.do(escalate{ids})
	}
	return len(ids) > 0
}

// freePassedOn opens to all a task that was passed on to an agent which is down, or waits for an answer.
func (d *decider) freePassedOn() bool {
	for _, task := range d.Progress.OpenTasks() {
		a := d.agent(task.Owner)
		passedOn := task.Status == state.Pending && (task.Mends || len(task.FailedBy) > 0) // and so not meant for that member alone
		if !passedOn || a == nil {
			continue
		}
		free := a.alive() && d.Progress.HeldBy(a.Member) == nil
		if !free && d.once(deed{"free", fmt.Sprint(task.ID, task.FailedBy, task.Owner)}) {
			d.do(assign{task.ID, flow.Assignment{For: string(a.Type)}})
			return true
		}
	}
	return false
}

// setAside gives the lead a task that was handed back and is not taken again.
// Every claim would meet it before those behind it.
func (d *decider) setAside() bool {
	for _, a := range d.Agents {
		if len(a.CanClaim) == 0 || !a.alive() || d.Progress.HeldBy(a.Member) != nil {
			continue
		}
		id := a.CanClaim[0]
		if d.Released[id] && d.once(deed{"set aside", fmt.Sprint(id)}) {
			d.do(assign{id, flow.Assignment{To: string(d.Lead)}})
			return true
		}
	}
	return false
}

// relieve adds an agent for one that waits for an answer. A member holds one
// task at a time, so it would also hold up all that it could do next.
func (d *decider) relieve() bool {
	for _, j := range d.Judgements {
		a := d.agent(state.MemberName(j.Member))
		if j.Kind == notify.TaskStuck || a == nil || !a.Replaceable || d.reliefs == mostReliefs {
			continue
		}
		if d.once(deed{"relieve", string(a.Member)}) {
			d.reliefs++
			d.do(addRelief{a.Member})
			return true
		}
	}
	return false
}
