// Package reviewer has a model that did not write the code answer a team's
// reviews. It reads what waits from the team's branch and records each verdict
// there, so it keeps nothing that a restart would need. It lands nothing: merge
// holds work for as long as its review is open.
package reviewer

import (
	"context"
	"slices"

	"teamctl/internal/agent/cli"
	"teamctl/internal/agent/supervise"
	"teamctl/internal/fail"
	"teamctl/internal/team"
	"teamctl/internal/team/clone"
	"teamctl/internal/team/flow"
	"teamctl/internal/team/insight"
	"teamctl/internal/team/state"
	"teamctl/internal/team/state/progress"
	"teamctl/internal/usage"
)

// Config says who reviews, and what.
type Config struct {
	Agent    cli.Agent
	Model    string
	Settings clone.Local
	Target   progress.Target // where all must have arrived before the whole change is read
	LeftOut  []string        // what the plan has and the run is not to do

	Answered func(*state.Request) // is told of each verdict
	Failed   func(error)          // and why there was none
}

// Reviewer is one conversation, for as long as that stays small.
type Reviewer struct {
	Config
	s       *team.Session
	advisor *supervise.Advisor
	tree    tree
	// What the conversation has been given.
	shown     map[state.TaskID]bool
	shownWork map[state.HandoverID]bool

	unrecorded []flow.ReviewerVerdict // kept until the team has them, so that none is paid for twice
}

// New starts nothing. The session must be the lead's.
func New(s *team.Session, c Config) *Reviewer {
	return &Reviewer{Config: c, s: s, shown: map[state.TaskID]bool{}, shownWork: map[state.HandoverID]bool{}, advisor: &supervise.Advisor{
		Role: string(state.Reviewer), Agent: c.Agent, Model: c.Model, Settings: c.Settings,
		Ledger: clone.Ledger(s, state.ReviewerSeat), Log: clone.AgentLog(s, state.ReviewerSeat),
		Spending: func() (*usage.Summary, error) { return insight.Spending(s) },
		Note:     func(text string) { s.Notef("%s", text) },
	}}
}

// Command is the command line of an agent's first turn as the reviewer, for showing.
func Command(agent cli.Agent, model string) []string {
	return agent.Preview(cli.Turn{Prompt: "PROMPT", Model: model, Rights: cli.ReadOnly}, false)
}

// Close discards the reviewer's worktree.
func (r *Reviewer) Close() { r.tree.close() }

// Step answers the reviews that are open in a snapshot, as many as go into one
// question, or else asks for that of the whole change if it is due. A review
// that gets no verdict is left to the lead, unless the budget is the cause.
func (r *Reviewer) Step(ctx context.Context, v *state.View) error {
	if len(r.unrecorded) > 0 {
		return r.record(ctx)
	}
	open, err := v.OpenRequests(state.ReviewRequest)
	if err != nil {
		return err
	}
	open = slices.DeleteFunc(open, v.Charter.WaitsForLead)
	if len(open) > 0 {
		ripe, err := withoutPremature(ctx, r.s.Here().Repo(), v, open)
		if len(ripe) == 0 {
			return err
		}
		return r.review(ctx, v, ripe)
	}
	left, err := progress.FirstLeft(v, r.Target)
	if left == nil || left.Stage != progress.InReview {
		return err
	}
	return flow.AskWholeReview(ctx, r.s)
}

func (r *Reviewer) review(ctx context.Context, v *state.View, open []*state.Request) error {
	spent, err := insight.Spending(r.s)
	if err != nil {
		return err
	}
	if spent.Budgets.Team.ReachedBy(spent.Total) {
		return fail.BudgetReached.Errorf("the budget is used up").Hintf("raise it with --budget")
	}
	asked, verdicts, err := r.ask(ctx, v, open)
	switch {
	case ctx.Err() != nil || fail.BudgetReached.Is(err):
		return err
	case err != nil:
		r.Failed(err)
		var ids []state.RequestID
		for _, request := range asked {
			ids = append(ids, request.ID)
		}
		return flow.LeaveToLead(ctx, r.s, ids)
	case verdicts == nil:
		// The findings do not say whose they are, so nobody's work is approved by them.
		for _, request := range asked {
			if err := r.review(ctx, v, []*state.Request{request}); err != nil {
				return err
			}
		}
	}
	r.unrecorded = verdicts
	return r.record(ctx)
}

func (r *Reviewer) record(ctx context.Context) error {
	for len(r.unrecorded) > 0 {
		answered, err := flow.RecordVerdict(ctx, r.s, r.unrecorded[0])
		if err != nil {
			return err
		}
		r.unrecorded = r.unrecorded[1:]
		if answered != nil {
			r.Answered(answered)
		}
	}
	return nil
}

// ask puts one question, on the first of the open reviews, and returns those too.
func (r *Reviewer) ask(ctx context.Context, v *state.View, open []*state.Request) ([]*state.Request, []flow.ReviewerVerdict, error) {
	q, err := r.compose(ctx, v, open)
	if err != nil {
		return q.reviews, nil, err
	}
	conflicts, err := r.tree.show(ctx, r.s, v, q.work, r.Agent)
	if err != nil {
		return q.reviews, nil, err
	}
	var got answer
	before := r.advisor.Session
	r.advisor.Dir, r.advisor.Briefing = r.tree.checkout.Root, q.briefing
	_, err = r.advisor.Ask(ctx, supervise.Question{
		Prompt: q.prompt + twinNote(r.tree.twinsOf(state.FilesOf(q.work))) + conflictNote(conflicts),
		Schema: []byte(schema), Tasks: q.tasks,
		Accept: func(text string) (fault error) {
			got, fault = parseAnswer(text)
			return fault
		},
	})
	if r.advisor.Session != before {
		clear(r.shown)
		clear(r.shownWork)
	}
	if err != nil {
		return q.reviews, nil, err
	}
	remembers := r.advisor.Session != ""
	for _, id := range q.tasks {
		r.shown[id] = remembers
	}
	for _, h := range q.work {
		r.shownWork[h.ID] = remembers
	}
	verdicts := got.verdictsOn(q.reviews)
	for i := range verdicts {
		verdicts[i].OfPlan = q.ofPlan && got.Verdict == state.VerdictApprove
	}
	return q.reviews, verdicts, nil
}
