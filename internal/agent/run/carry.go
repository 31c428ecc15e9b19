package run

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"teamctl/internal/agent/roster"
	"teamctl/internal/fail"
	"teamctl/internal/sys/awake"
	"teamctl/internal/team"
	"teamctl/internal/team/clone"
	"teamctl/internal/team/flow"
	"teamctl/internal/team/lifecycle"
	"teamctl/internal/team/recap"
	"teamctl/internal/team/state"
)

// Carry does what is proposed, until all has landed, nothing more can, or ctx
// ends. Unless all has landed it leaves the team paused. With an error there is no summary.
func (p *Proposal) Carry(ctx context.Context, limits Limits, observer Observer) (*recap.Summary, error) {
	began := time.Now()
	if p.New && p.Idle() && !p.over {
		return p.emptySummary(recap.Done), nil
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
	defer awake.Hold(fmt.Sprint("team ", p.Team, " is at work"))()
	r := newRunner(p, limits, observer)
	p.opts.Notify = func(note string) { r.tell(Event{Kind: EventNote, Message: note}) }
	if p.New {
		err = p.clearAway(ctx)
	}
	if err == nil {
		r.s, err = p.open(ctx)
	}
	if err != nil {
		return nil, err
	}
	defer r.s.Close()
	if seat := r.s.Seat(); seat != nil {
		p.clone = seat.Clone
	}
	stop := recap.Done
	if !p.over {
		if err := recap.BeginRun(ctx, r.s); err != nil {
			return nil, err
		}
		if err := p.takeUpReading(ctx, r.s); err != nil {
			return nil, err
		}
		if stop, err = r.lead(ctx); err != nil {
			return nil, err
		}
	}
	if stop == recap.Done {
		if err := r.refreshPullRequest(ctx); err != nil {
			return nil, err
		}
		p.closeReading(context.WithoutCancel(ctx))
	}
	summary, err := r.summarise(context.WithoutCancel(ctx), stop)
	if err != nil {
		return nil, err
	}
	summary.Seconds = time.Since(began).Round(time.Millisecond).Seconds()
	if p.over {
		return summary, nil
	}
	if err := summary.Save(r.s); err != nil {
		r.s.Notef("this summary could not be kept for `teamctl review`: %v", err)
	}
	return summary, nil
}

// lead returns with no agent of the run's left running.
func (r *runner) lead(ctx context.Context) (recap.Stop, error) {
	working, cancel := ctx, func() {}
	// This ends a set-up that hangs. Each look also reads the clock, which goes on while the machine sleeps.
	if !r.limits.Deadline.IsZero() {
		working, cancel = context.WithDeadline(ctx, r.limits.Deadline)
	}
	defer cancel()
	prepare := r.assemble
	if r.Joining {
		prepare = r.join
	}
	done := r.whileSlow("preparing the first worktrees")
	stop, err := recap.Interrupted, prepare(working)
	done()
	if err == nil {
		stop, err = r.loop(working)
	} else if r.New && working.Err() == nil {
		// The flag at fault would otherwise be remembered with the team.
		return stop, fail.First(err, r.dissolve(ctx))
	}
	switch {
	case stop == recap.Done:
	case ctx.Err() != nil:
		stop, err = recap.Interrupted, nil
	case working.Err() != nil:
		stop, err = recap.Deadline, nil
	}
	ctx = context.WithoutCancel(ctx)
	defer r.whileSlow("ending the agents and putting their work in order")()
	if r.Joining {
		return stop, fail.First(err, r.leave(ctx, stop))
	}
	if r.last != nil && stop != recap.Deleted && err == nil {
		r.late = r.lateCommits(ctx)
	}
	switch {
	case fail.TeamDeleted.Is(err):
		return recap.Deleted, nil
	case stop == recap.Done && err == nil:
		return stop, r.windUp(ctx)
	}
	return stop, fail.First(err, r.pause(ctx))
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
	p.record.Choices = p.Choices
	if p.New {
		p.record.Continues = p.Continued()
	}
	p.record.Made = p.record.Made || p.New
	if p.plan != nil {
		p.record.Origin, p.record.Plan, p.record.Planner = p.plan.Origin, p.plan.Name, p.reading.planner
	}
	if err := fail.First(p.saveRecord(), clone.SaveOverrides(p.Checkout, p.Team, p.settings)); err != nil {
		return nil, err
	}
	if p.New {
		return lifecycle.Init(ctx, p.opts, p.spec())
	}
	return team.Open(ctx, p.opts)
}

// assemble resumes the team, and adds the tasks that it lacks and the members that
// its file names. Of the other agents only the first gets its worktree now, which
// shows that the set-up works. The rest get theirs once there is work for them.
func (r *runner) assemble(ctx context.Context) error {
	v, err := r.s.ReadLocal(ctx)
	if err != nil {
		return err
	}
	r.told = v.Bookmark()
	if r.New {
		message := fmt.Sprintf("team %s is made; work lands on %s", r.Team, cmp.Or(r.Into, r.Base))
		if r.PR {
			message = fmt.Sprintf("team %s is made; work goes to %s by pull request", r.Team, r.Base)
		}
		r.tell(Event{Kind: EventKind(state.EventInit), Message: message})
	}
	if err := r.buildOnEarlier(ctx); err != nil {
		return err
	}
	if err := r.seatReviewer(ctx); err != nil {
		return err
	}
	var members []lifecycle.MemberSpec
	if !r.Idle() {
		members = slices.Clone(r.file.Spec.Members)
	}
	if !r.Idle() && len(r.Players) > 0 {
		members = append(members, r.Players[0].spec())
	}
	for i := range members {
		if members[i], err = r.fromBase(ctx, v.Charter, members[i]); err != nil {
			return err
		}
	}
	if err := roster.Fill(ctx, r.s, members); err != nil {
		return err
	}
	if r.plan != nil {
		if _, err := flow.Import(ctx, r.s, r.plan, false); err != nil {
			return err
		}
	}
	return r.publish(ctx) // last, so that whoever joins finds the tasks
}
