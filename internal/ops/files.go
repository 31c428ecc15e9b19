package ops

import (
	"context"

	"teamctl/internal/team/flow"
	"teamctl/internal/team/guard"
	"teamctl/internal/team/state"
)

// TakeInput is the input of OwnTake.
type TakeInput struct {
	Patterns []string `json:"patterns" cli:"arg" jsonschema:"paths or globs from the repository's root"`
	Refuse   bool     `json:"-"` // do not queue, as on the command line without --queue
}

// OwnTake takes files outside the caller's task.
func OwnTake() Op[TakeInput, *flow.Moved] {
	return Define(Spec{Name: "own_take", For: Lead | Writer | Worker, Covers: []string{"own take --queue"},
		About: "Take files outside your task, until your next done. You are queued for any that are held, and told when they are yours."},
		func(ctx context.Context, c Caller, in TakeInput) (*flow.Moved, error) {
			if in.Refuse {
				return flow.Take(ctx, c.Session, in.Patterns)
			}
			return flow.TakeOrQueue(ctx, c.Session, in.Patterns)
		})
}

// ReleaseFilesInput is the input of OwnRelease.
type ReleaseFilesInput struct {
	Patterns []string `json:"patterns" cli:"arg"`
}

// OwnRelease lets go of files early.
func OwnRelease() Op[ReleaseFilesInput, *flow.Released] {
	return Define(Spec{Name: "own_release", For: Lead | Writer | Worker,
		About: "Let go of files, with your commits to them, or leave their queue."},
		func(ctx context.Context, c Caller, in ReleaseFilesInput) (*flow.Released, error) {
			return flow.ReleaseFiles(ctx, c.Session, in.Patterns)
		})
}

// GiveInput is the input of OwnGive.
type GiveInput struct {
	Patterns []string `json:"patterns" cli:"arg"`
	To       string   `json:"to"       cli:"arg" jsonschema:"a member's name"`
}

// OwnGive moves files to another member.
func OwnGive() Op[GiveInput, *flow.Moved] {
	return Define(Spec{Name: "own_give", For: Lead, About: "Move files to a member, with their commits."},
		func(ctx context.Context, c Caller, in GiveInput) (*flow.Moved, error) {
			return flow.Give(ctx, c.Session, in.Patterns, in.To)
		})
}

// AbsorbInput is the input of OwnAbsorb.
type AbsorbInput struct {
	Patterns []string `json:"patterns" cli:"arg"`
}

// OwnAbsorb makes files the lead's.
func OwnAbsorb() Op[AbsorbInput, *flow.Moved] {
	return Define(Spec{Name: "own_absorb", For: Lead, About: "Make files yours, whoever holds them."},
		func(ctx context.Context, c Caller, in AbsorbInput) (*flow.Moved, error) {
			return flow.Absorb(ctx, c.Session, in.Patterns)
		})
}

// CheckInput is the input of Check.
type CheckInput struct {
	Paths []string `json:"paths" cli:"arg" jsonschema:"files or folders"`
}

// Check says of each file whether the caller may change it. With none, it judges what is staged.
func Check() Op[CheckInput, []state.Verdict] {
	return Define(Spec{Name: "check", For: Members | Worker, Reads: true, Covers: []string{"own who"},
		About: "Ask whether you may change files, and who holds them."},
		func(ctx context.Context, c Caller, in CheckInput) (verdicts []state.Verdict, err error) {
			files, err := c.paths(in.Paths...)
			var refusal error
			switch {
			case err != nil:
			case len(files) == 0:
				verdicts, refusal, err = guard.CheckStaged(ctx, c.Session)
			default:
				verdicts, refusal, err = guard.CheckFiles(ctx, c.Session, files)
			}
			if err != nil {
				return nil, err
			}
			return verdicts, withResult(refusal)
		})
}
