package board

import (
	"fmt"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"teamctl/internal/team/state"
	"teamctl/internal/ui/tint"
)

// reader is a text that fills the screen. Its methods escape what they are given.
type reader struct {
	title string
	lines []line
	target
	shows state.RequestID // the request that it has in full, if any

	atEnd        bool // its last line was in view when it was last drawn
	top, visible int
	wrapped      []string
	wrappedTo    int
}

// line is one line of a reader, before it is wrapped.
type line struct {
	cell
	margin string // starts every part of it, so that quoted text cannot pass for the board's
}

func (r *reader) say(t tint.Tint, text string) {
	r.lines = append(r.lines, line{cell: cell{showLine(text), t}})
}

func (r *reader) heading(title string) {
	if len(r.lines) > 0 {
		r.say(tint.Plain, "")
	}
	r.say(tint.Strong, title)
}

// field is left out if it has no value.
func (r *reader) field(label, value string) {
	if value != "" {
		r.lines = append(r.lines, line{cell: cell{text: tint.Faint.Paint(fmt.Sprintf("%-11s", label)) + showLine(value)}})
	}
}

// quote adds a teammate's text under a heading, unless there is none.
func (r *reader) quote(title, text string, tintOf func(line string) tint.Tint) {
	if text == "" {
		return
	}
	r.heading(title)
	for text := range strings.SplitSeq(strings.TrimRight(showBlock(text), "\n"), "\n") {
		l := line{cell: cell{text: text}, margin: "│ "}
		if tintOf != nil {
			l.tint = tintOf(text)
		}
		r.lines = append(r.lines, l)
	}
}

func (r *reader) wrap(width int) {
	if r.wrappedTo == width {
		return
	}
	r.wrapped, r.wrappedTo = nil, width
	for _, l := range r.lines {
		for part := range strings.SplitSeq(ansi.WrapWc(l.text, width-ansi.StringWidthWc(l.margin), ""), "\n") {
			r.wrapped = append(r.wrapped, " "+tint.Faint.Paint(l.margin)+l.tint.Paint(part))
		}
	}
}

func (r *reader) draw(width, height int, focused bool) []string {
	r.wrap(width - 4)
	r.visible = height - 2
	r.top = max(0, min(r.top, len(r.wrapped)-r.visible))
	end := min(len(r.wrapped), r.top+r.visible)
	r.atEnd = end == len(r.wrapped)
	b := box{title: tint.Strong.Paint(showLine(r.title)), position: position(r.top, end, len(r.wrapped)), focused: focused}
	return b.draw(r.wrapped[r.top:end], width, height)
}
