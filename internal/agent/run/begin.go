package run

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"time"

	"teamctl/internal/fail"
	"teamctl/internal/team"
	"teamctl/internal/team/checkout"
	"teamctl/internal/team/clone"
	"teamctl/internal/team/flow"
	"teamctl/internal/team/lifecycle"
	"teamctl/internal/team/state"
)

// Limits say how long a run goes on.
type Limits struct {
	Deadline time.Time // zero for none
	// How long it waits for a person once nothing else can move: for the answer
	// to a question or a plan, and for anything else.
	Answer, Remedy time.Duration
}

// Carry does what is proposed, until all has landed, nothing more can, or ctx
// ends. Unless all has landed it leaves the team paused. With an error there is no summary.
func (p *Proposal) Carry(ctx context.Context, limits Limits, observer Observer) (*Summary, error) {
	began := time.Now()
	if p.New && p.Idle() && !p.over {
		return &Summary{Team: p.Team, Branch: p.Base, Landed: []Landed{}, Left: []Left{}, StoppedBy: Done}, nil
	}
	unlock, err := lock(ctx, p.Checkout, p.Team)
	if err != nil {
		return nil, err
	}
	defer unlock()
	end, err := clone.BeginRun(clone.StateDir(p.Checkout, p.Team))
	if err != nil {
		return nil, err
	}
	defer end()
	c := newConductor(p, limits, observer)
	p.opts.Notify = func(note string) { c.tell(Event{Kind: EventNote, Message: note}) }
	if p.New {
		err = p.clearAway(ctx)
	}
	if err == nil {
		c.s, err = p.open(ctx)
	}
	if err != nil {
		return nil, err
	}
	defer c.s.Close()
	stop := Done
	if !p.over {
		if err := p.bookPlanning(c.s); err != nil {
			return nil, err
		}
		if stop, err = c.lead(ctx); err != nil {
			return nil, err
		}
	}
	if stop == Done {
		p.closeGoal(context.WithoutCancel(ctx))
	}
	summary, err := c.summarise(context.WithoutCancel(ctx), stop)
	if err == nil {
		summary.Seconds = time.Since(began).Round(time.Millisecond).Seconds()
	}
	return summary, err
}

// lead returns with no agent of the run's left running.
func (c *conductor) lead(ctx context.Context) (Stop, error) {
	working, cancel := ctx, func() {}
	if !c.limits.Deadline.IsZero() { // for a set-up that hangs; each look also reads the clock, which goes on while the machine sleeps
		working, cancel = context.WithDeadline(ctx, c.limits.Deadline)
	}
	defer cancel()
	stop, err := Interrupted, c.assemble(working)
	if err == nil {
		stop, err = c.conduct(working)
	} else if c.New && working.Err() == nil {
		// The flag at fault would otherwise be remembered with the team.
		return stop, fail.First(err, c.dissolve(ctx))
	}
	switch {
	case stop == Done:
	case ctx.Err() != nil:
		stop, err = Interrupted, nil
	case working.Err() != nil:
		stop, err = Deadline, nil
	}
	ctx = context.WithoutCancel(ctx)
	switch {
	case fail.TeamDeleted.Is(err):
		return Deleted, nil
	case stop == Done && err == nil:
		return stop, c.windUp(ctx)
	}
	return stop, fail.First(err, c.pause(ctx))
}

// clearAway finishes the deletion of the last team of this name, if that was cut short.
func (p *Proposal) clearAway(ctx context.Context) error {
	s, err := team.Open(ctx, p.opts)
	if fail.NoTeam.Is(err) {
		return nil
	} else if err != nil {
		return err
	}
	defer s.Close()
	v, err := s.ReadLocalAny(ctx)
	if err != nil || !v.Charter.Deleted() || s.Seat() == nil {
		return err
	}
	if _, err = lifecycle.Delete(ctx, s, false); fail.TeamDeleted.Is(err) {
		return nil
	}
	return err
}

// open records what is about to be run, and makes the team if there is none.
func (p *Proposal) open(ctx context.Context) (*team.Session, error) {
	if p.over {
		return team.Open(ctx, p.opts)
	}
	if p.record.Choices, p.record.Made = p.Choices, p.record.Made || p.New; p.plan != nil {
		p.record.Origin, p.record.Plan = p.plan.Origin, p.plan.Name
	}
	if err := fail.First(p.saveRecord(), clone.SaveOverrides(p.Checkout, p.Team, p.settings)); err != nil {
		return nil, err
	}
	if p.New {
		return lifecycle.Init(ctx, p.opts, p.spec())
	}
	return team.Open(ctx, p.opts)
}

// assemble adds the members and the tasks that the team lacks.
func (c *conductor) assemble(ctx context.Context) error {
	if _, err := lifecycle.Resume(ctx, c.s); err != nil {
		return err
	}
	v, err := c.s.ReadLocal(ctx)
	if err != nil {
		return err
	}
	if c.told = v.Bookmark(); c.New {
		c.tell(Event{Kind: EventKind(state.EventInit), Message: fmt.Sprintf("team %s is made; work lands on %s", c.Team, cmp.Or(c.Into, c.Base))})
	}
	specs := slices.Clone(c.file.Spec.Members)
	for _, player := range c.Players {
		specs = append(specs, lifecycle.MemberSpec{Name: string(player.Member)})
	}
	for _, spec := range specs {
		if name := state.MemberName(state.FoldName(spec.Name)); v.Charter.Members[name] == nil && !c.Idle() {
			if err := c.enrol(ctx, v, name, spec); err != nil {
				return err
			}
			if v, err = c.s.ReadLocal(ctx); err != nil {
				return err
			}
			c.narrate(v)
		}
	}
	if c.plan != nil {
		_, err = flow.Import(ctx, c.s, c.plan, false)
	}
	return err
}

// enrol adds a member, and keeps a note of its worktree until that is whole.
func (c *conductor) enrol(ctx context.Context, v *state.View, name state.MemberName, spec lifecycle.MemberSpec) error {
	path, err := checkout.DefaultPath(c.s, name)
	if err != nil {
		return err
	}
	if c.record.Building == path {
		c.clearSite(ctx, name, path)
	} else if _, err := os.Lstat(path); err != nil {
		c.record.Building = path
	}
	if spec.Start, err = c.Checkout.Repo().Resolve(ctx, string(v.Charter.Base.Ref())); err == nil {
		err = c.saveRecord()
	}
	if err != nil {
		return err
	}
	if spec.ReadOnly && v.Charter.Target != nil {
		spec.Start = v.Charter.Target.Head
	}
	_, err = lifecycle.AddMember(ctx, c.s, spec)
	c.record.Building = ""
	return fail.First(err, c.saveRecord())
}
