package board

import (
	"fmt"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"teamctl/internal/ui/tint"
)

// cell is one field of a row.
type cell struct {
	text string
	tint tint.Tint
}

// row is one line of a pane.
type row struct {
	key   string // the same from one reading to the next
	cells []cell
	read  func() *reader // nil if there is no more to see
	target
}

// column says how a pane shares its width out.
type column struct {
	most  int // the widest that it grows, in percent of the pane; zero for the one that takes the rest
	from  int // the narrowest pane that shows it
	right bool
}

// content is what a pane has to show.
type content struct {
	title, empty string
	summary      []string
	accent       tint.Tint // of the title
	columns      []column
	rows         []row
}

// pane is content with a selection and a position.
type pane struct {
	content
	widths  []int // of each column's widest cell
	at, top int
	visible int // how many rows there was room for when it was last drawn
}

// show replaces the content. The selection stays on its row, so that a key never
// lands on one that has just slid into its place; only a pane that is not in use
// goes on showing its top.
func (p *pane) show(c content, filter string, inUse bool) {
	key := p.selected().key
	p.widths = make([]int, len(c.columns))
	filter = strings.ToLower(strings.TrimSpace(filter))
	if filter != "" {
		c.empty = "No row matches."
		c.rows = slices.DeleteFunc(c.rows, func(r row) bool {
			return !slices.ContainsFunc(r.cells, func(c cell) bool { return strings.Contains(strings.ToLower(c.text), filter) })
		})
	}
	for _, r := range c.rows {
		for i := range r.cells {
			r.cells[i].text = showLine(r.cells[i].text)
			p.widths[i] = max(p.widths[i], ansi.StringWidthWc(r.cells[i].text))
		}
	}
	p.content = c
	if at := slices.IndexFunc(c.rows, func(r row) bool { return r.key == key }); at >= 0 && (inUse || p.at > 0) {
		p.at = at
	}
	p.move(0)
}

func (p *pane) selected() row {
	if p.at < len(p.rows) {
		return p.rows[p.at]
	}
	return row{}
}

func (p *pane) move(by int) { p.at = max(0, min(p.at+by, len(p.rows)-1)) }

// share gives each column its width; zero hides it.
func (p *pane) share(width int) []int {
	widths, rest := make([]int, len(p.columns)), width
	for i, c := range p.columns {
		if c.most > 0 && width >= c.from && p.widths[i] > 0 {
			widths[i] = min(p.widths[i], max(1, width*c.most/100))
			rest -= widths[i] + gap(width)
		}
	}
	widths[slices.IndexFunc(p.columns, func(c column) bool { return c.most == 0 })] = max(0, rest)
	return widths
}

func gap(width int) int { return min(2, 1+width/60) }

func (p *pane) draw(number, width, height int, focused bool) []string {
	p.visible = height - 2
	p.top = max(0, min(max(min(p.top, p.at), p.at+1-p.visible), len(p.rows)-p.visible))
	end := min(len(p.rows), p.top+p.visible)
	widths := p.share(width - 4)
	var lines []string
	for i, r := range p.rows[p.top:end] {
		selected := focused && p.top+i == p.at
		var cells []string
		for i, c := range r.cells {
			if widths[i] == 0 {
				continue
			}
			text := c.tint.Paint(fit(c.text, widths[i], p.columns[i].right))
			if selected && c.tint != tint.Faint {
				text = tint.Strong.Paint(text)
			}
			cells = append(cells, text)
		}
		marker := " "
		if selected {
			marker = accent.Paint("▌")
		}
		lines = append(lines, marker+strings.Join(cells, strings.Repeat(" ", gap(width-4))))
	}
	if len(p.rows) == 0 {
		lines = []string{" " + tint.Faint.Paint(p.empty)}
	}
	b := box{
		title:    tint.Faint.Paint(fmt.Sprint(number)) + " " + tint.Strong.Paint(p.accent.Paint(p.title)),
		position: position(p.top, end, len(p.rows)), summary: p.summary, focused: focused,
	}
	return b.draw(lines, width, height)
}

// position says which lines are in view, unless all are.
func position(top, end, all int) string {
	if end-top >= all {
		return ""
	}
	return fmt.Sprintf("%d-%d of %d", top+1, end, all)
}
