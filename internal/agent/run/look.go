package run

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	"teamctl/internal/team/announce"
	"teamctl/internal/team/clone"
	"teamctl/internal/team/insight"
	"teamctl/internal/team/notify"
	"teamctl/internal/team/state"
	"teamctl/internal/team/state/progress"
	"teamctl/internal/usage"
)

// snapshot is the team at one operation, with what is costly to work out from it.
type snapshot struct {
	*state.View
	bookmark    state.Bookmark
	progress    *progress.Progress
	blockers    []*state.Blocker
	claimable   map[state.MemberName][]state.TaskID
	replaceable map[state.MemberName]bool

	spent *usage.Summary // at the last look
}

// look gathers what Decide goes by. It reads the tasks again only if the team has changed.
func (r *runner) look(ctx context.Context) (Situation, error) {
	v, err := r.s.ReadLocalAny(ctx)
	if err != nil {
		return Situation{}, err
	}
	if r.last == nil || r.last.bookmark != v.Bookmark() {
		fresh, err := r.snapshotOf(v)
		if err != nil {
			return Situation{}, err
		}
		r.last = fresh
	}
	n := r.last
	if !r.over {
		r.narrate(n.View)
	}
	if n.spent, err = insight.Spending(r.s); err != nil {
		return Situation{}, err
	}
	queue := r.lander.standing()
	s := Situation{
		Now: r.s.Now(), Limits: r.limits,
		Bookmark: n.bookmark, Moves: r.moves, Lead: n.Charter.Lead, StaleAfter: n.Charter.Policy.StaleAfter,
		Deleted: n.Charter.Deleted(), Paused: n.Pauses().Current() || clone.RunIsToStop(r.s),
		Progress: n.progress, Judgements: r.judgements(n), Released: r.released,
		Budget: n.spent.Budgets.Team, OverBudget: n.spent.Budgets.Team.ReachedBy(n.spent.Total),
		TaskOverBudget: slices.ContainsFunc(n.progress.WaitingFor(progress.Lead), n.overBudget),
		Queue: QueueFacts{
			Behind: queue.seen != n.bookmark, Merging: clone.MergingNow(r.s) != nil, Trouble: queue.trouble, Since: queue.since,
		},
		BaseBroken: clone.BreakageNow(r.s) != nil,
		Helping:    slices.ContainsFunc(r.helpers, func(h helper) bool { return h.busy(n.bookmark) }),
	}
	r.lookAtClones(n, &s)
	for _, b := range n.blockers {
		if !b.LeadKnows && r.agent(b.From) != nil {
			s.Unheard = append(s.Unheard, b.Message)
		}
	}
	for _, a := range r.agents {
		facts, err := r.factsOf(n, a)
		if err != nil {
			return Situation{}, err
		}
		s.Agents = append(s.Agents, facts)
	}
	if r.judge != nil {
		facts := r.judge.facts()
		facts.Record, err = clone.AgentOf(r.s, facts.Member)
		s.Judge = &facts
	}
	return s, err
}

func (r *runner) snapshotOf(v *state.View) (n *snapshot, err error) {
	n = &snapshot{
		View: v, bookmark: v.Bookmark(),
		claimable: map[state.MemberName][]state.TaskID{}, replaceable: map[state.MemberName]bool{},
	}
	if n.progress, err = progress.Of(v, r.target()); err != nil {
		return nil, err
	}
	if n.blockers, err = v.Blockers(); err != nil {
		return nil, err
	}
	for _, a := range r.agents {
		m := a.member(v.Charter)
		if !state.IsActive(m) {
			continue
		}
		n.claimable[m.Name] = n.claimableBy(m, len(r.agents))
		if n.progress.HeldBy(m.Name) != nil {
			like := &state.Member{Name: "relief-0", Type: m.Type, ReadOnly: m.ReadOnly}
			n.replaceable[m.Name] = len(n.claimableBy(like, 1)) > 0
		}
	}
	return n, nil
}

// claimableBy lists the first tasks that a member could claim, if it held none.
func (n *snapshot) claimableBy(m *state.Member, most int) (ids []state.TaskID) {
	others, err := n.Holders(m.Name)
	if err != nil {
		return nil // its claim would meet the same error
	}
	for _, item := range n.progress.At(progress.Ready) {
		if len(ids) == most {
			break
		}
		if n.ReasonToPass(m, item.Task, others) == nil {
			ids = append(ids, item.ID())
		}
	}
	// One that is assigned to it may come after any number that others could take too.
	for _, item := range n.progress.At(progress.Ready) {
		if item.Task.Owner == m.Name && n.ReasonToPass(m, item.Task, others) == nil {
			return append([]state.TaskID{item.ID()}, slices.DeleteFunc(ids, func(id state.TaskID) bool { return id == item.ID() })...)
		}
	}
	return ids
}

func (r *runner) factsOf(n *snapshot, a *agent) (AgentFacts, error) {
	facts, m := a.facts(), a.member(n.Charter) // before the record, which is up to date once it is not starting
	facts.Type, facts.Left = m.Type, !state.IsActive(m)
	facts.CanClaim, facts.Replaceable = n.claimable[m.Name], n.replaceable[m.Name]
	facts.Awaited = slices.ContainsFunc(n.blockers, func(b *state.Blocker) bool { return b.On == m.Name })
	var err error
	facts.Record, err = clone.AgentOf(r.s, m.Name)
	return facts, err
}

// overBudget reports whether an item is a task that was given to the lead for having used up its budget.
func (n *snapshot) overBudget(item *progress.Item) bool {
	withLead := item.Stage == progress.WithLead || item.Stage == progress.GivenUp
	return withLead && n.spent.Budgets.Task.ReachedBy(n.spent.Task(int(item.ID())))
}

// judgements lists what waits for the lead's decision. Each has the key that
// a supervisor or the merge queue gives it, so the person is told once.
func (r *runner) judgements(n *snapshot) (all []Decidable) {
	events := announce.Questions(r.s, n.View)
	for _, item := range n.progress.WaitingFor(progress.Lead) {
		asked := slices.ContainsFunc(events, func(e notify.Event) bool { return e.Key == item.Occasion })
		if asked || n.overBudget(item) {
			continue
		}
		what := "Work without a task"
		if item.ID() != 0 {
			what = "Task " + item.Task.Title()
		} else if item.Task != nil {
			what = strconv.Quote(item.Subject())
		}
		kind := notify.TaskStuck
		if item.Review != nil {
			kind = notify.VerdictWaits
		}
		events = append(events, notify.Event{
			Kind: kind, Key: item.Occasion, Task: int(item.ID()),
			Message: fmt.Sprintf("%s is held up: %s.", what, item.Why), Hint: item.Hint,
		})
	}
	for _, e := range events {
		isVerdict := e.Kind == notify.PlanWaits || e.Kind == notify.VerdictWaits
		forPerson := isVerdict && n.Charter.Policy.Approvals == state.ApprovalsHuman || n.needsPerson(e)
		all = append(all, Decidable{Event: e, Work: n.rootOf(state.TaskID(e.Task)), ForPerson: forPerson})
	}
	return all
}

// needsPerson reports whether an event is of flags that no agent may pass, or of
// what the reviewer still misses, which an agent could go on making tasks of.
func (n *snapshot) needsPerson(e notify.Event) bool {
	return slices.ContainsFunc(n.progress.WaitingFor(progress.Lead), func(item *progress.Item) bool {
		return item.Occasion == e.Key && (item.Stage == progress.Missing || item.Review != nil && item.Review.NeedsPerson())
	})
}

// rootOf returns the task that a follow-up mends, through any others between them.
func (n *snapshot) rootOf(id state.TaskID) state.TaskID {
	task, _ := n.Task(id) // one that cannot be read stands for itself
	if task == nil || task.Follows == 0 || task.Follows >= id {
		return id
	}
	return n.rootOf(task.Follows)
}
