package teamfile

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"strings"

	"teamctl/internal/git"
	"teamctl/internal/plan/planfile"
	"teamctl/internal/team"
)

// ReadPlan reads a plan of any format, a team file's tasks included, for the
// checkout that holds dir, which need have no team. The File is nil unless path
// is a team file. It fills in the options' Origin, Path and Files.
func ReadPlan(ctx context.Context, dir, path string, opts planfile.Options) (*planfile.Plan, *File, error) {
	here, err := git.Discover(dir)
	if err != nil {
		return nil, nil, err
	}
	if opts.Files, err = here.Repo().FilesInHead(ctx, []string{""}); err != nil {
		return nil, nil, err
	}
	if opts.Origin, err = filepath.Abs(planfile.Locate(path)); err != nil {
		return nil, nil, err
	}
	if path == "-" {
		opts.Origin = path
	} else if inRepository, inside := here.Relative(opts.Origin); inside { // the same in every checkout
		opts.Origin = inRepository
		// No worktree has an ignored plan, nor gets a copy of it.
		if ignored, _ := here.Repo().Ignores(ctx, inRepository); !ignored && !strings.HasPrefix(inRepository, ".git/") {
			opts.Path = inRepository
		}
	}
	plan, err := planfile.Read(path, opts)
	var file *File
	if errors.Is(err, planfile.ErrTeamFile) {
		plan, file, err = readAsPlan(ctx, dir, path, opts)
	}
	if faults, ok := errors.AsType[planfile.Faults](err); ok {
		err = faults.Explain()
	}
	return plan, file, err
}

func readAsPlan(ctx context.Context, dir, path string, opts planfile.Options) (*planfile.Plan, *File, error) {
	patterns, err := team.PatternsAt(ctx, dir)
	if err != nil {
		return nil, nil, err
	}
	r := &reader{patterns: patterns}
	file, err := r.read(path)
	if err != nil {
		return nil, nil, err
	}
	tasks := make([]planfile.Task, len(file.Spec.Tasks))
	for i, spec := range file.Spec.Tasks {
		at := r.tasks[i].subject.place
		tasks[i] = planfile.Task{Key: foldLabel(r.tasks[i].id.text), Place: planfile.Place{File: at.file, Line: at.line}}
		tasks[i].Subject, tasks[i].Description, tasks[i].Owns = spec.Subject, spec.Description, spec.Owns
		tasks[i].NeedsPlan, tasks[i].Assign, tasks[i].For, tasks[i].Finished = spec.Plan, spec.Assign, spec.For, spec.Completed
		for _, id := range spec.After {
			tasks[i].After = append(tasks[i].After, int(id)-1)
		}
	}
	plan, err := planfile.Of(cmp.Or(file.Spec.Name, strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))),
		planfile.TeamFile, tasks, opts)
	if err == nil {
		plan.Notes = append(plan.Notes, file.Notes...)
	}
	return plan, file, err
}
