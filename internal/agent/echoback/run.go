package echoback

import (
	"cmp"
	"context"
	"slices"
	"time"

	"teamctl/internal/agent/cli"
	"teamctl/internal/fail"
	"teamctl/internal/team"
	"teamctl/internal/team/clone"
	"teamctl/internal/team/insight"
	"teamctl/internal/team/mail"
	"teamctl/internal/team/state"
)

// Hand names a worker and the agent that answers for it.
type Hand struct {
	Name  string
	Agent string // empty for the configured one
}

// Options say how a run goes.
type Options struct {
	MaxTurns int           // replies of each agent
	Patience time.Duration // how long a worker may wait for one answer; zero is for ever
	Progress func(worker state.MemberName, line string)
}

// Ending is how a run left a worker.
type Ending string

// The endings. After the last three, running again carries on.
const (
	EndedDone     Ending = "done" // it completed work, and has no more
	EndedIdle     Ending = "idle" // there was nothing for it to complete
	EndedShutDown Ending = "shutdown"
	EndedWaiting  Ending = "waiting"
	EndedCapped   Ending = "turn_limit"
	EndedFailed   Ending = "failed"
)

// Report is what one worker did in a run.
type Report struct {
	Name       state.MemberName `json:"name"`
	Agent      cli.Name         `json:"agent"`
	Status     Ending           `json:"status"`
	Turns      int              `json:"turns"`
	Completed  []state.TaskID   `json:"completed"`
	Transcript string           `json:"transcript"`
	Error      *fail.Error      `json:"error,omitempty"`
}

// run is several drivers. One goroutine hands out the work, and each
// conversation has a goroutine of its own.
type run struct {
	Options
	config    clone.LocalEcho
	lookEvery time.Duration
	drivers   []*driven
	events    chan event
}

// event is a driver's news: a step, or the end of its conversation.
type event struct {
	driver       *driven
	asking, over bool
	err          error
}

// Run drives workers in parallel, each from task to task, until none has
// anything left to do. One worker's failure is in its Report, and stops no other.
func Run(ctx context.Context, s *team.Session, hands []Hand, opts Options) ([]Report, error) {
	local, err := s.Local()
	if err != nil {
		return nil, err
	}
	if _, err := parseAllowList(local.Echo.Allow); err != nil {
		return nil, err
	}
	r := &run{Options: opts, config: local.Echo, lookEvery: 500 * time.Millisecond, events: make(chan event)}
	for _, hand := range hands {
		agent, err := toolless(local, hand.Agent)
		if err != nil {
			return nil, err
		}
		w, err := Open(ctx, s, hand.Name)
		if err != nil {
			return nil, err
		}
		defer w.Close()
		r.drivers = append(r.drivers, &driven{Worker: w, run: r, agent: agent, wake: make(chan struct{}, 1),
			report: Report{Name: w.Name(), Agent: agent.Name, Completed: []state.TaskID{}, Transcript: w.log.path}})
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	changed, err := s.Watch(ctx)
	if err != nil {
		return nil, err
	}
	r.supervise(ctx, changed)
	var reports []Report
	for _, d := range r.drivers {
		if d.report.Status == "" && len(d.report.Completed) > 0 {
			d.report.Status = EndedDone
		}
		d.report.Status = cmp.Or(d.report.Status, EndedIdle)
		reports = append(reports, d.report)
	}
	return reports, ctx.Err()
}

// toolless returns an agent that can be started, and without tools.
func toolless(local clone.Local, name string) (cli.Agent, error) {
	agent, err := cli.Find(local.Agents, cmp.Or(name, local.Echo.Agent))
	if err != nil {
		return agent, err
	}
	if agent.SpeaksACP() {
		return agent, fail.UnknownAgent.Errorf("an agent that serves the Agent Client Protocol runs only as a spawned member").Hintf("use `teamctl spawn NAME --agent %s`", agent.Name)
	}
	if !agent.Traits().Toolless {
		return agent, fail.UnknownAgent.Errorf("%s has no switch that turns its tools off", agent.Name).Hintf("pass --agent claude or --agent gemini, or use `teamctl spawn`")
	}
	return agent, cli.RequireInstalled(agent)
}

func (r *run) supervise(ctx context.Context, changed <-chan struct{}) {
	for first := true; ; first = false {
		for _, d := range r.drivers {
			if !d.busy && !d.ended && ctx.Err() == nil {
				r.employ(ctx, d, first)
			}
		}
		if !slices.ContainsFunc(r.drivers, func(d *driven) bool { return d.busy }) {
			return
		}
		select {
		case e := <-r.events:
			e.driver.asking, e.driver.busy = e.asking, !e.over
			e.driver.end(e.err)
		case _, watching := <-changed:
			if !watching {
				changed = nil
			}
			for _, d := range r.drivers {
				select {
				case d.wake <- struct{}{}:
				default:
				}
			}
		}
	}
}

func (r *run) employ(ctx context.Context, d *driven, first bool) {
	var err error
	if d.busy, err = d.findWork(ctx, first); err != nil {
		d.busy = false
		d.end(err)
	}
	if d.busy {
		go func() { r.events <- event{driver: d, over: true, err: d.converse(ctx)} }()
	}
}

// end takes a driver out of the run if err is not nil.
func (d *driven) end(err error) {
	if err == nil {
		return
	}
	d.ended, d.report.Error, d.report.Status = true, fail.Explain(err), EndedFailed
	if ending := Ending(d.report.Error.Code); ending == EndedWaiting || ending == EndedCapped {
		d.report.Status = ending
	}
}

// findWork reports whether the worker has a conversation to go on with, and
// starts one if it can claim a task or owes an answer.
func (d *driven) findWork(ctx context.Context, first bool) (bool, error) {
	me, err := insight.Member(ctx, d.s, "")
	if err != nil {
		return false, err
	}
	if me.State == insight.ShutDown {
		d.ended, d.report.Status = true, EndedShutDown
		return false, nil
	}
	shutdown, err := askedToShutDown(ctx, d.s)
	if err = cmp.Or(err, d.place(ctx)); err != nil {
		return false, err
	}
	// A task is not claimed only to be left untouched.
	if me.Task == 0 && shutdown == "" && d.log.reply == nil && d.report.Turns < d.run.MaxTurns {
		if me, err = d.claim(ctx); err != nil {
			return false, err
		}
	}
	if d.continues(me.Task) {
		d.progressf("carries on")
		return true, nil
	}
	if me.Task != 0 {
		d.progressf("starts task %d", me.Task)
	} else if owes, err := d.owesAnswer(ctx, first); err != nil || !owes && shutdown == "" {
		return false, err
	}
	return true, d.open(ctx, me)
}

// owesAnswer reports whether mail is reason to start a worker that has no task:
// a message from before the run, or from a worker who is waiting for the reply.
func (d *driven) owesAnswer(ctx context.Context, first bool) (bool, error) {
	unread, err := mail.Inbox(ctx, d.s, 0)
	return slices.ContainsFunc(unread, func(m *state.Message) bool {
		return m.Kind == state.KindMessage && (first || slices.ContainsFunc(d.run.drivers, func(other *driven) bool { return other.asking && other.Name() == m.From }))
	}), err
}
