package run

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"teamctl/internal/agent/cli"
	"teamctl/internal/agent/goal"
	"teamctl/internal/agent/supervise"
	"teamctl/internal/fail"
	"teamctl/internal/team"
	"teamctl/internal/team/checkout"
	"teamctl/internal/team/clone"
)

// PlanGoal returns the plan for a goal, which the request's lead agent writes,
// or else its first.
func PlanGoal(ctx context.Context, opts team.Options, r Request, text string) (*goal.Plan, error) {
	here, err := personsCheckout(opts)
	if err != nil {
		return nil, err
	}
	request := goal.Request{Prospect: checkout.Prospect{Name: "goal", Checkout: here, Note: opts.Notify}, Text: text, Size: r.Size}
	if request.Settings, err = clone.LoadLocal(here); err == nil {
		request.Settings, err = r.Settings.Over(request.Settings)
	}
	if err != nil {
		return nil, err
	}
	if request.Base, err = here.Repo().Resolve(ctx, "HEAD"); request.Base == "" {
		return nil, fail.First(err, fail.NoBase.Errorf("there is no commit to study, or for the work to land on").Hintf("commit first, if only with `git commit --allow-empty -m Start`"))
	}
	agents := slices.DeleteFunc(append([]string{r.Lead}, r.Agents...), func(asked string) bool { return asked == "" })
	if len(agents) == 0 {
		agents = []string{cli.Default(request.Settings.Spawn.Agent)}
	}
	// A fault in any of them is found before the plan is paid for.
	for _, asked := range slices.Backward(agents) {
		name, model, _ := strings.Cut(asked, ":")
		launch, err := supervise.Sketch(request.Settings, &clone.Agent{}, supervise.Request{Agent: name, Model: new(cmp.Or(model, r.Model)), Headless: new(true)})
		if err != nil {
			return nil, err
		}
		request.Agent, request.Model = launch.Agent, launch.Record.Model
	}
	plan, err := request.Plan(ctx)
	return &plan, err
}

func (p *Proposal) bookPlanning(s *team.Session) error {
	if p.goal == nil {
		return nil
	}
	return p.goal.Book(s)
}

// closeGoal lets a later run plan the goal anew.
func (p *Proposal) closeGoal(ctx context.Context) {
	if p.goal == nil {
		return
	}
	if head, err := p.Checkout.Repo().Resolve(ctx, "HEAD"); err == nil {
		_ = p.goal.Landed(head) // failing that, the later run finds nothing to do, and names the plan to remove
	}
}
