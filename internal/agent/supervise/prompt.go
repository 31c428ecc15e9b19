package supervise

import (
	"context"
	"fmt"
	"strings"
	"sync"

	"teamctl/internal/agent/cli"
	"teamctl/internal/agent/life"
	"teamctl/internal/safetext"
	"teamctl/internal/team/clone"
	"teamctl/internal/team/insight"
	"teamctl/internal/team/mail"
	"teamctl/internal/team/state"
)

// promptMail keeps a prompt, with its briefing, under the limit on one argument of a command.
const promptMail = 48 << 10

// prompt words a turn, and returns the mail that it shows. No prompt holds a
// teammate's words outside a frame, and one for a terminal holds none at all:
// there the hooks bring them.
func (m *member) prompt(ctx context.Context, a *clone.Agent, step life.Step) (string, []*state.Message, error) {
	if step.Reason == life.Unprompted {
		return "", nil, nil
	}
	order := m.order(a, step)
	if m.window != nil {
		return order, nil, nil
	}
	briefing, err := m.briefing(ctx, a, step)
	if err != nil {
		return "", nil, err
	}
	var batch mail.Batch
	if m.hookless {
		batch, err = mail.NextBatch(ctx, m.s, nil, promptMail)
	}
	return briefing + batch.Text + order + "\n", batch.Shown, err
}

// briefing is what the conversation has yet to hear.
func (m *member) briefing(ctx context.Context, a *clone.Agent, step life.Step) (text string, err error) {
	switch {
	case a.Session == "":
		text, err = insight.Opening(ctx, m.s, nil)
		if m.loop.Agent.Traits().Server {
			text += cli.ToolsFirst
		}
	case step.Again && m.hookless:
		text, err = insight.Prime(ctx, m.s, nil)
	}
	tellsOfTask := step.Task != 0 && (a.Session == "" || step.Reason == life.ForTask)
	if err != nil || !tellsOfTask {
		return text, err
	}
	// A supervisor that was killed may have left its claim half done.
	if step.Reason == life.ForTask && a.ClaimedFor == step.Task && m.claimed == nil {
		if err := m.claim(ctx, step.Task); err != nil {
			return "", err
		}
	}
	assignment, err := insight.Assignment(ctx, m.s, nil, a.Session == "")
	if m.claimed != nil && m.claimed.ID == step.Task && m.claimed.FilesHint != "" {
		assignment += m.claimed.FilesHint + "\n"
	}
	return text + assignment + m.notes.take(), err
}

// order says in teamctl's own words why the agent has a turn.
func (m *member) order(a *clone.Agent, step life.Step) string {
	var sentences []string
	say := func(format string, args ...any) { sentences = append(sentences, fmt.Sprintf(format, args...)) }
	switch {
	case a.Errand != "" && a.Session == "":
		return fmt.Sprintf("You are %s, the lead of team %s. %s", a.Member, m.s.Team(), a.Errand)
	case a.Session == "":
		if m.window != nil {
			say("You are %s on team %s. If you see no briefing, call the teamctl prime tool or run teamctl prime.", a.Member, m.s.Team())
		}
		say("For a server, use the ten ports from %s.", m.port)
	case step.Again && m.window != nil && m.window.isOpen():
		return "Carry on where the API error stopped you"
	case step.Again || step.Reason == life.ForQuestion:
		say("You were stopped and have been started again.")
	}
	switch {
	case step.Reason == life.ForTask && m.window != nil:
		say("Task %d has been claimed for you. Read it with the teamctl claim tool, or teamctl claim, and do it.", step.Task)
	case step.Reason == life.ForTask:
		say("Task %d has been claimed for you. Do it now.", step.Task)
	case step.Reason == life.ForMail:
		say("Team mail has arrived. If you do not see it, call the teamctl inbox tool or run teamctl inbox.")
	case step.Reason == life.ToNudge:
		say("You ended your turn, but task %d is not done and you wait for nobody. Go on with it, and finish with teamctl done.", step.Task)
		say("If you wait for someone, send them a blocker. If you cannot do it, release it.")
	default:
		say("Carry on with your part on the team. When there is nothing to do, end your turn: mail and work wake you.")
	}
	if m.window != nil {
		return strings.Join(sentences, " ") // a line break could submit what is typed
	}
	return strings.Join(sentences, "\n")
}

// notes keeps what an operation would have told the agent, had the agent run it.
type notes struct {
	lock  sync.Mutex
	lines []string
}

func (n *notes) add(note string) {
	const most = 10
	n.lock.Lock()
	defer n.lock.Unlock()
	n.lines = append(n.lines[max(0, len(n.lines)+1-most):], "note: "+safetext.Line(note)+"\n")
}

func (n *notes) take() string {
	n.lock.Lock()
	defer n.lock.Unlock()
	text := strings.Join(n.lines, "")
	n.lines = nil
	return text
}
