package goal

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"time"

	"teamctl/internal/agent/cli"
	"teamctl/internal/fail"
	"teamctl/internal/git"
	"teamctl/internal/safetext"
	"teamctl/internal/sys/logfile"
	"teamctl/internal/team/checkout"
	"teamctl/internal/team/clone"
	"teamctl/internal/usage"
	"teamctl/internal/words"
	"teamctl/worktree"
)

// How often the planner may answer with no usable plan, and be stopped by its provider.
const mostAnswers, mostSetbacks = 3, 12

// planner is an agent at work on one plan.
type planner struct {
	Request
	plan    Plan
	turn    cli.Turn
	ledger  *usage.Ledger
	logPath string

	crashes, setbacks int
}

// study returns the text of a plan that can be imported. The agent works in a
// scratch worktree, which is all that keeps a custom one from the user's files.
func (r Request) study(ctx context.Context, plan Plan) (string, error) {
	p := &planner{Request: r, plan: plan, logPath: filepath.Join(plan.dir, "log")}
	if err := cli.RequireInstalled(r.Agent); err != nil {
		return "", err
	}
	seat, err := checkout.DefaultPath(r, payer)
	if err != nil {
		return "", err
	}
	if p.ledger, err = usage.Load(plan.ledger()); err != nil {
		return "", err
	}
	// A CLI that trusts the folder of all worktrees trusts this one too.
	beside := filepath.Dir(filepath.Dir(seat))
	if err := os.MkdirAll(beside, 0o777); err != nil {
		return "", err
	}
	scratch, discard, err := worktree.ScratchIn(ctx, r.Checkout, beside, r.Base)
	if err != nil {
		return "", err
	}
	defer discard()
	log := logfile.New(p.logPath)
	defer log.Close()
	env := append(git.Environ(), "TEAMCTL_MEMBER=planner", "TEAMCTL_TEAM=", "TEAMCTL_AS=")
	p.turn = cli.Turn{Dir: scratch.Root, Model: r.Model, Rights: cli.ReadOnly, Env: env, Log: log}

	r.Notef("%s is studying the repository, to write the plan", r.Agent.Name)
	for answers, prompt := 1, r.prompt(); ; answers++ {
		answer, err := p.ask(ctx, prompt)
		if err != nil {
			return "", err
		}
		text, fault := r.planIn(answer)
		if fault == nil {
			return text, nil
		}
		if answers == mostAnswers {
			return "", fail.AgentFailed.Errorf("%s gave no usable plan in %d answers: %v. It said last: %s", r.Agent.Name, answers, fault, safetext.Excerpt(answer, 400)).
				Hintf("reword the goal, or write a checklist and run `teamctl run PLAN.md`; the agent's log is %s", p.logPath)
		}
		if prompt = correction(fault); p.turn.Session == "" {
			prompt = r.prompt() + "\n" + prompt
		}
	}
}

// ask gets one answer, through crashes and limits.
func (p *planner) ask(ctx context.Context, prompt string) (string, error) {
	for {
		answer, err := p.take(ctx, prompt)
		if err == nil || ctx.Err() != nil || fail.BudgetReached.Is(err) {
			return answer, cmp.Or(ctx.Err(), err)
		}
		wait, err := p.afterFailure(err)
		if err != nil {
			return "", err
		}
		select {
		case <-time.After(wait):
		case <-ctx.Done():
		}
	}
}

// take runs one turn within the budget, and books it however it ends.
func (p *planner) take(ctx context.Context, prompt string) (string, error) {
	budget, spent := p.Settings.Budget.Team, usage.Sum(map[string]*usage.Ledger{"": p.ledger}, p.Settings.Prices).Total
	if budget.ReachedBy(spent) {
		return "", fail.BudgetReached.Errorf("planning has reached the budget of %s: it has used %s", budget, spent).
			Hintf("run it again with --budget %s", budget.Raised(spent).String())
	}
	if left := budget.LeftUSD(spent); !math.IsInf(left, 1) {
		p.turn.MaxCostUSD = left
	}
	limited, cancel := context.WithTimeout(ctx, p.Settings.Spawn.TurnTimeout)
	defer cancel()
	began := time.Now()
	p.turn.Prompt = prompt
	answer, err := p.Agent.Run(limited, p.turn)
	if errors.Is(err, context.DeadlineExceeded) {
		err = fmt.Errorf("its turn took more than %s (spawn.turn_timeout)", words.Span(p.Settings.Spawn.TurnTimeout))
	}
	p.turn.Session = cmp.Or(answer.Session, p.turn.Session)

	c := p.ledger.Conversation(string(p.Agent.Name), cmp.Or(p.turn.Session, rand.Text()))
	c.Model = cmp.Or(p.Model, answer.Model)
	c.Take(answer.Usage)
	transcript := p.Agent.Transcript(p.turn.Session)
	transcript.Read()
	c.Count(transcript.Total, time.Since(began), nil)
	c.EndTurn()
	return answer.Text, cmp.Or(save(p.plan.ledger(), p.ledger), err)
}

// afterFailure returns how long to wait before the next try, or why there is none.
func (p *planner) afterFailure(err error) (time.Duration, error) {
	backoff, said := p.Settings.Spawn.Backoff, safetext.Excerpt(err.Error(), 700)
	refusal := fail.AgentFailed.Errorf("%s wrote no plan: %s", p.Agent.Name, said).
		Hintf("mend that, or choose another agent with --agent, then run this again; the agent's log is %s", p.logPath)
	setback, _ := errors.AsType[*cli.Setback](err)
	switch {
	case setback == nil:
		home, _ := os.UserHomeDir() // without one there are no settings of the user's to read
		if obstacle := p.Agent.Distrust(cli.Workplace{Root: p.turn.Dir, Home: home}); obstacle != nil && obstacle.Stops {
			return 0, refusal.Hintf("%s", obstacle.Step)
		}
		if p.crashes++; p.crashes >= p.Settings.Spawn.MaxCrashes {
			return 0, refusal
		}
		return backoff / 10, nil
	case setback.Cause == cli.SignedOut:
		return 0, refusal.Hintf("sign in to %s, then run this again", p.Agent.Name)
	}
	if p.setbacks++; p.setbacks > mostSetbacks || setback.Cause == cli.NewConversation || setback.Cause == cli.NoCredit {
		return 0, refusal
	}
	if setback.Cause == cli.Allowance {
		return 0, nil // the budget is looked at before the next turn
	}
	wait := max(time.Until(setback.Until), min(backoff<<(p.setbacks-1), 15*time.Minute))
	p.Notef("%s tries again at %s, after: %s", p.Agent.Name, time.Now().Add(wait).Format(time.TimeOnly), said)
	return wait, nil
}

func save(path string, ledger *usage.Ledger) error {
	data, err := json.Marshal(ledger)
	if err != nil {
		return err
	}
	return clone.WriteFile(path, data)
}
