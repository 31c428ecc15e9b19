package merge

import (
	"context"
	"maps"
	"slices"

	"teamctl/internal/fail"
	"teamctl/internal/git"
	"teamctl/internal/team/branches"
	"teamctl/internal/team/state"
)

// recognise closes the work that reached the base some other way: by a pull
// request, by hand, or in a merge that was interrupted.
func (m *merger) recognise(ctx context.Context) error {
	var vouched []git.Hash
	for _, id := range m.opts.Landed {
		own, err := m.v.HandoversOf(id)
		if len(own) == 0 {
			return fail.First(err, nothingToLand(id))
		}
		vouched = append(vouched, state.CommitsOf(own)...)
	}
	if m.vouch != nil {
		merged, err := m.vouch(ctx)
		if err != nil {
			return err
		}
		vouched = append(vouched, merged...)
	}
	mark, err := m.v.Landed()
	if err != nil {
		return err
	}
	m.mark = mark.Tip
	found, err := branches.FindLanded(ctx, m.s, m.v, m.base, vouched...)
	if found == nil {
		return err
	}
	m.mark = found.Tip
	work, err := state.Collect(state.Handovers.Each(m.v, found.Handovers))
	if err != nil {
		return err
	}
	m.in.add(work)
	for _, h := range work {
		landing := &Landing{Task: h.Task, Subject: firstLine(h.Summary), Author: h.Member, With: []state.TaskID{}}
		landing.Outcome = FateRecognised
		if task, _ := state.Tasks.Get(m.v, h.Task); task != nil {
			landing.Subject = task.Subject
		}
		if h.Task == 0 || !slices.ContainsFunc(m.Work, func(l *Landing) bool { return l.Task == h.Task }) {
			m.Work = append(m.Work, landing)
		}
	}
	if m.opts.DryRun {
		return nil
	}
	if err := m.record(ctx, found); err != nil {
		return err
	}
	for _, landing := range m.Work {
		m.opts.tell(eventOf(landing, m.v.Charter.Base, m.base))
	}
	return nil
}

// record closes work that the base has. A teammate may have noticed some of it
// first, and then the rest is looked for again.
func (m *merger) record(ctx context.Context, found *branches.Arrival) error {
	for tries := 3; ; tries-- {
		m.mark = found.Tip
		landings := found.Landings
		if err := branches.RecordLanded(ctx, m.s, found); !fail.LandingRaced.Is(err) || tries == 0 {
			return err
		}
		v, err := m.s.ReadLocal(ctx)
		if err != nil {
			return err
		}
		mark, err := v.Landed()
		if err != nil {
			return err
		}
		m.mark = mark.Tip
		if found, err = branches.FindLanded(ctx, m.s, v, found.Base, found.Tip); found == nil {
			return err
		}
		maps.Copy(found.Landings, landings)
	}
}
