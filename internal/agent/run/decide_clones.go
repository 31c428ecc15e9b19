package run

import (
	"fmt"
	"slices"
	"time"

	"teamctl/internal/team/recap"
	"teamctl/internal/words"
)

// This file has the decisions that concern other people and other machines.

// leadsWindUp is how long a run that has joined waits, once all has landed, to be taken off the team.
const leadsWindUp = 2 * time.Minute

// awaitOutsiders reports whether a teammate whom the run does not play has a task,
// and has shown a sign of life within stale_after. From another run's agent that has not, the task is taken back.
func (d *decider) awaitOutsiders() (moving bool) {
	for _, o := range d.Outsiders {
		silent := d.Now.Sub(o.SeenAt) >= d.StaleAfter
		switch {
		case silent && o.ByRun && o.Task.Owner == o.Member:
			// The remote may be out of reach, so it is tried once a minute.
			if d.once(deed{"reclaim", fmt.Sprint(o.Task.ID, o.Member, d.Now.Truncate(time.Minute))}) {
				d.do(reclaim{o})
				moving = true
			}
		case silent:
		case o.ByRun:
			moving = true
		default:
			moving = true
			if d.once(deed{"await", fmt.Sprint(o.Task.ID, o.Member)}) {
				message := fmt.Sprintf("task %s is with %s, who is waited for until silent for %s",
					o.Task.Title(), o.Member, words.Span(d.StaleAfter))
				d.do(say{Event{Kind: EventWaiting, Member: o.Member, Task: o.Task.ID, Message: message}})
			}
		}
	}
	return moving
}

// keepInTouch shows the runs of other clones that this one is alive, since a turn or a check may outlast stale_after.
func (d *decider) keepInTouch() {
	every := d.StaleAfter / 3
	if d.SpokeAt.IsZero() || every <= 0 {
		return
	}
	if d.Now.Sub(d.SpokeAt) >= every && d.Now.Sub(d.showedAlive) >= every {
		d.showedAlive = d.Now
		d.do(showAlive{})
	}
}

// decideAsGuest is decide for a run that has joined. What it cannot do itself is for the lead's run to settle.
func (d *decider) decideAsGuest() recap.Stop {
	dismissed := d.Deleted || !slices.ContainsFunc(d.Agents, func(a AgentFacts) bool { return !a.Left })
	switch {
	case dismissed && d.Progress.Done():
		return recap.Done
	case dismissed:
		return recap.Deleted
	case d.Paused:
		return recap.Paused
	case d.pastDeadline():
		return recap.Deadline
	case d.Progress.Done():
		if d.doneSince.IsZero() {
			d.doneSince = d.Now
		}
		if d.Now.Sub(d.doneSince) >= leadsWindUp {
			return recap.Done
		}
		return ""
	}
	d.doneSince = time.Time{}
	d.keepInTouch()
	started := d.startAgents()
	if !started && d.limitedPastDeadline() {
		return recap.Deadline
	}
	if !d.stoodStill(started) {
		return ""
	}
	down := func(a AgentFacts) bool { return !a.alive() && d.hasWork(a) }
	idling := func(a AgentFacts) bool { return a.alive() && len(a.CanClaim) > 0 && d.Progress.HeldBy(a.Member) == nil }
	switch {
	case d.OverBudget:
		return recap.Budget
	case slices.ContainsFunc(d.Agents, down):
		return recap.AgentsDown
	case slices.ContainsFunc(d.Agents, idling):
		return recap.Blocked
	case d.Now.Sub(d.LeadSeenAt) >= d.StaleAfter:
		return recap.LeadSilent
	}
	return ""
}
