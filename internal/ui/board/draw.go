package board

import (
	"strings"

	tea "charm.land/bubbletea/v2"
	"charm.land/lipgloss/v2"
	"github.com/charmbracelet/x/ansi"

	"teamctl/internal/safetext"
	"teamctl/internal/ui/tint"
)

// accent marks where the keys go.
const accent = tint.Busy

func showLine(text string) string { return measurable(safetext.Line(text)) }

func showBlock(text string) string {
	return measurable(strings.ReplaceAll(safetext.Block(text), "\t", "    "))
}

// measurable takes composed emoji apart. Terminals disagree on how wide those
// are, and one wrong guess would shift the rest of the line.
func measurable(text string) string {
	return strings.Map(func(c rune) rune {
		const joiner, asEmoji, keycap, lightSkin, darkSkin, flagA, flagZ = 0x200d, 0xfe0f, 0x20e3, 0x1f3fb, 0x1f3ff, 0x1f1e6, 0x1f1ff
		switch {
		case c == joiner || c == asEmoji || c == keycap || lightSkin <= c && c <= darkSkin:
			return -1
		case flagA <= c && c <= flagZ:
			return 'A' + c - flagA
		}
		return c
	}, text)
}

// cut shortens text to a width.
func cut(text string, width int) string {
	if ansi.StringWidthWc(text) <= width {
		return text
	}
	// TruncateWc leaves alone what would fit if measured by grapheme; with the spaces nothing does.
	return ansi.TruncateWc(text+spaces(width), width, "…")
}

// fit cuts or pads text to a width.
func fit(text string, width int, right bool) string {
	text = cut(text, width)
	padding := strings.Repeat(" ", max(0, width-ansi.StringWidthWc(text)))
	if right {
		return padding + text
	}
	return text + padding
}

// spread puts two texts at the ends of a line. The right one gives way first.
func spread(left, right string, width int, fill func(n int) string) string {
	if ansi.StringWidthWc(left+right) >= width {
		left, right = cut(left, width), ""
	}
	return left + fill(max(0, width-ansi.StringWidthWc(left+right))) + right
}

func spaces(n int) string { return strings.Repeat(" ", n) }

// beside joins two boxes of one height. Lip Gloss would measure them by grapheme.
func beside(left, right []string) []string {
	for i := range left {
		left[i] += right[i]
	}
	return left
}

// byCodePoint keeps the renderer measuring text as the board does, which is
// how most terminals do, by not letting it hear that this one has another way.
func byCodePoint(_ tea.Model, msg tea.Msg) tea.Msg {
	if report, ok := msg.(tea.ModeReportMsg); ok && report.Mode == ansi.ModeUnicodeCore {
		return nil
	}
	return msg
}

// box is a frame with words in its edges. The focused one is heavier, which
// also shows without colour.
type box struct {
	title, position string
	summary         []string // as many are shown as fit
	focused         bool
}

func (b box) draw(lines []string, width, height int) []string {
	border, edge := lipgloss.RoundedBorder(), tint.Faint
	if b.focused {
		border, edge = lipgloss.ThickBorder(), accent
	}
	rule := func(n int) string { return edge.Paint(strings.Repeat(border.Top, n)) }
	label := func(text string) string {
		if text == "" {
			return ""
		}
		return " " + text + " "
	}
	edgeLine := func(leftCorner, left, right, rightCorner string) string {
		return edge.Paint(leftCorner+border.Top) + spread(label(left), tint.Faint.Paint(label(right)), width-4, rule) +
			edge.Paint(border.Top+rightCorner)
	}
	out := []string{edgeLine(border.TopLeft, b.title, b.position, border.TopRight)}
	for i := range height - 2 {
		line := ""
		if i < len(lines) {
			line = lines[i]
		}
		out = append(out, edge.Paint(border.Left)+fit(line, width-2, false)+edge.Paint(border.Right))
	}
	for len(b.summary) > 1 && ansi.StringWidthWc(strings.Join(b.summary, " · ")) >= width-6 {
		b.summary = b.summary[:len(b.summary)-1]
	}
	return append(out, edgeLine(border.BottomLeft, "", strings.Join(b.summary, " · "), border.BottomRight))
}
