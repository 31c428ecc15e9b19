package mcp

import (
	"context"

	"teamctl/internal/team/flow"
	"teamctl/internal/team/lifecycle"
	"teamctl/internal/team/state"
)

type assignInput struct {
	Task     state.TaskID `json:"id" jsonschema:"the task's number"`
	To       string       `json:"to,omitempty" jsonschema:"a member's name"`
	For      string       `json:"for,omitempty" jsonschema:"or a type of member"`
	Contract string       `json:"contract,omitempty" jsonschema:"the interface that the work must meet"`
}

type cancelInput struct {
	Task   state.TaskID `json:"id" jsonschema:"the task's number"`
	Reason string       `json:"reason,omitempty"`
}

type approveInput struct {
	ID       string `json:"id" jsonschema:"the request's ID, such as plan-1"`
	Feedback string `json:"feedback,omitempty"`
}

type rejectInput struct {
	ID       string `json:"id" jsonschema:"the request's ID, such as plan-1"`
	Feedback string `json:"feedback" jsonschema:"what to change"`
}

type shutdownRequestInput struct {
	To     string `json:"to,omitempty" jsonschema:"names with commas between; leave it out for every teammate"`
	Reason string `json:"reason,omitempty"`
}

func (s *server) addLeadTools() {
	add(s, "task_assign", writes, "Reserve a task for a member or a type of member, taking it from its holder if it has one.",
		func(ctx context.Context, in assignInput) (*state.Task, error) {
			return flow.Assign(ctx, s.session, in.Task, flow.Assignment{To: in.To, For: in.For, Contract: in.Contract})
		})
	add(s, "task_cancel", writes, "Close a task without completing it. Its commits are kept.",
		func(ctx context.Context, in cancelInput) (*state.Finished, error) {
			return flow.Cancel(ctx, s.session, in.Task, in.Reason, false)
		})
	add(s, "approve", writes, "Approve a teammate's plan.",
		func(ctx context.Context, in approveInput) (*flow.PlanVerdict, error) {
			return flow.ApprovePlan(ctx, s.session, in.ID, in.Feedback)
		})
	add(s, "reject", writes, "Send a plan back with feedback. The second rejection makes the task yours.",
		func(ctx context.Context, in rejectInput) (*flow.PlanVerdict, error) {
			return flow.RejectPlan(ctx, s.session, in.ID, in.Feedback)
		})
	add(s, "plan_revoke", writes, "Stop a teammate who has gone off an approved plan, until you approve a new one.",
		func(ctx context.Context, in rejectInput) (*state.Request, error) {
			return flow.RevokePlan(ctx, s.session, in.ID, in.Feedback)
		})
	add(s, "shutdown_request", writes, "Ask teammates to shut down. Each answers by mail.",
		func(ctx context.Context, in shutdownRequestInput) ([]*state.Request, error) {
			return lifecycle.RequestShutdown(ctx, s.session, state.SplitList(in.To), in.Reason)
		})
}
