package planfile

import (
	"regexp"
	"strings"
	"sync"
)

var markdown = sync.OnceValue(func() (m struct{ heading, bold, box, bullet, comment *regexp.Regexp }) {
	const marker = `(?:[-*+•–]|\d+[.)])`
	m.heading = regexp.MustCompile(`^ {0,3}(#{1,6})(?:\s+|$)(.*?)(?:\s+#+)?\s*$`)
	m.bold = regexp.MustCompile(`(?i)^(?:\*\*|__)?((?:phase|stage|step|milestone|wave|sprint|part)\s+\w+\b.{0,80}?)(?:\*\*:?|__:?|:)\s*$`)
	m.box = regexp.MustCompile(`^[\s>]*(?:` + marker + `\s*)?(?:\[\s*([ xX✓✔✅~/>!?-]?)\s*\]\*?|([☐☑☒]))(\s*)(.*)$`)
	m.bullet = regexp.MustCompile(`^\s*` + marker + `\s`)
	m.comment = regexp.MustCompile(`(?s)<!--.*?-->\n?`)
	return m
})

// A line is one line of a Markdown file.
type line struct {
	number int
	raw    string
	indent int
	code   bool   // it is in a code block
	level  int    // of a heading
	box    bool   // it is an item with a checkbox
	mark   string // what is in the box
	text   string // of a heading or an item

	criterion bool // it is in a list of acceptance criteria
}

func (l line) blank() bool { return strings.TrimSpace(l.raw) == "" }

// outline takes Markdown apart, and drops its front matter and comments.
func outline(text string) []line {
	m := markdown()
	number := 0
	if head, body, ok := frontMatter(text); ok && !strings.Contains(head, "[ ]") && strings.Contains(head, ":") {
		number, text = strings.Count(text[:len(text)-len(body)], "\n"), body
	}
	var lines []line
	fence, inComment := "", false
	for raw := range strings.SplitSeq(strings.ReplaceAll(text, "\u00a0", " "), "\n") {
		number++
		if inComment {
			if _, raw, inComment = cutAfter(raw, "-->"); inComment {
				continue
			}
		}
		if fence == "" && strings.Contains(raw, "<!--") && !strings.Contains(raw, "`<!--") {
			raw = m.comment.ReplaceAllString(raw, "")
			if inComment = strings.HasPrefix(strings.TrimSpace(raw), "<!--"); inComment {
				continue
			}
		}
		l := line{number: number, raw: strings.TrimRight(raw, " \t"), code: fence != ""}
		trimmed := strings.TrimSpace(raw)
		l.indent = len(strings.ReplaceAll(raw[:len(raw)-len(strings.TrimLeft(raw, " \t"))], "\t", "    "))
		switch run := fenceOf(trimmed); {
		case fence != "":
			if run == trimmed && strings.HasPrefix(run, fence) {
				fence = ""
			}
		case run != "":
			fence, l.code = run, true
		case underlines(trimmed, lines):
			above := &lines[len(lines)-1]
			above.level, above.text = 2, strings.TrimSpace(above.raw)
			if trimmed[0] == '=' {
				above.level = 1
			}
			continue
		default:
			l.classify()
		}
		lines = append(lines, l)
	}
	return lines
}

// cutAfter is strings.Cut that reports a miss.
func cutAfter(text, mark string) (before, after string, missing bool) {
	before, after, found := strings.Cut(text, mark)
	return before, after, !found
}

func fenceOf(text string) string {
	if !strings.HasPrefix(text, "```") && !strings.HasPrefix(text, "~~~") {
		return ""
	}
	rest := strings.TrimLeft(text, text[:1])
	if strings.Contains(rest, "```") {
		return ""
	}
	return text[:len(text)-len(rest)]
}

// underlines reports whether text makes a heading of the one line above it.
func underlines(text string, lines []line) bool {
	n := len(lines)
	if len(text) < 3 || strings.Trim(text, "=") != "" && strings.Trim(text, "-") != "" || n == 0 {
		return false
	}
	above := lines[n-1]
	return !above.blank() && !above.code && !above.box && above.level == 0 && above.indent == 0 && !markdown().bullet.MatchString(above.raw) && (n == 1 || lines[n-2].blank())
}

func (l *line) classify() {
	m := markdown()
	if l.blank() {
		return
	}
	if at := m.heading.FindStringSubmatch(l.raw); at != nil {
		l.level, l.text = len(at[1]), at[2]
	} else if at := m.box.FindStringSubmatch(l.raw); at != nil {
		if link := at[3] == "" && at[4] != "" && strings.ContainsAny(at[4][:1], "(:["); !link {
			l.box, l.mark, l.text = true, strings.TrimSpace(at[1]+at[2]), at[4]
		}
	} else if at := m.bold.FindStringSubmatch(l.raw); at != nil {
		l.level, l.text = boldLevel, at[1]
	}
}

// boldLevel is that of a line such as "**Phase 2**", which serves as a heading.
const boldLevel = 7

// textOfLines joins lines, less the indentation that they share and any rules.
func textOfLines(lines []line) string {
	shared := -1
	for _, l := range lines {
		if margin := len(l.raw) - len(strings.TrimLeft(l.raw, " \t")); !l.blank() && (shared < 0 || margin < shared) {
			shared = margin
		}
	}
	var b strings.Builder
	gap := true
	for _, l := range lines {
		empty := l.blank() || !l.code && strings.Trim(l.raw, "-") == ""
		switch {
		case !empty:
			b.WriteString(l.raw[shared:] + "\n")
		case !gap || l.code:
			b.WriteByte('\n')
		}
		gap = empty
	}
	return strings.TrimRight(b.String(), "\n")
}

func withoutComments(text string) string {
	return textOfLines(outline("\n\n" + markdown().comment.ReplaceAllString(text, "")))
}

// prose returns Markdown without its code blocks and comments.
func prose(text string) string {
	if !strings.Contains(text, "```") && !strings.Contains(text, "~~~") && !strings.Contains(text, "<!--") {
		return text
	}
	var b strings.Builder
	for _, l := range outline(text) {
		if !l.code {
			b.WriteString(l.raw + "\n")
		}
	}
	return b.String()
}
