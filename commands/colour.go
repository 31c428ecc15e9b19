package commands

import (
	"os"
	"strings"

	"charm.land/lipgloss/v2"

	"teamctl/internal/ui/tint"
)

// painter colours text that is already escaped. Its zero value leaves text plain.
type painter struct{ colour bool }

func painterFor(out *os.File) painter {
	if !tint.Wanted() || !isTerminal(out) {
		return painter{}
	}
	lipgloss.EnableLegacyWindowsANSI(out)
	return painter{colour: true}
}

func (p painter) paint(t tint.Tint, text string) string {
	if !p.colour {
		return text
	}
	return t.Paint(text)
}

// prose picks out the commands that a sentence gives between backticks.
func (p painter) prose(text string) string {
	if !p.colour {
		return text
	}
	parts := strings.Split(text, "`")
	for i := 1; i < len(parts)-1; i += 2 {
		parts[i] = tint.Command.Paint(parts[i])
	}
	return strings.Join(parts, "`")
}

// frame colours what teamctl wrote of a safetext.Frame, and none of the quoted text.
func (p painter) frame(framed string) string {
	if !p.colour {
		return framed
	}
	lines := strings.Split(framed, "\n")
	for i, line := range lines {
		if body, quoted := strings.CutPrefix(line, "| "); quoted {
			lines[i] = tint.Faint.Paint("| ") + body
		} else if line == "--- end" {
			lines[i] = tint.Faint.Paint(line)
		} else if title, opens := strings.CutPrefix(line, "--- "); opens {
			lines[i] = tint.Faint.Paint("--- ") + tint.Strong.Paint(title)
		} else {
			lines[i] = p.prose(line)
		}
	}
	return strings.Join(lines, "\n")
}

// cell colours a table's cell by the column that it stands in.
func (p painter) cell(column, text string) string {
	if text == "-" {
		return p.paint(tint.Faint, text)
	}
	switch column {
	case "STATE", "STATUS", "RATING":
		return p.paint(tint.OfState(text), text)
	case "NAME", "OWNER", "FROM", "TO", "BY":
		return p.paint(tint.OfName(text), text)
	case "ID", "KEY":
		return p.paint(tint.Strong, text)
	case "BLOCKED BY", "UNREAD", "UNREAD BY":
		return p.paint(tint.Waiting, text)
	case "SEEN", "ASKED", "SENT":
		return p.paint(tint.Faint, text)
	}
	return p.prose(text)
}
