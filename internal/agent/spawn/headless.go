package spawn

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"teamctl/internal/agent/harness"
	"teamctl/internal/fail"
	"teamctl/internal/team/clone"
	"teamctl/internal/team/driver"
	"teamctl/internal/team/insight"
	"teamctl/internal/team/mail"
	"teamctl/internal/words"
)

const (
	wakePrompt = "Team mail has arrived. If you do not see it, call the teamctl inbox tool or run teamctl inbox."
	// promptMail keeps a prompt under the limit on one argument of a command.
	promptMail = 64 << 10
)

// takeTurns runs a turn whenever there is mail, until one fails or the agent
// has to end.
func (v *supervisor) takeTurns(ctx context.Context) error {
	// The agent is not woken twice for mail that it has left unread.
	ignored := 0
	for {
		prompt := v.opening()
		if v.run.AtRest {
			if err := clone.SaveRun(v.session, v.run, clone.RunWaiting); err != nil {
				return err
			}
			prompt = wakePrompt
		}
		standing, err := driver.AwaitStanding(ctx, v.session, func(now driver.Standing) bool {
			ignored = min(ignored, now.Unread)
			return now.Stopped || !v.run.AtRest || now.Unread > ignored
		})
		switch before := v.turns(); {
		case standing.Stopped || fail.TeamDeleted.Is(err):
			return ending(clone.RunStopped)
		case err != nil:
			return err
		case before >= v.run.MaxTurns:
			return ending(clone.RunCapped)
		default:
			if err := v.takeTurn(ctx, prompt); err != nil {
				return err
			}
			if ignored = 0; v.turns() == before {
				v.session.CountTurn()
				if prompt == wakePrompt {
					ignored = standing.Unread
				}
			}
		}
	}
}

func (v *supervisor) takeTurn(ctx context.Context, prompt string) error {
	var letter mail.Batch
	if v.hookless {
		briefing, err := insight.Prime(ctx, v.session)
		if err != nil {
			return err
		}
		if letter, err = mail.NextBatch(ctx, v.session, promptMail); err != nil {
			return err
		}
		prompt += "\n\n" + briefing + "\n" + letter.Text
	}
	timeout := v.limits.TurnTimeout
	limited, cancel := context.WithTimeoutCause(ctx, timeout, fmt.Errorf("its turn took more than %s (spawn.turn_timeout)", words.Span(timeout)))
	defer cancel()
	err := v.launch(limited, prompt, func(turn harness.Turn) error {
		answer, err := v.agent.Run(limited, turn)
		v.run.Session = cmp.Or(answer.Session, v.run.Session)
		return err
	})
	if err != nil {
		return cmp.Or(context.Cause(limited), err)
	}
	v.run.AtRest, v.run.Problem = true, ""
	if v.hookless = v.agent.Templated() || v.memory.Session() == ""; v.hookless && !v.agent.Templated() {
		v.run.Problem = "its hooks did not run, so mail reaches it only between turns and its edits are not checked; " + v.agent.Name.Trust()
	}
	// Only a turn that succeeded is known to have shown its prompt to the model.
	err = errors.Join(mail.MarkRead(ctx, v.session, letter.Shown), mail.Idle(ctx, v.session))
	if err != nil && fail.Explain(err).Class == fail.Refused {
		return nil // it has shut down, which the next look finds
	}
	return err
}
