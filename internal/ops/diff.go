package ops

import (
	"context"
	"slices"
	"strings"

	"teamctl/internal/team/branches"
	"teamctl/internal/team/state"
)

// TaskDiffInput is the input of TaskDiff.
type TaskDiffInput struct {
	ID    state.TaskID `json:"id"              cli:"arg"`
	Paths []string     `json:"paths,omitempty" cli:"arg"    jsonschema:"only these files or folders"`
	Stat  bool         `json:"stat,omitempty"  cli:"--stat" help:"list the files with their counts of lines, without the patch" jsonschema:"only list the files"`
}

// TaskDiff shows one task's changes.
func TaskDiff() Op[TaskDiffInput, *branches.TaskDiff] {
	return Define(Spec{Name: "task_diff", For: Members | Worker, Reads: true, About: "Show what one task has changed."},
		func(ctx context.Context, c Caller, in TaskDiffInput) (*branches.TaskDiff, error) {
			opts := branches.DiffOptions{Limit: branches.DiffForPeople}
			if in.Stat {
				opts.Limit = 0
			} else if c.Reader != nil {
				opts.Limit = branches.DiffForAgents
			}
			paths, err := c.paths(in.Paths...)
			if err != nil {
				return nil, err
			}
			for i, path := range paths {
				paths[i], _ = c.Here().Relative(path)
			}
			if len(paths) > 0 && !slices.Contains(paths, ".") {
				opts.Paths = func(file string) bool {
					return slices.ContainsFunc(paths, func(path string) bool { return strings.HasPrefix(file+"/", path+"/") })
				}
			}
			d, err := branches.Diff(ctx, c.Session, in.ID, opts)
			if err == nil && d.Cut {
				c.Notef("the patch is cut short; read it a file at a time with `teamctl task diff %d PATH`", in.ID)
			}
			return d, err
		})
}
