package ownership

import (
	"cmp"
	"path"
	"regexp"
	"strings"
	"sync"
	"unicode"
)

// A token is a path, or else a word or a mark in lower case.
type token struct {
	text   string
	isPath bool
	bare   string // as it was written, if no quotes or backticks marked it as a path
}

// struck is the word that stands for a mark which crosses a path out.
const struck = "forbidden"

var lexis = sync.OnceValue(func() (m struct{ marked, between, place, name *regexp.Regexp }) {
	m.marked = regexp.MustCompile("~~[^~]+~~|!?`+[^`]+`+" +
		`|\[[^\]]+\]\([^()\s]+\)|!?"[^"]+"|“[^”]+”|‘[^’]+’|\B'[^'\s][^']*'\B|<code>.*?</code>`)
	m.between = regexp.MustCompile(`(?i)\s+(?:[/|+&·•→\\]|->|and|or)\s+|[，、；|]`)
	m.place = regexp.MustCompile(`(?::L?\d+(?:[-–:]L?\d+)?|#L\d+(?:-L?\d+)?)$`)
	m.name = regexp.MustCompile(`^[\pL_][\pL\d_-]*$`)
	return m
})

// tokensOf cuts a line into paths, words and marks. Nothing inside a path is
// taken for Markdown, so src/*.go and __init__.py stay as they are.
func tokensOf(line string) []token {
	var tokens []token
	start := 0
	for _, at := range lexis().marked.FindAllStringIndex(line, -1) {
		span := line[at[0]:at[1]]
		if span[0] == '[' && at[0] > 0 && line[at[0]-1] == '/' { // app/[id](x)
			continue
		}
		before := line[start:at[0]]
		tokens = appendBare(tokens, withoutEmphasis(before, start > 0, true))
		tokens, start = appendMarked(tokens, span), at[1]
	}
	return withPlainNames(appendBare(tokens, withoutEmphasis(line[start:], start > 0, false)))
}

// withoutEmphasis drops the stars and underscores that touch a marked span.
func withoutEmphasis(text string, afterSpan, beforeSpan bool) string {
	if afterSpan {
		text = strings.TrimLeft(text, "*_")
	}
	if cut := strings.TrimRight(text, "*_"); beforeSpan && !strings.HasSuffix(cut, "/") {
		text = cut
	}
	return text
}

func appendMarked(tokens []token, span string) []token {
	span, excludes := strings.CutPrefix(span, "!")
	switch span[0] {
	case '~':
		for _, t := range tokensOf(strings.Trim(span, "~")) {
			tokens = append(tokens, t)
			if t.isPath {
				tokens = append(tokens, token{text: "("}, token{text: struck}, token{text: ")"})
			}
		}
		return tokens
	case '[':
		text, target, _ := strings.Cut(span[1:len(span)-1], "](")
		text = unquote(text)
		if !looksLikePath(text) && looksLikePath(target) ||
			strings.HasSuffix(target, "/"+text) && looksLikePath(target) && !strings.HasPrefix(target, "..") {
			text = target
		}
		span = text
	case '<':
		span = strings.TrimSuffix(strings.TrimPrefix(span, "<code>"), "</code>")
	case '`':
		span = strings.Trim(span, "`")
	default:
		span = unquote(span)
	}
	if lexis().between.MatchString(span) && allPaths(lexis().between.Split(span, -1)) {
		span = lexis().between.ReplaceAllString(span, ",")
	}
	for item := range split(span) {
		names := strings.Fields(item)
		if !runsTogether(item) || !allPaths(names) {
			names = []string{item}
		}
		for _, name := range names {
			if excludes {
				name = "!" + name
			}
			tokens = append(tokens, token{text: withoutPlace(name), isPath: true})
		}
	}
	return tokens
}

// withoutPlace drops the line numbers of "a.go:12-30".
func withoutPlace(name string) string {
	return cmp.Or(lexis().place.ReplaceAllString(name, ""), name)
}

func allPaths(names []string) bool {
	for _, name := range names {
		if !looksLikePath(name) {
			return false
		}
	}
	return true
}

// appendBare cuts text at blanks and separators outside braces.
func appendBare(tokens []token, text string) []token {
	depth, start, escaped := 0, 0, false
	for i, r := range text {
		switch {
		case escaped:
			escaped = false
		case r == '\\':
			escaped = i > start // alone, it separates
		case r == '{' && strings.Contains(text[i:min(len(text), i+maxLength)], "}"):
			depth++
		case r == '}' && depth > 0:
			depth--
		case depth > 0:
		case isBlank(r), strings.ContainsRune(",;|，、；。（）：—→·•", r):
			tokens = appendWord(tokens, text[start:i])
			if mark := markFor(r); mark != "" {
				tokens = append(tokens, token{text: mark})
			}
			start = i + len(string(r))
			if r == unicode.ReplacementChar {
				start = i + 1
			}
		}
	}
	return appendWord(tokens, text[start:])
}

func markFor(r rune) string {
	switch r {
	case ',', '|', '，', '、', '\t', '·', '•', '→':
		return ","
	case ';', '；':
		return ";"
	case '。':
		return "."
	case '（':
		return "("
	case '）':
		return ")"
	case '：':
		return ":"
	case '—':
		return "-"
	}
	return ""
}

// appendWord takes the punctuation off a word, and says whether it is a path.
func appendWord(tokens []token, word string) []token {
	switch word {
	case "":
		return tokens
	case "-", "--", "–", "#", "//", "<-", "←", "<!--":
		return append(tokens, token{text: "-"})
	case "+", "&", "&&", "->", "=>", `\`, "and/or":
		return append(tokens, token{text: "and"})
	case "/", "*", "**", "./", ".", "**/*": // the whole repository only where it stands alone
		return append(tokens, token{text: word, bare: word})
	}
	var closing []token
	for len(word) > 0 && len(closing) < 8 {
		last := word[len(word)-1:]
		if inner, ok := bold(word); ok {
			word = inner
			continue
		}
		if word[0] == '(' && !strings.Contains(word, ")/") {
			tokens, word = append(tokens, token{text: "("}), word[1:]
			continue
		}
		switch {
		case last == ")" && strings.Count(word, ")") > strings.Count(word, "("), last == ":":
		case last == "." && !strings.HasSuffix(word, "..") && !strings.HasSuffix(word, "/."), last == "!" && len(word) > 1:
			last = "."
		default:
			last = ""
		}
		if last == "" {
			break
		}
		closing, word = append([]token{{text: last}}, closing...), word[:len(word)-1]
	}
	if strings.Contains(word, "/") {
		word = strings.NewReplacer(`\*`, "*", `\_`, "_").Replace(word)
	}
	plain := strings.Trim(word, "*_[]\"")
	switch lower := strings.ToLower(strings.ReplaceAll(plain, "’", "'")); {
	case looksLikePath(word) && (strings.Contains(word, "/") || looksLikePath(plain) || strings.Count(word, "*") == 1 && word[0] != '*'):
		tokens = append(tokens, token{text: withoutPlace(word), isPath: true, bare: word})
	case strings.ContainsAny(word, "❌🚫⛔✗✘🔒🛑"):
		tokens = append(tokens, token{text: struck})
	case strings.HasSuffix(lower, ":"): // "**Modify:**"
		tokens = append(tokens, token{text: strings.TrimSuffix(lower, ":")}, token{text: ":"})
	case strings.ContainsFunc(lower, unicode.IsLetter), strings.ContainsFunc(lower, unicode.IsDigit), lower == "?":
		tokens = append(tokens, token{text: lower, bare: word})
	}
	return append(tokens, closing...)
}

// bold tells "**src/api/**", which is bold, from "**/api/**", which is a pattern.
func bold(word string) (string, bool) {
	if inner, ok := strings.CutPrefix(word, "**"); ok && len(inner) > 2 && inner[0] != '/' {
		return strings.CutSuffix(inner, "**")
	}
	return word, false
}

func looksLikePath(word string) bool {
	switch strings.ToLower(strings.TrimSuffix(word, ".")) {
	case "n/a", "e.g", "i.e", "r/o", "r/w", "w/", "w/o", "read/write", "create/modify", "create/edit", "add/edit",
		"edit/create", "modify/create", "new/modified":
		return false
	}
	if strings.Contains(word, "://") || strings.Trim(word, "/.") == "" {
		return false
	}
	ext := path.Ext(word)
	return strings.ContainsAny(word, `/*\`) || word[0] == '!' && len(word) > 1 || len(ext) > 1 && strings.ContainsFunc(ext, unicode.IsLetter)
}

// withPlainNames finds the bare names that only their place shows to be paths:
// a word that is a whole item of a list, and a name with a space in it.
func withPlainNames(tokens []token) []token {
	text := func(i int) string {
		if i < 0 || i >= len(tokens) {
			return ""
		}
		if tokens[i].isPath {
			return pathWord
		}
		return tokens[i].text
	}
	var out []token
	listing := true // nothing but names has come so far
	for i, t := range tokens {
		before, after := text(i-1), text(i+1)
		switch {
		case t.isPath:
			for n := len(out); n > 0 && t.bare != "" && continues(out[n-1], t); n-- {
				t.text, t.bare, out = out[n-1].bare+" "+t.text, out[n-1].bare+" "+t.bare, out[:n-1]
			}
		case t.bare == "" && t.text != ":":
			listing = listing && among(t.text, ", ; and")
		case strings.Trim(t.text, "*./") == "":
			alone := before == "" && (after == "" || t.text != "/" && among(after, ", ; ( except")) ||
				t.text[0] == '*' && before == "," && among(after, ", ;")
			t.isPath = alone
			if !alone && t.text != "." {
				t.text = "and"
			}
		case lexis().name.MatchString(t.bare) && !among(t.text, noNames) && !says(t.text, vocabulary().forbids) &&
			(after == "" || among(after, ", ; . ( ) - / + and or except")) &&
			(listing && (before == "" || among(before, ", ; / and or")) || among(before, "except excluding") || isKnownFile(t.bare)):
			t.text, t.isPath = t.bare, true
		default:
			listing = listing && among(t.text, "and or except excluding")
		}
		out = append(out, t)
	}
	return out
}

// continues reports whether two bare tokens are one name, as in "User
// Guide/intro.md" and "docs/release notes.md".
func continues(first, second token) bool {
	if first.bare == "" || strings.Count(second.bare, " ") > 1 {
		return false
	}
	if first.isPath {
		return strings.Contains(first.bare, "/") && path.Ext(first.bare) == "" && !strings.ContainsAny(first.bare[len(first.bare)-1:], "/*") &&
			(!strings.Contains(second.bare, "/") || capital(path.Base(first.bare)) && capital(second.bare))
	}
	return capital(first.bare) && capital(second.bare) && strings.ToUpper(second.bare[:2]) != second.bare[:2] &&
		!among(first.text, harmless) && !among(first.text, citing) && !says(first.text, vocabulary().negative)
}

func capital(word string) bool { return len(word) > 1 && unicode.IsUpper([]rune(word)[0]) }

// isKnownFile covers the usual files that have no extension.
func isKnownFile(name string) bool {
	return capital(name) && strings.HasSuffix(name, "file") && !strings.HasSuffix(strings.ToLower(name), "profile") ||
		among(name, "LICENSE LICENCE COPYING README NOTICE AUTHORS CODEOWNERS CHANGELOG VERSION BUILD WORKSPACE makefile justfile gradlew mvnw")
}

// seemsFolder guesses what a name will be that does not exist yet.
func seemsFolder(name string) bool {
	return !strings.Contains(name, ".") && !isKnownFile(name) ||
		among(name, ".github .gitlab .circleci .devcontainer .husky .storybook .vscode")
}

// among reports whether word is in a list that spaces separate.
func among(word, list string) bool {
	for entry := range strings.FieldsSeq(list) {
		if entry == word {
			return true
		}
	}
	return false
}
