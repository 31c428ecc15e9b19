package ops

import (
	"cmp"
	"context"

	"teamctl/internal/git"
	"teamctl/internal/team/merge"
	"teamctl/internal/team/state"
)

// MergeInput is the input of Merge.
type MergeInput struct {
	Tasks  []state.TaskID `json:"tasks,omitempty" cli:"arg" jsonschema:"land only these tasks, and what they were built on"`
	Into   git.Branch     `json:"into,omitempty"    cli:"--into"    help:"gather the work on BRANCH for a pull request, and leave the base alone" jsonschema:"gather it on this branch for a pull request instead"`
	Push   bool           `json:"push,omitempty"    cli:"--push"    help:"fetch first, and push the branch afterwards"`
	PR     bool           `json:"pr,omitempty" cli:"--pr" help:"gather and push the work, and open or update pull requests for it with gh"`
	DryRun bool           `json:"dry_run,omitempty" cli:"--dry-run" help:"merge and audit in memory, and say what would land; runs no check"`
	Landed []state.TaskID `json:"-"                 cli:"--landed"  help:"take the tasks with these IDS as landed, when their squash was edited past recognition"`
}

// Options is the input as package merge takes it.
func (in MergeInput) Options(c Caller) merge.Options {
	opts := merge.Options{Tasks: in.Tasks, Into: in.Into, Push: in.Push && !in.DryRun, PR: in.PR && !in.DryRun,
		DryRun: in.DryRun, Landed: in.Landed, Output: c.Output}
	if !in.DryRun {
		opts.Progress = c.Progress
	}
	return opts
}

// Merge lands finished work.
func Merge() Op[MergeInput, *merge.Report] {
	return Define(Spec{Name: "merge", For: Lead,
		About: "Land completed tasks on the base, after the check. What fails goes back to its author."},
		func(ctx context.Context, c Caller, in MergeInput) (*merge.Report, error) {
			report, err := merge.Run(ctx, c.Session, in.Options(c))
			if report == nil {
				return nil, err
			}
			return report, withResult(cmp.Or(err, report.Failure()))
		})
}
