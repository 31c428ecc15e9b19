package report

import (
	"strings"

	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"teamctl/internal/team/state"
	"teamctl/internal/usage"
)

// spending is a table of what each member's agent has spent, and then of what each task took.
func (p page) spending() g.Node {
	heading := func(first, second string) g.Node {
		return h.Tr(h.Th(text(first)), h.Th(text(second)),
			g.Map([]string{"Input", "Cache", "Output", "Time", "Cost"}, func(name string) g.Node { return h.Th(h.Class("n"), text(name)) }))
	}
	row := func(first, second g.Node, s usage.Spent) g.Node {
		figures := []string{usage.Count(s.Input), usage.Count(s.CacheRead + s.CacheWrite), usage.Count(s.Output), s.Duration(), s.Cost()}
		return g.If(s != usage.Spent{}, h.Tr(h.Td(h.Class("subject"), first), h.Td(second),
			g.Map(figures, func(figure string) g.Node { return h.Td(h.Class("n"), text(figure)) })))
	}
	return card(h.Table(
		heading("Member", "Agent"),
		g.Map(p.Usage.Members, func(m usage.MemberSpent) g.Node {
			return row(text(m.Name), text(strings.TrimSpace(m.Agent+" "+m.Model)), m.Spent)
		}),
		heading("Task", "Owner"),
		g.Map(p.Tasks, func(task *state.Task) g.Node {
			return row(taskName(task), text(task.Owner), p.Usage.Task(int(task.ID)))
		}),
		row(text("No task"), text(""), p.Usage.Task(0)),
	))
}
