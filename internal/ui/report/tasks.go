package report

import (
	"fmt"
	"time"

	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"teamctl/internal/team/state"
	"teamctl/internal/ui/taskgraph"
)

func (p page) graph() g.Node {
	picture := taskgraph.New(p.Tasks).Picture()
	pixels := func(name string, n int) g.Node { return g.Attr(name, fmt.Sprint(n)) }
	drawing := h.SVG(
		g.Attr("viewBox", fmt.Sprintf("0 0 %d %d", picture.Width, picture.Height)),
		stylef("max-width:%dpx;min-width:%dpx", picture.Width, picture.Width*3/4),
		g.Raw(
			`<marker id="arrow" viewBox="0 0 8 8" refX="8" refY="4" markerWidth="5" markerHeight="5" orient="auto"><polygon points="0,0 8,4 0,8"/></marker>`),
		g.Map(picture.Lines, func(l taskgraph.Line) g.Node {
			return g.El("path", g.Attr("d", l.Path), g.If(l.Arrives, g.Attr("marker-end", "url(#arrow)")))
		}),
		g.Map(picture.Boxes, func(b taskgraph.Box) g.Node {
			return g.El("foreignObject", pixels("x", b.X), pixels("y", b.Y),
				pixels("width", taskgraph.BoxWidth), pixels("height", taskgraph.BoxHeight), taskBox(b.Task))
		}),
	)
	loose := h.Div(h.Class("loose"),
		stylef("grid-template-columns:repeat(auto-fill,%dpx);grid-auto-rows:%dpx", taskgraph.BoxWidth, taskgraph.BoxHeight),
		g.Map(picture.Loose, taskBox))
	return card(g.If(len(picture.Boxes) > 0, drawing), g.If(len(picture.Loose) > 0, loose))
}

func taskBox(task *state.Task) g.Node {
	mark := taskgraph.MarkOf(task)
	return h.Div(class("task", mark.State), tooltip(task.Subject), h.B(taskName(task)),
		h.Small(textf("%s %s", mark.Glyph, taskgraph.Caption(task))))
}

// accounts is a table of the time of each task, and then of each member.
func (p page) accounts() g.Node {
	var longest time.Duration
	for _, list := range p.byTask {
		longest = max(longest, sum(list).all())
	}
	for _, list := range p.byMember {
		longest = max(longest, sum(list).all())
	}
	heading := func(first, second, unclaimed string) g.Node {
		return h.Tr(h.Th(text(first)), h.Th(text(second)),
			g.Map([]string{"Blocked", unclaimed, "For approval", "Working", ""}, func(name string) g.Node {
				return h.Th(h.Class("n"), text(name))
			}))
	}
	row := func(first, second g.Node, s spent, claimable bool) g.Node {
		var figures, stack g.Group
		for _, phase := range []phase{blocked, ready, approval, working} {
			figures = append(figures, h.Td(h.Class("n"), g.If(claimable || phase != ready, text(length(*s.in(phase))))))
			stack = append(stack, h.I(h.Class(string(phase)), stylef("width:%v", share(*s.in(phase), longest))))
		}
		return h.Tr(h.Td(h.Class("subject"), first), h.Td(second), figures, h.Td(h.Class("stack"), h.Div(stack)))
	}
	return card(h.Table(
		heading("Task", "Owner", "Unclaimed"),
		g.Map(p.Tasks, func(task *state.Task) g.Node {
			name := taskName(task)
			if task.Summary != "" {
				name = h.Details(h.Summary(name), verbatim(task.Summary))
			}
			return row(name, text(task.Owner), sum(p.byTask[task.ID]), true)
		}),
		heading("Member", "Type", ""),
		g.Map(p.members, func(m *state.Member) g.Node {
			return g.If(len(p.byMember[m.Name]) > 0, row(text(m.Name), text(m.Type), sum(p.byMember[m.Name]), false))
		}),
	))
}
