package commands

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"teamctl/internal/ops"
	"teamctl/internal/safetext"
	"teamctl/internal/team"
	"teamctl/internal/team/flow"
	"teamctl/internal/team/insight"
	"teamctl/internal/team/permission"
	"teamctl/internal/team/state"
	"teamctl/internal/team/state/queue"
)

func (a *app) planCommand() *cobra.Command {
	return noun("plan", "Submit, list and revoke plans", a.planSubmitCommand(), a.planListCommand(), a.planRevokeCommand())
}

func (a *app) planSubmitCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "submit [TEXT]",
		Short: "Ask the lead to approve your plan",
		Example: `  teamctl plan submit "Add a users table, then GET /users behind the auth middleware"
  teamctl plan submit --file plan.md`,
		Args: cobra.MaximumNArgs(1),
	}
	return serve(a, ops.PlanSubmit(), cmd, func(p *page, _ ops.PlanInput, r *state.Request) {
		p.linef("Submitted %s for task %d to %s. Run `teamctl wait` for the verdict.", r.ID, r.Task, r.To)
	}, func(_ context.Context, in *ops.PlanInput) error { return a.orEdit(cmd, in.Message == "", &in.Plan) })
}

func (a *app) planListCommand() *cobra.Command {
	var open bool
	cmd := &cobra.Command{
		Use:     "list",
		Short:   "List plans and their verdicts",
		Example: `  teamctl plan list --open`,
		Args:    cobra.NoArgs,
		RunE: a.withTeam(func(ctx context.Context, s *team.Session, _ []string) error {
			plans, err := insight.Requests(ctx, s, state.PlanRequest, !open)
			if err != nil {
				return err
			}
			return emit(a, plans, func(p *page) {
				if len(plans) == 0 {
					p.linef("No plans.")
					return
				}
				p.requests(plans, s.Now())
			})
		}),
	}
	cmd.Flags().BoolVar(&open, "open", false, "only those that await a verdict")
	return cmd
}

func (p *page) requests(requests []*state.Request, now time.Time) {
	rows := make([][]string, len(requests))
	for i, r := range requests {
		rows[i] = []string{string(r.ID), string(r.Status), string(r.From), string(r.To), number(r.Task), ago(now, r.AskedAt), safetext.Excerpt(r.Body, 40)}
	}
	p.table([]string{"ID", "STATUS", "FROM", "TO", "TASK", "ASKED", "TEXT"}, rows)
}

func (p *page) request(r *state.Request) {
	p.linef("%s is %s", r.ID, r.Status)
	p.fields("Task", number(r.Task), "Files", r.Files.String())
	p.quote(fmt.Sprintf("%s request from %s to %s", r.Kind, r.From, r.To), r.Body)
	if r.Answer != "" {
		p.quote("answer from "+string(r.To), r.Answer)
	}
}

func (a *app) planRevokeCommand() *cobra.Command {
	return serve(a, ops.PlanRevoke(), &cobra.Command{
		Use:     "revoke [ID|NAME] --feedback TEXT",
		Short:   "Stop a teammate who has gone off plan",
		Long:    `Withdraw an approval. The teammate can commit nothing until a new plan is approved.`,
		Example: `  teamctl plan revoke plan-2 --feedback "You are rewriting the router; that was not the plan"`,
		Args:    cobra.MaximumNArgs(1),
	}, func(p *page, _ ops.RevokeInput, r *state.Request) {
		p.linef("Revoked %s. %s can commit nothing until a new plan is approved.", r.ID, r.From)
	})
}

func (a *app) approveCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "approve ID",
		Short: "Approve a plan, or a worker's command or search",
		Example: `  teamctl approve plan-1
  teamctl approve bash-1`,
		Args: cobra.MaximumNArgs(1),
	}
	read := bind(a, ops.Approve(), cmd)
	cmd.RunE = a.withTeam(func(ctx context.Context, s *team.Session, args []string) error {
		in, err := read(ctx, args)
		if err != nil {
			return err
		}
		if state.IsPermission(in.ID) {
			return a.answerPermission(ctx, s, in.ID, state.Approved, in.Feedback)
		}
		return perform(ctx, a, ops.Approve(), in, func(p *page, _ ops.ApproveInput, v *flow.PlanVerdict) {
			p.linef("Approved %s. %s can go ahead with task %d.", v.ID, v.From, v.Task)
			if v.Taken != "" {
				p.linef("It holds %s.", v.Taken)
			}
			if len(v.Waits) > 0 {
				p.linef("It is in the queue for %s.", queue.Describe(v.Waits))
			}
		})
	})
	return cmd
}

func (a *app) rejectCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "reject ID --feedback TEXT",
		Short:   "Reject a plan, or a worker's command or search",
		Long:    `Send a plan back with feedback. The second rejection hands the task to the lead.`,
		Example: `  teamctl reject plan-1 --feedback "Hash the passwords first"`,
		Args:    cobra.MaximumNArgs(1),
	}
	read := bind(a, ops.Reject(), cmd)
	cmd.RunE = a.withTeam(func(ctx context.Context, s *team.Session, args []string) error {
		in, err := read(ctx, args)
		if err == nil && state.IsPermission(in.ID) {
			return a.answerPermission(ctx, s, in.ID, state.Rejected, in.Feedback)
		}
		if err := cmp.Or(err, a.orEdit(cmd, err == nil, &in.Feedback)); err != nil {
			return err
		}
		return perform(ctx, a, ops.Reject(), in, func(p *page, _ ops.RejectInput, v *flow.PlanVerdict) {
			p.linef("Rejected %s; %s has your feedback.", v.ID, v.From)
			if v.HandedToLead {
				p.linef("That was the second rejection, so task %d is now yours: run `teamctl claim %[1]d`, or `teamctl task assign %[1]d NAME`.", v.Task)
			}
		})
	})
	return cmd
}

// answerPermission is approve or reject for a worker's command or search.
func (a *app) answerPermission(ctx context.Context, s *team.Session, id string, verdict state.RequestStatus, feedback string) error {
	r, err := permission.Answer(ctx, s, id, verdict, feedback)
	if err != nil {
		return err
	}
	return emit(a, r, func(p *page) {
		p.quote(fmt.Sprintf("%s of %s", r.ID, r.From), r.Body)
		p.linef("%s is %s. %s gets the result at its next step; outside `teamctl echo run`, take that with `teamctl echo step %[3]s < /dev/null`.", r.ID, r.Status, r.From)
	})
}
