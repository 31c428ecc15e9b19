package supervise

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"time"

	"teamctl/gitbus"
	"teamctl/internal/agent/cli"
	"teamctl/internal/agent/hook"
	"teamctl/internal/agent/life"
	"teamctl/internal/agent/setup"
	"teamctl/internal/fail"
	"teamctl/internal/git"
	"teamctl/internal/team"
	"teamctl/internal/team/clone"
	"teamctl/internal/team/fence"
	"teamctl/internal/team/flow"
	"teamctl/internal/team/insight"
	"teamctl/internal/team/mail"
	"teamctl/internal/team/state"
)

// member is the Role of an agent that plays a member with its own tools: headless,
// over ACP, as a custom command, or in a tmux window.
type member struct {
	loop    *Loop
	s       *team.Session
	binary  string
	port    string // the variable that holds it
	memory  hook.Memory
	warden  warden
	screen  io.Writer
	changed <-chan struct{} // the team has
	window  *window         // nil unless the agent is in a terminal
	notes   *notes

	hookless bool          // no hook brings the agent its mail
	problem  string        // that stops nothing
	progress string        // of its work, if that has been looked at since its last turn
	idle     bool          // the team has been told so since its last turn
	claimed  *flow.Claimed // the latest task that was claimed for it
	madeWay  time.Time
}

// Look first reads the notices that are meant for whoever claims, which is teamctl.
func (m *member) Look(ctx context.Context, a *clone.Agent) (life.Situation, error) {
	s, adverts, err := m.situation(ctx, a)
	if err != nil {
		return s, err
	}
	if len(adverts) > 0 {
		if _, err := m.s.Post(ctx, state.Posted{Read: adverts}, gitbus.Unhurried); err != nil {
			return s, err
		}
		m.idle = false
	}
	rests := a.AtRest || a.TurnsPerTask && s.Held == 0
	if rests && s.Ready == 0 && !m.idle {
		m.idle = true
		if err := unlessRefused(mail.Idle(ctx, m.s)); err != nil {
			return s, err
		}
	}
	if m.window != nil {
		s.Question = !m.window.isOpen()
		s.Unprompted, err = m.window.moved(ctx)
	}
	budgets := m.loop.Settings.Budget
	if err == nil && budgets.InMoney() && a.Headless && m.loop.Agent.Traits().GivesCost {
		s.Allowance, err = share(ctx, m.s, budgets, s.Held)
		s.Unfunded = s.Allowance <= 0
	}
	return s, err
}

// unlessRefused overlooks that the member has shut down, which the next look finds.
func unlessRefused(err error) error {
	if err != nil && fail.Explain(err).Class == fail.Refused {
		return nil
	}
	return err
}

func (m *member) situation(ctx context.Context, a *clone.Agent) (s life.Situation, adverts []state.MessageID, err error) {
	v, err := m.s.ReadLocal(ctx)
	if fail.TeamDeleted.Is(err) {
		return s, nil, ErrStop
	}
	if err != nil {
		return s, nil, err
	}
	standing, err := insight.StandingIn(m.s, v)
	if standing.Stopped || err != nil {
		return s, nil, cmp.Or(err, ErrStop)
	}
	if standing.Paused {
		return s, nil, errPaused
	}
	s = life.Situation{Seen: v.Bookmark(), Held: standing.Task, Problem: m.problem}
	if err := m.addWork(ctx, v, &s); err != nil && !v.Tolerate(err) {
		return s, nil, err
	}
	unread, err := v.UnreadMessages(m.s.Me(), 0)
	for _, message := range unread {
		// One that run has started for tasks, and that holds none, is woken only by what is addressed to it as a question or a request.
		asksOfIt := message.Kind == state.KindMessage || message.Kind == state.KindShutdownRequest
		switch {
		case message.News == state.TaskReady && message.Kind == state.KindUnblocked && !standing.Lead:
			adverts = append(adverts, message.ID)
		case asksOfIt || !a.TurnsPerTask || s.Held != 0:
			s.Unread++
		}
	}
	return s, adverts, err
}

func (m *member) addWork(ctx context.Context, v *state.View, s *life.Situation) error {
	if s.Held == 0 {
		next, err := flow.NextTask(m.s, v)
		s.Ready, s.Yields = next.Task, next.Yields
		return err
	}
	s.Waits = true // a task that cannot be read is no reason for a nudge
	task, err := v.Task(s.Held)
	if err != nil {
		return err
	}
	s.Follows = task.Follows
	s.Waits, err = insight.WaitsForOthers(v, task)
	if s.Waits || err != nil {
		return err
	}
	if m.progress == "" {
		m.progress = progressIn(ctx, m.s.Here())
	}
	s.Progress = fmt.Sprint(task.PlanRequest, m.progress)
	return nil
}

// Glance leaves what it cannot read to the monitor, which meets the same error.
func (m *member) Glance(ctx context.Context) (s life.Situation) {
	v, err := m.s.ReadLocal(ctx)
	if err != nil {
		return s
	}
	standing, _ := insight.StandingIn(m.s, v)
	s.Held = standing.Task
	if s.Held == 0 && !m.loop.Record.Turn.QuietSince.IsZero() {
		next, _ := flow.NextTask(m.s, v)
		s.Ready = next.Task
	}
	return s
}

// Turn gives the agent one.
func (m *member) Turn(ctx context.Context, a *clone.Agent, step life.Step, play Play) error {
	turn, err := m.turnFor(ctx, a)
	if err != nil {
		return err
	}
	var shown []*state.Message
	turn.Prompt, shown, err = m.prompt(ctx, a, step)
	if err != nil {
		return err
	}
	m.progress, m.idle = "", false
	if m.window != nil {
		_, err = play(ctx, turn)
		m.problem = m.window.problem
		return err
	}
	m.memory.Forget()
	m.loop.logf("%s starts", a.CLI)
	_, err = play(ctx, turn)
	m.warden.watch(0)
	if err != nil {
		return err
	}
	m.hookless, m.problem = a.Custom || m.memory.Session() == "", ""
	if m.hookless && !a.Custom {
		m.problem = "its hooks did not run, so mail reaches it only between turns and its edits are not checked; " +
			m.loop.Agent.Traits().Trust
	}
	// Only a turn that succeeded is known to have shown its prompt to the model.
	return unlessRefused(mail.MarkRead(ctx, m.s, shown))
}

// turnFor is all of a turn but its prompt.
func (m *member) turnFor(ctx context.Context, a *clone.Agent) (cli.Turn, error) {
	here := m.s.Here()
	// A merge may have replaced a tracked settings file since the last time.
	if _, err := (setup.Setup{CLI: a.CLI, Checkout: here, Binary: m.binary, Spawning: true}).Install(ctx); err != nil {
		return cli.Turn{}, err
	}
	turn := grant(a, m.loop.Settings, here, m.binary)
	turn.Session = a.Session
	turn.Log, turn.Started = io.MultiWriter(m.loop.Log, m.screen), m.warden.watch
	turn.CheckEdits = func(ctx context.Context, paths []string) error { return hook.CheckEdits(ctx, m.s, paths) }
	var err error
	turn.Env, err = fence.ForMember(ctx, m.s, append(git.Environ(), "PATH="+a.Path, "PWD="+here.Root, "TEAMCTL_MODEL="+a.Model, m.port))
	return turn, err
}

// Wait tells the person of a wait that is worth it, and lets others have the work meanwhile.
func (m *member) Wait(ctx context.Context, a *clone.Agent, until time.Time) error {
	const makeWayEvery = 5 * time.Second
	if a.Needs() == clone.NeedsAnswer {
		notifyAsking(m.s, a)
	}
	polls := m.window != nil // nothing says when a person has typed there
	if a.Retrying() && (!polls || time.Since(m.madeWay) > makeWayEvery) {
		m.madeWay = time.Now()
		notifyHeldUp(m.s, a, m.loop.Settings.Spawn.Backoff)
		m.makeWay(ctx, a)
	}
	if next := time.Now().Add(lookEvery); polls && (until.IsZero() || until.After(next)) {
		until = next
	}
	return Sleep(ctx, m.changed, until)
}

func (m *member) makeWay(ctx context.Context, a *clone.Agent) {
	// A failure is met again, and tried again, at the next look.
	task, err := flow.MakeWay(ctx, m.s, time.Since(a.HeldUpSince))
	if task != nil {
		m.loop.logf("task %d is handed back, for a teammate who is free", task.ID)
	} else if err != nil && ctx.Err() == nil {
		m.loop.logf("its tasks could not be passed on: %v", err)
	}
}

// Act claims, hands back or passes over a task.
func (m *member) Act(ctx context.Context, step life.Step) (gaveUp bool, err error) {
	m.progress, m.idle = "", false
	switch step.Do {
	case life.Claim:
		return false, m.claim(ctx, step.Task)
	case life.PassOver:
		return m.passOver(ctx, step)
	}
	return true, m.loop.HandBack(ctx, step)
}

// claim fails only for trouble that is not the task's. One that another agent
// has got first is gone at the next look, and any other is tried again.
func (m *member) claim(ctx context.Context, id state.TaskID) (err error) {
	m.notes.take()
	m.claimed, err = flow.ClaimForAgent(ctx, m.s, id)
	if err == nil || ctx.Err() != nil || fail.Explain(err).Class == fail.Unreachable {
		return err
	}
	m.loop.logf("task %d was not claimed: %v", id, err)
	return nil
}

func (m *member) passOver(ctx context.Context, step life.Step) (passed bool, err error) {
	task, err := flow.PassOver(ctx, m.s, step.Task, step.Why)
	if err != nil {
		return false, err
	}
	m.loop.logf("task %d is passed over: %s", step.Task, step.Why)
	if task == nil {
		return false, reportUnclaimed(ctx, m.s, step.Task, step.Why)
	}
	notifyStuck(m.s, task, step.Why)
	return true, nil
}
