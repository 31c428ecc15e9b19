package board

import (
	"fmt"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"
	"charm.land/lipgloss/v2"
	"github.com/charmbracelet/x/ansi"

	"teamctl/internal/team/insight"
	"teamctl/internal/ui/tint"
)

// Below the first size there is room for one pane only, and below the second for none.
const (
	gridWidth, gridHeight   = 64, 13
	leastWidth, leastHeight = 20, 10
)

func (m *model) View() tea.View {
	view := tea.View{AltScreen: true, WindowTitle: fmt.Sprintf("%s: %s", m.team.Team, m.panes[waitingPane].title)}
	if m.width < leastWidth || m.height < leastHeight {
		view.Content = ansi.TruncateWc("Too small; q quits", m.width, "")
		return view
	}
	foot := m.footer()
	if p := m.prompt; p != nil {
		lines, x, y := p.lines(m.width-4, max(1, m.height/5))
		for i := range lines {
			lines[i] = " " + lines[i]
		}
		foot = append(box{title: tint.Strong.Paint(p.title), focused: true}.draw(lines, m.width, len(lines)+2), foot...)
		view.Cursor = tea.NewCursor(x+2, m.height-len(foot)+1+y)
	}
	body := m.body(m.height - 1 - len(foot))
	if m.prompt == nil {
		foot = m.footer() // the keys depend on how far the reader has been drawn
	}
	view.Content = strings.Join(slices.Concat([]string{m.header()}, body, foot), "\n")
	return view
}

func (m *model) body(height int) []string {
	draw := func(i, width, height int) []string {
		return m.panes[i].draw(i+1, width, height, i == m.focus && m.prompt == nil)
	}
	switch {
	case m.reader != nil:
		return m.reader.draw(m.width, height, m.prompt == nil)
	case m.zoomed || m.width < gridWidth || height < gridHeight:
		return draw(m.focus, m.width, height)
	}
	// Each band takes what it needs, up to its share, and the feed takes the rest.
	need := func(i int) int { return max(1, len(m.panes[i].rows)) + 2 }
	top := min(need(waitingPane), height*3/10)
	middle := min(max(need(membersPane), need(tasksPane), 6), (height-top)*3/5)
	bottom, left := height-top-middle, m.width*21/50
	return slices.Concat(
		draw(waitingPane, m.width, top),
		beside(draw(membersPane, left, middle), draw(tasksPane, m.width-left, middle)),
		beside(draw(filesPane, left, bottom), draw(feedPane, m.width-left, bottom)),
	)
}

func (m *model) header() string {
	badge := lipgloss.NewStyle().Bold(true).Reverse(true).Padding(0, 1)
	parts := []string{badge.Foreground(lipgloss.Cyan).Render(string(m.team.Team))}
	if m.team.Paused {
		parts = append(parts, badge.Foreground(lipgloss.Yellow).Render("paused"))
	}
	if m.filter != "" {
		parts = append(parts, badge.Foreground(lipgloss.Magenta).Render("/"+showLine(m.filter)))
	}
	about := "on " + showLine(string(m.team.Base))
	if spent := m.team.Usage; cost(spent.Total) != "" {
		about += " · " + spent.Total.String()
		if spent.Budgets.Team.String() != "" {
			about += " of " + spent.Budgets.Team.String()
		}
	}
	if me := m.session.Me(); me != "" {
		about += " · you are " + string(me)
	}
	if r := m.team.Remote; r != nil && r.Problem == "" {
		about += " · via " + showLine(r.Name)
	}
	return spread(strings.Join(append(parts, tint.Faint.Paint(about)), " "), progress(m.team.Counts, m.width/7)+" ", m.width, spaces)
}

func progress(c insight.TaskCounts, width int) string {
	all := c.Pending + c.InProgress + c.Completed
	if all == 0 {
		return ""
	}
	done, begun := width*c.Completed/all, width*(c.Completed+c.InProgress)/all
	return tint.Good.Paint(strings.Repeat("━", done)) + tint.Busy.Paint(strings.Repeat("╍", begun-done)) +
		tint.Faint.Paint(strings.Repeat("─", width-begun)) + fmt.Sprintf(" %d of %d done", c.Completed, all)
}

// footer is the notice, or else the keys.
func (m *model) footer() []string {
	if m.notice.text == "" {
		return []string{m.keys()}
	}
	lines := strings.Split(ansi.WrapWc(showLine(strings.Join(strings.Fields(m.notice.text), " ")), m.width-2, ""), "\n")
	lines = lines[:min(len(lines), m.height/8+1)]
	for i, line := range lines {
		lines[i] = " " + m.notice.tint.Paint(line)
	}
	return lines
}

// keys lists those that do something now.
func (m *model) keys() string {
	key := func(key, label string) string {
		return " " + tint.Strong.Paint(key) + " " + tint.Faint.Paint(label) + " "
	}
	if p := m.prompt; p != nil {
		left := key("enter", p.verb) + key("esc", "cancel")
		if p.editable() {
			left += key("ctrl+g", "editor")
		}
		return spread(left, "", m.width, spaces)
	}
	// The hints on the right give way one by one, from the front.
	left, hints := "", []string{key("tab", "pane"), key("z", "zoom"), key("/", "filter"), key("q", "quit"), key("?", "help")}
	if m.reader != nil {
		left, hints = key("↑↓", "scroll"), []string{key("esc", "back")}
	} else if m.panes[m.focus].selected().read != nil {
		left = key("enter", "read")
	}
	for _, a := range m.actions() {
		left += key(a.key, a.label)
	}
	for len(hints) > 1 && ansi.StringWidthWc(left+strings.Join(hints, "")) >= m.width {
		hints = hints[1:]
	}
	return spread(left, strings.Join(hints, ""), m.width, spaces)
}
