package run

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"teamctl/internal/fail"
	"teamctl/internal/team/clone"
	"teamctl/internal/team/notify"
	"teamctl/internal/team/state"
	"teamctl/internal/team/state/progress"
)

var midnight = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)

func item(id state.TaskID, stage progress.Stage, owner state.MemberName) *progress.Item {
	task := &state.Task{ID: id, Status: state.Pending, Owner: owner}
	switch stage {
	case progress.Working, progress.Asking:
		task.Status = state.InProgress
	case progress.Landing:
		task.Status = state.Completed
	}
	return &progress.Item{Task: task, Stage: stage}
}

func items(all ...*progress.Item) *progress.Progress { return &progress.Progress{Items: all} }

// facts is an agent in a state; with none it has never been started. One that is waiting has seen the bookmark "1".
func facts(name state.MemberName, in clone.AgentState, canClaim ...state.TaskID) AgentFacts {
	a := AgentFacts{Member: name, Type: "implementer", CanClaim: canClaim}
	if in != "" {
		a.Record = &clone.Agent{Member: name, State: in, RestsAt: "1"}
	}
	return a
}

func annsQuestion() Decidable {
	const from, key = "ann", "q"
	return Decidable{Event: notify.Event{Kind: notify.QuestionWaits, Key: key, Member: string(from), Task: 1}, Work: 1}
}

// brief names a step and whom or what it is for.
func brief(step Step) string {
	switch step := step.(type) {
	case start:
		if step.fresh {
			return "restart " + string(step.member)
		}
		return "start " + string(step.member)
	case stopAgent:
		return "stop " + string(step.member)
	case askJudge:
		return "judge " + step.judgements[0].Key
	case tellPerson:
		return "tell " + step.judgement.Key
	case escalate:
		return "escalate"
	case assign:
		return fmt.Sprint("assign ", step.task, " ", step.to.To+step.to.For)
	case addRelief:
		return "relieve " + string(step.waiter)
	case reclaim:
		return fmt.Sprint("reclaim ", step.from.Task.ID)
	case showAlive:
		return "alive"
	case say:
		return "say " + string(step.event.Kind)
	}
	return fmt.Sprintf("%T", step)
}

// watch shows Decide one situation every second, for an hour or until it stops. Whatever
// it asks for comes to nothing, unless then changes the situation. It returns all that was decided.
func watch(s Situation, then func(*Situation, Step)) string {
	s.Bookmark, s.Lead, s.StaleAfter = "1", "lea", 15*time.Minute
	var memory Memory
	var log []string
	for elapsed := time.Duration(0); elapsed < time.Hour; elapsed += time.Second {
		s.Now = midnight.Add(elapsed)
		d := Decide(s, memory)
		memory = d.Memory
		for _, step := range d.Steps {
			log = append(log, brief(step))
			if then != nil {
				then(&s, step)
			}
		}
		if d.Stop != "" {
			log = append(log, fmt.Sprintf("%s after %s", d.Stop, elapsed.Truncate(10*time.Second)))
			break
		}
	}
	return strings.Join(log, ", ")
}

// startsWorking has each teammate's agent work for ever once it is started.
func startsWorking(s *Situation, step Step) {
	if step, ok := step.(start); ok {
		s.agent(step.member).Record = &clone.Agent{State: clone.AgentWorking}
	}
}

func TestWhatARunDecides(t *testing.T) {
	type agents = []AgentFacts
	ready := func(id state.TaskID) *progress.Item { return item(id, progress.Ready, "") }
	held, asking := item(1, progress.Working, "ann"), item(1, progress.Asking, "ann")
	resting := facts("ann", clone.AgentWaiting)
	limited := facts("ann", clone.AgentLimited)
	limited.Record.Until = midnight.Add(5 * time.Hour)
	replaceable := resting
	replaceable.Replaceable = true
	passedOn := item(2, progress.Ready, "ann")
	passedOn.Task.FailedBy = []state.MemberName{"bob"}
	forPerson := annsQuestion()
	forPerson.ForPerson = true
	stuck := func(key string) Decidable {
		return Decidable{Event: notify.Event{Kind: notify.TaskStuck, Key: key}, Work: 1}
	}

	for name, c := range map[string]struct {
		Situation
		then func(*Situation, Step)
		want string
	}{
		"a pause comes before all else": {
			Situation: Situation{Paused: true, Progress: items(ready(1)), Agents: agents{facts("ann", "", 1)}},
			want:      "paused after 0s",
		},
		"one agent for each ready task": {
			Situation: Situation{
				Progress: items(ready(1), ready(2)),
				Agents:   agents{facts("ann", "", 1, 2), facts("bob", "", 1, 2), facts("cyd", "", 1, 2)},
			},
			then: startsWorking, want: "start ann, start bob",
		},
		"none for a task that an agent is about to claim": {
			Situation: Situation{Progress: items(ready(1)), Agents: agents{facts("ann", "", 1), facts("bob", clone.AgentWorking, 1)}},
		},
		"another for a task that a limited agent cannot take": {
			Situation: Situation{Progress: items(ready(1)), Agents: agents{facts("ann", clone.AgentLimited, 1), facts("bob", "", 1)}},
			then:      startsWorking, want: "start bob",
		},
		"the holder of a task, whatever else there is": {
			Situation: Situation{Progress: items(held), Agents: agents{facts("bob", ""), facts("ann", clone.AgentPaused)}},
			then:      startsWorking, want: "start ann",
		},
		"an agent that keeps crashing gets one more start": {
			Situation: Situation{Progress: items(held), Agents: agents{facts("ann", clone.AgentCrashed)}},
			want:      "start ann, restart ann, agents_down after 0s",
		},
		"one that is signed out gets none": {
			Situation: Situation{Progress: items(held), Agents: agents{facts("ann", clone.AgentSignedOut)}},
			want:      "start ann, agents_down after 0s",
		},
		"a budget that is raised in time": {
			Situation: Situation{
				Progress: items(held), Agents: agents{facts("ann", clone.AgentOverBudget)},
				OverBudget: true, Limits: Limits{Remedy: time.Minute},
			},
			then: func(s *Situation, step Step) {
				s.OverBudget = false
				startsWorking(s, step)
			},
			want: "say waiting, start ann",
		},
		"a limit is waited out": {
			Situation: Situation{Progress: items(held), Agents: agents{limited}},
		},
		"but not past the deadline": {
			Situation: Situation{Progress: items(held), Agents: agents{limited}, Limits: Limits{Deadline: midnight.Add(4 * time.Hour)}},
			want:      "deadline after 0s",
		},
		"the deadline ends a turn": {
			Situation: Situation{
				Progress: items(held), Agents: agents{facts("ann", clone.AgentWorking)}, Limits: Limits{Deadline: midnight.Add(time.Minute)},
			},
			want: "deadline after 1m0s",
		},
		"all has landed": {
			Situation: Situation{Progress: items(), Agents: agents{resting}},
			want:      "done after 0s",
		},
		"a last turn is not waited for long": {
			Situation: Situation{Progress: items(), Agents: agents{facts("ann", clone.AgentWorking)}},
			want:      "done after 30s",
		},
		"a helper has the last word": {
			Situation: Situation{Progress: items(), Helping: true},
		},
		"a push that is refused": {
			Situation: Situation{Progress: items(), Queue: QueueFacts{Trouble: errors.New("refused"), Since: midnight}},
			want:      "landing after 0s",
		},
		"a base that keeps moving": {
			Situation: Situation{
				Progress: items(item(1, progress.Landing, "ann")), Queue: QueueFacts{Trouble: fail.BaseMoved.Errorf("moved"), Since: midnight},
			},
			want: "landing after 10m0s",
		},
		"a broken base": {
			Situation: Situation{Progress: items(item(1, progress.Landing, "ann")), BaseBroken: true},
			want:      "base_broken after 0s",
		},
		"a question is told once, and waited for": {
			Situation: Situation{
				Progress: items(asking), Agents: agents{resting}, Judgements: []Decidable{annsQuestion()},
				Limits: Limits{Answer: time.Minute},
			},
			want: "tell q, say waiting, judgement after 1m0s",
		},
		"the lead's agent hears it first": {
			Situation: Situation{Progress: items(asking), Judge: new(facts("lea", "")), Judgements: []Decidable{annsQuestion()}},
			want:      "judge q, tell q, judgement after 0s",
		},
		"unless it is for a person": {
			Situation: Situation{Progress: items(asking), Judge: new(facts("lea", "")), Judgements: []Decidable{forPerson}},
			want:      "tell q, judgement after 0s",
		},
		"a task that fails again goes to the person": {
			Situation: Situation{Progress: items(item(1, progress.GivenUp, "lea")), Judge: new(facts("lea", "")),
				Judgements: []Decidable{stuck("a")}},
			then: func(s *Situation, _ Step) { s.Judgements = []Decidable{stuck("b")} },
			want: "judge a, tell b, judgement after 0s",
		},
		"the rest goes on beside a question": {
			Situation: Situation{Progress: items(asking, ready(2)), Agents: agents{replaceable}, Judgements: []Decidable{annsQuestion()}},
			want:      "tell q, relieve ann, judgement after 0s",
		},
		"a blocker on an agent at rest": {
			Situation: Situation{Progress: items(held), Agents: agents{resting}, Unheard: []state.MessageID{"m"}},
			want:      "escalate, blocked after 0s",
		},
		"a task passed on to an agent that waits": {
			Situation: Situation{Progress: items(asking, passedOn), Agents: agents{resting}},
			want:      "assign 2 implementer, blocked after 0s",
		},
		"a task that nobody takes again": {
			Situation: Situation{
				Progress: items(ready(1)), Agents: agents{facts("ann", clone.AgentWaiting, 1)}, Released: map[state.TaskID]bool{1: true},
			},
			want: "assign 1 lea, blocked after 0s",
		},
		"another run's agent loses its task once it is silent": {
			Situation: Situation{Progress: items(held), Outsiders: []Outsider{{Member: "ann", Task: held.Task, SeenAt: midnight, ByRun: true}}},
			want:      "reclaim 1, blocked after 15m0s",
		},
		"signs of life do not put off the end of a wait": {
			Situation: Situation{Progress: items(asking), SpokeAt: midnight, Limits: Limits{Remedy: 12 * time.Minute}},
			want:      "say waiting, alive, alive, blocked after 12m0s",
		},
		"a guest waits for the lead, as long as that is there": {
			Situation: Situation{
				Guest: true, Progress: items(asking), Agents: agents{resting}, Judgements: []Decidable{annsQuestion()}, LeadSeenAt: midnight,
			},
			want: "lead_silent after 15m0s",
		},
		"a guest is done when it is taken off the team": {
			Situation: Situation{Guest: true, Progress: items(), Agents: agents{{Member: "ann", Left: true}}},
			want:      "done after 0s",
		},
		"or soon after all has landed": {
			Situation: Situation{Guest: true, Progress: items(), Agents: agents{resting}},
			want:      "done after 2m0s",
		},
		"a person's task is waited for until they are silent": {
			Situation: Situation{Progress: items(held), Outsiders: []Outsider{{Member: "ann", Task: held.Task, SeenAt: midnight}}},
			want:      "say waiting, blocked after 15m0s",
		},
	} {
		if got := watch(c.Situation, c.then); got != c.want {
			t.Errorf("%s:\n got %s\nwant %s", name, got, c.want)
		}
	}
}

func TestDecideChangesNeitherOfItsArguments(t *testing.T) {
	s := Situation{Now: midnight, Progress: items(item(1, progress.Ready, "")), Agents: []AgentFacts{facts("ann", clone.AgentCrashed, 1)}}
	agents := slices.Clone(s.Agents)
	memory := Decide(s, Memory{}).Memory
	first, second := Decide(s, memory), Decide(s, memory)
	if len(first.Steps) != 1 || !reflect.DeepEqual(first, second) || !reflect.DeepEqual(agents, s.Agents) {
		t.Errorf("first %+v, then %+v", first, second)
	}
}
