package run

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"teamctl/internal/agent/cli"
	"teamctl/internal/agent/reviewer"
	"teamctl/internal/agent/supervise"
	"teamctl/internal/fail"
	"teamctl/internal/safetext"
	"teamctl/internal/team/clone"
	"teamctl/internal/team/flow"
	"teamctl/internal/team/state"
)

// EventVerdict is the reviewer's answer to one review.
const EventVerdict EventKind = "reviewed"

// reviewAgainAfter is how long the reviewer rests when it could not go on, and the team has not changed.
const reviewAgainAfter = 2 * time.Second

// assignReviewer takes the agent that is asked for, or else the first of the team's
// that is no custom command: nothing says that such a command can review.
func (p *Proposal) assignReviewer(stored *storedTeam) error {
	stated := slices.Contains(p.file.Stated, "review")
	wanted := stated && p.file.Spec.Policy.Review
	if stored.live() {
		wanted = stored.view.Charter.Policy.Review && !stored.record.Reviews
	}
	name, model, _ := strings.Cut(p.ReviewBy, ":")
	switch {
	case p.NoReview || name == "" && stated && !p.file.Spec.Policy.Review:
		return nil
	case name == "":
		like := p.firstModel()
		if like == nil && wanted {
			return fail.UnknownAgent.Errorf("the team's policy review is on, and a custom agent reviews only when it is asked to").
				Hintf("pass --reviewer AGENT, or --no-review")
		}
		if like == nil {
			return nil
		}
		name, model = string(like.Agent), like.Model
	case model == "" && slices.ContainsFunc(p.Players, func(pl *Player) bool { return string(pl.Agent) == state.FoldName(name) }):
		model = p.Model // another vendor would not know it
	}
	request := supervise.Request{Member: string(state.Reviewer), Agent: name, Model: &model, Headless: new(true)}
	launch, err := supervise.Sketch(p.Local, &clone.Agent{}, request)
	if err != nil {
		return err
	}
	model = launch.Record.Model
	p.Reviewer = &Player{Member: state.Reviewer, Agent: launch.Agent.Name, Model: model, Command: reviewer.Command(launch.Agent, model)}
	p.record.Reviews = !wanted
	return nil
}

// firstModel returns the first of the run's agents that is built in or speaks ACP, or nil.
func (p *Proposal) firstModel() *Player {
	for _, player := range append(slices.Clone(p.Players), p.Judge) {
		if player == nil {
			continue
		}
		if agent, err := cli.Find(p.Local.Agents, string(player.Agent)); err == nil && !agent.Templated() {
			return player
		}
	}
	return nil
}

// seatReviewer sets the policy review, before any work can be finished or landed without it.
func (r *runner) seatReviewer(ctx context.Context) error {
	if r.Reviewer == nil && len(r.Players) == 0 && !r.NoReview {
		return nil // nothing is left to do, and no agent was chosen
	}
	if err := flow.SetReviewing(ctx, r.s, r.Reviewer != nil); err != nil || r.Reviewer == nil {
		return err
	}
	agent, err := cli.Find(r.Local.Agents, string(r.Reviewer.Agent))
	if err != nil {
		return err
	}
	config := reviewer.Config{
		Agent: agent, Model: r.Reviewer.Model, Settings: r.Local, Target: r.target(),
		Answered: func(review *state.Request) { r.tell(eventOfVerdict(review)) },
		Failed: func(err error) {
			why := fail.Explain(err)
			r.tell(Event{Kind: EventAgent, Member: state.Reviewer, Message: why.Message, Hint: why.Hint})
		},
	}
	for _, omission := range r.LeftOut {
		config.LeftOut = append(config.LeftOut, omission.Subject)
	}
	r.reviewing = &reviewing{r: r, reviewer: reviewer.New(r.s, config)}
	r.helpers = append(r.helpers, r.reviewing)
	return nil
}

// dismissReviewer leaves a team that outlives the run with the policy that it had.
func (r *runner) dismissReviewer(ctx context.Context) error {
	if !r.record.Reviews || r.deletion != nil {
		return nil
	}
	if err := flow.SetReviewing(ctx, r.s, false); err != nil {
		return err
	}
	r.record.Reviews = false
	return r.saveRecord()
}

func eventOfVerdict(review *state.Request) Event {
	what := fmt.Sprint("task ", review.Task)
	switch {
	case review.Review.Whole:
		what = "the whole change"
	case review.Task == 0:
		what = "the work of " + string(review.From)
	}
	message := "the reviewer approves " + what
	if review.Status == state.Rejected {
		message = "the reviewer sends back " + what
	}
	if review.Answer != "" {
		message += ": " + safetext.Excerpt(review.Answer, 300)
	}
	return Event{Kind: EventVerdict, Member: state.Reviewer, Task: review.Task, Message: message}
}

// reviewing is the helper that has the reviewer answer whatever waits for it.
type reviewing struct {
	r        *runner
	reviewer *reviewer.Reviewer

	lock         sync.Mutex
	seen         state.Bookmark // it has done all that it can up to here
	trouble      error          // why it could not go on
	troubleSince time.Time
}

func (h *reviewing) busy(latest state.Bookmark) bool {
	h.lock.Lock()
	defer h.lock.Unlock()
	unreachable := h.trouble != nil && fail.Explain(h.trouble).Class == fail.Unreachable
	return h.seen != latest || unreachable && time.Since(h.troubleSince) < patienceWithOthers
}

func (h *reviewing) work(ctx context.Context) {
	defer h.reviewer.Close()
	changed, _ := h.r.s.Watch(ctx) // failing that, the timer wakes it
	for ctx.Err() == nil {
		seen, err := h.step(ctx)
		if ctx.Err() == nil {
			h.rest(seen, err)
		}
		select {
		case <-ctx.Done():
		case <-changed:
		case <-time.After(reviewAgainAfter):
		}
	}
}

// step returns the operation that it has acted on. The run's own look reports a team that cannot be read.
func (h *reviewing) step(ctx context.Context) (seen state.Bookmark, err error) {
	v, err := h.r.s.ReadLocalAny(ctx)
	if err != nil {
		return h.seen, err
	}
	if v.Bookmark() == h.seen && h.trouble == nil || v.Charter.Deleted() {
		return v.Bookmark(), nil
	}
	return v.Bookmark(), h.reviewer.Step(ctx, v)
}

func (h *reviewing) rest(seen state.Bookmark, trouble error) {
	h.lock.Lock()
	isNew := trouble != nil && h.trouble == nil
	if isNew {
		h.troubleSince = time.Now()
	}
	h.seen, h.trouble = seen, trouble
	h.lock.Unlock()
	if isNew && !fail.BudgetReached.Is(trouble) { // the run says that itself
		h.r.s.Notef("the reviewer cannot go on: %v", trouble)
	}
}

// activity is nil while the run has no reviewer, or it has nothing to read.
func (h *reviewing) activity(s Situation) *Activity {
	if h == nil || !h.busy(s.Bookmark) || !s.awaitsReviewer() {
		return nil
	}
	return &Activity{Member: state.Reviewer, Condition: "reading finished work"}
}
