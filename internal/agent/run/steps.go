package run

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"teamctl/gitbus"
	"teamctl/internal/team/clone"
	"teamctl/internal/team/flow"
	"teamctl/internal/team/notify"
	"teamctl/internal/team/state"
)

// Step is one thing that Decide asks for. One that fails says so and is not tried
// again, since the next look shows what has come of it. An error ends the run.
type Step interface {
	carryOut(context.Context, *runner) error
}

// say shows an event.
type say struct{ event Event }

func (step say) carryOut(_ context.Context, r *runner) error {
	r.tell(step.event)
	return nil
}

// start starts a teammate's agent, and first gives it a worktree if it has none.
type start struct {
	member state.MemberName
	fresh  bool // in a new conversation
}

func (step start) carryOut(_ context.Context, r *runner) error {
	a := r.agent(step.member)
	request := a.request()
	request.Fresh = step.fresh
	r.starter.add(a, request)
	return nil
}

type stopAgent struct{ member state.MemberName }

func (step stopAgent) carryOut(ctx context.Context, r *runner) error {
	if _, err := clone.StopAgent(ctx, r.s, step.member); err != nil {
		r.s.Notef("the agent of %s could not be ended: %v", step.member, err)
	}
	return nil
}

// askJudge starts the lead's agent for some judgements, and for nothing else.
type askJudge struct{ judgements []notify.Event }

func (step askJudge) carryOut(_ context.Context, r *runner) error {
	errand := "A program lands the work and shuts the team down, so do not merge, shut down or delete, and change no file. " +
		"Decide only the following, and leave open what needs a person:"
	for _, j := range step.judgements {
		errand += fmt.Sprintf("\n- %s: %s", strings.ReplaceAll(string(j.Kind), "_", " "), j.Hint)
		r.tell(Event{
			Kind: EventReferred, Member: state.MemberName(j.Member), Task: state.TaskID(j.Task),
			Message: "for the lead's agent: " + j.Message,
		})
	}
	request := r.judge.request()
	request.Fresh, request.ByRun, request.Errand = true, new(false), &errand
	r.starter.add(r.judge, request)
	return nil
}

// tellPerson shows a judgement, and gives it to notify.command.
type tellPerson struct{ judgement notify.Event }

func (step tellPerson) carryOut(_ context.Context, r *runner) error {
	j := step.judgement
	r.tell(Event{Kind: EventKind(j.Kind), Member: state.MemberName(j.Member), Task: state.TaskID(j.Task), Message: j.Message, Hint: j.Hint})
	r.notify(j)
	return nil
}

// escalate passes blockers on to the lead.
type escalate struct{ blockers []state.MessageID }

func (step escalate) carryOut(ctx context.Context, r *runner) error {
	_, err := r.s.Post(ctx, state.Posted{Escalate: step.blockers}, gitbus.Later)
	return err
}

// assign says whom a pending task is meant for.
type assign struct {
	task state.TaskID
	to   flow.Assignment
}

func (step assign) carryOut(ctx context.Context, r *runner) error {
	if _, err := flow.Assign(ctx, r.s, step.task, step.to); err != nil {
		r.s.Notef("task %d could not be passed on: %v", step.task, err)
	}
	return nil
}

// addRelief gives the run another agent, like one that waits for an answer. The next decision starts it.
type addRelief struct{ waiter state.MemberName }

func (step addRelief) carryOut(_ context.Context, r *runner) error {
	like := r.last.Charter.Members[step.waiter]
	player := *r.agent(step.waiter).Player
	player.Member, player.memberType, player.readOnly = r.spareName(), like.Type, like.ReadOnly
	r.Players = append(slices.Clip(r.Players), &player)
	r.agents = append(r.agents, &agent{Player: &player})
	r.last = nil // it has not worked out what that agent can claim
	message := fmt.Sprintf("%s goes on with the rest, while %s waits for its answer", player.Member, step.waiter)
	r.tell(Event{Kind: EventAgent, Member: player.Member, Message: message})
	return nil
}

// spareName is one that no member has, or else that of an earlier run's relief.
func (r *runner) spareName() state.MemberName {
	for i := 1; ; i++ {
		name := state.MemberName(fmt.Sprint("relief-", i))
		m := r.last.Charter.Members[name]
		unused := m == nil || state.IsActive(m) && m.Clone == r.clone && r.last.progress.HeldBy(name) == nil
		if unused && r.agent(name) == nil {
			return name
		}
	}
}
