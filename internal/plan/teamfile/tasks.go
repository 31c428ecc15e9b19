package teamfile

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"teamctl/internal/team/flow"
	"teamctl/internal/team/state"
	"teamctl/internal/words"
	"teamctl/ownership"
)

// task is a task as it was written.
type task struct {
	id, subject, description, assign, forType word
	owns, after                               []word
	plan, completed                           bool
}

// label is what `after` calls task i: its id, or else its position.
func (r *reader) label(i int) string {
	return cmp.Or(foldLabel(r.tasks[i].id.text), strconv.Itoa(i+1))
}

func foldLabel(text string) string {
	return strings.ToLower(strings.TrimPrefix(strings.TrimSpace(text), "#"))
}

func (r *reader) checkTasks() {
	if len(r.tasks) > maxTasks {
		r.faultf(r.tasks[maxTasks].subject.place, "a team starts with at most %d tasks", maxTasks)
		return
	}
	numbers := map[string]state.TaskID{}
	for i, t := range r.tasks {
		if earlier := numbers[r.label(i)]; earlier != 0 {
			r.faultf(cmp.Or(t.id.place, t.subject.place), "the id %.60s is already taken at %s", r.label(i), r.tasks[earlier-1].subject.place)
		} else {
			numbers[r.label(i)] = state.TaskID(i + 1)
		}
	}
	for i := range r.tasks { // a position also names a task that has an id, unless an id took it
		if position := strconv.Itoa(i + 1); numbers[position] == 0 && !isNumber(r.label(i)) {
			numbers[position] = state.TaskID(i + 1)
		}
	}
	for _, t := range r.tasks {
		r.file.Spec.Tasks = append(r.file.Spec.Tasks, r.checkTask(t, numbers))
	}
	r.checkCycles()
}

func isNumber(text string) bool { return strings.Trim(text, "0123456789") == "" }

func (r *reader) checkTask(t *task, numbers map[string]state.TaskID) flow.TaskSpec {
	spec := flow.TaskSpec{
		Subject: strings.TrimSpace(t.subject.text), Description: t.description.text, Owns: textsOf(t.owns), Plan: t.plan, Completed: t.completed,
	}
	if spec.Subject == "" {
		r.faultf(t.subject.place, "this task has no subject")
	} else {
		r.check(t.subject.place, spec.Check())
	}
	owns := slices.Clone(t.owns)
	for _, text := range ownership.ReadDescription(spec.Description, spec.Owns).Specs {
		if !slices.Contains(spec.Owns, text) {
			owns = append(owns, word{t.description.place, text})
		}
	}
	r.parseOwns(owns)
	for _, w := range t.after {
		for label := range strings.SplitSeq(w.text, ",") {
			if id := numbers[foldLabel(label)]; id != 0 {
				spec.After = append(spec.After, id)
			} else {
				r.faultf(w.place, "after names %.60q, which is neither a task's id nor its position in the file", label)
			}
		}
	}
	if t.assign.text != "" {
		spec.Assign = r.checkAssignee(t.assign, len(owns) > 0)
	}
	if t.forType.text != "" {
		kind, err := state.ParseMemberType(t.forType.text)
		spec.For = string(kind)
		if r.check(t.forType.place, err) && !slices.ContainsFunc(r.members, func(m *member) bool { return m.kind.text == spec.For }) {
			r.faultf(t.forType.place, "no member has the type %s, so nobody could claim this task", kind)
		}
		if t.assign.text != "" {
			r.faultf(t.forType.place, "a task has either assign or for, not both")
		}
	}
	return spec
}

func (r *reader) checkAssignee(assign word, hasFiles bool) string {
	name, err := state.ParseMemberName(assign.text)
	switch m := r.member(string(name)); {
	case !r.check(assign.place, err), string(name) == r.lead():
	case m == nil:
		names := []string{r.lead()}
		for _, m := range r.members {
			names = append(names, m.name.text)
		}
		r.faultf(assign.place, "assign names %s, who is not a member; the members are %s", name, words.Join(names))
	case m.readOnly && hasFiles:
		r.faultf(assign.place, "%s is read-only, and this task owns files", name)
	}
	return string(name)
}

// checkCycles reports the first cycle that each task leads into.
func (r *reader) checkCycles() {
	done, open := map[int]bool{}, map[int]bool{}
	var trail []string
	var walk func(i int)
	walk = func(i int) {
		open[i], trail = true, append(trail, r.label(i))
		for _, id := range r.file.Spec.Tasks[i].After {
			if next := int(id) - 1; open[next] && len(r.faults) <= maxShown {
				cycle := slices.Concat(trail[max(0, slices.Index(trail, r.label(next))):], []string{r.label(next)})
				r.faultf(r.tasks[i].after[0].place, "these tasks would wait for each other: %s", strings.Join(cycle, " → "))
			} else if !open[next] && !done[next] {
				walk(next)
			}
		}
		done[i], open[i], trail = true, false, trail[:len(trail)-1]
	}
	for i := range r.tasks {
		if !done[i] {
			walk(i)
		}
	}
}
