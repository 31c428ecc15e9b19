// Package safetext makes text from teammates harmless to show. Control codes
// become visible escapes, and a frame marks where quoted text begins and ends.
// It knows nothing of what the text means.
package safetext

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"teamctl/internal/words/stray"
)

// Line returns text as one line, with every control code and stray byte escaped.
func Line(text string) string { return escape(text, "") }

// Block is Line for text of several lines: it keeps newlines and tabs, and
// reads CRLF as a newline.
func Block(text string) string { return escape(strings.ReplaceAll(text, "\r\n", "\n"), "\n\t") }

// Excerpt returns the start of text on one line of at most limit characters.
func Excerpt(text string, limit int) string {
	// Four bytes a character is the most that can be needed of a long text.
	head := strings.TrimSpace(text)
	cut := len(head) > 4*limit
	if cut {
		end := 4 * limit
		for end < min(len(head), 4*limit+utf8.UTFMax) && !utf8.RuneStart(head[end]) {
			end++
		}
		head = head[:end]
	}
	runes := []rune(Line(strings.Join(strings.Fields(head), " ")))
	if cut || len(runes) > limit {
		return string(runes[:min(len(runes), limit-1)]) + "…"
	}
	return string(runes)
}

// Frame quotes body under a title. Every line of the body starts with "| " and
// no line of the frame does, so the body can neither end its frame nor fake
// another.
func Frame(title, body string) string {
	var out strings.Builder
	out.WriteString("--- " + Line(title) + "\n")
	for line := range strings.Lines(Block(body)) {
		out.WriteString("| " + strings.TrimSuffix(line, "\n") + "\n")
	}
	out.WriteString("--- end\n")
	return out.String()
}

// Harmful reports whether a terminal or a reader would act on c, not show it.
func Harmful(c rune) bool {
	return unicode.IsControl(c) || c == '\u2028' || c == '\u2029' || c > unicode.MaxLatin1 && unicode.Is(unicode.Bidi_Control, c)
}

func escape(text, keep string) string {
	var out strings.Builder
	out.Grow(len(text))
	for _, c := range stray.Show(text) {
		if Harmful(c) && !strings.ContainsRune(keep, c) {
			out.WriteString(strings.Trim(strconv.QuoteRuneToASCII(c), "'"))
		} else {
			out.WriteRune(c)
		}
	}
	return out.String()
}
