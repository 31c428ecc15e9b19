package run

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"teamctl/internal/team/clone"
	"teamctl/internal/team/notify"
	"teamctl/internal/team/recap"
	"teamctl/internal/team/state"
	"teamctl/internal/team/state/progress"
)

// world is a team whose agents behave as real ones may. Each has a temper, which says how.
type world struct {
	random  *rand.Rand
	now     time.Time
	changes int
	tasks   []*progress.Item // nil once landed
	agents  []*worldAgent
	judge   *worldAgent
	queue   QueueFacts
	told    map[string]bool
	landed  int
}

type temper int

const (
	diligent temper = iota // it finishes every task
	erratic                // it may also ask, fail, crash or meet a limit
	crashing
	signedOut
	unstartable
	tempers
)

type worldAgent struct {
	AgentFacts
	temper temper
	errand []notify.Event
}

// newWorld makes up a team at any point of a run. In a kind one, every agent is diligent and nothing waits for the lead.
func newWorld(seed uint64, kind bool) *world {
	w := &world{random: rand.New(rand.NewPCG(seed, 0)), now: midnight, told: map[string]bool{}}
	states := []clone.AgentState{
		"", clone.AgentWorking, clone.AgentWaiting, clone.AgentLimited, clone.AgentPaused,
		clone.AgentStopped, clone.AgentCrashed, clone.AgentCapped, clone.AgentSignedOut, clone.AgentOverBudget,
	}
	for i := range 1 + w.random.IntN(4) {
		a := &worldAgent{AgentFacts: facts(state.MemberName(fmt.Sprint("agent-", i)), states[w.random.IntN(len(states))])}
		if !kind {
			a.temper = temper(w.random.IntN(int(tempers)))
		}
		w.agents = append(w.agents, a)
	}
	stages := []progress.Stage{progress.Ready, progress.Working, progress.Landing}
	if !kind {
		stages = append(stages, progress.Asking, progress.GivenUp)
	}
	for i := range w.random.IntN(10) {
		next := item(state.TaskID(i+1), progress.Ready, "")
		w.tasks = append(w.tasks, next)
		holder := w.agents[w.random.IntN(len(w.agents))].Member
		switch stage := stages[w.random.IntN(len(stages))]; {
		case stage == progress.Ready && i > 0:
			next.Task.After = []state.TaskID{state.TaskID(1 + w.random.IntN(i))}
		case w.heldBy(holder) == nil:
			w.move(next, stage, holder)
		}
	}
	if !kind && w.random.IntN(2) == 0 {
		w.judge = &worldAgent{AgentFacts: facts("lea", ""), temper: temper(w.random.IntN(int(tempers)))}
	}
	if !kind && w.random.IntN(8) == 0 {
		w.queue = QueueFacts{Trouble: errors.New("the user's changes are in the way"), Since: w.now}
	}
	return w
}

func (w *world) move(it *progress.Item, stage progress.Stage, owner state.MemberName) {
	switch stage {
	case progress.Ready:
		owner = ""
	case progress.GivenUp:
		owner = "lea"
	}
	w.changes++
	it.Stage, it.Task.Owner, it.Task.Status = stage, owner, item(0, stage, "").Task.Status
	it.Occasion = fmt.Sprint(w.changes)
}

func (w *world) bookmark() state.Bookmark { return state.Bookmark(fmt.Sprint("at ", w.changes)) }

func (w *world) progress() *progress.Progress {
	left := slices.DeleteFunc(slices.Clone(w.tasks), func(it *progress.Item) bool { return it == nil })
	return &progress.Progress{Items: left, Tally: state.Tally{Completed: w.landed}}
}

func (w *world) heldBy(name state.MemberName) *progress.Item {
	if task := w.progress().HeldBy(name); task != nil {
		return w.tasks[task.ID-1]
	}
	return nil
}

func (w *world) claimable() (ids []state.TaskID) {
	for _, it := range w.progress().At(progress.Ready) {
		closed := func(id state.TaskID) bool { return w.tasks[id-1] == nil || !w.tasks[id-1].Open() }
		if state.Every(it.Task.After, closed) {
			ids = append(ids, it.ID())
		}
	}
	return ids
}

func (w *world) situation() Situation {
	s := Situation{Now: w.now, Bookmark: w.bookmark(), Moves: w.changes, Lead: "lea", Progress: w.progress(), Queue: w.queue}
	s.Queue.Behind = w.queue.Trouble == nil && len(s.Progress.At(progress.Landing)) > 0
	for _, a := range w.agents {
		a.CanClaim = w.claimable()
		a.Replaceable = w.heldBy(a.Member) != nil && len(a.CanClaim) > 0
		s.Agents = append(s.Agents, a.AgentFacts)
	}
	if w.judge != nil {
		s.Judge = &w.judge.AgentFacts
	}
	for _, it := range s.Progress.WaitingFor(progress.Lead) {
		e := notify.Event{Kind: notify.TaskStuck, Key: it.Occasion, Task: int(it.ID())}
		if it.Stage == progress.Asking {
			e.Kind, e.Member = notify.QuestionWaits, string(it.Task.Owner)
		}
		s.Judgements = append(s.Judgements, Decidable{Event: e, Work: it.ID()})
	}
	return s
}

func (w *world) carryOut(step Step) error {
	switch step := step.(type) {
	case start:
		at := slices.IndexFunc(w.agents, func(a *worldAgent) bool { return a.Member == step.member })
		return w.start(w.agents[at])
	case askJudge:
		w.judge.errand = step.judgements
		return w.start(w.judge)
	case stopAgent:
		w.judge.Record.State = clone.AgentStopped
	case tellPerson:
		if w.told[step.judgement.Key] {
			return fmt.Errorf("the person is told twice of %+v", step.judgement)
		}
		w.told[step.judgement.Key] = true
	case addRelief:
		name := state.MemberName(fmt.Sprint("relief-", len(w.agents)))
		w.agents = append(w.agents, &worldAgent{AgentFacts: facts(name, ""), temper: erratic})
	}
	return nil
}

func (w *world) start(a *worldAgent) error {
	switch {
	case a.Record.Alive():
		return fmt.Errorf("%s is started twice", a.Member)
	case a.temper == unstartable:
		a.Refusal = errors.New("it is not installed")
	default:
		a.Record = &clone.Agent{State: clone.AgentWorking, Errand: "any"}
	}
	return nil
}

// tick lets a second pass, in which everybody may do one thing.
func (w *world) tick() {
	w.now = w.now.Add(time.Second)
	for _, a := range w.agents {
		if w.acts(a) {
			w.work(a)
		}
	}
	if w.judge != nil && w.acts(w.judge) {
		w.judgeErrand()
	}
	for _, it := range w.progress().At(progress.Landing) {
		if w.queue.Trouble == nil && w.random.IntN(2) == 0 {
			w.tasks[it.ID()-1] = nil
			w.landed++
			w.changes++
		}
	}
}

// acts reports whether an agent gets to act in this second. It may go down instead.
func (w *world) acts(a *worldAgent) bool {
	switch {
	case !a.Record.Running() || w.random.IntN(3) == 0:
		return false
	case a.temper == crashing || a.temper == erratic && w.random.IntN(10) == 0:
		a.Record.State = clone.AgentCrashed
	case a.temper == signedOut:
		a.Record.State = clone.AgentSignedOut
	case a.temper == erratic && w.random.IntN(10) == 0:
		a.Record.State = clone.AgentLimited
	default:
		a.Record.State = clone.AgentWorking
	}
	return a.Record.Working()
}

func (w *world) work(a *worldAgent) {
	held, ready := w.heldBy(a.Member), w.claimable()
	switch luck := w.random.IntN(4); {
	case held == nil && len(ready) > 0:
		w.move(w.tasks[ready[0]-1], progress.Working, a.Member)
	case held == nil || held.Stage == progress.Asking:
		a.Record.State, a.Record.RestsAt = clone.AgentWaiting, w.bookmark()
	case a.temper == diligent || luck == 0:
		w.move(held, progress.Landing, a.Member)
	case luck == 1:
		w.move(held, progress.Asking, a.Member)
	case len(held.Task.FailedBy) >= 2:
		w.move(held, progress.GivenUp, "")
	default:
		held.Task.FailedBy = append(held.Task.FailedBy, a.Member)
		w.move(held, progress.Ready, "")
	}
}

// judgeErrand always gives the work back to the agents, which is the worst for an end to be reached.
func (w *world) judgeErrand() {
	for _, j := range w.judge.errand {
		it := w.tasks[j.Task-1]
		if it.Stage == progress.Asking {
			w.move(it, progress.Working, it.Task.Owner)
		} else {
			w.move(it, progress.Ready, "")
		}
	}
	w.judge.errand = nil
	w.judge.Record.State, w.judge.Record.RestsAt = clone.AgentWaiting, w.bookmark()
}

// play returns how a run in this world ends, and in which situation.
func (w *world) play() (recap.Stop, Situation, error) {
	var memory Memory
	for w.now.Sub(midnight) < time.Hour {
		s := w.situation()
		d := Decide(s, memory)
		memory = d.Memory
		for _, step := range d.Steps {
			if err := w.carryOut(step); err != nil {
				return "", s, err
			}
		}
		if d.Stop != "" {
			return d.Stop, s, nil
		}
		w.tick()
	}
	return "", w.situation(), errors.New("it never ends")
}

func TestFromAnyStateEveryTaskEndsOrAPersonIsTold(t *testing.T) {
	stops := map[recap.Stop]int{}
	for seed := range uint64(2000) {
		kind := seed%4 == 0
		w := newWorld(seed, kind)
		stop, s, err := w.play()
		stops[stop]++
		couldGoOn := func(a *worldAgent) bool {
			held := w.heldBy(a.Member)
			return a.temper == diligent && (held == nil && len(a.CanClaim) > 0 || held != nil && held.Stage == progress.Working)
		}
		untold := func(j Decidable) bool { return !w.told[j.Key] }
		switch {
		case err != nil:
			t.Fatalf("seed %d: %v", seed, err)
		case stop == recap.Done && !s.Progress.Done(), kind && stop != recap.Done:
			t.Fatalf("seed %d: it stops with %s, and %d items are left", seed, stop, len(s.Progress.Items))
		case stop == recap.Done:
		case !stop.Unasked() || slices.ContainsFunc(s.Judgements, untold):
			t.Fatalf("seed %d: it stops with %s, and the person is not told of all of %+v", seed, stop, s.Judgements)
		case slices.ContainsFunc(w.agents, couldGoOn):
			t.Fatalf("seed %d: it stops with %s, although an agent could go on", seed, stop)
		}
	}
	for _, stop := range []recap.Stop{recap.Done, recap.Judgement, recap.AgentsDown, recap.Landing} {
		if stops[stop] < 50 {
			t.Errorf("too few runs end with %s to show anything: %v", stop, stops)
		}
	}
}
