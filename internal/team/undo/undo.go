// Package undo takes landed tasks back. It only adds revert commits, which pass
// the check like any other work, and so never rewrites history. It works on a
// finished team as well as on a live one.
package undo

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"time"

	"teamctl/internal/fail"
	"teamctl/internal/git"
	"teamctl/internal/team/clone"
	"teamctl/internal/team/flow"
	"teamctl/internal/team/merge"
	"teamctl/internal/team/state"
	"teamctl/internal/words"
)

// Request says what to take back.
type Request struct {
	Tasks    []state.TaskID // none means all that the team has landed or gathered
	Feedback string         // opens the tasks again
	Alone    bool           // the tasks that were planned to follow them may stay
	DryRun   bool
	Progress func(string) // is told each step as it starts; may be nil
	Output   io.Writer    // gets the check's output; may be nil
}

// Result is what was taken back, or would be.
type Result struct {
	Team     state.Name       `json:"team"`
	Undone   []*Task          `json:"undone"` // the latest first
	Branches []*merge.Applied `json:"branches"`
	Push     []string         `json:"push"` // the commands that take it back on a remote that has the work
	DryRun   bool             `json:"dry_run"`
	Finished bool             `json:"-"` // the team is
}

// Task is one that was taken back.
type Task struct {
	ID       state.TaskID `json:"id"`
	Subject  string       `json:"subject"`
	Branch   git.Branch   `json:"branch"`
	Commit   git.Hash     `json:"commit,omitempty"`   // the revert; empty if none was made
	Already  bool         `json:"already"`            // the branch was without its work before
	Again    bool         `json:"again"`              // it is to be done again
	Reopened state.TaskID `json:"reopened,omitempty"` // as this task, if its team is live
}

// Undo takes tasks back, on each branch all of them or none.
func Undo(ctx context.Context, s merge.Session, r Request) (*Result, error) {
	if err := r.check(); err != nil {
		return nil, err
	}
	v, err := s.ReadAny(ctx)
	if err != nil {
		return nil, err
	}
	result := &Result{
		Team: v.Charter.Name, Undone: []*Task{}, Branches: []*merge.Applied{}, Push: []string{},
		DryRun: r.DryRun, Finished: v.Charter.Deleted(),
	}
	if result.Finished {
		s = withLastSettings{s}
	} else if _, me, err := s.ReadAsActor(ctx); err != nil {
		return nil, err
	} else if err := v.Charter.RequireLead(me, "undo a task"); err != nil {
		return nil, err
	}
	h, err := readHistory(ctx, s, v)
	if err != nil {
		return nil, err
	}
	h.reason = r.Feedback
	chosen, err := h.choose(ctx, r)
	if err != nil {
		return nil, err
	}
	for _, branch := range h.branchesOf(chosen) {
		applied, undone, err := h.takeBack(ctx, r, branch, chosen)
		if err != nil {
			return nil, err
		}
		if applied != nil {
			result.Branches = append(result.Branches, applied)
			result.Push = append(result.Push, h.pushCommands(ctx, branch, chosen)...)
		}
		result.Undone = append(result.Undone, undone...)
		// The branch has moved, so this must not be cut short.
		if err := h.record(context.WithoutCancel(ctx), r, undone); err != nil {
			return nil, err
		}
	}
	var workless []*Task
	for _, id := range chosen {
		if h.commitOf(id) == "" {
			workless = append(workless, &Task{ID: id, Subject: h.tasks[id].Subject, Already: true, Again: true})
		}
	}
	result.Undone = append(result.Undone, workless...)
	return result, h.record(ctx, r, workless)
}

// pushCommands names each remote that has the work which a branch has just lost, as the command that updates it.
func (h *history) pushCommands(ctx context.Context, branch git.Branch, chosen []state.TaskID) (commands []string) {
	remotes, _ := h.repo.RemoteNames(ctx) // it only adds to a message
	for _, remote := range remotes {
		tip, _ := h.repo.Resolve(ctx, "refs/remotes/"+remote+"/"+string(branch))
		isThere := func(w *piece) bool {
			has, _ := h.repo.IsAncestor(ctx, w.commit, tip)
			return w.isOf(chosen) && has
		}
		if tip != "" && slices.ContainsFunc(h.work, isThere) {
			commands = append(commands, words.Shell("git", "push", remote, string(branch)))
		}
	}
	return commands
}

func (r Request) check() error {
	if r.Feedback != "" && len(r.Tasks) == 0 {
		return fail.Usage.Errorf("--feedback needs the ID of a task").Hintf("see the tasks with `teamctl review`")
	}
	return state.CheckText("feedback", r.Feedback)
}

// command is the line that takes these tasks back as the request would.
func (r Request) command(team state.Name, ids []state.TaskID) string {
	command := []string{"teamctl", "undo"}
	for _, id := range slices.Sorted(slices.Values(ids)) {
		command = append(command, fmt.Sprint(id))
	}
	command = append(command, "--team", string(team))
	if r.Alone {
		command = append(command, "--alone")
	}
	if r.Feedback != "" {
		command = append(command, "--feedback", r.Feedback)
	}
	return words.Shell(command...)
}

// withLastSettings is a finished team with the check and the set-up that its run was given.
type withLastSettings struct{ merge.Session }

func (s withLastSettings) Local() (clone.Local, error) {
	local, err := s.Session.Local()
	if err != nil {
		return local, err
	}
	last, err := clone.EndedOverrides(s.Here(), s.Team())
	if err != nil {
		return local, err
	}
	return last.Over(local)
}

// takeBack reverts the chosen tasks that are on one branch. It applies nothing if that has none of their work.
func (h *history) takeBack(ctx context.Context, r Request, branch git.Branch, chosen []state.TaskID) (*merge.Applied, []*Task, error) {
	tip, err := h.repo.Resolve(ctx, string(branch.Ref()))
	if err != nil {
		return nil, nil, err
	}
	trial, err := h.revert(ctx, branch, tip, chosen, false)
	if err != nil {
		return nil, nil, err
	}
	var applied *merge.Applied
	if trial.tip != tip && !r.DryRun {
		makeReverts := func(ctx context.Context, onto git.Hash) (git.Hash, error) {
			if trial, err = h.revert(ctx, branch, onto, chosen, true); err != nil {
				return "", err
			}
			return trial.tip, trial.refusal(h)
		}
		change := merge.Change{
			What: "the revert of " + tasksNamed(chosen), Again: r.command(h.name, r.Tasks),
			Make: makeReverts, Progress: r.Progress, Output: r.Output,
		}
		if branch != h.v.Charter.Base {
			change.Branch = branch
		}
		if applied, err = merge.Apply(ctx, h.s, change); err != nil {
			return nil, nil, h.explainCheck(err, r, chosen)
		}
	}
	var undone []*Task
	for _, w := range slices.Backward(h.work) {
		for _, id := range w.tasks {
			isListed := slices.ContainsFunc(undone, func(t *Task) bool { return t.ID == id })
			if w.branch != branch || !slices.Contains(chosen, id) || isListed {
				continue
			}
			task := &Task{ID: id, Subject: h.tasks[id].Subject, Branch: branch, Already: trial.commits[id] == "", Again: r.Feedback != ""}
			if !r.DryRun {
				task.Commit = trial.commits[id]
			}
			undone = append(undone, task)
		}
	}
	return applied, undone, nil
}

// explainCheck names the later tasks, one of which may need what was to go.
func (h *history) explainCheck(err error, r Request, chosen []state.TaskID) error {
	later := h.laterThan(chosen)
	if !fail.CheckFailed.Is(err) || len(later) == 0 {
		return err
	}
	failure := fail.Explain(err)
	return failure.Hintf("nothing was changed. A later task may need what would go; take back those too with `%s`",
		r.command(h.name, slices.Concat(chosen, later)))
}

// record notes what has been taken back, and opens it again if there is feedback.
func (h *history) record(ctx context.Context, r Request, undone []*Task) error {
	if r.DryRun || len(undone) == 0 {
		return nil
	}
	var undos []clone.Undo
	reopened := map[state.TaskID]state.TaskID{}
	for _, task := range slices.Backward(undone) {
		u := clone.Undo{Team: h.v.Charter.ID, Task: task.ID, Branch: task.Branch, Commit: task.Commit, At: time.Now()}
		earlier := clone.UndoOf(h.undos, u.Team, u.Task)
		if earlier != nil && task.Already {
			u.Commit = earlier.Commit
			if earlier.Feedback == r.Feedback {
				task.Reopened = earlier.Reopened
				continue
			}
		}
		if original := h.tasks[task.ID]; r.Feedback != "" {
			u.Feedback, u.Subject, u.Issue, u.After = r.Feedback, original.Subject, original.Issue, original.After
			u.Size = original.Size
			u.Description = original.DescribeAgain(r.Feedback, h.commitOf(task.ID))
		}
		if r.Feedback != "" && !h.v.Charter.Deleted() {
			spec := flow.TaskSpec{Subject: u.Subject, Description: u.Description}
			for _, pattern := range h.tasks[task.ID].Owns {
				spec.Owns = append(spec.Owns, string(pattern))
			}
			for _, id := range u.After {
				spec.After = append(spec.After, cmp.Or(reopened[id], id))
			}
			added, err := flow.AddTask(ctx, h.s, spec)
			if err != nil {
				return err
			}
			u.Reopened, task.Reopened, reopened[task.ID] = added.ID, added.ID, added.ID
		}
		undos = append(undos, u)
	}
	return clone.RecordUndos(ctx, h.s.Here(), undos)
}

func tasksNamed(ids []state.TaskID) string {
	if len(ids) == 1 {
		return fmt.Sprint("task ", ids[0])
	}
	return "tasks " + words.Join(slices.Sorted(slices.Values(ids)))
}
