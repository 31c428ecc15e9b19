package planfile

import (
	"encoding/json"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

const maxRecords = 100000

// errOtherFormat says that a JSON text is not one of the exports that state their own tasks and order.
var errOtherFormat = errors.New("it is in no known format")

// isForeign reports whether a record keeps its order or its state in a field that the known formats do not have.
func isForeign(record gjson.Result) bool {
	others := []string{"dependsOn", "depends_on", "deps", "after", "passes", "done", "completed", "userStories", "steps"}
	return slices.ContainsFunc(others, func(name string) bool { return field(record, name).Exists() })
}

// readJSON reads one JSON value, or one on each line.
func (d *draft) readJSON(src *Source, opts Options) error {
	var records []gjson.Result
	for decoder := json.NewDecoder(strings.NewReader(src.Text)); ; {
		var raw json.RawMessage
		err := decoder.Decode(&raw)
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return syntaxFault(src, int(decoder.InputOffset()), err)
		}
		value := gjson.Parse(string(raw))
		value.Index = int(decoder.InputOffset()) - len(raw)
		if len(records) > maxRecords || value.IsArray() && value.Get("#").Int() > maxRecords {
			return faultf(src.at(value.Index), "an export has at most %d records", maxRecords)
		}
		if value.IsArray() {
			records = append(records, elements(value)...)
		} else {
			records = append(records, value)
		}
	}
	if len(records) == 0 { // gh found no issue
		d.Format, d.Origin = GitHub, string(GitHub)
		return nil
	}
	first := records[0]
	has := func(name string) bool { return field(first, name).Exists() }
	switch {
	case has("members") && !has("tasks"):
		return ErrTeamFile
	case isForeign(first):
		return errOtherFormat
	case len(records) == 1 && len(tagsOf(first)) > 0:
		return d.readTaskMaster(src, first, opts.Tag)
	case has("number"), has("title") && (has("body") || has("url") || !has("id") && strings.HasPrefix(strings.TrimSpace(src.Text), "[")):
		d.readGitHub(src, records)
	case has("_type"), has("_schema"), field(first, "id").Type == gjson.String && has("title"):
		d.readBeads(src, records)
	default:
		return errOtherFormat
	}
	return nil
}

// syntaxFault finds the place of an error in the value that starts at from.
func syntaxFault(src *Source, from int, err error) error {
	at := len(strings.TrimRight(src.Text, " \t\n"))
	if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal([]byte(src.Text[from:]), new(json.RawMessage))); ok {
		at, err = min(at, from+int(syntax.Offset)-1), syntax
	}
	return faultf(src.at(at), "this is not valid JSON: %v", err)
}

// elements returns what is in an array, each with its offset in the file.
func elements(array gjson.Result) (all []gjson.Result) {
	if array.IsArray() {
		array.ForEach(func(_, value gjson.Result) bool {
			all = append(all, value)
			return true
		})
	}
	return all
}

// listed is elements for a list that may have been written as its one item.
func listed(value gjson.Result) []gjson.Result {
	if value.IsArray() || value.String() == "" {
		return elements(value)
	}
	return []gjson.Result{value}
}

// field returns a member of an object, whatever the case of its name.
func field(object gjson.Result, name string) (found gjson.Result) {
	if object.IsObject() {
		object.ForEach(func(key, value gjson.Result) bool {
			if strings.EqualFold(key.Str, name) {
				found = value
			}
			return !found.Exists()
		})
	}
	return found
}

// textOf returns a field as text, and an array as a list.
func textOf(object gjson.Result, name string) string {
	value := field(object, name)
	text := value.String()
	if value.Type == gjson.Number {
		text = strings.TrimSuffix(value.Raw, ".0") // 1.10 is not 1.1
	}
	if value.IsArray() {
		text = ""
		for _, item := range elements(value) {
			text += "- " + item.String() + "\n"
		}
	}
	return strings.TrimSpace(strings.ReplaceAll(text, "\r\n", "\n"))
}
