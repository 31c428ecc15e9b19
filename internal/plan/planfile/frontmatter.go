package planfile

import (
	"slices"
	"strconv"
	"strings"
)

// frontMatter splits off the YAML at the top of a Markdown file.
func frontMatter(text string) (head, body string, ok bool) {
	first, rest, _ := strings.Cut(strings.TrimLeft(text, "\n"), "\n")
	if strings.TrimSpace(first) != "---" {
		return "", text, false
	}
	end := 0
	for line := range strings.Lines(rest) {
		if strings.TrimRight(line, " \t\n") == "---" {
			return rest[:end], rest[end+len(line):], true
		}
		end += len(line)
	}
	return "", text, false
}

type yamlFields map[string]*yamlField

type yamlField struct {
	line   int
	values []string
}

func (f yamlFields) all(name string) []string {
	if f[name] == nil {
		return nil
	}
	return f[name].values
}

func (f yamlFields) one(name string) string { return strings.Join(f.all(name), " ") }

// readYAML reads some top-level keys of text, which starts on the given line, and
// returns the first that is malformed. It takes scalars and lists of them, as
// written, so that 1.10 is not 1.1. Every YAML library builds tables when the
// program starts, and refuses the "assignee: @ann" that Backlog.md accepts.
func readYAML(text string, line int, names ...string) (fields yamlFields, bad *yamlField) {
	fields = yamlFields{}
	lines := strings.Split(text, "\n")
	for i, first := range lines {
		name, value, _ := strings.Cut(first, ":")
		if name = strings.ToLower(strings.TrimRight(name, " ")); !slices.Contains(names, name) {
			continue
		}
		items := []string{strings.TrimSpace(value)}
		isList := items[0] == "" || items[0][0] == '#'
		for _, next := range lines[i+1:] {
			if next != "" && !strings.ContainsAny(next[:1], " \t-]#") {
				break
			}
			next = strings.TrimSpace(next)
			if item, ok := strings.CutPrefix(next, "- "); ok && isList {
				items = append(items, strings.TrimSpace(item))
			} else if last := &items[len(items)-1]; !strings.HasPrefix(next, "#") || isBlock(*last) {
				*last = strings.TrimSpace(*last + " " + next)
			}
		}
		f := &yamlField{line: line + i}
		for _, item := range items {
			values, ok := yamlValues(item)
			if !ok {
				return fields, f
			}
			f.values = append(f.values, values...)
		}
		fields[name] = f
	}
	return fields, nil
}

// isBlock reports whether a value opens with a mark such as ">-".
func isBlock(value string) bool {
	mark, _, _ := strings.Cut(value, " ")
	return slices.Contains([]string{">", ">-", ">+", "|", "|-", "|+"}, mark)
}

// yamlValues reads a scalar or a list in brackets, whose lines have been joined.
func yamlValues(text string) (values []string, ok bool) {
	if isBlock(text) {
		_, text, _ = strings.Cut(text, " ")
		return []string{text}, true
	}
	rest, isList := strings.CutPrefix(text, "[")
	ends := ""
	if isList {
		ends = ",]"
	}
	for {
		var value string
		if value, rest, ok = yamlScalar(strings.TrimSpace(rest), ends); !ok {
			return nil, false
		}
		if value != "" {
			values = append(values, value)
		}
		rest = strings.TrimSpace(rest)
		if after, more := strings.CutPrefix(rest, ","); more && isList {
			rest = after
			continue
		}
		rest, closed := strings.CutPrefix(rest, "]")
		if rest = strings.TrimSpace(rest); rest != "" && rest[0] != '#' { // "[API] Add a route" is meant as text
			return []string{text}, true
		}
		return values, closed == isList
	}
}

// yamlScalar cuts one value from the start of text. A plain one stops at any of ends.
func yamlScalar(text, ends string) (value, rest string, ok bool) {
	switch firstOf(text) {
	case `"`:
		for i := 1; i < len(text); i++ {
			switch text[i] {
			case '\\':
				i++
			case '"':
				if value, err := strconv.Unquote(text[:i+1]); err == nil {
					return value, text[i+1:], true
				}
				return text[1:i], text[i+1:], true
			}
		}
		return "", "", false
	case "'":
		for i := 1; i < len(text); i++ {
			if strings.HasPrefix(text[i:], "''") {
				i++
			} else if text[i] == '\'' {
				return strings.ReplaceAll(text[1:i], "''", "'"), text[i+1:], true
			}
		}
		return "", "", false
	}
	value = text
	if end := strings.IndexAny(text, ends); end >= 0 {
		value, rest = text[:end], text[end:]
	}
	value, _, _ = strings.Cut(" "+value, " #")
	if value = strings.TrimSpace(value); value == "~" || value == "null" {
		value = ""
	}
	return value, rest, true
}
