package commands

import (
	"bytes"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"

	"teamctl/internal/safetext"
	"teamctl/internal/team/state"
	"teamctl/internal/ui/tint"
	"teamctl/internal/words"
)

func writeJSON[T any](to io.Writer, value T, indent string) error {
	data, err := safetext.JSON(value, indent)
	if err == nil {
		_, err = to.Write(data)
	}
	return err
}

// emit prints a command's result: value with --json, else what text writes.
// When it returns nil, all of it has been written.
func emit[T any](a *app, value T, text func(p *page)) error {
	var p page
	if a.json {
		return writeJSON(a.stdout, value, "  ")
	}
	p.painter = painterFor(a.stdout)
	text(&p)
	_, err := a.stdout.Write(p.out.Bytes())
	return err
}

// page is text output. Its methods escape control codes, so that no command
// has to remember which of its strings came from a teammate. On a terminal they
// also add colour, and change nothing else.
type page struct {
	out     bytes.Buffer
	verbose bool // as with --verbose
	painter
}

// linef writes one line.
func (p *page) linef(format string, args ...any) {
	p.out.WriteString(p.prose(safetext.Line(words.Sprintf(format, args...))) + "\n")
}

// block writes text of several lines that teamctl composed.
func (p *page) block(text string) {
	p.out.WriteString(p.prose(strings.TrimSuffix(safetext.Block(text), "\n")) + "\n")
}

// quote writes a teammate's text inside a frame.
func (p *page) quote(title, body string) { p.out.WriteString(p.frame(safetext.Frame(title, body))) }

func (p *page) message(m *state.Message) { p.out.WriteString(p.frame(m.Frame(nil))) }

// heading starts a section.
func (p *page) heading(title string) {
	if p.out.Len() > 0 {
		p.out.WriteByte('\n')
	}
	p.out.WriteString(p.paint(tint.Strong, safetext.Line(title)) + "\n")
}

// table writes rows in aligned columns, under a header unless that is nil. An
// empty cell shows as a dash.
func (p *page) table(header []string, rows [][]string) {
	if header != nil {
		rows = append([][]string{header}, rows...)
	}
	widths := map[int]int{}
	for _, row := range rows {
		for i, cell := range row {
			row[i] = safetext.Line(cell)
			if cell == "" {
				row[i] = "-"
			}
			widths[i] = max(widths[i], ansi.StringWidth(row[i]))
		}
	}
	for n, row := range rows {
		for i, cell := range row {
			switch {
			case header == nil || i >= len(header):
				p.out.WriteString(p.prose(cell))
			case n == 0:
				p.out.WriteString(p.paint(tint.Faint, cell))
			default:
				p.out.WriteString(p.cell(header[i], cell))
			}
			if i < len(row)-1 {
				p.out.WriteString(strings.Repeat(" ", widths[i]-ansi.StringWidth(cell)+2))
			}
		}
		p.out.WriteByte('\n')
	}
}

// number is a count or an ID for a table's cell; zero leaves the cell empty.
func number[N ~int](n N) string {
	if n == 0 {
		return ""
	}
	return fmt.Sprint(int(n))
}

// ago says roughly how long before now a time is; "" for the zero time.
func ago(now, then time.Time) string {
	if then.IsZero() {
		return ""
	}
	return words.Roughly(now.Sub(then)) + " ago"
}

// fields writes label and value pairs, leaving out the empty ones.
func (p *page) fields(pairs ...string) {
	for i := 0; i < len(pairs); i += 2 {
		if pairs[i+1] != "" {
			p.linef("%s: %s", pairs[i], pairs[i+1])
		}
	}
}
