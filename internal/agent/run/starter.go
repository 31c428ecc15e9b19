package run

import (
	"context"
	"fmt"
	"sync"

	"teamctl/internal/agent/roster"
	"teamctl/internal/agent/supervise"
	"teamctl/internal/team"
	"teamctl/internal/team/lifecycle"
	"teamctl/internal/team/state"
)

// agent is a player in the course of a run.
type agent struct {
	*Player
	tried    bool   // this run has asked for it to be started, or has found it running
	reported string // its last setback that was told

	lock     sync.Mutex
	starting bool
	refusal  error // why it could not be started the last time
}

func (a *agent) facts() AgentFacts {
	a.lock.Lock()
	defer a.lock.Unlock()
	return AgentFacts{Member: a.Member, Starting: a.starting, Refusal: a.refusal}
}

func (a *agent) setStarting(starting bool, refusal error) {
	a.lock.Lock()
	defer a.lock.Unlock()
	a.starting, a.refusal = starting, refusal
}

// starter starts agents one after another, beside the loop, since the set-up of a worktree can take minutes.
type starter chan startJob

type startJob struct {
	agent   *agent
	request supervise.Request
}

// newStarter has room for every member, each of whom is in it once at most.
func newStarter() starter { return make(starter, state.MaxMembers+mostReliefs) }

func (st starter) add(a *agent, request supervise.Request) {
	a.tried = true
	a.setStarting(true, nil)
	st <- startJob{a, request}
}

// keepStarting serves the starter until ctx ends.
func (r *runner) keepStarting(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case job := <-r.starter:
			a := job.agent
			err := r.start(ctx, a, job.request)
			switch {
			case err == nil:
				r.tell(Event{Kind: EventAgent, Member: a.Member, Message: fmt.Sprintf("%s starts (%s)", a.Member, a.Agent)})
			case ctx.Err() == nil:
				r.tell(Event{Kind: EventAgent, Member: a.Member, Message: fmt.Sprintf("%s was not started: %v", a.Member, err)})
			}
			a.setStarting(false, err)
		}
	}
}

func (r *runner) start(ctx context.Context, a *agent, request supervise.Request) error {
	if a != r.judge {
		if err := r.seat(ctx, a); err != nil {
			return err
		}
	}
	return r.as(ctx, a.Member, func(s *team.Session) error {
		launch, err := supervise.Prepare(ctx, s, request)
		if err == nil {
			_, err = launch.Start(ctx, s, r.opts.Binary)
		}
		return err
	})
}

// seat sees to it that a teammate is on the team, and has a worktree that git can work in.
func (r *runner) seat(ctx context.Context, a *agent) error {
	defer r.whileSlow(fmt.Sprint("preparing the worktree of ", a.Member))()
	v, err := r.s.ReadLocal(ctx)
	if err != nil {
		return err
	}
	spec, err := r.fromBase(ctx, v.Charter, a.spec())
	if err == nil && !r.Joining { // a guest's agents have all joined at the start
		err = roster.Seat(ctx, r.s, spec)
	}
	if m := v.Charter.Members[a.Member]; m != nil && err == nil {
		roster.ClearLocks(ctx, r.s, m.Name, m.OwnBranch())
	}
	return err
}

// fromBase has a new member start from the base, wherever the user's checkout stands.
func (r *runner) fromBase(ctx context.Context, charter *state.Charter, spec lifecycle.MemberSpec) (lifecycle.MemberSpec, error) {
	isNew := charter.Members[state.MemberName(state.FoldName(spec.Name))] == nil
	reviewsTarget := spec.ReadOnly && charter.Target != nil
	var err error
	if isNew && !reviewsTarget {
		spec.Start, err = r.Checkout.Repo().Resolve(ctx, string(charter.Base.Ref()))
	}
	return spec, err
}
