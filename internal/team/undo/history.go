package undo

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"teamctl/internal/fail"
	"teamctl/internal/git"
	"teamctl/internal/team/branches"
	"teamctl/internal/team/clone"
	"teamctl/internal/team/merge"
	"teamctl/internal/team/state"
	"teamctl/internal/words"
)

// A piece is one change on a branch. It is usually one task's; tasks that could only land together share one.
type piece struct {
	branch       git.Branch
	onto, commit git.Hash
	tasks        []state.TaskID // a follow-up counts as the task that it mends
}

// history is what a team has landed or gathered.
type history struct {
	reason string // that the reverts give

	s     merge.Session
	v     *state.View
	repo  git.Repo
	name  state.Name // that finds the team tomorrow too
	tasks map[state.TaskID]*state.Task
	work  []*piece // the oldest first
	undos []clone.Undo

	gone       map[state.TaskID]bool // an earlier undo has taken it off its branch
	byHand     map[state.TaskID]bool // it has landed in no commit that is known
	awaitsBase map[state.TaskID]bool // the base lacks its work
}

func readHistory(ctx context.Context, s merge.Session, v *state.View) (*history, error) {
	h := &history{
		s: s, v: v, repo: s.Here().Repo(), name: s.Team(),
		tasks: map[state.TaskID]*state.Task{}, gone: map[state.TaskID]bool{}, byHand: map[state.TaskID]bool{},
		awaitsBase: map[state.TaskID]bool{},
	}
	all, err := v.AllTasks()
	if err != nil {
		return nil, err
	}
	for _, task := range all {
		h.tasks[task.ID] = task
	}
	for _, handover := range branches.ReadLandedWork(ctx, s, v).Unlanded {
		h.awaitsBase[handover.Task] = true
	}
	for _, task := range all {
		landings, err := v.LandingsOf(task.ID)
		if err != nil {
			return nil, err
		}
		for _, landing := range landings {
			if err := h.add(ctx, task.ID, landing); err != nil {
				return nil, err
			}
		}
	}
	if err := h.sort(ctx); err != nil {
		return nil, err
	}
	if h.undos, err = clone.Undos(s.Here()); err != nil {
		return nil, err
	}
	for _, w := range h.work {
		for _, id := range w.tasks {
			if u := clone.UndoOf(h.undos, v.Charter.ID, id); u != nil && u.Commit != "" {
				h.gone[id] = h.has(ctx, w.branch, u.Commit) && !h.hasReverted(ctx, w.branch, u.Commit)
			}
		}
	}
	return h, nil
}

func (h *history) original(id state.TaskID) state.TaskID {
	for h.tasks[id].Follows != 0 && h.tasks[id].Follows < id && h.tasks[h.tasks[id].Follows] != nil {
		id = h.tasks[id].Follows
	}
	return id
}

// has reports whether a branch has a commit. Either may be gone.
func (h *history) has(ctx context.Context, branch git.Branch, commit git.Hash) bool {
	tip, _ := h.repo.Resolve(ctx, string(branch.Ref()))
	if tip == "" {
		return false
	}
	has, _ := h.repo.IsAncestor(ctx, commit, tip)
	return has
}

// hasReverted reports whether a branch has taken a commit back, as the user may do with an undo.
func (h *history) hasReverted(ctx context.Context, branch git.Branch, commit git.Hash) bool {
	tip, err := h.repo.Resolve(ctx, string(branch.Ref()))
	return err == nil && h.repo.HasReverted(ctx, tip, commit)
}

func (h *history) add(ctx context.Context, id state.TaskID, landing state.Landing) error {
	awaitsBase := h.awaitsBase[id]
	id = h.original(id)
	if landing.Commit == "" {
		h.byHand[id] = true
		return nil
	}
	at := slices.IndexFunc(h.work, func(w *piece) bool { return w.commit == landing.Commit })
	if at >= 0 {
		if w := h.work[at]; !slices.Contains(w.tasks, id) {
			w.tasks = append(w.tasks, id)
		}
		return nil
	}
	w := &piece{branch: landing.Branch, onto: landing.Onto, commit: landing.Commit, tasks: []state.TaskID{id}}
	// What was gathered may have reached the base since, whole or squashed, and its branch have been deleted.
	if base := h.v.Charter.Base; w.branch != base && (!awaitsBase || !h.has(ctx, w.branch, w.commit)) {
		w.branch = base
	}
	h.work = append(h.work, w)
	return ctx.Err()
}

// sort puts the pieces in the order in which they were made.
func (h *history) sort(ctx context.Context) error {
	if len(h.work) == 0 {
		return nil
	}
	var commits []git.Hash
	for _, w := range h.work {
		commits = append(commits, w.commit)
	}
	order, err := h.repo.InOrder(ctx, commits)
	if err != nil {
		return fmt.Errorf("finding the commits of team %s: %w", h.name, err)
	}
	slices.SortStableFunc(h.work, func(a, b *piece) int {
		return cmp.Compare(slices.Index(order, a.commit), slices.Index(order, b.commit))
	})
	return nil
}

func (h *history) commitOf(id state.TaskID) git.Hash {
	for _, w := range h.work {
		if slices.Contains(w.tasks, id) {
			return w.commit
		}
	}
	return ""
}

// standing lists the tasks whose work is in place.
func (h *history) standing() (ids []state.TaskID) {
	for _, w := range h.work {
		for _, id := range w.tasks {
			if !h.gone[id] && !slices.Contains(ids, id) {
				ids = append(ids, id)
			}
		}
	}
	return ids
}

func (h *history) laterThan(chosen []state.TaskID) []state.TaskID {
	standing := h.standing()
	isChosen := func(id state.TaskID) bool { return slices.Contains(chosen, id) }
	return slices.DeleteFunc(standing[max(0, slices.IndexFunc(standing, isChosen)):], isChosen)
}

func (h *history) branchesOf(chosen []state.TaskID) (on []git.Branch) {
	for _, w := range slices.Backward(h.work) {
		if w.isOf(chosen) && !slices.Contains(on, w.branch) {
			on = append(on, w.branch)
		}
	}
	return on
}

func (w *piece) isOf(ids []state.TaskID) bool {
	return slices.ContainsFunc(w.tasks, func(id state.TaskID) bool { return slices.Contains(ids, id) })
}

// choose returns the tasks to take back, or a refusal that names all that must go with them.
func (h *history) choose(ctx context.Context, r Request) ([]state.TaskID, error) {
	var chosen []state.TaskID
	asked := r.Tasks
	if len(asked) == 0 {
		asked = slices.Concat(h.standing(), slices.Sorted(maps.Keys(h.byHand)))
	}
	if len(asked) == 0 {
		return nil, fail.NothingToUndo.Errorf("team %s has no work in place to take back", h.name).
			Hintf("see what it did with `teamctl review --team %s`", h.name)
	}
	for _, id := range asked {
		if err := h.requireLanded(id, r.Feedback != ""); err != nil {
			return nil, err
		}
		id = h.original(id)
		if !slices.Contains(chosen, id) {
			chosen = append(chosen, id)
		}
	}
	all, reasons, err := h.withWhatMustGo(ctx, chosen, r.Alone)
	switch {
	case err != nil:
		return nil, err
	case len(reasons) == 0:
		h.noteOpenFollowers(chosen)
		return chosen, nil
	}
	refusal := fail.UndoNeedsMore.Errorf("more must go with %s:\n  %s", tasksNamed(chosen), strings.Join(reasons, "\n  "))
	if _, binding, err := h.withWhatMustGo(ctx, chosen, true); err == nil && len(binding) == 0 {
		return nil, refusal.Hintf("nothing was changed; take them back together with `%s`, or keep the others with --alone",
			r.command(h.name, all))
	}
	return nil, refusal.Hintf("nothing was changed; take them back together with `%s`", r.command(h.name, all))
}

func (h *history) requireLanded(id state.TaskID, isToBeRedone bool) error {
	task, err := h.v.Task(id)
	switch {
	case err != nil:
		return err
	case h.byHand[h.original(id)]:
		return fail.NothingToUndo.Errorf("task %d reached %s in no commit that teamctl knows", id, h.v.Charter.Base).
			Hintf("see its changes with `teamctl task diff %d --team %s`, and take them back with git", id, h.name)
	case h.commitOf(h.original(id)) != "":
		return nil
	case isToBeRedone && h.v.Charter.Deleted(): // nothing else can open it again
		return nil
	}
	refusal := fail.NothingToUndo.Errorf("task %d is %s, and no work of it has landed", id, strings.ReplaceAll(string(task.Status), "_", " "))
	switch {
	case h.v.Charter.Deleted() || task.Status == state.Cancelled:
		return refusal.Hintf("see what has with `teamctl review --team %s`", h.name)
	case task.Open():
		return refusal.Hintf("drop it with `teamctl task cancel %d`, or change a requirement with `teamctl tell TEXT`", id)
	}
	return refusal.Hintf("send it back with `teamctl task reopen %d`", id)
}

// withWhatMustGo adds to some tasks those that cannot stay without them, each with its reason.
func (h *history) withWhatMustGo(ctx context.Context, chosen []state.TaskID, alone bool) (all []state.TaskID, reasons []string, err error) {
	all = slices.Clone(chosen)
	add := func(id state.TaskID, why string) {
		if !slices.Contains(all, id) && !h.gone[id] {
			all = append(all, id)
			reasons = append(reasons, fmt.Sprintf("task %s %s", h.tasks[id].Title(), why))
		}
	}
	for count := 0; count < len(all); {
		count = len(all)
		going := slices.DeleteFunc(slices.Clone(all), func(id state.TaskID) bool { return h.gone[id] })
		for _, w := range h.work {
			for _, id := range w.tasks {
				if w.isOf(going) {
					add(id, "landed in the same commit")
				} else if needed := h.plannedAfter(id, going); needed != 0 && !alone {
					add(id, fmt.Sprint("was built on task ", needed))
				}
			}
		}
		if count < len(all) {
			continue
		}
		if err := h.addClashes(ctx, all, add); err != nil {
			return nil, nil, err
		}
	}
	return all, reasons, nil
}

// plannedAfter returns one of some tasks that a task waited for, or zero.
func (h *history) plannedAfter(id state.TaskID, others []state.TaskID) state.TaskID {
	for _, before := range h.tasks[id].After {
		if h.tasks[before] != nil && slices.Contains(others, h.original(before)) {
			return h.original(before)
		}
	}
	return 0
}

// addClashes tries the reverts, and adds the next task that has changed a file in which one clashes.
func (h *history) addClashes(ctx context.Context, all []state.TaskID, add func(state.TaskID, string)) error {
	for _, branch := range h.branchesOf(all) {
		tip, err := h.repo.Resolve(ctx, string(branch.Ref()))
		if tip == "" {
			return fail.First(err, fail.NoBase.Errorf("the branch %s does not exist in this clone", branch).
				Hintf("create it with `git branch %s COMMIT`", branch))
		}
		trial, err := h.revert(ctx, branch, tip, all, false)
		if err != nil {
			return err
		}
		if trial.clashed == nil {
			continue
		}
		for _, w := range h.work[slices.Index(h.work, trial.clashed)+1:] {
			if w.branch != branch || w.isOf(all) || h.gone[w.tasks[0]] {
				continue
			}
			changed, err := h.repo.ChangedPaths(ctx, w.onto, w.commit)
			if err != nil {
				return err
			}
			if at := slices.IndexFunc(changed, func(path string) bool { return slices.Contains(trial.conflicts, path) }); at >= 0 {
				add(w.tasks[0], fmt.Sprintf("has changed %s since task %d", changed[at], trial.clashed.tasks[0]))
				return nil
			}
		}
		return trial.refusal(h)
	}
	return nil
}

// noteOpenFollowers names the open tasks that were to build on what goes.
func (h *history) noteOpenFollowers(chosen []state.TaskID) {
	var followers []state.TaskID
	for id, task := range h.tasks {
		if task.Open() && !h.v.Charter.Deleted() && h.plannedAfter(id, chosen) != 0 {
			followers = append(followers, id)
		}
	}
	if len(followers) > 0 {
		slices.Sort(followers)
		h.s.Notef("these open tasks build on what is taken back: %s; drop one with `teamctl task cancel ID`", words.Join(followers))
	}
}
