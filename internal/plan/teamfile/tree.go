package teamfile

import (
	"errors"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
)

// A value is a part of a TOML document that remembers its line, which decoding
// into a struct would lose. Every table has the kind Table and every list Array.
type value struct {
	place
	key   string
	kind  unstable.Kind
	text  string
	parts []*value
}

// parseTOML returns the document's root table, or nil after a syntax error.
func (r *reader) parseTOML(file, text string) *value {
	var lineEnds []int
	for i := range len(text) {
		if text[i] == '\n' {
			lineEnds = append(lineEnds, i)
		}
	}
	b := builder{file: file, lineEnds: lineEnds}
	if err := toml.Unmarshal([]byte(text), &struct{}{}); err != nil {
		if syntax, ok := errors.AsType[*toml.DecodeError](err); ok {
			line, _ := syntax.Position()
			r.faultf(place{file, line}, "this is not valid TOML: %s", strings.TrimPrefix(err.Error(), "toml: "))
		} else {
			r.check(place{file: file}, err)
		}
		return nil
	}
	root := &value{place: place{file: file}, kind: unstable.Table}
	current := root
	var parser unstable.Parser
	for parser.Reset([]byte(text)); parser.NextExpression(); {
		switch expr := parser.Expression(); expr.Kind {
		case unstable.KeyValue:
			b.assign(current, expr)
		case unstable.Table:
			current, _ = b.descend(root, expr)
		case unstable.ArrayTable:
			list, at := b.descend(root, expr)
			current = &value{place: at, key: list.key, kind: unstable.Table}
			list.kind, list.parts = unstable.Array, append(list.parts, current)
		}
	}
	if !r.check(root.place, parser.Error()) {
		return nil
	}
	return root
}

type builder struct {
	file     string
	lineEnds []int
}

func (b builder) placeOf(n *unstable.Node) place {
	before, _ := slices.BinarySearch(b.lineEnds, int(n.Raw.Offset))
	return place{b.file, before + 1}
}

// descend follows a dotted key from a table, making what is not there yet.
func (b builder) descend(from *value, expr *unstable.Node) (*value, place) {
	var at place
	for keys := expr.Key(); keys.Next(); {
		if from.kind == unstable.Array && len(from.parts) > 0 {
			from = from.parts[len(from.parts)-1]
		}
		key := string(keys.Node().Data)
		at = b.placeOf(keys.Node())
		i := slices.IndexFunc(from.parts[:min(len(from.parts), maxTasks)], func(v *value) bool { return v.key == key })
		if i < 0 {
			i, from.parts = len(from.parts), append(from.parts, &value{place: at, key: key, kind: unstable.Table})
		}
		from = from.parts[i]
	}
	return from, at
}

func (b builder) assign(table *value, pair *unstable.Node) {
	v, _ := b.descend(table, pair)
	b.fill(v, pair.Value())
}

func (b builder) fill(v *value, n *unstable.Node) {
	if n.Raw.Length > 0 && n.Kind != unstable.Array {
		v.place = b.placeOf(n)
	}
	switch v.kind = n.Kind; n.Kind {
	case unstable.InlineTable:
		v.kind = unstable.Table
		for pairs := n.Children(); pairs.Next(); {
			b.assign(v, pairs.Node())
		}
	case unstable.Array:
		for items := n.Children(); items.Next(); {
			item := &value{place: v.place, key: v.key}
			b.fill(item, items.Node())
			v.parts = append(v.parts, item)
		}
	default:
		v.text = string(n.Data)
	}
}

// keys maps each key that a table may have to what reads it.
type keys map[string]func(*value)

// table reads each entry of a table, and names those that it does not know.
// Letter case and - for _ are forgiven.
func (r *reader) table(v *value, what string, known keys) {
	if !r.expect(v, "a table", unstable.Table) {
		return
	}
	seen := map[string]bool{}
	for _, entry := range v.parts {
		key := strings.ReplaceAll(strings.ToLower(entry.key), "-", "_")
		switch read := known[key]; {
		case read == nil:
			r.faultf(entry.place, "unknown key %.60q in %s; %s", entry.key, what, known.advice(key))
		case seen[key]:
			r.faultf(entry.place, "%s is given twice in %s", key, what)
		default:
			read(entry)
		}
		seen[key] = true
	}
}

func (known keys) advice(typed string) string {
	var all []string
	for key := range known {
		all = append(all, key)
	}
	slices.Sort(all)
	for _, key := range all {
		if len(typed) < 2*len(key) && levenshtein.ComputeDistance(typed, key) <= min(2, len(key)/3) {
			return "did you mean " + key + "?"
		}
	}
	return "the keys are " + strings.Join(all, ", ")
}

func (r *reader) expect(v *value, wanted string, kinds ...unstable.Kind) bool {
	ok := slices.Contains(kinds, v.kind)
	if !ok {
		r.faultf(v.place, "%s must be %s", v.key, wanted)
	}
	return ok
}

// A word is a text with the place where it was given.
type word struct {
	place
	text string
}

func (r *reader) word(to *word) func(*value) {
	return func(v *value) {
		if r.expect(v, "text in quotes", unstable.String, unstable.Integer) {
			*to = word{v.place, v.text}
		}
	}
}

// words reads a list, or one item in place of a list.
func (r *reader) words(to *[]word) func(*value) {
	return func(v *value) {
		for _, item := range v.items() {
			var w word
			r.word(&w)(item)
			if w.line > 0 {
				*to = append(*to, w)
			}
		}
	}
}

func (r *reader) flag(to *bool) func(*value) {
	return func(v *value) { *to = r.expect(v, "true or false, without quotes", unstable.Bool) && v.text == "true" }
}

func (v *value) items() []*value {
	if v.kind == unstable.Array {
		return v.parts
	}
	return []*value{v}
}
