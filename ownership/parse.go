package ownership

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"unicode"

	"teamctl/internal/words/stray"
)

// Kind says what a path is in the commit that patterns are declared against.
type Kind int

// The kinds of path.
const (
	Absent Kind = iota
	File
	Folder
)

// Parse normalises patterns as people type them. Each spec may hold several,
// separated by line breaks, or outside braces by commas, semicolons or tabs.
//
// "src/api/*", "src/api/" and "./src/api" all become "src/api/**". A name
// without wildcards is a folder if kindOf says so, or if it is absent and has
// no dot, well-known names such as Dockerfile and .github aside. kindOf is asked
// about such plain names only; nil means that nothing exists yet.
func Parse(specs []string, kindOf func(path string) Kind) (Set, error) {
	if kindOf == nil {
		kindOf = func(string) Kind { return Absent }
	}
	var items []string
	for _, spec := range specs {
		for item := range split(spec) {
			items = append(items, item)
			if len(items) > maxPatterns {
				return nil, errTooMany()
			}
		}
	}
	var set Set
	spelled := 0
	for _, item := range items {
		patterns, spellings, err := normalise(item, kindOf)
		if err != nil {
			return nil, refuse(item, err)
		}
		for _, p := range patterns {
			if !slices.Contains(set, p) {
				set = append(set, p)
			}
		}
		spelled += spellings
		if spelled > maxExpanded {
			return nil, errTooBranched()
		}
	}
	if len(set) > 0 && !slices.ContainsFunc(set, func(p Pattern) bool { return p[0] != '!' }) {
		return nil, refuse(set.String(), errors.New("it only excludes; add what is owned, as in \"src/**, !src/gen/**\""))
	}
	if err := set.Validate(); err != nil {
		return nil, err
	}
	return set, nil
}

// normalise turns one typed item into patterns, and counts its spellings.
// Braces are kept unless their alternatives need different treatment, as in
// "{docs,README.md}".
func normalise(item string, kindOf func(string) Kind) (Set, int, error) {
	body, excludes := strings.CutPrefix(unquote(item), "!")
	body = stray.Read(unquote(strings.TrimFunc(body, isBlank)))
	if body == "" {
		return nil, 0, errors.New("it is empty")
	}
	if strings.Contains(body, "{") { // "*.{ts, tsx}"
		body = strings.ReplaceAll(body, ", ", ",")
	}
	typed, err := spell(body)
	if err == nil {
		err = checkNotWindows(body)
	}
	if err != nil {
		return nil, 0, err
	}
	each := make([]string, len(typed))
	for i, spelling := range typed {
		if each[i], err = normaliseSpelling(spelling, kindOf); err != nil {
			return nil, 0, err
		}
	}
	if len(each) > 1 {
		whole := tidy(body)
		if kept, err := expand(whole); err == nil && slices.Equal(kept, each) {
			each = []string{whole}
		}
	}
	set := make(Set, len(each))
	for i, text := range each {
		if text[0] == '!' {
			text = `\` + text
		}
		if excludes {
			text = "!" + text
		}
		set[i] = Pattern(text)
	}
	return set, len(typed), nil
}

func normaliseSpelling(spelling string, kindOf func(string) Kind) (string, error) {
	if spelling == "" {
		return "", errors.New("one of its alternatives is empty")
	}
	text := tidy(spelling)
	if err := checkSegments(text); err != nil {
		return "", err
	}
	// A leading slash anchors a pattern in .gitignore and CODEOWNERS. It is
	// read that way only where it cannot be a path of this machine.
	first, _, _ := strings.Cut(text, "/")
	if first == "~" || len(first) == 2 && first[1] == ':' ||
		spelling[0] == '/' && isPlain(first) && kindOf(unescape(first)) == Absent {
		return "", errors.New("it is an absolute path; write it from the repository root, with no leading /")
	}
	kind := Absent
	if isPlain(text) {
		kind = kindOf(unescape(text))
		if kind == Folder || kind == Absent && seemsFolder(path.Base(text)) {
			text += "/**"
		}
	}
	if kind == Absent && runsTogether(spelling) {
		return "", errors.New(`it reads as several patterns or as prose; separate patterns with commas, or write "\ " for a space in a name`)
	}
	return text, nil
}

// tidy gives a pattern its one spelling: no empty or "." parts, no needless
// escapes or stars, and "/**" where a folder's contents are meant.
func tidy(pattern string) string {
	segments := segmentsOf(pattern)
	last := len(segments) - 1
	switch {
	case last < 0, strings.HasSuffix(pattern, "/"), strings.HasSuffix(pattern, "/."):
		segments = append(segments, "**")
	case segments[last] == "*":
		segments[last] = "**"
	}
	text := strings.Join(segmentsOf(strings.Join(segments, "/")), "/")
	var b strings.Builder
	for i := 0; i < len(text); i++ {
		if text[i] == '\\' && i+1 < len(text) {
			i++
			if strings.IndexByte(special, text[i]) >= 0 {
				b.WriteByte('\\')
			}
		}
		b.WriteByte(text[i])
	}
	return b.String()
}

// checkNotWindows refuses src\api\*, which would otherwise name one odd file.
func checkNotWindows(body string) error {
	separates := !strings.Contains(body, "/") && strings.Contains(body, `\*`)
	for i := 0; i < len(body)-1; i++ {
		if body[i] == '\\' {
			i++
			separates = separates || strings.IndexAny(body[i:], special+" []()!"+proseMarks) != 0
		}
	}
	if separates {
		return fmt.Errorf("a backslash does not separate folders; write %s", strings.ReplaceAll(body, `\`, "/"))
	}
	return nil
}

// proseMarks set items apart in prose, and in a name need a backslash.
const proseMarks = "`|，、；"

// runsTogether spots "src/* docs/*", "a.go b.go" and "all the files of the
// parser", while letting "User Guide/intro.md" through.
func runsTogether(spelling string) bool {
	if first, _, spaced := strings.Cut(spelling, " "); spaced && among(strings.ToLower(first), "not never except excluding without and") {
		return true
	}
	for _, mark := range proseMarks {
		if strings.Count(spelling, string(mark)) > strings.Count(spelling, `\`+string(mark)) {
			return true
		}
	}
	start, spaces := 0, 0
	for i, c := range unescaped(spelling) {
		switch c {
		case '/':
			spaces = 0
		case ' ':
			word := spelling[start:i]
			ext := path.Ext(word)
			start, spaces = i+1, spaces+1
			joins := among(word, "and or & + not except") &&
				(path.Ext(spelling) == "" || strings.Contains(spelling[start:], "/") && !capital(spelling[start:]))
			if joins || spaces > 2 || strings.HasSuffix(word, "*") || strings.HasSuffix(word, "/") ||
				len(ext) > 1 && unicode.IsLetter(rune(ext[1])) {
				return true
			}
		}
	}
	return false
}

// unquote removes the quotes or backticks around an item.
func unquote(item string) string {
	for _, pair := range [][2]string{{"`", "`"}, {`"`, `"`}, {"'", "'"}, {"“", "”"}, {"‘", "’"}} {
		if rest, ok := strings.CutPrefix(item, pair[0]); ok {
			if inner, ok := strings.CutSuffix(rest, pair[1]); ok {
				return strings.TrimFunc(inner, isBlank)
			}
		}
	}
	return item
}

// isBlank also covers the invisible characters that come along with pasted text.
func isBlank(r rune) bool {
	return unicode.IsSpace(r) || r == '\ufeff' || r == '\u200b'
}
