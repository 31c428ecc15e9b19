package commands

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"teamctl/internal/git"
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
		text := r.Body
		if r.Review != nil {
			text = cmp.Or(state.ListFlags(r.Review.Flags), r.Review.ForLead)
		}
		rows[i] = []string{
			string(r.ID), string(r.Status), string(r.From), string(r.To), number(r.Task), ago(now, r.AskedAt), safetext.Excerpt(text, 40),
		}
	}
	p.table([]string{"ID", "STATUS", "FROM", "TO", "TASK", "ASKED", "TEXT"}, rows)
}

func (p *page) request(r *state.Request) {
	p.linef("%s is %s", r.ID, r.Status)
	p.fields("Task", number(r.Task), "Files", r.Files.String())
	text, judge := r.Body, r.To
	if r.Review != nil {
		text, judge = r.Letter(), cmp.Or(r.Review.By, r.To)
	}
	p.quote(fmt.Sprintf("%s request from %s to %s", r.Kind, r.From, r.To), text)
	if r.Answer != "" {
		p.quote("answer from "+string(judge), r.Answer)
	}
	switch {
	case r.Review == nil:
	case r.Review.Withheld != nil: // it may hold a secret, and the reader may be an agent
		w := r.Review.Withheld
		p.linef("See its commits, in that clone, with `git log -p %s --not %s`.", w.Commit.Short(), shortened(w.From))
	case r.Review.Diff != "":
		p.quote("its diff", r.Review.Diff)
	}
}

func shortened(commits []git.Hash) (names []string) {
	for _, commit := range commits {
		names = append(names, commit.Short())
	}
	return names
}

// awaitedReview tells the author what its finished work waits for. It need not stay for that.
func (p *page) awaitedReview(task *state.Finished) {
	switch r := task.Review; {
	case r == nil:
	case r.NeedsPerson():
		p.linef("Task %d is set aside, with its commits, until a person has answered %s. You need not wait for that.", task.ID, r.ID)
	default:
		p.linef("It lands once %s is approved. You need not wait for that.", r.ID)
	}
}

// gateVerdict says what follows from the verdict on a review or a proposal.
func (p *page) gateVerdict(v *flow.PlanVerdict) {
	approved := v.Status == state.Approved
	switch {
	case v.Kind == state.ProposalRequest && approved:
		p.linef("Approved %s. Task %d can be claimed.", v.ID, v.Task)
	case v.Kind == state.ProposalRequest:
		p.linef("Rejected %s. Task %d is cancelled.", v.ID, v.Task)
	case approved:
		p.linef("Approved %s. The work can go on its way.", v.ID)
	case v.HandedToLead:
		p.linef("Rejected %s. That was not the first time, so the work is now yours: see it with `teamctl task list --open`.", v.ID)
	case len(v.Review.Tasks) > 0:
		p.linef("Rejected %s. Task %d has your feedback.", v.ID, v.Review.Tasks[0])
	default:
		p.linef("Rejected %s; %s has your feedback.", v.ID, v.From)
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
		Short: "Approve a plan, flagged work, a proposed task or a worker's command",
		Long: `Approve a request. For flagged work or a proposed task, the task's number will do.
Only a person can pass a secret, an ignored or large file, or one in gate_paths.`,
		Example: `  teamctl approve plan-1
  teamctl approve review-2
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
		if v, err := s.ReadLocalAny(ctx); err == nil && s.HasFinished(v) && s.Options().Agent == "" {
			return a.approveForNextRun(ctx, s, v, in.ID)
		}
		return perform(ctx, a, ops.Approve(), in, func(p *page, _ ops.ApproveInput, v *flow.PlanVerdict) {
			if v.Kind != state.PlanRequest {
				p.gateVerdict(v)
				return
			}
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
		Use:   "reject ID --feedback TEXT",
		Short: "Reject a plan, flagged work, a proposed task or a worker's command",
		Long: `Send a plan or flagged work back with feedback. The second rejection hands the
task to the lead. A proposed task that is rejected is cancelled.`,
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
			if v.Kind != state.PlanRequest {
				p.gateVerdict(v)
				return
			}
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
