package authority

import (
	"slices"

	"teamctl/internal/fail"
	"teamctl/internal/team/state"
	"teamctl/internal/team/state/queue"
)

// holding lets any clone grant a member files and end its waits. Only the
// member's own says which task it holds and what it has handed over.
func (j *judge) holding(path string) error {
	name, err := j.memberOf(path)
	if err != nil {
		return err
	}
	old, now, err := versions[state.Holding](j, path)
	if err != nil {
		return err
	}
	old, now = orZero(old), orZero(now)
	if !same(old.Grants, now.Grants) && !slices.Contains(j.regranted, name) {
		j.regranted = append(j.regranted, name)
	}
	if !j.own(name) {
		return unless(old.Task == now.Task && old.Handed == now.Handed && old.Latest == now.Latest &&
			old.Completed == now.Completed && same(old.Left, now.Left),
			"changes the task or the work of %s, who is in another clone", name)
	}
	if now.Task == old.Task || now.Task == 0 {
		return nil
	}
	task, err := state.Tasks.Get(j.after, now.Task)
	return fail.First(err, unless(task != nil && task.Status == state.InProgress && task.Owner == name,
		"has %s hold task %d without claiming it", name, now.Task))
}

// queue lets any clone serve the line, but put only its own members into it.
func (j *judge) queue(path string) error {
	old, now, err := versions[queue.Record](j, path)
	if err = fail.First(err, placed(path == queue.Path, path)); err != nil {
		return err
	}
	for _, p := range orZero(now).Places {
		if p.Member == "" || j.own(p.Member) {
			continue
		}
		awaited := orZero(old).AwaitedBy(p.Member)
		if within(p.Files, awaited) {
			continue
		}
		if file, added, err := state.Example(p.Files.Region().Minus(awaited.Region().Fold())); added || err != nil {
			return fail.First(err, breach("has %s, who is in another clone, wait for %q", p.Member, file))
		}
	}
	return nil
}

// ownership refuses to take a file from a member of another clone, and to give
// one a second holder.
func (j *judge) ownership() error {
	for _, name := range j.regranted {
		m := j.after.Charter.Members[name]
		was := j.before.Charter.Members[name]
		if was == nil {
			was = &state.Member{Name: name}
		}
		had, err := j.before.Region(was)
		if err != nil {
			return err
		}
		has, err := j.after.Region(m)
		if err != nil {
			return err
		}
		old, _ := j.before.GrantsOf(was) // Region has read both
		now, _ := j.after.GrantsOf(m)
		if same(old, now) {
			continue
		}
		if !j.own(name) && !within(old, now) {
			if path, lost, err := state.Example(had.Minus(has)); lost || err != nil {
				return fail.First(err, breach("takes %q from %s, who is in another clone", path, name))
			}
		}
		if within(now, old) {
			continue
		}
		others, err := j.after.Holders(name)
		if err != nil {
			return err
		}
		// Most grants touch nobody, which is quicker to see than what exactly is new.
		clash, err := state.FirstClash(others, has)
		if clash != nil {
			clash, err = state.FirstClash(others, has.Minus(had))
		}
		if err != nil {
			return err
		}
		if clash != nil {
			return breach("gives %s the file %q, which %s holds", name, clash.Path, clash.Name)
		}
	}
	return nil
}

// within reports whether each of some grants is also one of all.
func within(some, all []state.Grant) bool {
	return state.Every(some, func(g state.Grant) bool {
		return slices.ContainsFunc(all, func(other state.Grant) bool { return same(g, other) })
	})
}
