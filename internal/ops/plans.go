package ops

import (
	"context"

	"teamctl/internal/team/flow"
	"teamctl/internal/team/state"
)

// PlanInput is the input of PlanSubmit.
type PlanInput struct {
	Plan    string `json:"plan" cli:"arg"       text:"file" jsonschema:"the steps, the files and the risks"`
	Message string `json:"-"    cli:"--message" help:"take the plan from the message with this ID"`
}

// PlanSubmit asks for a verdict on a plan. A message's text comes before any other.
func PlanSubmit() Op[PlanInput, *state.Request] {
	return Define(Spec{Name: "plan_submit", For: Teammates,
		About: "Ask the lead to approve your plan for your task. The verdict comes as mail."},
		func(ctx context.Context, c Caller, in PlanInput) (*state.Request, error) {
			if in.Message != "" {
				m, err := c.message(ctx, in.Message)
				if err != nil {
					return nil, err
				}
				if in.Plan != "" {
					in.Plan = "\n" + in.Plan
				}
				in.Plan = m.Body + in.Plan
			}
			return flow.SubmitPlan(ctx, c.Session, in.Plan)
		})
}

// ApproveInput is the input of Approve.
type ApproveInput struct {
	ID       string `json:"id"                 cli:"arg"        jsonschema:"such as plan-1"`
	Feedback string `json:"feedback,omitempty" cli:"--feedback" text:"file" help:"TEXT to send along"`
}

// Approve approves a plan, a review or a proposal.
func Approve() Op[ApproveInput, *flow.PlanVerdict] {
	return Define(Spec{Name: "approve", For: Lead, About: "Approve a teammate's plan, flagged work or proposed task."},
		func(ctx context.Context, c Caller, in ApproveInput) (*flow.PlanVerdict, error) {
			return flow.Judge(ctx, c.Session, flow.Answer{ID: in.ID, Approve: true, Feedback: in.Feedback, ByTool: c.Reader != nil})
		})
}

// RejectInput is the input of Reject.
type RejectInput struct {
	ID       string `json:"id"       cli:"arg"        jsonschema:"such as plan-1"`
	Feedback string `json:"feedback" cli:"--feedback" text:"file" help:"what to change, as TEXT" jsonschema:"what to change"`
}

// Reject sends a plan or finished work back, or drops a proposal.
func Reject() Op[RejectInput, *flow.PlanVerdict] {
	return Define(Spec{Name: "reject", For: Lead,
		About: "Send a plan or work back with feedback, or drop a proposal. The second rejection makes the task yours."},
		func(ctx context.Context, c Caller, in RejectInput) (*flow.PlanVerdict, error) {
			return flow.Judge(ctx, c.Session, flow.Answer{ID: in.ID, Feedback: in.Feedback, ByTool: c.Reader != nil})
		})
}

// RevokeInput is the input of PlanRevoke.
type RevokeInput struct {
	ID       string `json:"id"       cli:"arg"        jsonschema:"such as plan-1"`
	Feedback string `json:"feedback" cli:"--feedback" help:"what went wrong, as TEXT"`
}

// PlanRevoke withdraws an approval.
func PlanRevoke() Op[RevokeInput, *state.Request] {
	return Define(Spec{Name: "plan_revoke", For: Lead,
		About: "Stop a teammate who has gone off an approved plan, until you approve a new one."},
		func(ctx context.Context, c Caller, in RevokeInput) (*state.Request, error) {
			return flow.RevokePlan(ctx, c.Session, in.ID, in.Feedback)
		})
}
