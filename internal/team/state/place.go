package state

import (
	"fmt"
	"path"
	"regexp"
	"strconv"
	"strings"
	"sync"
)

// Place is a line of a file, or a run of lines.
type Place struct {
	File    string `toml:"file"              json:"file"`
	Line    int    `toml:"line"              json:"line"`
	EndLine int    `toml:"end_line,omitzero" json:"end_line,omitempty"`
}

func (p Place) String() string {
	if p.File == "" {
		return "-"
	}
	if p.EndLine > p.Line {
		return fmt.Sprintf("%s:%d-%d", p.File, p.Line, p.EndLine)
	}
	return fmt.Sprintf("%s:%d", p.File, p.Line)
}

func (p Place) touches(q Place) bool {
	return p.File == q.File && p.Line <= max(q.Line, q.EndLine) && q.Line <= max(p.Line, p.EndLine)
}

var placeSyntax = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(.*?[^\d:].*?)(?::L?|#L)(\d{1,9})(?:[-–]L?(\d{1,9})|:\d+)?$`)
})

// ParsePlace reads file:12, file:12-20, file:12:5 or file#L12-L20.
func ParsePlace(text string) (Place, bool) {
	match := placeSyntax().FindStringSubmatch(strings.TrimSpace(text))
	if match == nil || len(text) > 1024 {
		return Place{}, false
	}
	p := Place{File: path.Clean(match[1])}
	p.Line, _ = strconv.Atoi(match[2])
	p.EndLine, _ = strconv.Atoi(match[3])
	return p, p.Line > 0 && (p.EndLine == 0 || p.EndLine >= p.Line)
}

// PlaceIn finds the first place that a text names.
func PlaceIn(text string) (Place, bool) {
	for word := range strings.FieldsSeq(text) {
		word = strings.Trim(strings.TrimRight(word, "`*\"').,;:"), "`*\"'(")
		if p, ok := ParsePlace(word); ok && !strings.Contains(word, "://") {
			return p, true
		}
	}
	return Place{}, false
}
