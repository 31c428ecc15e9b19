package board

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"teamctl/internal/team/branches"
	"teamctl/internal/team/insight"
	"teamctl/internal/team/state"
	"teamctl/internal/ui/taskgraph"
	"teamctl/internal/ui/tint"
	"teamctl/internal/usage"
	"teamctl/internal/words"
)

func (s *scene) requestReader(asked *state.Request) *reader {
	r := &reader{title: fmt.Sprintf("%s of %s", asked.ID, asked.From), shows: asked.ID}
	r.field("Asked", s.when(asked.AskedAt))
	if state.IsPermission(string(asked.ID)) {
		r.quote("It asks you to allow this "+string(asked.Kind), asked.Body, nil)
		return r
	}
	task := s.task[asked.Task]
	if task != nil {
		r.field("Task", taskTitle(task))
		r.field("Files", task.Owns.String())
		if task.Rejections > 0 {
			r.field("Rejected", "once before; a second rejection makes the task yours")
		}
	}
	if asked.Kind == state.PlanRequest {
		r.quote("Plan", asked.Body, nil)
	} else {
		r.quote("The "+string(asked.Kind), asked.Letter(), nil)
	}
	if task != nil {
		r.quote("The task, as "+string(task.CreatedBy)+" described it", task.Description, nil)
	}
	return r
}

func (s *scene) taskReader(task *state.Task) *reader {
	r := &reader{title: "Task " + taskTitle(task)}
	r.field("Subject", task.Subject)
	r.field("State", taskgraph.Caption(task))
	r.field("For", string(task.For))
	r.field("Files", task.Owns.String())
	r.field("Held by", string(s.InTheWay[task.ID]))
	r.field("After", words.Join(task.After))
	for _, id := range task.BlockedBy {
		if earlier := s.task[id]; earlier != nil {
			r.field("Blocked by", fmt.Sprintf("%s (%s)", taskTitle(earlier), taskgraph.Caption(earlier)))
		}
	}
	if task.PlanState != "" {
		r.field("Plan", fmt.Sprintf("%s is %s", task.PlanRequest, task.PlanState))
	} else if task.Plan {
		r.field("Plan", "required")
	}
	r.field("Claimed", s.when(task.ClaimedAt))
	r.field("Closed", s.when(task.ClosedAt))
	r.field("Changed", words.Join(task.Files))
	r.spent(s.Usage.Task(int(task.ID)))
	r.quote("Description by "+string(task.CreatedBy), task.Description, nil)
	for _, note := range task.Notes {
		r.quote("Note by "+string(note.By), note.Text, nil)
	}
	r.quote("Summary by "+string(task.Owner), task.Summary, nil)
	return r
}

func (r *reader) spent(spent usage.Spent) {
	if spent != (usage.Spent{}) {
		r.field("Spent", spent.String()+", "+spent.Duration())
	}
}

func (s *scene) memberReader(m *insight.MemberInfo) *reader {
	r := &reader{title: string(m.Name)}
	r.field("Type", string(m.Type))
	r.field("State", s.state(m).text)
	if task := s.task[m.Task]; task != nil {
		r.field("Task", taskTitle(task))
	}
	for _, b := range s.Blockers {
		if b.From == m.Name {
			r.field("Waits on", fmt.Sprintf("%s: %s", b.On, b.About))
		}
	}
	if agent := m.Agent; agent != nil {
		r.field("Agent", strings.TrimSpace(string(agent.CLI)+" "+agent.Model)+", "+agent.Condition(s.now))
		r.field("Problem", agent.Problem)
		r.field("Log", agent.Log)
	}
	r.spent(s.Usage.Member(string(m.Name)))
	r.field("Holds", m.Holds)
	r.field("Unread", words.Count(m.Unread, "message"))
	r.field("Seen", s.when(s.seen(m)))
	r.field("Branch", string(m.Branch))
	r.field("Worktree", m.Worktree)
	r.heading("Lately")
	for _, e := range slices.Backward(s.Feed) {
		if e.Author == m.Name || slices.Contains(e.Members, m.Name) {
			r.field(e.Time.Local().Format(time.TimeOnly), fmt.Sprintf("%s: %s", e.Author, e.Subject))
		}
	}
	return r
}

func (s *scene) entryReader(e *state.Entry) *reader {
	r := &reader{title: "Operation by " + string(e.Author)}
	r.field("What", e.Subject)
	r.field("When", s.when(e.Time))
	for _, m := range e.Messages {
		r.quote(fmt.Sprintf("%s from %s to %s", m.Kind, m.From, words.Join(m.To)), m.Body, nil)
	}
	return r
}

func (s *scene) mailReader(m *state.Message) *reader {
	r := &reader{title: fmt.Sprintf("%s from %s", m.Kind, m.From)}
	r.field("To", words.Join(m.To))
	r.field("Sent", s.when(m.SentAt))
	if task := s.task[m.Task]; task != nil {
		r.field("Task", taskTitle(task))
	}
	r.field("Unread", "until you run `teamctl inbox`")
	r.quote("Message "+string(m.ID), m.Body, nil)
	return r
}

func diffReader(d *insight.Diff, title string) *reader {
	r := &reader{title: title}
	if d.Elsewhere {
		r.say(tint.Waiting, "It works in another clone, so this is only what it has pushed or handed over.")
	}
	if d.Cut {
		r.say(tint.Waiting, "This is not all of it; use git in its worktree for the rest.")
	}
	r.quote("Not committed", d.Uncommitted, tint.OfPatch)
	r.quote("Committed, newest first", d.Commits, tint.OfPatch)
	if d.Uncommitted+d.Commits == "" {
		r.say(tint.Faint, "No changes.")
	}
	return r
}

func taskDiffReader(d *branches.TaskDiff) *reader {
	r := &reader{title: fmt.Sprintf("Changes of task %d: %s", d.Task, d.Subject)}
	if d.Cut {
		r.say(tint.Waiting, words.Sprintf("This is not all of it; run `teamctl task diff %d` for the rest.", d.Task))
	}
	r.quote("Committed, in "+words.Count(len(d.Files), "file"), d.Patch, tint.OfPatch)
	if d.Patch == "" {
		r.say(tint.Faint, "No committed changes. Its holder's row has what is not committed.")
	}
	return r
}

func helpReader() *reader {
	r := &reader{title: "Keys"}
	r.heading("Moving")
	r.field("tab, 1-5", "go to a pane")
	r.field("↑ ↓ j k", "move; also PgUp, PgDn, g and G")
	r.field("enter", "read the selected row in full")
	r.field("z", "fill the screen with the pane")
	r.field("/", "show only rows with some text")
	r.field("esc, q", "go back, quit")
	r.heading("Acting on the selected row")
	r.field("a, r", "approve or reject a plan, or a command that you have read")
	r.field("m", "send its member a message")
	r.field("d", "see the diff of the task, or else of its member")
	r.field("s", "ask its member to shut down")
	r.heading("Typing")
	r.field("ctrl+j", "start a new line; ctrl+g goes on in $EDITOR")
	r.say(tint.Plain, "")
	r.say(tint.Faint, "The board marks nothing read. `teamctl inbox` clears your mail.")
	return r
}
