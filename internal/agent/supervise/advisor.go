package supervise

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"time"

	"teamctl/internal/agent/cli"
	"teamctl/internal/agent/life"
	"teamctl/internal/fail"
	"teamctl/internal/git"
	"teamctl/internal/safetext"
	"teamctl/internal/sys/logfile"
	"teamctl/internal/team/clone"
	"teamctl/internal/team/fence"
	"teamctl/internal/team/state"
	"teamctl/internal/usage"
)

// mostAnswers is how often one Question is put before the agent counts as unable to answer it.
const mostAnswers = 3

// worthWarming is the size in tokens up to which a conversation is kept although its cache has lapsed.
const worthWarming = 20_000

// Advisor is an agent of any kind that reads a folder, changes nothing and
// answers questions: the planner, or the reviewer. It is no member of a team.
type Advisor struct {
	Role     string // its name in messages, and in TEAMCTL_MEMBER
	Agent    cli.Agent
	Model    string
	Dir      string // a conversation can be kept only in one folder
	Binary   string // teamctl; this process's program if empty
	Settings clone.Local
	// The files that count its spending and get its output.
	Ledger, Log string
	// Spending is what counts against the budget. If it is nil, that is the Ledger alone.
	Spending func() (*usage.Summary, error)
	Briefing string       // opens each new conversation
	Note     func(string) // is told of waits; may be nil

	// Session is the conversation, which is kept from one question to the next while it is small.
	Session string

	conversation clone.Conversation
	answeredAt   time.Time
}

// Question is what an Advisor is asked.
type Question struct {
	Prompt string
	// Schema, if set, is the JSON schema of the answer, which is then the bare object.
	Schema []byte
	// Accept, if set, refuses an answer that cannot be used. The agent is told why, and asked again.
	Accept func(answer string) error
	Tasks  []state.TaskID // to which the cost is booked
}

// Ask returns an answer that the Question accepts. It waits out limits, and
// starts the agent again after a crash, as for any teammate.
func (a *Advisor) Ask(ctx context.Context, q Question) (string, error) {
	if err := cli.RequireInstalled(a.Agent); err != nil {
		return "", err
	}
	if err := os.MkdirAll(filepath.Dir(a.Log), 0o777); err != nil {
		return "", err
	}
	log := logfile.New(a.Log)
	defer log.Close()
	tooDear := a.conversation.Tokens > worthWarming && life.Cold(time.Since(a.answeredAt))
	if a.conversation.Large() || tooDear {
		a.Session, a.conversation = "", clone.Conversation{}
	}
	c := &consultation{Advisor: a, question: q}
	c.loop = &Loop{Role: c, Agent: a.Agent, Settings: a.Settings, Log: log, spending: c.spending}
	c.loop.Record = clone.Agent{
		CLI: a.Agent.Name, Model: a.Model, Headless: true, AtRest: true, MaxTurns: a.Settings.Spawn.MaxTurns,
		Session: a.Session, Conversation: a.conversation,
	}
	c.loop.limitTurns()
	c.loop.meter = &meter{path: a.Ledger, agent: a.Agent, model: a.Model}
	if err := c.loop.meter.open(ctx); err != nil {
		return "", err
	}
	for _, id := range q.Tasks {
		c.loop.meter.tasks = append(c.loop.meter.tasks, int(id))
	}
	end, cause := c.loop.Run(ctx)
	a.Session, a.conversation, a.answeredAt = end.Session, end.Conversation, time.Now()
	if c.answers > 0 && c.fault == nil {
		return c.answer, nil
	}
	return "", cmp.Or(ctx.Err(), c.failure(end, cause))
}

// consultation is the Role of an Advisor while it has one Question.
type consultation struct {
	*Advisor
	loop     *Loop
	question Question
	answers  int
	answer   string    // the latest
	fault    error     // of that
	noted    time.Time // the last wait that Note was told of
}

func (c *consultation) spending() (*usage.Summary, error) {
	if c.Spending != nil {
		return c.Spending()
	}
	return usage.Sum(map[string]*usage.Ledger{c.Role: c.loop.meter.ledger}, c.Settings.Prices), nil
}

func (c *consultation) Look(context.Context, *clone.Agent) (life.Situation, error) {
	s := life.Situation{Question: true}
	if c.answers > 0 && c.fault == nil || c.answers == mostAnswers {
		return s, ErrStop
	}
	spent, err := c.spending()
	if err != nil {
		return s, err
	}
	if left := c.Settings.Budget.Team.LeftUSD(spent.Total); !math.IsInf(left, 1) {
		s.Allowance = left
	}
	return s, nil
}

func (c *consultation) Glance(context.Context) life.Situation { return life.Situation{} }

func (c *consultation) Act(context.Context, life.Step) (bool, error) { return false, nil } // it has no task

func (c *consultation) Turn(ctx context.Context, a *clone.Agent, _ life.Step, play Play) error {
	env, err := c.environment(ctx)
	if err != nil {
		return err
	}
	answer, err := play(ctx, cli.Turn{
		Dir: c.Dir, Prompt: c.prompt(a.Session), Session: a.Session, Schema: c.question.Schema, Rights: cli.ReadOnly, Env: env, Log: c.loop.Log,
	})
	if err != nil {
		return err
	}
	c.answers++
	c.answer, c.fault = answer.Text, nil
	if c.question.Accept != nil {
		c.fault = c.question.Accept(answer.Text)
	}
	return nil
}

func (c *consultation) environment(ctx context.Context) ([]string, error) {
	env := append(git.Environ(), "PWD="+c.Dir, "TEAMCTL_MEMBER="+c.Role, "TEAMCTL_TEAM=", "TEAMCTL_AS=")
	here, err := git.Discover(c.Dir)
	if err != nil {
		return env, nil //nolint:nilerr // outside a repository there is nothing to fence off
	}
	binary := c.Binary
	if binary == "" {
		if binary, err = os.Executable(); err != nil {
			return nil, err
		}
	}
	return fence.ForVisitor(ctx, here, binary, env)
}

func (c *consultation) prompt(session string) string {
	var parts []string
	if session == "" && c.Briefing != "" {
		parts = append(parts, c.Briefing)
	}
	if session == "" || c.fault == nil {
		parts = append(parts, c.question.Prompt)
	}
	if c.fault != nil {
		parts = append(parts, fmt.Sprintf("That answer cannot be used: %v\nGive the whole answer again, in the form that was asked for.",
			c.fault))
	}
	return strings.Join(parts, "\n\n")
}

func (c *consultation) Wait(ctx context.Context, a *clone.Agent, until time.Time) error {
	if a.Retrying() && c.Note != nil && !until.Equal(c.noted) {
		c.noted = until
		c.Note(fmt.Sprintf("the %s (%s) tries again at %s, after: %s", c.Role, a.CLI, until.Local().Format(time.TimeOnly), a.Problem))
	}
	return Sleep(ctx, nil, until)
}

// failure says why there is no answer, and what to do about it.
func (c *consultation) failure(end *clone.Agent, cause error) error {
	name := fmt.Sprintf("the %s (%s)", c.Role, c.Agent.Name)
	refusal := fail.AgentFailed.Errorf("%s gave no answer: %s", name, cmp.Or(end.Problem, end.Word()))
	switch end.Needs() {
	case clone.NeedsNothing:
		return fail.AgentFailed.Errorf("%s gave no usable answer in %d tries: %v. It said last: %s",
			name, c.answers, c.fault, safetext.Excerpt(c.answer, 400)).Hintf("its log is %s", c.Log)
	case clone.NeedsBudget:
		spent, err := c.spending()
		if err != nil || !fail.BudgetReached.Is(cause) {
			return cause
		}
		budget := c.Settings.Budget.Team
		return fail.BudgetReached.Errorf("%s has reached the budget of %s: %s have been used", name, budget, spent.Total).
			Hintf("run it again with --budget %s", budget.Raised(spent.Total).String())
	case clone.NeedsSignIn:
		return refusal.Hintf("sign in to %s, then run this again", c.Agent.Name)
	case clone.NeedsCredit:
		return refusal.Hintf("add credit for %s, or choose another agent, then run this again", c.Agent.Name)
	}
	home, _ := os.UserHomeDir() // without one there are no settings of the user's to read
	if obstacle := c.Agent.Distrust(cli.Workplace{Root: c.Dir, Home: home}); obstacle != nil && len(c.Agent.Traits().Files) > 0 {
		refusal.Message += "; " + obstacle.What
		return refusal.Hintf("%s", obstacle.Step)
	}
	return refusal.Hintf("mend that, or choose another agent, then run this again; its log is %s", c.Log)
}
