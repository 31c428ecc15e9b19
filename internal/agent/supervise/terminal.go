package supervise

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"
	"unicode"

	"teamctl/internal/agent/cli"
	"teamctl/internal/team/clone"
	"teamctl/internal/team/insight"
	"teamctl/internal/team/notify"
)

// window is an agent's own interface in the tmux pane of its supervisor. The
// hooks bring the mail; what is typed is only ever teamctl's own words.
type window struct {
	*supervisor
	pane pane

	opening         string // the first prompt, while it has yet to be typed
	ignored, before int    // the mail that it left unread, and its turns by then
	madeWay         time.Time

	shown           string // on its screen, at the last glance during a turn
	glanced, frozen time.Time
}

// Every CLI keeps a clock running on its screen while it works. One whose screen
// has not changed for stillAfter is at a dialog of which no hook tells.
const stillAfter, glanceEvery = 20 * time.Second, 2 * time.Second

// converse runs the agent's own interface until it exits.
func (v *supervisor) converse(ctx context.Context) error {
	standing, err := insight.ReadStanding(ctx, v.session)
	if err != nil {
		return err
	}
	if err := cmp.Or(v.overLimit(ctx, v.turns()), v.renew(standing.Task)); err != nil {
		return err
	}
	w := &window{supervisor: v, pane: pane(os.Getenv("TMUX_PANE")), before: -1}
	if v.agent.NeedsPromptTyped(cli.Turn{Session: v.run.Session}) {
		w.opening = v.opening()
	}
	v.meter.onStep = func(step cli.Step) { _, _ = v.log.Write(step.Line()) }
	return v.launch(ctx, v.opening(), func(running context.Context, turn cli.Turn) (cli.Answer, error) {
		err := v.agent.Converse(running, turn)
		// The window closes with this process, and takes the last words with it.
		if screen, lost := w.pane.text(context.WithoutCancel(ctx)); lost == nil && err != nil && running.Err() == nil {
			fmt.Fprintln(v.log, screen)
		}
		return cli.Answer{Session: v.memory.Session()}, cmp.Or(err, error(ending(clone.AgentStopped))) // the user quit it
	}, w.look)
}

// look keeps the Run in step with the agent, and prompts it when it is due.
func (w *window) look(ctx context.Context) error {
	if err := cmp.Or(w.enter(w.memory.Session()), w.meter.tick(ctx, w.run.State == clone.AgentWorking)); err != nil {
		return err
	}
	if err := w.overLimit(ctx, w.turns()); err != nil {
		return err
	}
	// Once its hooks have run, it has started.
	if w.opening != "" && w.memory.Session() != "" {
		w.prompt(ctx, w.opening, func() bool { return true })
		w.opening = ""
	}
	setback := cmp.Or(w.meter.setback(), w.memory.Setback())
	switch {
	case setback != nil && (setback.Cause != cli.NewConversation || !w.memory.AtRest()):
		return w.halted(ctx, setback)
	case !w.memory.AtRest() && w.standsStill(ctx):
		return w.atDialog(ctx)
	case !w.memory.AtRest():
		return w.show(clone.AgentWorking)
	case w.run.State != clone.AgentWaiting:
		w.succeeded()
	}
	w.shown = ""
	return cmp.Or(w.show(clone.AgentWaiting), w.wake(ctx))
}

func (w *window) standsStill(ctx context.Context) bool {
	if now := time.Now(); now.Sub(w.glanced) >= glanceEvery {
		shown, _ := w.pane.text(ctx) // what cannot be seen is not known to stand still
		if w.glanced = now; shown != w.shown {
			w.shown, w.frozen = shown, now
		}
	}
	return w.shown != "" && w.glanced.Sub(w.frozen) >= stillAfter
}

// atDialog waits out a dialog about a limit or an outage, and then starts the
// agent again. Any other is for a person.
func (w *window) atDialog(ctx context.Context) error {
	const dialogSize = 600
	text := strings.Join(strings.FieldsFunc(w.shown, func(r rune) bool { return unicode.IsSpace(r) || unicode.Is(unicode.So, r) }), " ")
	text = strings.ToValidUTF8(text[max(0, len(text)-dialogSize):], "")
	if setback := cli.Diagnose(text, 0, time.Now()); setback != nil && setback.Cause != cli.SignedOut {
		return setback
	}
	return w.halted(ctx, &cli.Setback{Cause: cli.Asking, Words: text})
}

func (w *window) show(next clone.AgentState) error {
	if next == w.run.State {
		return nil
	}
	if w.run.Until = (time.Time{}); next == clone.AgentWorking && w.run.State != clone.AgentWaiting {
		w.run.Problem = ""
	}
	return clone.SaveAgent(w.session, w.run, next)
}

// halted shows why the agent stands still, and has it try again if that can help.
func (w *window) halted(ctx context.Context, setback *cli.Setback) error {
	switch {
	case setback.Cause == cli.SignedOut:
		return setback
	case setback.Cause == cli.Interrupted: // by a person, who may have reasons
		w.run.Problem = ""
		return w.show(clone.AgentInterrupted)
	case setback.Cause == cli.Asking:
		return w.asking(setback)
	case w.run.Until.IsZero():
		return w.setBack(setback)
	case time.Now().Before(w.spell.retry):
		if time.Since(w.madeWay) > 5*time.Second {
			w.madeWay = time.Now()
			w.makeWay(ctx)
		}
		return nil
	}
	w.meter.goOn()
	w.memory.Wake()
	// A CLI may meet a limit with a dialog, which no key of ours may answer.
	if err := w.pane.submit(ctx, "Carry on where the API error stopped you", func() bool { return true }); err != nil {
		return errors.Join(errAgain, err)
	}
	return w.show(clone.AgentWorking)
}

func (w *window) asking(setback *cli.Setback) error {
	if w.run.State == clone.AgentAsking {
		return nil
	}
	w.run.Problem = excerpt(setback.Words)
	if err := w.show(clone.AgentAsking); err != nil {
		return err
	}
	w.session.Notify(notify.Event{
		Kind: notify.AgentWaits, Key: fmt.Sprint(w.run.Member, "@", w.run.Since.UnixMilli()), Member: string(w.run.Member),
		Message: fmt.Sprintf("The agent of %s waits at a permission prompt: %s", w.run.Member, w.run.Problem), Hint: "answer it in its tmux window",
	})
	return nil
}

// wake prompts an agent that rests while there is mail or work.
func (w *window) wake(ctx context.Context) error {
	standing, err := insight.ReadStanding(ctx, w.session)
	if err != nil || standing.Stopped {
		return nil //nolint:nilerr // the monitor sees to both
	}
	if w.turns() != w.before {
		w.ignored = 0
	}
	prompt, forMail := "Team mail has arrived", true
	if w.ignored = min(w.ignored, standing.Unread); standing.Unread == w.ignored {
		if prompt, _, err = w.nudge(ctx); prompt == "" {
			return err
		}
		forMail = false
	}
	if err := w.overLimit(ctx, w.turns()+1); err != nil {
		return err
	}
	if w.outgrown(standing.Task) {
		return errAgain
	}
	if !forMail {
		w.session.CountTurn() // the hooks count those with mail
	}
	w.ignored, w.before = standing.Unread, w.turns()
	w.prompt(ctx, prompt, w.memory.AtRest)
	return nil
}

// prompt enters words of teamctl's own. A failure shows in the Run.
func (w *window) prompt(ctx context.Context, words string, ready func() bool) {
	var problem string
	if err := w.pane.submit(ctx, words, ready); err != nil && ctx.Err() == nil {
		problem = "it could not be woken: " + err.Error()
	}
	// Its hook may take a moment to say that a turn has begun.
	for range 50 {
		if problem != "" || !w.memory.AtRest() || w.turns() != w.before || sleep(ctx, 100*time.Millisecond) != nil {
			break
		}
	}
	w.nudges.rest()
	if problem != w.run.Problem {
		w.run.Problem = problem
		_ = clone.SaveAgent(w.session, w.run, w.run.State) // the next change of next saves it too
	}
}
