// Package hook decides what an agent is told at each of its hooks: its
// briefing, its mail, why an edit is denied and why it may not stop yet. It
// speaks no CLI's format and holds no rule of the team. With nothing to say it
// starts no process and takes no lock, because it runs on every tool call.
package hook

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"teamctl/internal/agent/cli"
	"teamctl/internal/fail"
	"teamctl/internal/safetext"
	"teamctl/internal/team"
	"teamctl/internal/team/clone"
	"teamctl/internal/team/insight"
	"teamctl/internal/team/mail"
	"teamctl/internal/team/state"
	"teamctl/internal/words"
)

// mostRefusals is how often in a row an agent is kept from stopping.
const mostRefusals = 5

type hook struct {
	session *team.Session
	call    cli.Call
	out     io.Writer
	memory  Memory
}

// Answer answers one call of a hook on out. Outside a team it does nothing.
func Answer(ctx context.Context, opts team.Options, call cli.Call, out io.Writer) error {
	s, err := openHooked(ctx, opts)
	if s != nil {
		defer s.Close()
		err = (&hook{session: s, call: call, out: out, memory: MemoryOf(s, s.Me())}).answer(ctx)
	}
	switch {
	case err == nil || fail.TeamDeleted.Is(err):
		return nil
	case call.Event == cli.BeforeEdit:
		// A CLI lets the edit through when its hook fails, so a fault is a denial too.
		failure := fail.Explain(err)
		if s != nil {
			failure.Hint = s.OwnHint(failure.Hint)
		}
		return call.Tell(out, safetext.Block(fmt.Sprintf("teamctl: %s\nhint: %s", failure.Message, failure.Hint)))
	}
	return err
}

func (h *hook) answer(ctx context.Context) error {
	switch {
	case h.call.Event == cli.Ask || h.call.Event == cli.Fail || h.call.Event == cli.Interrupt:
		return h.memory.set(func(f *facts) { f.Setback = cmp.Or(h.call.Setback(), f.Setback) })
	case h.call.Event == cli.BeforeEdit:
		paths, err := h.call.Edits()
		if err != nil {
			return err
		}
		return CheckEdits(ctx, h.session, paths)
	case h.call.Subagent != "":
		return h.memory.set(func(f *facts) { f.Setback = nil }) // it may have been the helper that asked
	case h.call.Event == cli.Stop:
		return h.stop(ctx)
	case h.call.Event == cli.AfterTool && h.isDismissed(ctx):
		return h.call.EndTurn(h.out, "the earlier task was finished")
	}
	prompted := h.call.Event == cli.Prompt
	known, _ := h.memory.update(func(f *facts) { // mail must come even where .git is read-only
		f.wake()
		f.Unbriefed = f.Unbriefed && !prompted
	})
	if h.call.Event == cli.Start {
		return h.start(ctx, known)
	}
	var briefing string
	if h.memory.noticeCompaction(h.call, known.Transcript) || prompted && known.Unbriefed {
		var err error
		if briefing, err = h.briefing(ctx); err != nil {
			return err
		}
	}
	if prompted && !cli.For(h.call.CLI).Traits().Hooks.KeepsFailedContext {
		briefing += retell(known.Unanswered, (cli.ContextLimit-len(briefing))/2)
	}
	_, err := h.tell(ctx, briefing)
	return err
}

// isDismissed reports whether the model would be asked only to say that it has finished.
// Its supervisor knows which mail is worth another turn.
func (h *hook) isDismissed(ctx context.Context) bool {
	agent := h.session.OwnAgent()
	if agent == nil || !agent.Turn.Dismissed || !cli.For(h.call.CLI).Traits().Hooks.EndsTurn {
		return false
	}
	standing, err := insight.ReadStanding(ctx, h.session)
	return err == nil && standing.Task == 0 // it may have claimed one by itself since
}

func (h *hook) briefing(ctx context.Context) (string, error) {
	text, err := insight.Prime(ctx, h.session, nil)
	return text + cli.ToolsFirst, err
}

// retell gives again the mail of a turn that never reached its end, or names
// what does not fit in size bytes.
func retell(told []toldMail, size int) string {
	if len(told) == 0 {
		return ""
	}
	text := "Your last turn was cut short. You may have missed this:\n"
	for _, batch := range told {
		if len(text)+len(batch.Text) <= size {
			text += batch.Text
			continue
		}
		for _, id := range batch.IDs {
			if line := words.Sprintf("Message %s: read it with `teamctl show %[1]s`.\n", id); len(text)+len(line) <= size {
				text += line
			}
		}
	}
	return text
}

// start briefs the agent. Mail is left for the prompt that follows, if one ever does.
func (h *hook) start(ctx context.Context, known facts) error {
	started := func(unbriefed bool) error {
		return h.memory.set(func(f *facts) { f.Session, f.Unbriefed = h.call.Session, unbriefed })
	}
	// A headless agent has its briefing in its first prompt, and needs another only after a compaction.
	if agent, _ := clone.AgentOf(h.session, h.session.Me()); agent.Working() && agent.Headless && known.Session == "" {
		return started(false)
	}
	if !cli.For(h.call.CLI).Traits().Hooks.KeepsStartContext {
		return started(true)
	}
	briefing, err := h.briefing(ctx)
	if err != nil {
		return err
	}
	return errors.Join(h.call.Tell(h.out, briefing), started(false))
}

// tell gives the model text and the mail that fits beside it, which is then
// read, and reports whether there was anything to give.
func (h *hook) tell(ctx context.Context, text string) (told bool, err error) {
	unread, err := mail.Unread(ctx, h.session)
	if err != nil {
		return false, err
	}
	var batch mail.Batch
	if unread > 0 {
		defer mail.LockMail(ctx, h.session)()
		if batch, err = mail.NextBatch(ctx, h.session, nil, cli.ContextLimit-len(text)); err != nil && !fail.TurnsUsedUp.Is(err) {
			return false, err
		}
	}
	text += batch.Text
	if text == "" {
		return false, nil
	}
	if err := h.call.Tell(h.out, text); err != nil {
		return false, err
	}
	if len(batch.Shown) > 0 && !cli.For(h.call.CLI).Traits().Hooks.KeepsFailedContext {
		if err := h.memory.noteTold(batch); err != nil {
			return true, err
		}
	}
	return true, mail.MarkRead(ctx, h.session, batch.Shown)
}

// stop keeps the agent going while something waits on it, and else marks it idle.
func (h *hook) stop(ctx context.Context) error {
	known, _ := h.memory.update(func(f *facts) { f.Setback, f.Unanswered = nil, nil }) // the next change reports a fault
	standing, err := insight.ReadStanding(ctx, h.session)
	if err != nil || standing.Stopped {
		return err
	}
	stops := known.Stops
	if stops.Refusals < mostRefusals && !standing.Paused {
		var reminder string
		if standing.Unread == 0 {
			if reminder, err = h.reminder(ctx, &stops); err != nil {
				return err
			}
		}
		// A refusal that cannot be counted is not made, or there would be no end to them.
		stops.Refusals++
		if err := h.memory.set(func(f *facts) { f.Stops = stops }); err != nil {
			return err
		}
		if told, err := h.tell(ctx, h.session.OwnHint(reminder)); told || err != nil {
			return err
		}
	}
	stops.Refusals = 0
	err = h.memory.set(func(f *facts) { f.Stops, f.AtRest, f.TurnsEnded = stops, true, f.TurnsEnded+1 })
	if err != nil {
		return err
	}
	return mail.Idle(ctx, h.session)
}

// reminder names the requests that wait for the agent or, once, its task or
// one that it could claim.
func (h *hook) reminder(ctx context.Context, stops *stopState) (string, error) {
	requests, task, err := insight.Unfinished(ctx, h.session)
	if err != nil {
		return "", err
	}
	var text strings.Builder
	for _, r := range requests[:min(len(requests), 10)] {
		text.WriteString(words.Sprintf("%s from %s waits for your answer; `teamctl show %[1]s` shows it. %[3]s", r.ID,
			r.From, r.Kind.HowToAnswer(r.ID)))
	}
	if text.Len() > 0 || task == nil {
		return text.String(), nil
	}
	holding := fmt.Sprint(task.ID, " ", task.ClaimedAt.UnixMilli(), " ", task.PlanState)
	if stops.Reminded == holding {
		return "", nil
	}
	stops.Reminded = holding
	if task.Status == state.Pending {
		return fmt.Sprintf("You hold no task, and task %d is ready. Take it with `teamctl claim`.", task.ID), nil
	}
	return fmt.Sprintf("You still hold task %d, and stopping does not complete it. Finish it and run `teamctl done --summary TEXT`; "+
		"or tell whoever you wait for; or hand it back with `teamctl task release --note TEXT`.", task.ID), nil
}
