package mcp

import (
	"context"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"teamctl/internal/git"
	"teamctl/internal/team/flow"
	"teamctl/internal/team/insight"
	"teamctl/internal/team/lifecycle"
	"teamctl/internal/team/state"
)

type addTaskInput struct {
	Subject     string         `json:"subject" jsonschema:"one line"`
	Description string         `json:"description,omitempty" jsonschema:"what is required, and the interface to meet"`
	Owns        []string       `json:"owns,omitempty" jsonschema:"the files it may change, as patterns such as src/api/** or !**/*_test.go"`
	After       []state.TaskID `json:"after,omitempty" jsonschema:"tasks that must be completed first"`
	Plan        bool           `json:"plan,omitempty" jsonschema:"nothing may change until the lead approves a plan"`
	Assign      string         `json:"assign,omitempty" jsonschema:"the member it is reserved for"`
	For         string         `json:"for,omitempty" jsonschema:"the type of member it is reserved for"`
}

type claimInput struct {
	Task state.TaskID `json:"id,omitempty" jsonschema:"a task's number; leave it out to take the first that you can"`
}

type commitInput struct {
	Message string   `json:"message" jsonschema:"such as: feat: list users"`
	Paths   []string `json:"paths,omitempty" jsonschema:"files or folders; leave it out for all that changed"`
}

type committed struct {
	Commit git.Hash `json:"id"`
}

type doneInput struct {
	Summary string `json:"summary" jsonschema:"what changed, and what others need to know"`
}

type releaseInput struct {
	Task state.TaskID `json:"id,omitempty" jsonschema:"the task's number; leave it out for your own"`
	Note string       `json:"note" jsonschema:"what is done and what is not"`
}

// addWorkTools offers what every member does. The lead, too, can hold a task.
func (s *server) addWorkTools() {
	addText(s, "prime", reads, "Learn who you are, your task and files, what waits on you, and the rules.",
		func(ctx context.Context, _ none) (*sdk.CallToolResult, error) {
			briefing, err := insight.Prime(ctx, s.session)
			return text(briefing), err
		})
	add(s, "status", reads, "List the members, the open tasks and the open requests.",
		func(ctx context.Context, _ none) (*insight.Status, error) { return insight.ReadStatus(ctx, s.session) })
	add(s, "task_add", writes, "Add a task. Give tasks that run side by side separate files.",
		func(ctx context.Context, in addTaskInput) (*flow.PlannedTask, error) {
			return flow.AddTask(ctx, s.session, flow.TaskSpec{
				Subject: in.Subject, Description: in.Description, Owns: in.Owns, After: in.After, Plan: in.Plan, Assign: in.Assign, For: in.For,
			})
		})
	add(s, "claim", writes, "Take a task and its files, with the code it builds on. If awaits_plan is true, submit a plan before you change anything.",
		func(ctx context.Context, in claimInput) (*flow.Claimed, error) {
			return flow.Claim(ctx, s.session, in.Task)
		})
	add(s, "commit", writes, "Commit your changed files. It works where your sandbox keeps git from writing.",
		func(ctx context.Context, in commitInput) (committed, error) {
			hash, err := flow.Commit(ctx, s.session, in.Message, in.Paths)
			return committed{hash}, err
		})
	add(s, "done", writes, "Complete your task, once all is committed. It frees your files and reports to the lead.",
		func(ctx context.Context, in doneInput) (*state.Finished, error) {
			return flow.Done(ctx, s.session, 0, in.Summary)
		})
	add(s, "task_release", writes, "Hand a task back unfinished. Its commits and your note pass to whoever claims it next.",
		func(ctx context.Context, in releaseInput) (*state.Task, error) {
			return flow.Release(ctx, s.session, in.Task, in.Note, false)
		})
}

type planInput struct {
	Plan string `json:"plan" jsonschema:"the steps, the files and the risks"`
}

type shutdownApproveInput struct {
	ID      string `json:"id" jsonschema:"the request's ID, such as shutdown-3"`
	Pending string `json:"pending,omitempty" jsonschema:"what is left, if you are handing back an unfinished task"`
}

type shutdownRejectInput struct {
	ID     string `json:"id" jsonschema:"the request's ID, such as shutdown-3"`
	Reason string `json:"reason" jsonschema:"what cannot be interrupted"`
}

func (s *server) addTeammateTools() {
	add(s, "plan_submit", writes, "Ask the lead to approve your plan for your task. The verdict comes as mail.",
		func(ctx context.Context, in planInput) (*state.Request, error) {
			return flow.SubmitPlan(ctx, s.session, in.Plan)
		})
	add(s, "shutdown_approve", writes, "Agree to shut down, once all your work is committed. Then end your turn.",
		func(ctx context.Context, in shutdownApproveInput) (*state.Shutdown, error) {
			return lifecycle.ApproveShutdown(ctx, s.session, in.ID, in.Pending)
		})
	add(s, "shutdown_reject", writes, "Keep running, only in the middle of a critical operation.",
		func(ctx context.Context, in shutdownRejectInput) (*state.Shutdown, error) {
			return lifecycle.RejectShutdown(ctx, s.session, in.ID, in.Reason)
		})
}
