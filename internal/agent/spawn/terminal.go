package spawn

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"time"

	"teamctl/internal/agent/harness"
	"teamctl/internal/team/clone"
	"teamctl/internal/team/driver"
)

// converse runs the agent's own interface in this tmux pane until it exits.
func (v *supervisor) converse(ctx context.Context) error {
	pane := pane(os.Getenv("TMUX_PANE"))
	return v.launch(ctx, v.opening(), func(turn harness.Turn) error {
		talking, end := context.WithCancelCause(ctx)
		nudging := make(chan struct{})
		go func() {
			defer close(nudging)
			if v.agent.NeedsPromptTyped(turn) {
				v.open(talking, pane, turn.Prompt)
			}
			end(v.nudge(talking, pane))
		}()
		err := v.agent.Converse(talking, turn)
		if talking.Err() != nil {
			err = context.Cause(talking)
		}
		end(nil)
		<-nudging
		v.run.Session = cmp.Or(v.memory.Session(), v.run.Session)
		// The window closes with this process, and takes the last words with it.
		if screen, err := pane.text(context.WithoutCancel(ctx)); err == nil {
			if log, err := openLog(v.run.Log); err == nil {
				fmt.Fprintln(log, screen)
				log.Close()
			}
		}
		return cmp.Or(err, error(ending(clone.RunStopped))) // the user quit it
	})
}

// open enters the first prompt, once the agent's hooks show that it has started.
func (v *supervisor) open(ctx context.Context, pane pane, prompt string) {
	for v.memory.Session() == "" {
		if sleep(ctx, 100*time.Millisecond) != nil {
			return
		}
	}
	v.prompt(ctx, pane, prompt, func() bool { return true })
}

// prompt enters words of teamctl's own. A failure shows in the Run.
func (v *supervisor) prompt(ctx context.Context, pane pane, words string, ready func() bool) {
	var problem string
	if err := pane.submit(ctx, words, ready); err != nil && ctx.Err() == nil {
		problem = "it could not be woken: " + err.Error()
	}
	if problem != v.run.Problem {
		v.run.Problem = problem
		_ = clone.SaveRun(v.session, v.run, v.run.State) // the next change of state saves it too
	}
}

// nudge keeps the Run in step with the agent, and prompts it whenever it rests
// while there is mail. The hooks bring the mail; what is typed never varies but
// for the time.
func (v *supervisor) nudge(ctx context.Context, pane pane) error {
	ignored, before := 0, -1
	for {
		// The hooks leave their marks in files, and not all of them touch the bus.
		if err := sleep(ctx, 500*time.Millisecond); err != nil {
			return err
		}
		state, session := clone.RunWorking, cmp.Or(v.memory.Session(), v.run.Session)
		if v.memory.AtRest() {
			state = clone.RunWaiting
		}
		if state != v.run.State || session != v.run.Session {
			v.run.Session = session
			if err := clone.SaveRun(v.session, v.run, state); err != nil {
				return err
			}
		}
		if state != clone.RunWaiting {
			continue
		}
		standing, err := driver.ReadStanding(ctx, v.session)
		if v.turns() != before {
			ignored = 0
		}
		if ignored = min(ignored, standing.Unread); err != nil || standing.Stopped || standing.Unread == ignored {
			continue
		}
		if v.turns() >= v.run.MaxTurns {
			return ending(clone.RunCapped)
		}
		ignored, before = standing.Unread, v.turns()
		v.prompt(ctx, pane, "Team mail has arrived", v.memory.AtRest)
	}
}
