// Package planner has a read-only agent study the repository and turn a text, or
// a goal, into tasks. Its reading is kept in the git directory as a file that a
// person may edit, so that each text is paid for once. It needs no team.
package planner

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"teamctl/internal/agent/cli"
	"teamctl/internal/agent/supervise"
	"teamctl/internal/fail"
	"teamctl/internal/git"
	"teamctl/internal/plan/companion"
	"teamctl/internal/plan/planfile"
	"teamctl/internal/plan/planned"
	"teamctl/internal/safetext"
	"teamctl/internal/team/checkout"
	"teamctl/internal/team/state"
	"teamctl/worktree"
)

// maxSourceBytes leaves a model room to study the repository too.
const maxSourceBytes = 400 << 10

// Planner is an agent that can be asked for plans.
type Planner struct {
	checkout.Prospect
	Base   git.Hash // the commit to study
	Agent  cli.Agent
	Model  string
	Size   int              // how many teammates there may be; zero if that is open
	Copies companion.Copies // what the commit lacks of the files that go with the plan
}

// Read returns the tasks of a text. It asks the agent only about what has changed since the last time.
func (p *Planner) Read(ctx context.Context, text *planfile.Source, opts planfile.Options) (*planfile.Plan, Folder, error) {
	if len(text.Text) > maxSourceBytes {
		return nil, "", fail.TooLarge.Errorf("%s is over the planner's limit of %d KiB", text.Path, maxSourceBytes>>10).
			Hintf("split it, or have the rules read it with --as-written")
	}
	folder := folderFor(p.Checkout, opts.Origin)
	unlock, err := folder.lock(ctx)
	if err != nil {
		return nil, folder, err
	}
	defer unlock()
	plan, err := p.read(ctx, folder, planned.NewSource(text.Path, text.Text), opts)
	return plan, folder, err
}

func (p *Planner) read(ctx context.Context, folder Folder, source *planned.Source, opts planfile.Options) (*planfile.Plan, error) {
	plan, before, err := folder.load(source)
	reading := planned.FirstReading(source)
	switch {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return nil, err
	case before.Text == source.Text:
		p.Note("this has been planned already; edit the plan, or remove it to plan again: " + folder.File())
		return plan.Tasklist(source, opts)
	default:
		reading = planned.Reread(plan, before, source)
	}
	if reading.NeedsPlanner() {
		plan, err = p.ask(ctx, folder, reading, source, opts)
	} else {
		plan = reading.Kept()
	}
	if err != nil || plan == nil {
		return nil, err
	}
	if err := folder.save(plan, source); err != nil {
		return nil, err
	}
	p.noteKept(folder.File())
	return plan.Tasklist(source, opts)
}

func (p *Planner) noteKept(file string) {
	p.Note("the plan is kept; to change it, edit this file and run the same command: " + file)
}

// ask returns the agent's plan. That is nil if the agent has answered a goal with a checklist, which is then in the folder.
func (p *Planner) ask(
	ctx context.Context, folder Folder, reading *planned.Reading, source *planned.Source, opts planfile.Options,
) (*planned.Plan, error) {
	scratch, discard, err := p.workplace(ctx)
	if err != nil {
		return nil, err
	}
	defer discard()
	advisor := &supervise.Advisor{
		Role: "planner", Agent: p.Agent, Model: p.Model, Dir: scratch.Root, Settings: p.Settings,
		Ledger: folder.ledger(), Log: folder.log(), Note: p.Note,
	}
	switch {
	case source.IsGoal:
		p.Notef("%s is studying the repository, to write the plan", p.Agent.Name)
	case reading.IsPartial():
		p.Notef("%s is planning what has changed in %s", p.Agent.Name, source.Path)
	default:
		p.Notef("%s is reading %s and the repository, to make the tasks (--as-written makes them without a model)", p.Agent.Name, source.Path)
	}
	setting, err := p.setting(ctx, scratch, source, opts.Path)
	if err != nil {
		return nil, err
	}
	var plan *planned.Plan
	checklist := ""
	accept := func(answer string) (fault error) {
		plan, fault = reading.Accept(answer)
		// A command that is no model's CLI may know no JSON, and a goal has no lines to account for.
		if fault != nil && source.IsGoal && p.Agent.Templated() {
			checklist = asChecklist(answer, source.Text)
			if checklist != "" {
				return nil
			}
		}
		return fault
	}
	if _, err := advisor.Ask(ctx, supervise.Question{Prompt: reading.Prompt(setting), Schema: reading.Schema(), Accept: accept}); err != nil {
		return nil, err
	}
	if checklist != "" {
		p.noteKept(folder.checklist())
		return nil, folder.saveChecklist(checklist)
	}
	return plan, nil
}

// setting is what the planner is told of the run and the repository. home is the source's path in that, if it has one.
func (p *Planner) setting(ctx context.Context, scratch git.Checkout, source *planned.Source, home string) (planned.Setting, error) {
	files, err := scratch.Repo().FilesInHead(ctx, nil)
	check := p.Settings.Merge.Check
	setting := planned.Setting{Size: p.Size, Check: safetext.WithoutSecrets(check, check, nil), Path: home, Files: p.Copies.Places()}
	for _, file := range p.Copies {
		if file.IsPlan {
			setting.Path = file.To
		}
	}
	wanted := slices.Concat(companion.Cited(home, source.Text, files), p.Copies.Places())
	if source.IsGoal { // it says little of the project
		wanted = append(wanted, "README.md")
	}
	setting.Survey = planned.Survey{
		Files: files, Wanted: slices.DeleteFunc(wanted, func(file string) bool { return file == setting.Path }),
		Read: func(file string, limit int) (string, bool) {
			if file == home { // the prompt has it already, and this may be an older version
				return "", false
			}
			return companion.Text(scratch.Root, file, limit)
		},
	}
	return setting, err
}

// workplace makes the scratch worktree, which is all that keeps a custom agent from the user's files.
func (p *Planner) workplace(ctx context.Context) (scratch git.Checkout, discard func(), err error) {
	seat, err := checkout.DefaultPath(p, state.PlannerSeat)
	if err != nil {
		return scratch, nil, err
	}
	// A CLI that trusts the folder of all worktrees trusts this one too.
	beside := filepath.Dir(filepath.Dir(seat))
	if err := os.MkdirAll(beside, 0o777); err != nil {
		return scratch, nil, err
	}
	scratch, discard, err = worktree.ScratchIn(ctx, p.Checkout, beside, p.Base)
	if err != nil {
		return scratch, nil, err
	}
	if err := p.Copies.Write(scratch.Root); err != nil {
		discard()
		return scratch, nil, err
	}
	return scratch, discard, nil
}
