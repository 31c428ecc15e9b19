package run

import (
	"context"
	"slices"
	"sync"
	"time"

	"teamctl/internal/team"
	"teamctl/internal/team/clone"
	"teamctl/internal/team/lifecycle"
	"teamctl/internal/team/recap"
	"teamctl/internal/team/state"
)

// An agent's process changes no file that can be watched, so it is looked at this often.
const lookEvery = 250 * time.Millisecond

// runner is one call of Carry. It looks, asks Decide, and does as it is told.
type runner struct {
	*Proposal
	limits   Limits
	observer Observer
	telling  sync.Mutex
	s        *team.Session

	agents    []*agent // the teammates'
	judge     *agent   // may be nil
	starter   starter
	lander    lander
	helpers   []helper
	reviewing *reviewing // one of them, or nil

	began     time.Time
	last      *snapshot
	moves     int                            // as in the Situation
	told      state.Bookmark                 // the operations up to here have been shown
	heard     map[state.MemberName]time.Time // when each last did something on the team
	released  map[state.TaskID]bool          // handed back in this run
	late      []recap.Leftover
	deletion  *lifecycle.Deletion
	cleanedUp bool   // a run that has joined has removed its worktrees
	stays     string // as in the Summary
}

// A helper works beside the loop, as the merge queue does.
type helper interface {
	// work returns when ctx ends.
	work(ctx context.Context)
	// busy reports whether it may yet act on the team as of a bookmark. The run neither ends nor stands still meanwhile.
	busy(latest state.Bookmark) bool
}

func newRunner(p *Proposal, limits Limits, observer Observer) *runner {
	r := &runner{
		Proposal: p, limits: limits, observer: observer, starter: newStarter(), began: time.Now(),
		heard: map[state.MemberName]time.Time{}, released: map[state.TaskID]bool{},
	}
	for _, player := range p.Players {
		r.agents = append(r.agents, &agent{Player: player})
	}
	if p.Judge != nil {
		r.judge = &agent{Player: p.Judge}
	}
	return r
}

// agent returns nil for a member that is no teammate of the run's.
func (r *runner) agent(name state.MemberName) *agent {
	at := slices.IndexFunc(r.agents, func(a *agent) bool { return a.Member == name })
	if at < 0 {
		return nil
	}
	return r.agents[at]
}

// loop keeps the team going, and returns why it has stopped. All that it has begun beside itself has ended by then.
func (r *runner) loop(ctx context.Context) (recap.Stop, error) {
	var beside sync.WaitGroup
	defer beside.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	changed, err := r.s.Watch(ctx)
	if err != nil {
		return "", err
	}
	if r.judge != nil {
		defer clone.ShowJudging(r.s)()
	}
	beside.Go(func() { r.keepStarting(ctx) })
	if !r.Joining {
		beside.Go(func() { r.keepLanding(ctx) })
	}
	for _, h := range r.helpers {
		beside.Go(func() { h.work(ctx) })
	}

	var memory Memory
	for ctx.Err() == nil {
		situation, err := r.look(ctx)
		if err != nil {
			return "", err
		}
		r.show(situation)
		decision := Decide(situation, memory)
		memory = decision.Memory
		for _, step := range decision.Steps {
			if err := step.carryOut(ctx, r); err != nil {
				return "", err
			}
		}
		if decision.Stop != "" {
			return decision.Stop, nil
		}
		if err := r.lander.standing().ended; err != nil {
			return "", err
		}
		select {
		case <-changed:
		case <-time.After(lookEvery):
		}
	}
	return recap.Interrupted, nil
}
