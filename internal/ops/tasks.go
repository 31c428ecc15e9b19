package ops

import (
	"context"

	"teamctl/internal/team/flow"
	"teamctl/internal/team/insight"
	"teamctl/internal/team/state"
)

// TaskAddInput is the input of TaskAdd.
type TaskAddInput struct {
	Subject     string         `json:"subject"               cli:"arg"              jsonschema:"one line"`
	Description string         `json:"description,omitempty" cli:"--description -d" text:"file" help:"what to do; a \"File ownership:\" line in the TEXT gives the task those files" jsonschema:"what is required, and the interface to meet"`
	Owns        []string       `json:"owns,omitempty"        cli:"--owns"           help:"the GLOBS that its holder may commit; a leading ! excludes" jsonschema:"the files it may change, as patterns such as src/api/** or !**/*_test.go"`
	After       []state.TaskID `json:"after,omitempty"       cli:"--after"          help:"the IDS of tasks that must end first" jsonschema:"tasks that must be completed first"`
	Plan        bool           `json:"plan,omitempty"        cli:"--plan"           help:"nothing may change until the lead approves a plan" jsonschema:"require an approved plan first"`
	Assign      string         `json:"assign,omitempty"      cli:"--assign"         help:"reserve it for member NAME, and tell them" jsonschema:"the member it is reserved for"`
	For         string         `json:"for,omitempty"         cli:"--for"            help:"reserve it for members of this TYPE" jsonschema:"or the type of member"`
}

// TaskAdd adds a task.
func TaskAdd() Op[TaskAddInput, *flow.PlannedTask] {
	return Define(Spec{Name: "task_add", For: Members, About: "Add a task. Give tasks that run side by side separate files."},
		func(ctx context.Context, c Caller, in TaskAddInput) (*flow.PlannedTask, error) {
			return flow.AddTask(ctx, c.Session, flow.TaskSpec{
				Subject: in.Subject, Description: in.Description, Owns: in.Owns, After: in.After, Plan: in.Plan, Assign: in.Assign, For: in.For,
			})
		})
}

// TaskEditInput is the input of TaskEdit. What is nil stays as it is.
type TaskEditInput struct {
	ID          state.TaskID    `json:"id"                    cli:"arg"`
	Subject     *string         `json:"subject,omitempty"     cli:"--subject"        help:"the new subject TEXT"`
	Description *string         `json:"description,omitempty" cli:"--description -d" text:"file" help:"what to do; a \"File ownership:\" line in the TEXT gives the task those files"`
	Owns        *[]string       `json:"owns,omitempty"        cli:"--owns"           help:"the GLOBS that its holder may commit; a leading ! excludes"`
	After       *[]state.TaskID `json:"after,omitempty"       cli:"--after"          help:"the IDS of tasks that must end first"`
	Plan        *bool           `json:"plan,omitempty"        cli:"--plan"           help:"nothing may change until the lead approves a plan"`
}

// TaskEdit changes an open task.
func TaskEdit() Op[TaskEditInput, *flow.PlannedTask] {
	return Define(Spec{Name: "task_edit", For: Lead, About: "Change an open task. Each field given replaces the old one."},
		func(ctx context.Context, c Caller, in TaskEditInput) (*flow.PlannedTask, error) {
			return flow.EditTask(ctx, c.Session, in.ID,
				flow.TaskEdit{Subject: in.Subject, Description: in.Description, Owns: in.Owns, After: in.After, Plan: in.Plan})
		})
}

// AssignInput is the input of TaskAssign.
type AssignInput struct {
	ID       state.TaskID `json:"id"                 cli:"arg"`
	To       string       `json:"to,omitempty"       cli:"arg"        jsonschema:"a member's name"`
	For      string       `json:"for,omitempty"      cli:"--for"      help:"reserve it for members of this TYPE" jsonschema:"or a type of member"`
	Contract string       `json:"contract,omitempty" cli:"--contract" help:"the interface that the work must meet, as TEXT" jsonschema:"the interface that the work must meet"`
	Force    bool         `json:"-"                  cli:"--force"    help:"if its holder has unsaved work, save a copy under a ref and go on"`
}

// TaskAssign reserves a task.
func TaskAssign() Op[AssignInput, *state.Task] {
	return Define(Spec{Name: "task_assign", For: Lead, About: "Reserve a task for a member or a type, taking it from any holder."},
		func(ctx context.Context, c Caller, in AssignInput) (*state.Task, error) {
			return flow.Assign(ctx, c.Session, in.ID, flow.Assignment{To: in.To, For: in.For, Contract: in.Contract, Force: in.Force})
		})
}

// ReleaseInput is the input of TaskRelease.
type ReleaseInput struct {
	ID    state.TaskID `json:"id,omitempty" cli:"arg"     jsonschema:"leave it out for your own"`
	Note  string       `json:"note"         cli:"--note"  help:"what is done and what is not, as TEXT" jsonschema:"what is done and what is not"`
	Force bool         `json:"-"            cli:"--force" help:"if its holder has unsaved work, save a copy under a ref and go on"`
}

// TaskRelease hands a task back.
func TaskRelease() Op[ReleaseInput, *state.Task] {
	return Define(Spec{Name: "task_release", For: Members,
		About: "Hand a task back unfinished. Its commits and your note pass to its next holder."},
		func(ctx context.Context, c Caller, in ReleaseInput) (*state.Task, error) {
			return flow.Release(ctx, c.Session, in.ID, in.Note, in.Force)
		})
}

// CancelInput is the input of TaskCancel.
type CancelInput struct {
	ID     state.TaskID `json:"id"               cli:"arg"`
	Reason string       `json:"reason,omitempty" cli:"--reason" help:"why, as TEXT for its owner"`
	Force  bool         `json:"-"                cli:"--force"  help:"if its holder has unsaved work, save a copy under a ref and go on"`
}

// TaskCancel closes a task.
func TaskCancel() Op[CancelInput, *state.Finished] {
	return Define(Spec{Name: "task_cancel", For: Lead, About: "Close a task without completing it. Its commits are kept."},
		func(ctx context.Context, c Caller, in CancelInput) (*state.Finished, error) {
			return flow.Cancel(ctx, c.Session, in.ID, in.Reason, in.Force)
		})
}

// ReopenInput is the input of TaskReopen.
type ReopenInput struct {
	ID       state.TaskID `json:"id"       cli:"arg"`
	Feedback string       `json:"feedback" cli:"--feedback" text:"file" help:"what must change, as TEXT" jsonschema:"what must change"`
}

// TaskReopen returns the follow-up task.
func TaskReopen() Op[ReopenInput, *state.Task] {
	return Define(Spec{Name: "task_reopen", For: Lead, About: "Send completed work back to its author, as a follow-up task."},
		func(ctx context.Context, c Caller, in ReopenInput) (*state.Task, error) {
			return flow.Reopen(ctx, c.Session, in.ID, in.Feedback)
		})
}

// ClaimInput is the input of Claim.
type ClaimInput struct {
	ID state.TaskID `json:"id,omitempty" cli:"arg" jsonschema:"leave it out to take the first that you can"`
}

// Claim takes a task.
func Claim() Op[ClaimInput, *flow.Claimed] {
	return Define(Spec{Name: "claim", For: Members,
		About: "Take a task and its files, with the code it builds on. If awaits_plan is true, submit a plan before you change anything."},
		func(ctx context.Context, c Caller, in ClaimInput) (*flow.Claimed, error) {
			return flow.Claim(ctx, c.Session, in.ID)
		})
}

// DoneInput is the input of Done.
type DoneInput struct {
	ID       state.TaskID `json:"-"       cli:"arg"`
	Summary  string       `json:"summary"             cli:"--summary -m" text:"file" help:"what changed and what others need to know, as TEXT" jsonschema:"what changed, and what others need to know"`
	Commit   string       `json:"commit,omitempty" cli:"--commit" help:"first commit all your changes, with this MESSAGE" jsonschema:"commits all your changes first, with this message"`
	NoChange string       `json:"no_change,omitempty" cli:"--no-change" help:"the REASON why the task needs no change" jsonschema:"only if the task needs no change: why"`
	Because  string       `json:"because,omitempty" cli:"--because" help:"why the flagged changes are right, as TEXT" jsonschema:"only for flagged work: why it is right"`
}

// Done completes the caller's task.
func Done() Op[DoneInput, *flow.Outcome] {
	return Define(Spec{Name: "done", For: Members, About: "Commit your changes and complete your task. The result says what to do next."},
		func(ctx context.Context, c Caller, in DoneInput) (*flow.Outcome, error) {
			completion := flow.Completion{Summary: in.Summary, NoChange: in.NoChange, Because: in.Because}
			done, err := flow.CommitAndDone(ctx, c.Session, in.ID, in.Commit, completion)
			if err != nil {
				return nil, err
			}
			// A script that commits for itself also claims for itself.
			done.GoOn(ctx, c.Session, in.Commit != "" || c.Reader != nil)
			if done.Next != nil {
				done.Assignment, err = insight.Assignment(ctx, c.Session, c.Reader, false)
			}
			return done, err
		})
}
