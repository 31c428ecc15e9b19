package report

import (
	"fmt"
	"slices"
	"time"

	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"teamctl/internal/team/insight"
	"teamctl/internal/team/state"
)

func (p page) timeline() g.Node {
	a := newAxis(p.Chronicle)
	return card(h.Div(h.Class("timeline"),
		h.Div(h.Class("over"),
			g.Map(a.ticks, func(t tick) g.Node { return h.Span(h.Class("tick"), stylef("left:%v", t.left), text(t.label)) }),
			g.Map(a.silences, func(s [2]time.Time) g.Node {
				return a.stretch(s[0], s[1], "Nothing happened", h.Class("fold"), h.Small(textf("%s quiet", length(s[1].Sub(s[0])))))
			}),
		),
		g.Map(p.members, func(m *state.Member) g.Node {
			return h.Div(h.Class("lane"),
				h.Div(h.Class("who"), tooltip(string(m.Name)), h.B(text(m.Name)), h.Small(text(m.Type))),
				h.Div(h.Class("track"), g.Map(p.byMember[m.Name], a.bar), a.marks(m.Name, p.Moments)),
			)
		}),
	))
}

func (a *axis) stretch(from, to time.Time, what string, content ...g.Node) g.Node {
	return h.Span(stylef("left:%v;width:%v", a.place(from), a.place(to)-a.place(from)),
		tooltip(fmt.Sprintf("%s for %s from %s", what, length(to.Sub(from)), from.Local().Format(time.DateTime))), g.Group(content))
}

func (p phase) String() string {
	if p == approval {
		return "waiting for approval"
	}
	return string(p)
}

func (a *axis) bar(s span) g.Node {
	what, label := s.Phase.String(), ""
	if s.Task != nil {
		label = fmt.Sprintf("#%d %s", s.Task.ID, s.Task.Subject)
		what = label + ": " + what
	}
	return a.stretch(s.From, s.To, what, class("bar", s.Phase), isolated(label))
}

// marks draws what a member did. Marks of a kind that would hide each other are drawn once.
func (a *axis) marks(name state.MemberName, moments []insight.Moment) (marks g.Group) {
	last := map[string]percent{}
	for _, moment := range moments {
		if moment.Author != name {
			continue
		}
		kind, left := markClass(moment.Entry), a.place(moment.At)
		if before, seen := last[kind]; kind != "" && (!seen || left-before > 0.3) {
			last[kind] = left
			marks = append(marks, h.I(class("mark", kind), stylef("left:%v", left),
				tooltip(moment.At.Local().Format(time.TimeOnly)+" "+moment.Subject)))
		}
	}
	return marks
}

func markClass(e *state.Entry) string {
	if slices.ContainsFunc(e.Messages, func(m *state.Message) bool { return m.Kind == state.KindViolation }) {
		return "refused"
	}
	switch e.Event {
	case state.EventSend, state.EventBroadcast:
		return "message"
	case state.EventDone:
		return "completed"
	case state.EventPlanApprove:
		return "approved"
	case state.EventPlanReject, state.EventPlanRevoke:
		return "rejected"
	case state.EventShutdownApprove:
		return "left"
	}
	return ""
}

func legend() g.Node {
	return h.P(h.Class("legend"),
		g.Map([]phase{working, approval, blocked}, func(p phase) g.Node { return h.Span(h.I(class("swatch", p)), text(p.String())) }),
		g.Map([][2]string{
			{"message", "message"}, {"completed", "task done"}, {"approved", "plan approved"},
			{"rejected", "plan rejected"}, {"refused", "commit refused"}, {"left", "shut down"},
		}, func(mark [2]string) g.Node { return h.Span(h.I(class("mark", mark[0])), text(mark[1])) }),
	)
}
