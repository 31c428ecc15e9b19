package cli

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
	"github.com/tidwall/gjson"
)

// jsonEntry is one thing that setup puts in a JSON settings file: a named
// member of an object (the server), or an element of an array (a hook).
type jsonEntry struct {
	path    []string // of the object or array
	name    string   // the member's name
	suffix  string   // how the element's command ends, whatever the program is called
	command string
	text    []byte

	options []byte // an object of what the server may have beside text, and still be ours
	wanted  []byte // those of them that it is to have
}

// locate returns the entry's place in its container in doc, and its command
// unless the user has made the entry their own.
func (e jsonEntry) locate(doc *hujson.Value) (command *hujson.Value, index int) {
	switch container := valueAt(doc, e.path).(type) {
	case *hujson.Object:
		if i := memberIndex(container, e.name); i >= 0 {
			// A server that starts teamctl in any other way is the user's own.
			server := &container.Members[i].Value
			if textOf(server.Find("/args/0")) != "mcp" || server.Find("/args/1") != nil || !e.hasOnlyOwnOptions(server) {
				return nil, i
			}
			return server.Find("/command"), i
		}
	case *hujson.Array:
		for i := range container.Elements {
			// A group to which the user has added hooks is no longer only ours.
			group := &container.Elements[i]
			if command := group.Find("/hooks/0/command"); strings.HasSuffix(textOf(command), e.suffix) && group.Find("/hooks/1") == nil {
				return command, i
			}
		}
	}
	return nil, -1
}

// hasOnlyOwnOptions reports whether the server has nothing that setup would not give it.
func (e jsonEntry) hasOnlyOwnOptions(server *hujson.Value) bool {
	plain := server.Clone()
	plain.Standardize()
	for name, value := range gjson.ParseBytes(plain.Pack()).Map() {
		if name != "command" && name != "args" && !reflect.DeepEqual(value.Value(), gjson.GetBytes(e.options, gjson.Escape(name)).Value()) {
			return false
		}
	}
	return true
}

// settings is a JSON file, with comments allowed, that is edited in place.
type settings struct {
	root     hujson.Value
	original []byte
}

const byteOrderMark = "\ufeff"

func parseSettings(data []byte) (*settings, error) {
	text := bytes.Clone(bytes.TrimPrefix(data, []byte(byteOrderMark)))
	if len(bytes.TrimSpace(text)) == 0 {
		text = []byte("{}\n")
	}
	root, err := hujson.Parse(text)
	if err != nil {
		return nil, fmt.Errorf("not valid JSON: %s", strings.TrimPrefix(err.Error(), "hujson: "))
	}
	return &settings{root: root, original: data}, nil
}

func (s *settings) bytes() []byte {
	if bytes.HasPrefix(s.original, []byte(byteOrderMark)) {
		return append([]byte(byteOrderMark), s.root.Pack()...)
	}
	return s.root.Pack()
}

// ownEntries parses the committed version and drops the entries that it has.
func ownEntries(committed []byte, entries []jsonEntry) (*hujson.Value, []jsonEntry) {
	project, err := parseSettings(committed)
	if err != nil {
		return &hujson.Value{}, entries
	}
	return &project.root, slices.DeleteFunc(entries, func(e jsonEntry) bool {
		_, index := e.locate(&project.root)
		return index >= 0
	})
}

func addJSON(current, committed []byte, entries []jsonEntry) ([]byte, error) {
	file, err := parseSettings(current)
	if err != nil {
		return nil, err
	}
	_, entries = ownEntries(committed, entries)
	for _, entry := range entries {
		command, index := entry.locate(&file.root)
		if index < 0 {
			if err := file.insert(entry); err != nil {
				return nil, err
			}
		} else if command != nil && textOf(command) != entry.command {
			command.Value = hujson.Literal(marshal(entry.command))
		}
		if ours, _ := entry.locate(&file.root); ours == nil {
			continue
		}
		for name, value := range gjson.ParseBytes(entry.wanted).ForEach {
			if server := file.root.Find(pointer(entry.path) + "/" + entry.name); server.Find("/"+name.Str) == nil {
				file.append(server, len(entry.path)+1, name.Str, []byte(value.Raw))
			}
		}
	}
	return file.bytes(), nil
}

func stripJSON(current, committed []byte, entries []jsonEntry) ([]byte, error) {
	file, err := parseSettings(current)
	if err != nil {
		return nil, err
	}
	project, entries := ownEntries(committed, entries)
	for _, entry := range entries {
		// Take the entry out, then each container that this leaves empty,
		// unless the project has committed it that way.
		command, index := entry.locate(&file.root)
		if command == nil {
			continue
		}
		for path := entry.path; index >= 0; path = path[:len(path)-1] {
			container := file.root.Find(pointer(path))
			if remove(container, index) > 0 {
				break
			}
			if len(path) == 0 && len(bytes.TrimSpace(committed)) == 0 {
				return committed, nil
			}
			if was := valueAt(project, path); was != nil && length(was) == 0 {
				container.Value = was
				break
			}
			if len(path) == 0 {
				break
			}
			index = memberIndex(valueAt(&file.root, path[:len(path)-1]).(*hujson.Object), path[len(path)-1])
		}
	}
	if len(bytes.TrimSpace(current)) == 0 {
		return current, nil
	}
	return file.bytes(), nil
}

// insert appends an entry, making the containers on its path.
func (s *settings) insert(e jsonEntry) error {
	container := &s.root
	for depth, name := range e.path {
		if container.Value.Kind() == '{' && container.Find("/"+name) == nil {
			empty := "{}"
			if e.name == "" && depth == len(e.path)-1 {
				empty = "[]"
			}
			s.append(container, depth, name, []byte(empty))
		}
		container = container.Find("/" + name)
		if container == nil {
			break
		}
	}
	if container == nil || e.name == "" && container.Value.Kind() != '[' || e.name != "" && container.Value.Kind() != '{' {
		return fmt.Errorf("%s does not have the shape that the CLI documents", strings.Join(e.path, "."))
	}
	s.append(container, len(e.path), e.name, e.text)
	return nil
}

// append adds text to an object or array, indented as the file is.
func (s *settings) append(container *hujson.Value, depth int, name string, text []byte) {
	var unit string
	if root, ok := s.root.Value.(*hujson.Object); ok && len(root.Members) > 0 {
		before := root.Members[0].Name.BeforeExtra
		unit = string(before[len(bytes.TrimRight(before, " \t")):])
	}
	unit = cmp.Or(unit, "  ")
	margin := func(depth int) []byte { return withLineEnds(s.original, "\n"+strings.Repeat(unit, depth)) }
	var indented bytes.Buffer
	_ = json.Indent(&indented, text, strings.Repeat(unit, depth+1), unit) // text came from marshal
	value, _ := hujson.Parse(withLineEnds(s.original, indented.String()))

	var closing *hujson.Extra
	switch c := container.Value.(type) {
	case *hujson.Object:
		value.BeforeExtra = []byte(" ")
		c.Members = append(c.Members, hujson.ObjectMember{Name: hujson.Value{BeforeExtra: margin(depth + 1), Value: hujson.String(name)},
			Value: value})
		closing = &c.AfterExtra
	case *hujson.Array:
		value.BeforeExtra = margin(depth + 1)
		c.Elements = append(c.Elements, value)
		closing = &c.AfterExtra
	}
	if length(container.Value) == 1 && len(*closing) == 0 {
		*closing = margin(depth)
	}
}
