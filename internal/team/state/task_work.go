package state

import "slices"

// handoverSpan bounds the numbers of a task's handovers, so that finding them
// does not take reading everyone's. Zero is no bound: the first release sets none.
type handoverSpan struct {
	First HandoverID `toml:"first,omitzero"`
	End   HandoverID `toml:"end,omitzero"` // the first that is too late
}

func (s handoverSpan) has(id HandoverID) bool { return id >= s.First && (s.End == 0 || id < s.End) }

func (t *Txn) nextHandover() HandoverID {
	last, err := Handovers.last(t.View)
	t.Fail(err)
	return last + 1
}

// MarkClaimed notes that a task is claimed at this moment.
func (t *Txn) MarkClaimed(task *Task) {
	if task.ClaimedAt.IsZero() {
		task.Handovers.First = t.nextHandover()
	}
	task.ClaimedAt = t.Now
}

// HandoversOf lists a task's unlanded handovers; for zero, those without a task.
func (v *View) HandoversOf(id TaskID) ([]*Handover, error) {
	var span handoverSpan
	if task, _ := Tasks.Get(v, id); task != nil {
		span = task.Handovers
		if task.ClaimedAt.IsZero() {
			return nil, nil
		}
	}
	open, err := v.unlandedIn(span)
	return slices.DeleteFunc(open, func(h *Handover) bool { return h.Task != id }), err
}

// UnlandedSince lists the unlanded handovers from a number on.
func (v *View) UnlandedSince(first HandoverID) ([]*Handover, error) {
	return v.unlandedIn(handoverSpan{First: first})
}

func (v *View) unlandedIn(span handoverSpan) ([]*Handover, error) {
	numbers, err := Handovers.OpenNumbers(v)
	if err != nil {
		return nil, err
	}
	return Collect(Handovers.Each(v, slices.DeleteFunc(numbers, func(id HandoverID) bool { return !span.has(id) })))
}

// EveryHandoverOf lists a task's handovers, those that have landed or are parked too.
func (v *View) EveryHandoverOf(task *Task) ([]*Handover, error) {
	if task.ClaimedAt.IsZero() {
		return nil, nil
	}
	all, err := Handovers.between(v, task.Handovers.First, task.Handovers.End)
	return slices.DeleteFunc(all, func(h *Handover) bool { return h.Task != task.ID }), err
}
