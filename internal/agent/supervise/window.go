package supervise

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"
	"unicode"

	"teamctl/internal/agent/cli"
	"teamctl/internal/agent/hook"
)

// window is an agent's own interface in the tmux pane of its supervisor. One
// process takes many turns there. A turn begins with words that are typed, by
// teamctl or by a person, and ends when the hooks say so.
type window struct {
	agent  cli.Agent
	pane   pane
	memory hook.Memory
	log    io.Writer

	end    func()     // the process; nil if there is none
	exited chan error // gets why it has ended

	session    string
	transcript *cli.Transcript
	reported   *cli.Setback // with which the last turn ended
	problem    string

	shown           string // on its screen, at the last glance during a turn
	glanced, frozen time.Time
}

// Every CLI keeps a clock running on its screen while it works. One whose screen
// has not changed for stillAfter is at a dialog of which no hook tells.
const stillAfter, glanceEvery = 20 * time.Second, 2 * time.Second

func (w *window) isOpen() bool { return w.end != nil }

func (w *window) open(ctx context.Context, turn cli.Turn) {
	w.memory.Forget()
	w.follow(turn.Session)
	living, end := context.WithCancel(context.WithoutCancel(ctx))
	exited := make(chan error, 1)
	w.end, w.exited = end, exited
	go func() {
		err := w.agent.Converse(living, turn)
		// The window closes with this process, and takes the last words with it.
		if screen, lost := w.pane.text(living); lost == nil && err != nil {
			fmt.Fprintln(w.log, screen)
		}
		turn.Started(0)
		exited <- cmp.Or(err, ErrStop) // the user quit it
	}()
}

func (w *window) close() {
	if w.isOpen() {
		w.end()
		<-w.exited
		w.end = nil
	}
}

// exit returns why the process has ended by itself, once, or nil.
func (w *window) exit() error {
	select {
	case err := <-w.exited:
		w.end()
		w.end = nil
		return err
	default:
		return nil
	}
}

// follow reads a conversation whose past is neither news nor a reason to stand still.
func (w *window) follow(session string) {
	isNew := w.session == "" && w.isOpen()
	w.session, w.transcript = session, w.agent.Transcript(session)
	if !isNew {
		w.transcript.Read()
		w.transcript.Setback = nil
	}
	w.transcript.OnStep = func(step cli.Step) { _, _ = w.log.Write(step.Line()) }
}

// run is one turn. With no prompt it follows one that is under way.
func (w *window) run(ctx context.Context, turn cli.Turn) (cli.Answer, error) {
	untyped := w.begin(ctx, turn)
	w.reported, w.shown = nil, ""
	for {
		session := w.memory.Session()
		if session != "" && session != w.session {
			w.follow(session)
			turn.Began(session)
		}
		if untyped && session != "" { // once its hooks have run, it has started
			untyped = false
			w.submit(ctx, turn.Prompt, always)
		}
		answer := cli.Answer{Session: w.session}
		if err := w.exit(); err != nil {
			return answer, err
		}
		if setback := w.stall(ctx); setback != nil {
			return answer, w.halt(setback)
		}
		if w.memory.AtRest() {
			return answer, nil
		}
		if err := sleep(ctx, lookEvery/2); err != nil {
			w.close()
			return answer, err
		}
	}
}

// begin gets the turn's prompt to the agent, and reports whether that has to wait until it has started.
func (w *window) begin(ctx context.Context, turn cli.Turn) (untyped bool) {
	if turn.Prompt == "" {
		return false
	}
	if turn.Session != w.session {
		w.close()
	}
	if w.isOpen() && w.reported == nil {
		w.submit(ctx, turn.Prompt, w.memory.AtRest)
		return false
	}
	if w.isOpen() {
		w.transcript.Setback = nil
		w.memory.Wake()
		// A CLI may meet a limit with a dialog, which no key of ours may answer.
		if w.pane.submit(ctx, turn.Prompt, always, always) == nil {
			return false
		}
		w.close()
	}
	w.open(ctx, turn)
	return w.agent.NeedsPromptTyped(turn)
}

// submit enters words of teamctl's own. A failure ends nothing, since a person may be using the window.
func (w *window) submit(ctx context.Context, words string, ready func() bool) {
	ended := w.memory.TurnsEnded()
	// Its hook may take a moment to say that a turn has begun.
	taken := func() bool {
		for range 50 {
			begun := !w.memory.AtRest() || w.memory.TurnsEnded() != ended
			if begun || sleep(ctx, 100*time.Millisecond) != nil {
				return true
			}
		}
		return false
	}
	w.problem = ""
	if err := w.pane.submit(ctx, words, ready, taken); err != nil {
		w.problem = "it could not be woken: " + err.Error()
	}
}

func always() bool { return true }

// halt ends a process that cannot be told to go on.
func (w *window) halt(setback *cli.Setback) error {
	w.reported = setback
	passes := slices.Contains([]cli.Cause{cli.Limited, cli.Outage, cli.Asking, cli.Interrupted}, setback.Cause)
	if !passes {
		w.close()
	}
	return setback
}

// stall is why the turn stands still, or nil.
func (w *window) stall(ctx context.Context) *cli.Setback {
	w.transcript.Read()
	// Only the transcript tells that a prompt, of which a hook told, has been cancelled.
	setback := cmp.Or(w.transcript.Setback, w.memory.Setback())
	switch {
	case setback != nil && setback.Cause != cli.NewConversation:
		return setback
	case w.memory.AtRest() || !w.standsStill(ctx): // a CLI may get past an error of no known kind
		return nil
	case setback != nil:
		return setback
	}
	return w.dialog()
}

func (w *window) standsStill(ctx context.Context) bool {
	if at := time.Now(); at.Sub(w.glanced) >= glanceEvery {
		shown, _ := w.pane.text(ctx) // what cannot be seen is not known to stand still
		w.glanced = at
		if shown != w.shown {
			w.shown, w.frozen = shown, at
		}
	}
	return w.shown != "" && w.glanced.Sub(w.frozen) >= stillAfter
}

// dialog reads the end of the screen. One about a limit or an outage is waited out, and any other is for a person.
func (w *window) dialog() *cli.Setback {
	const dialogSize = 600
	isBorder := func(r rune) bool { return unicode.IsSpace(r) || unicode.Is(unicode.So, r) }
	text := strings.Join(strings.FieldsFunc(w.shown, isBorder), " ")
	text = strings.ToValidUTF8(text[max(0, len(text)-dialogSize):], "")
	setback := cli.Diagnose(text, 0, time.Now())
	if setback != nil && (setback.Cause == cli.Limited || setback.Cause == cli.Outage) {
		return setback
	}
	return &cli.Setback{Cause: cli.Asking, Words: text}
}

// moved reports whether anything has happened since the last turn ended. Its
// error is why the process has ended meanwhile.
func (w *window) moved(ctx context.Context) (bool, error) {
	if err := w.exit(); err != nil || !w.isOpen() {
		return false, err
	}
	if w.reported == nil {
		return !w.memory.AtRest(), nil
	}
	setback := w.stall(ctx)
	return setback == nil || setback.Cause != w.reported.Cause, nil
}
