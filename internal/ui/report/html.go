package report

import (
	"fmt"
	"time"

	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"teamctl/internal/safetext"
	"teamctl/internal/team/state"
	"teamctl/internal/words"
)

// The page is built from elements, which escape all text and attributes. With
// html/template the linker keeps every method of the program, which makes the
// binary a fifth larger and every command slower to start.

func textf(format string, args ...any) g.Node {
	return g.Text(safetext.Line(fmt.Sprintf(format, args...)))
}

func text[T ~string](value T) g.Node { return textf("%s", value) }

func tooltip(value string) g.Node { return h.Title(safetext.Line(value)) }

func class[T ~string](fixed string, varying T) g.Node { return h.Class(fixed + " " + string(varying)) }

func stylef(format string, numbers ...any) g.Node { return h.Style(fmt.Sprintf(format, numbers...)) }

// isolated keeps right-to-left text from reordering what stands beside it.
func isolated(value string) g.Node { return g.El("bdi", text(value)) }

// verbatim starts with the newline that a browser drops, so that the text keeps its own.
func verbatim(body string) g.Node { return h.Pre(g.Text("\n" + safetext.Block(body))) }

func card(children ...g.Node) g.Node { return h.Div(h.Class("card"), g.Group(children)) }

func badge[T ~string](style T, word string) g.Node { return h.Span(class("badge", style), text(word)) }

// section shows none in place of content that is empty.
func section(title, none string, empty bool, content ...g.Node) g.Node {
	if empty {
		content = []g.Node{h.P(h.Class("none"), text(none))}
	}
	return h.Section(h.H2(text(title)), g.Group(content))
}

func taskName(task *state.Task) g.Node {
	return g.Group{h.Span(textf("#%d ", task.ID)), isolated(task.Subject)}
}

func when(t time.Time) string { return t.Local().Format("2 Jan 2006, 15:04") }

func length(d time.Duration) string {
	if d <= 0 {
		return "–"
	}
	return words.Span(d)
}

// percent is a place or a length along a bar.
type percent float64

func (p percent) String() string { return fmt.Sprintf("%.2f%%", float64(p)) }

func share(part, whole time.Duration) percent {
	return percent(100 * float64(part) / float64(max(1, whole)))
}
