package planfile

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/yuin/goldmark/v2/ast"
	"github.com/yuin/goldmark/v2/parser"
	"github.com/yuin/goldmark/v2/text"
	"github.com/yuin/goldmark/v2/util"
)

const (
	// boldLevel is that of a line such as "**Phase 2**", which serves as a heading.
	boldLevel = 7
	// maxNesting is how far into a line its lists and quotes may reach. The parser's time grows with its square.
	maxNesting = 200
)

type linePatterns struct{ box, loose, marker, boldPhase, tag, comment, nesting *regexp.Regexp }

var lineText = sync.OnceValue(func() (m linePatterns) {
	const (
		marker = `(?:[-*+•–]|\d+[.)])`
		box    = `(?:\[\s*([ xX~/>!?*+ovV-]|\p{So}\x{FE0F}?)?\s*\](\\?\*\s)?|([☐☑☒⬜🔲])\x{FE0F}?)`
	)
	m.box = regexp.MustCompile(`^[\s>]*(?:` + marker + `\s*)?` + box + `(\s*)(.*)$`)
	m.loose = regexp.MustCompile(`^([\s>]*)(?:[•–]\s*|[-*+]|\d+[.)])?[\[☐☑☒⬜🔲]`)
	m.marker = regexp.MustCompile(`^[\s>]*` + marker + `(?:\s+|$)`)
	m.boldPhase = regexp.MustCompile(`(?i)^(?:\*\*|__)?((?:phase|stage|step|task|milestone|wave|sprint|part)\s+\w+\b.{0,80}?)(?:\*\*:?|__:?|:)\s*$`)
	m.tag = regexp.MustCompile(`^\s*</?[A-Za-z]`)
	m.comment = regexp.MustCompile(`(?s)<!--.*?-->\n?`)
	m.nesting = regexp.MustCompile(`^(?:[\s>*+-]|\d+[.)])*`)
	return m
})

// A line is one line of a Markdown file, with what the parser has made of it.
// All text is taken from the source, so that "__init__.py" is no emphasis.
type line struct {
	number int
	raw    string
	indent int
	text   string // of a heading or an item, without its marker and its box

	hidden  bool // it is front matter, a comment or a heading's underline
	code    bool // it is in a fenced block
	suspect bool // that block seems to have been opened by a fence that was meant to close one
	level   int  // of a heading
	item    bool // it opens an item of a list
	ordered bool // that list is numbered
	end     int  // the position after the last line of that item

	box      bool
	mark     string // what is in the box
	optional bool   // a star follows the box

	role  role   // that a heading or a label above gives it
	label string // that heading or label
}

func (l line) blank() bool { return l.hidden || strings.TrimSpace(l.raw) == "" }

// outline returns each line of a Markdown text.
func outline(source string) []line {
	hiddenLines := 0
	if head, body, ok := frontMatter(source); ok && isYAMLMapping(head) {
		hiddenLines = strings.Count(source[:len(source)-len(body)], "\n")
	}
	o := &outliner{}
	var parsed strings.Builder
	for raw := range strings.SplitSeq(strings.ReplaceAll(source, "\u00a0", " "), "\n") {
		l := line{number: len(o.lines) + 1, raw: strings.TrimRight(raw, " \t"), hidden: len(o.lines) < hiddenLines}
		margin := l.raw[:len(l.raw)-len(strings.TrimLeft(l.raw, " \t"))]
		l.indent = len(margin) + 3*strings.Count(margin, "\t")
		o.starts = append(o.starts, parsed.Len())
		o.lines = append(o.lines, l)
		parsed.WriteString(standardForm(l) + "\n")
	}
	o.source = []byte(parsed.String())
	o.visit(blockParser().Parse(o.source), len(o.lines))
	for i := range o.lines {
		o.readBox(i)
	}
	return o.lines
}

// blockParser leaves inline markup alone.
func blockParser() parser.Parser {
	return parser.New(parser.WithDefaultParsers(false), parser.WithBlockParsers(
		util.Prioritized(parser.NewSetextHeadingParser(), 100),
		util.Prioritized(parser.NewThematicBreakParser(), 200),
		util.Prioritized(parser.NewListParser(), 300),
		util.Prioritized(parser.NewListItemParser(), 400),
		util.Prioritized(parser.NewCodeBlockParser(), 500),
		util.Prioritized(parser.NewATXHeadingParser(), 600),
		util.Prioritized(parser.NewFencedCodeBlockParser(), 700),
		util.Prioritized(parser.NewBlockquoteParser(), 800),
		util.Prioritized(parser.NewHTMLBlockParser(), 900),
		util.Prioritized(parser.NewParagraphParser(), 1000),
	))
}

// standardForm respells, for the parser alone, what people type and CommonMark
// would read otherwise: "-[ ] a", a bold phase, and a list straight after a tag.
func standardForm(l line) string {
	m := lineText()
	switch first := firstOf(l.raw); {
	case l.blank():
		return ""
	case len(l.raw) > maxNesting && len(m.nesting.FindString(l.raw)) > maxNesting && strings.Trim(l.raw, "-*") != "":
		return strings.Repeat(" ", min(l.indent, maxNesting)) + "text"
	case first == "<" && m.tag.MatchString(l.raw) && !strings.Contains(l.raw, "<pre"):
		return strings.Replace(l.raw, "<", "x", 1)
	case l.indent == 0 && strings.ContainsAny(l.raw[len(l.raw)-1:], "*_:") && m.boldPhase.MatchString(l.raw):
		return "###### " + l.raw
	case strings.ContainsAny(l.raw, "[☐☑☒⬜🔲"):
		if at := m.loose.FindStringSubmatch(l.raw); at != nil && l.withBox(l.raw).box {
			return at[1] + "- box"
		}
	}
	return l.raw
}

// withBox returns the line with the box that text opens with, if it has one and that is no link.
func (l line) withBox(text string) line {
	at := lineText().box.FindStringSubmatch(text)
	if at == nil {
		return l
	}
	star, gap, rest := at[2], at[4], at[5]
	if isLink := star+gap == "" && rest != "" && strings.ContainsAny(rest[:1], "(:["); !isLink {
		l.box, l.mark, l.optional, l.text = true, strings.Trim(at[1]+at[3], " ☐⬜🔲"), star != "", withoutComment(rest)
	}
	return l
}

func withoutComment(text string) string {
	if strings.Contains(text, "<!--") && !strings.Contains(text, "`<!--") {
		text = lineText().comment.ReplaceAllString(text, "")
	}
	return strings.TrimSpace(text)
}

// An outliner copies what the parser has found onto the lines.
type outliner struct {
	lines  []line
	source []byte
	starts []int // of each line in source
}

func (o *outliner) lineAt(offset int) int {
	at, exact := slices.BinarySearch(o.starts, offset)
	if !exact {
		at--
	}
	return max(at, 0)
}

// startOf returns where a block starts. A parsed paragraph leaves that to its text.
func startOf(block ast.Node) int {
	if ast.IsParagraph(block) && block.HasChildren() {
		return block.FirstChild().Pos()
	}
	return block.Pos()
}

// visit marks the lines of a node's children. The node ends before the line at end.
func (o *outliner) visit(node ast.Node, end int) {
	for child := range node.Children() {
		from := o.lineAt(startOf(child))
		to := max(from+1, end)
		if next := child.NextSibling(); next != nil {
			to = max(from+1, o.lineAt(startOf(next)))
		}
		switch child := child.(type) {
		case *ast.Paragraph:
			continue
		case *ast.Heading:
			o.heading(child, from)
			continue
		case *ast.ListItem:
			if l := &o.lines[from]; !l.item {
				list, _ := node.(*ast.List)
				l.item, l.ordered, l.end = true, list != nil && list.IsOrdered(), to
			}
		case *ast.CodeBlock:
			if child.CodeBlockKind == ast.CodeBlockKindFenced {
				o.fence(child, from)
			}
		case *ast.HTMLBlock:
			o.html(from, to)
		}
		o.visit(child, to)
	}
}

func (o *outliner) heading(h *ast.Heading, at int) {
	l := &o.lines[at]
	if l.item { // "- [ ] a" over a line of dashes
		return
	}
	written := ""
	if last, ok := h.LastChild().(*ast.Text); ok {
		written = strings.TrimSpace(string(o.source[h.FirstChild().Pos():last.Value.Index().Stop]))
	}
	l.level, l.text = h.Level, withoutComment(oneLine(written))
	switch underline := at + 1 + strings.Count(written, "\n"); {
	case h.HeadingKind == ast.HeadingKindSetext && underline < len(o.lines):
		o.lines[underline].hidden = true
	case !strings.Contains(l.raw, "######") && h.Level == 6:
		l.level = boldLevel
	}
}

func (o *outliner) fence(block *ast.CodeBlock, at int) {
	inside := block.Value.Segments()
	end := at + 1 + len(inside)
	closed := end < len(o.lines) && isFence(o.lines[end].raw)
	opensAnother := slices.ContainsFunc(inside, func(s text.Segment) bool {
		content := strings.TrimSpace(string(s.Bytes(o.source)))
		return strings.HasPrefix(content, "```") && !isFence(content)
	})
	bare := isFence(o.lines[at].raw) && !strings.Contains(o.lines[at].raw, "````")
	if closed {
		end++
	}
	for i := at; i < min(end, len(o.lines)); i++ {
		o.lines[i].code, o.lines[i].suspect = true, !closed || bare && opensAnother
	}
}

func isFence(raw string) bool {
	raw = strings.TrimLeft(raw, " \t>")
	return len(raw) >= 3 && strings.Trim(raw, "`~") == ""
}

// html hides a comment. One that is never closed, and any other block, is treated as code.
func (o *outliner) html(from, to int) {
	isComment := strings.HasPrefix(strings.TrimSpace(o.lines[from].raw), "<!--")
	last := slices.IndexFunc(o.lines[from:to], func(l line) bool { return strings.Contains(l.raw, "-->") })
	for i := from; i < to; i++ {
		switch l := &o.lines[i]; {
		case l.item:
		case !isComment || last < 0:
			l.code, l.suspect = true, isComment
		case i < from+last || strings.HasSuffix(l.raw, "-->"):
			l.hidden = true
		case i == from+last:
			_, l.raw, _ = strings.Cut(l.raw, "-->")
		}
	}
}

// readBox finds a line's box, and gives an item the lines that are indented under it by too little for CommonMark.
func (o *outliner) readBox(at int) {
	l := &o.lines[at]
	switch {
	case l.hidden || l.code && !l.item:
		return
	case l.level > 0:
		if boxed := l.withBox(l.text); boxed.box && strings.HasPrefix(l.text, "[") {
			l.mark, l.text = boxed.mark, boxed.text
		}
		return
	case l.item:
		l.text = withoutComment(l.raw[len(lineText().marker.FindString(l.raw)):])
	}
	if strings.ContainsAny(l.raw, "[☐☑☒⬜🔲") {
		*l = l.withBox(l.raw)
	}
	for l.item && l.box && l.end < len(o.lines) {
		next := o.lines[l.end]
		if next.level > 0 || !next.blank() && next.indent < l.indent+2 {
			break
		}
		l.end = max(l.end+1, next.end)
	}
}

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
		case l.hidden:
			continue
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
	return textOfLines(outline("\n\n" + lineText().comment.ReplaceAllString(text, "")))
}

// prose returns Markdown without its code blocks and comments.
func prose(text string) string {
	if !strings.Contains(text, "```") && !strings.Contains(text, "~~~") && !strings.Contains(text, "<!--") {
		return text
	}
	var b strings.Builder
	for _, l := range outline(text) {
		if !l.code && !l.hidden {
			b.WriteString(withoutComment(l.raw) + "\n")
		}
	}
	return b.String()
}
