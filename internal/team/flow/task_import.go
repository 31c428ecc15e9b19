package flow

import (
	"context"
	"slices"
	"strings"

	"teamctl/gitbus"
	"teamctl/internal/fail"
	"teamctl/internal/plan/planfile"
	"teamctl/internal/team"
	"teamctl/internal/team/state"
	"teamctl/internal/words"
	"teamctl/ownership"
)

// ImportSession is what an import asks of a team.Session.
type ImportSession interface {
	Session
	AsOperation(op func(t *state.Txn) error) func(*gitbus.Tx) error
	BulkPatternReader(ctx context.Context) *team.PatternReader
	Rehearse(ctx context.Context, op func(*gitbus.Tx) error) error
}

// Imported is what an import did, or would do.
type Imported struct {
	Name     string              `json:"name"`
	Format   planfile.Format     `json:"format"`
	Added    []*state.Task       `json:"added"`
	Existing []state.TaskID      `json:"existing"` // the tasks that an earlier import made
	Finished int                 `json:"finished"` // how many the file marks as done
	LeftOut  []planfile.Omission `json:"left_out"`
	Brief    string              `json:"brief"`
	DryRun   bool                `json:"dry_run"`

	// Of a planner's tasks that nobody has taken up: those that it has changed, and those that it has dropped.
	Reworded  []*state.Task  `json:"-"`
	Withdrawn []state.TaskID `json:"-"`

	notes []string
}

// DraftImport returns what a plan would add to a team that has no tasks and shares its files. It needs no team.
func DraftImport(plan *planfile.Plan, parse func(specs []string) (ownership.Set, error)) (*Imported, error) {
	if err := state.CheckText("brief", plan.Brief); err != nil {
		return nil, err
	}
	result := &Imported{
		Name: plan.Name, Format: plan.Format, Added: []*state.Task{}, Existing: []state.TaskID{},
		Finished: plan.Finished, LeftOut: state.OrEmpty(plan.LeftOut), Brief: plan.Brief, DryRun: true,
	}
	var faults planfile.Faults
	for i, from := range plan.Tasks {
		task := &state.Task{
			ID: state.TaskID(i + 1), Subject: from.Subject, Description: from.Description, Status: state.Pending, Plan: from.NeedsPlan,
			For: state.MemberType(from.For), Owner: state.MemberName(from.Assign), After: []state.TaskID{}, Issue: from.Issue,
			Size: state.Size(from.Size),
		}
		for _, at := range from.After {
			task.After = append(task.After, state.TaskID(at+1))
		}
		owns, err := parse(from.Owns)
		err = fail.First(err, TaskSpec{Subject: task.Subject, Description: task.Description}.Check())
		if err != nil {
			faults = append(faults, planfile.Fault{Place: from.Place, Text: err.Error()})
		}
		task.Owns, task.BlockedBy = state.OrEmpty(owns), task.After
		result.Added = append(result.Added, task)
	}
	return result, faults.Explain()
}

// OpenAfter returns the tasks that are open after the import, given those that were before.
func (r *Imported) OpenAfter(open []*state.Task) []*state.Task {
	var after []*state.Task
	for _, task := range open {
		if at := slices.IndexFunc(r.Reworded, func(other *state.Task) bool { return other.ID == task.ID }); at >= 0 {
			task = r.Reworded[at]
		}
		if !slices.Contains(r.Withdrawn, task.ID) {
			after = append(after, task)
		}
	}
	return append(after, r.Added...)
}

// HoldPaths gives the tasks of a draft the paths that they write in full, as a strict team does.
func (r *Imported) HoldPaths(plan *planfile.Plan) {
	for i, task := range r.Added {
		task.Owns = append(task.Owns, plan.Tasks[i].Paths...)
	}
}

// Import adds a plan's tasks and its brief to the team, in one commit. Tasks
// that an earlier import of the plan made are not made again, whatever has
// become of them. With dryRun it stores nothing. Only the lead may import.
func Import(ctx context.Context, s ImportSession, plan *planfile.Plan, dryRun bool) (*Imported, error) {
	patterns := s.BulkPatternReader(ctx)
	draft, err := DraftImport(plan, patterns.Parse)
	if err != nil {
		return nil, err
	}
	var result Imported
	op := func(t *state.Txn) error {
		if err := t.Charter.RequireLead(t.Me, "import a plan"); err != nil {
			return err
		}
		result = *draft
		result.Added, result.DryRun = []*state.Task{}, dryRun
		return result.store(t, plan, draft.Added)
	}
	if dryRun {
		err = s.Rehearse(ctx, s.AsOperation(op))
	} else {
		err = s.Decide(ctx, op)
	}
	if err != nil {
		return nil, err
	}
	for _, id := range result.Withdrawn {
		if dryRun {
			break
		}
		if _, err := Cancel(ctx, s, id, "It is no longer in the plan.", false); err != nil {
			return nil, err
		}
	}
	if len(result.Added) > 0 {
		patterns.Report()
	}
	for _, note := range result.notes {
		s.Notef("%s", note)
	}
	noted := map[state.MemberType]bool{}
	for _, task := range result.Added {
		if !noted[task.For] && !dryRun {
			noted[task.For] = true
			noteUnclaimable(ctx, s, task)
		}
	}
	return &result, nil
}

func (r *Imported) store(t *state.Txn, plan *planfile.Plan, drafts []*state.Task) error {
	record, err := ImportsOf(t.View, plan.Origin)
	if err != nil {
		return err
	}
	before := len(record.Tasks)
	open, err := state.Tasks.OpenNumbers(t.View)
	if err != nil {
		return err
	}
	ids, err := r.recognise(t, record, plan, open)
	if err != nil {
		return err
	}
	isNew := func(id state.TaskID) bool { return len(r.Added) > 0 && id >= r.Added[0].ID }
	longer := map[state.TaskID][]state.TaskID{} // what earlier tasks have come to wait for
	for i, draft := range drafts {
		task := *draft
		task.After, task.BlockedBy, task.Owner = []state.TaskID{}, []state.TaskID{}, ""
		for _, at := range draft.After {
			task.After = append(task.After, ids[at-1])
		}
		slices.Sort(task.After)
		if ids[i] != 0 {
			r.Existing = append(r.Existing, ids[i])
			if added := slices.DeleteFunc(task.After, func(id state.TaskID) bool { return !isNew(id) }); len(added) > 0 {
				longer[ids[i]] = added
			}
			continue
		}
		if !t.Charter.Shares() {
			task.Owns = state.OrEmpty(slices.Concat(task.Owns, plan.Tasks[i].Paths))
		}
		for _, id := range task.After {
			if _, blocks := slices.BinarySearch(open, id); blocks || isNew(id) {
				task.BlockedBy = append(task.BlockedBy, id)
			}
		}
		if err := CreateTask(t, &task, r.assignee(t, plan.Tasks[i])); err != nil {
			return err
		}
		ids[i], r.Added = task.ID, append(r.Added, &task)
		record.Tasks = append(record.Tasks, ImportedItem{task.ID, plan.Tasks[i].Identity})
	}
	if err := r.lengthen(t, longer); err != nil {
		return err
	}
	briefed, err := storeBrief(t, planfile.Digest(plan.Origin), plan, ids)
	if err != nil || !briefed && len(record.Tasks) == before && len(r.Reworded) == 0 {
		return err
	}
	state.Put(t, importPath(plan.Origin), record)
	t.Describe(state.EventImport, "import %s from %s", words.Count(len(r.Added), "task"), plan.Name)
	return t.WakeWaiting()
}

// assignee returns the member that a team file reserves a task for, if this team has it.
func (r *Imported) assignee(t *state.Txn, task planfile.Task) string {
	if task.Assign == "" {
		return ""
	}
	if _, err := t.Charter.FindActive(task.Assign); err != nil {
		note := task.Assign + " is not on this team, so anyone may claim the tasks that were meant for that member"
		if !slices.Contains(r.notes, note) {
			r.notes = append(r.notes, note)
		}
		return ""
	}
	return task.Assign
}

// lengthen makes earlier tasks that are still pending wait for new ones that the plan puts before them.
func (r *Imported) lengthen(t *state.Txn, longer map[state.TaskID][]state.TaskID) error {
	if len(longer) == 0 {
		return nil
	}
	open, err := t.OpenTasks()
	if err != nil {
		return err
	}
	after := map[state.TaskID][]state.TaskID{}
	var changed []*state.Task
	var left []string
	for _, task := range open {
		switch added := longer[task.ID]; {
		case len(added) == 0:
		case task.Status != state.Pending || len(task.After)+len(added) > state.MaxDependencies:
			left = append(left, words.Join([]state.TaskID{task.ID}))
		default:
			task.After, changed = slices.Concat(task.After, added), append(changed, task)
		}
		after[task.ID] = task.After
	}
	// The team's own order may have come to differ from the file's.
	cyclic := hasCycle(after)
	for _, task := range changed {
		if cyclic {
			left = append(left, words.Join([]state.TaskID{task.ID}))
		} else {
			state.Tasks.Put(t, task)
			t.AboutTask(task.ID)
		}
	}
	if len(left) > 0 {
		r.notes = append(r.notes, "the plan puts new tasks before these, which have begun or cannot wait for more, "+
			"and do not wait for them: "+words.Some(left))
	}
	return nil
}

func hasCycle(after map[state.TaskID][]state.TaskID) bool {
	entered, cleared := map[state.TaskID]bool{}, map[state.TaskID]bool{}
	var loops func(id state.TaskID) bool
	loops = func(id state.TaskID) bool {
		if entered[id] {
			return !cleared[id]
		}
		entered[id] = true
		cleared[id] = !slices.ContainsFunc(after[id], loops)
		return !cleared[id]
	}
	for id := range after {
		if loops(id) {
			return true
		}
	}
	return false
}

// storeBrief puts a plan's brief first, and reports whether that changed anything.
func storeBrief(t *state.Txn, digest string, plan *planfile.Plan, ids []state.TaskID) (bool, error) {
	const most = 8
	briefs, err := t.Briefs()
	if err != nil || len(ids) == 0 {
		return false, err
	}
	brief := state.Brief{Plan: digest, Name: plan.Name, Text: plan.Brief, Purpose: plan.Purpose, First: slices.Min(ids), Last: slices.Max(ids)}
	isOfPlan := func(id state.TaskID) bool { return brief.First <= id && id <= brief.Last }
	at := slices.IndexFunc(briefs, func(b state.Brief) bool { return b.Plan == digest })
	if at >= 0 {
		if briefs[at].Text == brief.Text && briefs[at].Last >= brief.Last {
			return false, nil
		}
		brief.First, briefs = min(brief.First, briefs[at].First), slices.Delete(briefs, at, at+1)
	} else if open, err := state.Tasks.OpenNumbers(t.View); err != nil || !slices.ContainsFunc(open, isOfPlan) {
		return false, err // it has been done
	}
	if strings.TrimSpace(brief.Text) != "" {
		briefs = slices.Insert(briefs, 0, brief)
	} else if at < 0 {
		return false, nil
	}
	state.Put(t, state.BriefsPath, &state.Briefs{Briefs: briefs[:min(len(briefs), most)]})
	return true, nil
}
