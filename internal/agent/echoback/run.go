package echoback

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"teamctl/internal/agent/cli"
	"teamctl/internal/agent/supervise"
	"teamctl/internal/fail"
	"teamctl/internal/team"
	"teamctl/internal/team/clone"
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

// crew is the workers of one call of Run. Each has a supervise.Loop and a
// goroutine of its own, and they end together, once none has anything to do.
type crew struct {
	Options
	workers []*driven

	lock sync.Mutex
	news chan struct{} // closed and replaced whenever a worker may have got something to do
	over bool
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
	c := &crew{Options: opts, news: make(chan struct{})}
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
		d, err := drive(ctx, c, w, agent)
		if err != nil {
			return nil, err
		}
		c.workers = append(c.workers, d)
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	changed, err := s.Watch(ctx)
	if err != nil {
		return nil, err
	}
	go func() {
		for range changed {
			c.announce(func() {})
		}
	}()
	// The first tasks go to the workers in the order in which they were named.
	for _, d := range c.workers {
		d.inConversation, d.failure = d.findWork(ctx, true)
	}
	reports := make([]Report, len(c.workers))
	var running sync.WaitGroup
	for i, d := range c.workers {
		running.Go(func() { reports[i] = d.run(ctx) })
	}
	running.Wait()
	return reports, ctx.Err()
}

// announce makes a change to the workers, and has each of them look again.
func (c *crew) announce(change func()) {
	c.lock.Lock()
	defer c.lock.Unlock()
	change()
	close(c.news)
	c.news = make(chan struct{})
}

// nextNews is closed at the next announcement.
func (c *crew) nextNews() chan struct{} {
	c.lock.Lock()
	defer c.lock.Unlock()
	return c.news
}

// rest waits with a worker that has found nothing to do since it asked for news.
// It returns supervise.ErrStop once that is true of them all.
func (c *crew) rest(ctx context.Context, d *driven, news chan struct{}) error {
	c.lock.Lock()
	d.restsUntil = news
	mayWork := func(other *driven) bool { return !other.ended && other.restsUntil != c.news }
	c.over = c.over || !slices.ContainsFunc(c.workers, mayWork)
	over := c.over
	c.lock.Unlock()
	if over {
		return supervise.ErrStop
	}
	return supervise.Sleep(ctx, news, time.Time{})
}

// awaitsReply reports whether a member is one of the workers, and waits for mail.
func (c *crew) awaitsReply(name state.MemberName) bool {
	c.lock.Lock()
	defer c.lock.Unlock()
	return slices.ContainsFunc(c.workers, func(d *driven) bool { return d.asking && d.Name() == name })
}

// toolless returns an agent that can be started, and without tools.
func toolless(local clone.Local, name string) (cli.Agent, error) {
	agent, err := cli.Find(local.Agents, cmp.Or(name, local.Echo.Agent))
	if err != nil {
		return agent, err
	}
	if agent.SpeaksACP() {
		return agent, fail.UnknownAgent.Errorf("an agent that serves the Agent Client Protocol runs only as a spawned member").
			Hintf("use `teamctl spawn NAME --agent %s`", agent.Name)
	}
	if !agent.Traits().Toolless {
		return agent, fail.UnknownAgent.Errorf("%s has no switch that turns its tools off", agent.Name).
			Hintf("pass --agent claude or --agent gemini, or use `teamctl spawn`")
	}
	return agent, cli.RequireInstalled(agent)
}
