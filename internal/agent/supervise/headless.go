package supervise

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"teamctl/internal/agent/cli"
	"teamctl/internal/fail"
	"teamctl/internal/team/clone"
	"teamctl/internal/team/insight"
	"teamctl/internal/team/mail"
	"teamctl/internal/team/state"
	"teamctl/internal/words"
)

const (
	wakePrompt = "Team mail has arrived. If you do not see it, call the teamctl inbox tool or run teamctl inbox."
	// promptMail keeps a prompt under the limit on one argument of a command.
	promptMail = 64 << 10
)

// takeTurns runs a turn whenever there is mail or work, until one fails or the
// agent has to end.
func (v *supervisor) takeTurns(ctx context.Context) error {
	// The agent is not woken twice for mail that it has left unread.
	ignored := 0
	for {
		prompt, standing, err := v.awaitWork(ctx, &ignored)
		if standing.Stopped || fail.TeamDeleted.Is(err) {
			return ending(clone.AgentStopped)
		} else if err != nil {
			return err
		}
		if err := cmp.Or(v.overLimit(ctx, v.turns()+1), v.renew(standing.Task)); err != nil {
			return err
		}
		before, forMail := v.turns(), prompt == wakePrompt
		if prompt == "" || v.run.Session == "" {
			prompt = strings.TrimSpace(v.opening() + " " + prompt)
		}
		if err := v.takeTurn(ctx, prompt); err != nil {
			return err
		}
		if v.run.Errand != "" { // mail that has come meanwhile is no reason for another turn
			return ending(clone.AgentStopped)
		}
		if v.turns() != before {
			ignored = 0
		} else if v.session.CountTurn(); forMail {
			ignored = standing.Unread
		}
		if err := v.overLimit(ctx, v.turns()); err != nil {
			return err
		}
	}
}

// awaitWork returns the reason for the next turn, which is empty if the last
// one never ended.
func (v *supervisor) awaitWork(ctx context.Context, ignored *int) (string, insight.Standing, error) {
	for {
		seen, err := v.session.ReadLocal(ctx)
		if err != nil {
			return "", insight.Standing{}, err
		}
		standing, err := insight.ReadStanding(ctx, v.session)
		if err != nil || standing.Stopped || !v.run.AtRest {
			return "", standing, err
		}
		if *ignored = min(*ignored, standing.Unread); standing.Unread > *ignored {
			return wakePrompt, standing, nil
		}
		prompt, wait, err := v.nudge(ctx)
		if prompt != "" || err != nil {
			return prompt, standing, err
		}
		if v.run.State != clone.AgentWaiting {
			err = clone.SaveAgent(v.session, v.run, clone.AgentWaiting)
		}
		var restsAt state.Bookmark
		if wait == indefinitely {
			restsAt = seen.Bookmark()
		}
		clone.MarkRest(v.session, v.run.Member, restsAt)
		err = cmp.Or(err, doze(ctx, v.changed, wait))
		if clone.MarkRest(v.session, v.run.Member, ""); err != nil {
			return "", standing, err
		}
	}
}

func (v *supervisor) takeTurn(ctx context.Context, prompt string) error {
	var batch mail.Batch
	if v.hookless {
		briefing, err := insight.Prime(ctx, v.session, nil)
		if err != nil {
			return err
		}
		if batch, err = mail.NextBatch(ctx, v.session, nil, promptMail); err != nil {
			return err
		}
		if !v.agent.Templated() {
			briefing += cli.ToolsFirst
		}
		prompt += "\n\n" + briefing + "\n" + batch.Text
	}
	timeout := v.local.Spawn.TurnTimeout
	err := v.launch(ctx, prompt, func(running context.Context, turn cli.Turn) (cli.Answer, error) {
		running, cancel := context.WithTimeout(running, timeout)
		defer cancel()
		answer, err := v.agent.Run(running, turn)
		if errors.Is(err, context.DeadlineExceeded) {
			err = fmt.Errorf("its turn took more than %s (spawn.turn_timeout)", words.Span(timeout))
		}
		return answer, err
	}, func(ctx context.Context) error {
		// Hooks and tools give no mail past the cap, but a shell can still read it.
		return cmp.Or(v.meter.tick(ctx, true), v.overLimit(ctx, v.turns()))
	})
	if err != nil {
		return err
	}
	v.run.AtRest = true
	v.succeeded()
	if v.hookless = v.agent.Custom() || v.memory.Session() == ""; v.hookless && !v.agent.Custom() {
		v.run.Problem = "its hooks did not run, so mail reaches it only between turns and its edits are not checked; " + cli.For(v.agent.Name).Traits().Trust
	}
	// Only a turn that succeeded is known to have shown its prompt to the model.
	err = errors.Join(mail.MarkRead(ctx, v.session, batch.Shown), mail.Idle(ctx, v.session))
	if err != nil && fail.Explain(err).Class == fail.Refused {
		return nil // it has shut down, which the next look finds
	}
	return err
}
