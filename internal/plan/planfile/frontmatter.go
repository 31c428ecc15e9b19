package planfile

import (
	"errors"
	"regexp"
	"strings"
	"sync"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/parser"
)

// maxYAMLBytes is far above any real front matter. The parser's time grows faster than its input.
const maxYAMLBytes = 64 << 10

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

// isYAMLMapping tells front matter from Markdown between two rules.
func isYAMLMapping(text string) bool {
	fields, err := readYAML(text, Place{})
	return err == nil && len(fields) > 0 && !strings.Contains(text, "[ ]")
}

// yamlFields are the top-level keys of a mapping, in lower case.
type yamlFields map[string]yamlField

// A yamlField is a scalar or a list of them, as written, so that 1.10 is not 1.1.
type yamlField struct {
	line   int
	values []string
}

func (f yamlFields) all(name string) []string { return f[name].values }
func (f yamlFields) one(name string) string   { return strings.Join(f.all(name), " ") }

// people finds the values that Backlog.md quotes before it parses them, such as "assignee: @ann".
var people = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?m)^(assignee|reporter):.*@.*$`) })

// readYAML reads a mapping that starts on the line after start. Its error is Faults.
func readYAML(text string, start Place) (yamlFields, error) {
	if len(text) > maxYAMLBytes {
		return nil, faultf(start, "its fields are larger than the limit of 64 KiB")
	}
	file, err := parser.ParseBytes([]byte(people().ReplaceAllString(text, "$1:")), 0)
	if syntax, ok := errors.AsType[yaml.Error](err); ok && syntax.GetToken() != nil {
		at := Place{start.File, start.Line + syntax.GetToken().Position.Line}
		return nil, faultf(at, "this is not valid YAML: %s", syntax.GetMessage())
	} else if err != nil {
		return nil, faultf(start, "this is not valid YAML: %v", err)
	}
	fields := yamlFields{}
	for _, doc := range file.Docs {
		mapping, ok := doc.Body.(*ast.MappingNode)
		if !ok {
			continue
		}
		for _, pair := range mapping.Values {
			key := pair.Key.GetToken()
			fields[strings.ToLower(key.Value)] = yamlField{line: start.Line + key.Position.Line, values: scalarsOf(pair.Value)}
		}
	}
	return fields, nil
}

func scalarsOf(node ast.Node) (values []string) {
	switch node := node.(type) {
	case *ast.SequenceNode:
		for _, item := range node.Values {
			values = append(values, scalarsOf(item)...)
		}
	case *ast.AnchorNode:
		return scalarsOf(node.Value)
	case *ast.TagNode:
		return scalarsOf(node.Value)
	case *ast.LiteralNode:
		return scalarsOf(node.Value)
	case *ast.NullNode:
	case ast.ScalarNode:
		if text := strings.TrimSpace(node.GetToken().Value); text != "" {
			return []string{text}
		}
	}
	return values
}
