package board

import (
	"cmp"
	"fmt"
	"slices"

	"teamctl/internal/team/insight"
	"teamctl/internal/team/state"
	"teamctl/internal/team/state/queue"
	"teamctl/internal/ui/taskgraph"
	"teamctl/internal/ui/tint"
	"teamctl/internal/usage"
	"teamctl/internal/words"
)

// state is the one word that says most about what a member is doing.
func (s *scene) state(m *insight.MemberInfo) cell {
	task := s.task[m.Task]
	switch {
	case m.State == insight.ShutDown:
		return cell{string(m.State), tint.Faint}
	case s.halted(m.Name) != nil:
		return cell{s.halted(m.Name).Word(), tint.Bad}
	case m.Agent.HeldUp():
		return cell{m.Agent.Word(), tint.Waiting}
	case slices.ContainsFunc(s.Requests, func(r *state.Request) bool { return r.Kind == state.ShutdownRequest && r.To == m.Name }):
		return cell{"leaving", tint.Waiting}
	case s.asked[m.Name] != nil || slices.ContainsFunc(s.Waits, func(w queue.Wait) bool { return w.Member == m.Name }):
		return cell{"waiting", tint.Waiting}
	case slices.ContainsFunc(s.Blockers, func(b *state.Blocker) bool { return b.From == m.Name }):
		return cell{"blocked", tint.Bad}
	case slices.Contains(s.Silent, m.Name):
		return cell{"silent", tint.Bad}
	case m.State == insight.Idle:
		return cell{"idle", tint.Faint}
	case task != nil && task.Plan && task.PlanState != state.Approved && !m.Lead:
		return cell{"planning", tint.Busy}
	case task != nil:
		return cell{"working", tint.Busy}
	case m.Lead:
		return cell{"leading", tint.Plain}
	}
	return cell{"free", tint.Good}
}

// cost is what a member's agent has spent, in money where all of it has a price.
func cost(spent usage.Spent) string {
	switch {
	case spent.Total == 0 && spent.CostUSD == 0:
		return ""
	case spent.Unpriced > 0:
		return usage.Count(spent.Total) + " tokens"
	}
	return spent.Cost()
}

func (s *scene) memberRow(m *insight.MemberInfo, cells ...cell) row {
	return row{key: string(m.Name), cells: cells, target: target{member: m.Name, request: s.asked[m.Name]}, read: func() *reader { return s.memberReader(m) }}
}

func (s *scene) members() content {
	c := content{title: "Members", columns: []column{{most: 38}, {most: 20, from: 90}, {most: 33}, {},
		{most: 20, from: 56, right: true}, {most: 22, from: 48, right: true}, {most: 15, right: true}}}
	var gone []row
	var states []string
	for _, m := range s.Members {
		var task, unread cell
		if held := s.task[m.Task]; held != nil {
			task.text = taskTitle(held)
		}
		if at := slices.IndexFunc(s.Waits, func(w queue.Wait) bool { return w.Member == m.Name }); at >= 0 {
			task = cell{waitText(s.Waits[at]), tint.Waiting}
		}
		if m.Unread > 0 {
			unread = cell{fmt.Sprintf("%d unread", m.Unread), tint.Faint}
		}
		state := s.state(m)
		r := s.memberRow(m, name(m.Name), cell{string(m.Type), tint.Faint}, state, task, unread,
			cell{cost(s.Usage.Member(string(m.Name))), tint.Faint}, s.age(s.seen(m)))
		if m.State == insight.ShutDown {
			gone = append(gone, r)
		} else if c.rows = append(c.rows, r); !m.Lead {
			states = append(states, state.text)
		}
	}
	c.rows, c.summary = append(c.rows, gone...), tally(states)
	return c
}

func (s *scene) mark(task *state.Task) taskgraph.Mark {
	if s.InTheWay[task.ID] != "" || slices.ContainsFunc(s.Waits, func(w queue.Wait) bool { return w.Task == task.ID }) {
		return taskgraph.Blocked
	}
	return taskgraph.MarkOf(task)
}

func (s *scene) tasks() content {
	c := content{
		title: "Tasks", empty: "None yet: teamctl task add SUBJECT",
		columns: []column{{most: 10}, {most: 15, right: true}, {most: 20, from: 60}, {}, {most: 25, from: 100}, {most: 40, right: true}},
	}
	order := []taskgraph.Mark{taskgraph.Working, taskgraph.Ready, taskgraph.Blocked}
	open := slices.SortedStableFunc(slices.Values(s.Tasks), func(a, b *state.Task) int {
		return cmp.Compare(slices.Index(order, s.mark(a)), slices.Index(order, s.mark(b)))
	})
	var states []string
	for _, task := range append(open, s.Closed...) {
		mark, subject, t := s.mark(task), cell{text: task.Subject}, target{member: task.Owner}
		if !task.ClaimedAt.IsZero() {
			t.task = task.ID
		}
		if asked := s.asked[task.Owner]; asked != nil && asked.Task == task.ID {
			t.request = asked
		}
		if task.Open() {
			states = append(states, mark.State)
		} else {
			subject.tint = tint.Faint
		}
		c.rows = append(c.rows, row{key: fmt.Sprint(task.ID), target: t, read: func() *reader { return s.taskReader(task) }, cells: []cell{
			{mark.Glyph, mark.Tint}, {fmt.Sprintf("#%d", task.ID), tint.Faint}, {mark.State, mark.Tint}, subject,
			{task.Owns.String(), tint.Faint}, s.standing(task),
		}})
	}
	c.summary = tally(states)
	return c
}

// standing is what blocks a task, or else whose it is.
func (s *scene) standing(task *state.Task) cell {
	switch {
	case len(task.BlockedBy) > 0:
		return cell{"after " + words.Join(task.BlockedBy), tint.Waiting}
	case s.InTheWay[task.ID] != "":
		return cell{string(s.InTheWay[task.ID]) + "'s files", tint.Waiting}
	case task.Status == state.Pending && task.Owner+state.MemberName(task.For) != "":
		return cell{"for " + cmp.Or(string(task.Owner), string(task.For)), tint.Faint}
	}
	return name(task.Owner)
}

func (s *scene) files() content {
	c := content{title: "Files", empty: "Nobody holds any.", columns: []column{{most: 38}, {}}}
	for _, m := range s.Members {
		if m.Holds != "" {
			c.rows = append(c.rows, s.memberRow(m, name(m.Name), cell{text: m.Holds}))
		}
	}
	for i, w := range s.Waits {
		c.rows = append(c.rows, row{key: fmt.Sprint("wait ", i), target: target{member: w.Member},
			cells: []cell{name(w.Member), {"waits " + waitText(w), tint.Waiting}}})
	}
	if len(s.Shared) > 0 {
		c.rows = append(c.rows, row{cells: []cell{{"shared", tint.Faint}, {text: s.Shared.String()}}})
	}
	return c
}

func (s *scene) feed() content {
	c := content{title: "Feed", columns: []column{{most: 15, right: true}, {most: 25}, {}}}
	for _, e := range slices.Backward(s.Feed) {
		age, what, t := s.age(e.Time), cell{e.Subject, tint.Faint}, target{member: e.Author}
		if e.Queued {
			age = cell{"queued", tint.Waiting}
		}
		if len(e.Messages) > 0 && (e.Event == state.EventSend || e.Event == state.EventBroadcast) {
			m := e.Messages[0]
			to := words.Join(m.To)
			if e.Event == state.EventBroadcast {
				to = "all"
			}
			what = cell{text: fmt.Sprintf("→ %s: %s", to, gist(m))}
			if m.Kind == state.KindViolation {
				what.tint = tint.Bad
			}
		}
		if e.Author == s.me && len(e.Members) == 1 {
			t.member = e.Members[0]
		}
		c.rows = append(c.rows, row{key: string(e.ID), cells: []cell{age, name(e.Author), what}, target: t,
			read: func() *reader { return s.entryReader(e) }})
	}
	return c
}

func waitText(w queue.Wait) string { return fmt.Sprintf("%s for %s", words.Roughly(w.For), w) }
