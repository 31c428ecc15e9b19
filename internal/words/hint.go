package words

import (
	"strconv"
	"strings"
)

// Hint is a sentence taken apart into its prose and its commands.
type Hint []Part

// Part is a stretch of a Hint.
type Part struct {
	Text string   // as written; with a command's backticks
	Argv []string // a command's program and arguments, as a shell would pass them; nil for prose
}

// Parse takes apart what Sprintf wrote. Nothing is lost on the way through
// text, so a hint can be stored, or set in another, and still be read as data.
// Only a simple command of teamctl or git counts; any other span is prose. It
// stands between backticks, or runs from a colon to the end of its line.
func Parse(text string) Hint {
	var hint Hint
	start := 0
	for at := 0; at < len(text); at++ {
		line, closed, ticks := "", true, 0
		if text[at] == '`' {
			line, _, closed = strings.Cut(text[at+1:], "`")
			ticks = len("``")
		} else if strings.HasSuffix(text[:at], ": ") && strings.HasPrefix(text[at:], "teamctl ") {
			line, _, _ = strings.Cut(text[at:], "\n")
		}
		if !closed || !strings.HasPrefix(line, "teamctl ") && !strings.HasPrefix(line, "git ") {
			continue
		}
		if argv := Fields(line); argv != nil {
			if at > start {
				hint = append(hint, Part{Text: text[start:at]})
			}
			start = at + len(line) + ticks
			hint, at = append(hint, Part{text[at:start], argv}), start-1
		}
	}
	if start < len(text) {
		hint = append(hint, Part{Text: text[start:]})
	}
	return hint
}

// Reader words a command for someone who has no shell. The nil Reader has one.
type Reader func(command Part) string

// Reword puts the commands of a hint as its reader can use them. It is for
// what teamctl wrote, and never for a user's text.
func (r Reader) Reword(hint string) string {
	if r == nil {
		return hint
	}
	var out strings.Builder
	for _, part := range Parse(hint) {
		if part.Argv == nil {
			out.WriteString(part.Text)
		} else {
			out.WriteString(r(part))
		}
	}
	return out.String()
}

// Command is Reword for a text that is one command, without backticks.
func (r Reader) Command(line string) string {
	if hint := Parse("`" + line + "`"); r != nil && len(hint) == 1 && hint[0].Argv != nil {
		return r(hint[0])
	}
	return line
}

// Fields undoes Shell, and also reads a placeholder in double quotes. It
// returns nil for a line that needs more of a shell than that.
func Fields(line string) []string {
	var argv []string
	for line = strings.TrimLeft(line, " "); line != ""; line = strings.TrimLeft(line, " ") {
		var word strings.Builder
		for line != "" && line[0] != ' ' {
			piece, rest, ok := cutPiece(line)
			if !ok {
				return nil
			}
			word.WriteString(piece)
			line = rest
		}
		argv = append(argv, word.String())
	}
	return argv
}

// cutPiece reads one quoted stretch, or one bare byte, from the start of a word.
func cutPiece(line string) (piece, rest string, ok bool) {
	switch {
	case strings.HasPrefix(line, printfOpen):
		piece, rest, ok = strings.Cut(line[len(printfOpen):], printfClose)
		piece, err := strconv.Unquote(`"` + piece + `"`)
		return piece, rest, ok && err == nil
	case strings.HasPrefix(line, finalNewline):
		return "\n", line[len(finalNewline):], true
	case strings.HasPrefix(line, `\'`):
		return "'", line[2:], true
	case line[0] == '\'':
		return strings.Cut(line[1:], "'")
	case line[0] == '"':
		piece, rest, ok = strings.Cut(line[1:], `"`)
		return piece, rest, ok && !strings.ContainsAny(piece, `$\`)
	}
	// A placeholder may show a choice, as in A|B, but a pipe stands alone.
	return line[:1], line[1:], !strings.ContainsAny(line[:1], "$&;<>()\\\n") && !strings.HasPrefix(line, "| ")
}
