// Package echoback lets an agent with no tools work as a teammate. The agent
// replies with one JSON action; this package carries it out as that member and
// words the text to resume the agent with. It keeps a local transcript, from
// which an interrupted run carries on. Who may do what is decided by package
// team, never here, and nothing here prints.
package echoback

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"

	"teamctl/internal/fail"
	"teamctl/internal/ops"
	"teamctl/internal/safetext"
	"teamctl/internal/team/state"
)

// Verb is the kind of an action.
type Verb string

// The actions, beside those that are operations of the catalogue.
const (
	Read      Verb = "read"
	Write     Verb = "write"
	Bash      Verb = "bash"
	WebSearch Verb = "web_search"
	Relay     Verb = "relay"
	Plan      Verb = "plan"
	Done      Verb = "done"
)

// Action is one thing that a worker asks to have done. Only its verb's fields are set.
type Action struct {
	Verb     Verb          `json:"action"`
	Path     string        `json:"path,omitempty"`
	FromLine int           `json:"from_line,omitempty"`
	Content  string        `json:"content,omitempty"`
	Command  string        `json:"command,omitempty"`
	Query    string        `json:"query,omitempty"`
	To       string        `json:"to,omitempty"`
	Message  string        `json:"message,omitempty"`
	Wait     bool          `json:"wait,omitempty"`
	Because  state.Because `json:"because,omitempty"`
	Steps    []string      `json:"steps,omitempty"`
	Summary  string        `json:"summary,omitempty"`
	NoChange string        `json:"no_change,omitempty"`
	Input    string        `json:"input,omitempty"` // of an operation of the catalogue, as JSON
}

// form is how one verb is written.
type form struct {
	verb               Verb
	required, optional []string
	example, meaning   string
	// strict refuses unknown fields: to pass over "append" or "cwd" would do
	// something that the worker did not ask for.
	strict bool
	op     ops.Operation // nil unless the action is one
}

var forms = sync.OnceValue(func() []form {
	return append([]form{
		{verb: Read, required: []string{"path"}, optional: []string{"from_line"},
			example: `{"action":"read","path":"src/api/users.go"}`,
			meaning: `shows a file or lists a folder ("." is the top); add "from_line":N for the rest of a long file`},
		{verb: Write, required: []string{"path", "content"}, strict: true,
			example: `{"action":"write","path":"src/api/users.go","content":"THE WHOLE FILE\n"}`,
			meaning: "creates or replaces a file that you hold"},
		{verb: Bash, required: []string{"command"}, strict: true,
			example: `{"action":"bash","command":"git status"}`,
			meaning: "runs a command at the top of your worktree, if the user allows it"},
		{verb: WebSearch, required: []string{"query"},
			example: `{"action":"web_search","query":"WHAT TO LOOK FOR"}`,
			meaning: "searches the web, if the user allows it"},
		{verb: Relay, required: []string{"to", "message"}, optional: []string{"wait", "because"},
			example: `{"action":"relay","to":"NAME","message":"TEXT"}`,
			meaning: `sends a message; add "wait":true if you cannot go on without the reply`},
		{verb: Plan, required: []string{"steps"},
			example: `{"action":"plan","steps":["FIRST STEP","SECOND STEP"]}`,
			meaning: "asks the lead to approve your plan; you are resumed with the verdict"},
		{verb: Done, required: []string{"summary"}, optional: []string{"no_change", "because"},
			example: `{"action":"done","summary":"WHAT CHANGED, and what others need to know"}`,
			meaning: "commits your files and completes your task"},
	}, operationForms()...)
})

func formOf(verb Verb) (shape form, found bool) {
	all := forms()
	if at := slices.IndexFunc(all, func(shape form) bool { return shape.verb == verb }); at >= 0 {
		return all[at], true
	}
	return form{}, false
}

// remarks are fields in which models explain themselves. They ask for nothing.
func remarks() []string {
	return []string{"reason", "reasoning", "thought", "thoughts", "description", "explanation", "comment", "note"}
}

// fields is a JSON object, by its keys in lower case.
type fields map[string]json.RawMessage

// fieldsOf reads a well-formed object. twice is a key that it holds more than once.
func fieldsOf(object []byte) (f fields, twice string) {
	f = fields{}
	decoder := json.NewDecoder(bytes.NewReader(object))
	_, _ = decoder.Token()
	for decoder.More() {
		var value json.RawMessage
		token, _ := decoder.Token()
		_ = decoder.Decode(&value)
		key := strings.ToLower(fmt.Sprint(token))
		if f[key] != nil {
			twice = key
		}
		f[key] = value
	}
	return f, twice
}

// action checks the fields against their verb's form.
func (f fields) action() (Action, error) {
	var name string
	_ = json.Unmarshal(f["action"], &name) // anything but a string is an unknown action
	verb := Verb(strings.ToLower(strings.TrimSpace(name)))
	shape, found := formOf(verb)
	if !found {
		return Action{}, unreadable(fail.UnknownAction, "there is no action %s", safetext.Excerpt(string(f["action"]), 60))
	}
	a, input := Action{Verb: verb}, fields{}
	wrong := func(cause fail.Cause, format string, args ...any) (Action, error) {
		return Action{}, unreadable(cause, format, args...).Hintf("write it as %s", shape.example)
	}
	for _, key := range shape.required {
		if f[key] == nil || string(f[key]) == "null" {
			return wrong(fail.MissingField, "the %s action needs the field %q", verb, key)
		}
	}
	for _, key := range slices.Sorted(maps.Keys(f)) {
		required := slices.Contains(shape.required, key)
		switch known := required || slices.Contains(shape.optional, key); {
		case known && shape.op != nil:
			input[key] = f[key]
			data, _ := json.Marshal(input) // its values have been read as JSON
			a.Input = string(data)
			if json.Unmarshal(data, reflect.New(shape.op.Describe().Input).Interface()) != nil {
				return wrong(fail.BadField, "the field %q has a value of the wrong type", key)
			}
		case known:
			if fault := a.set(key, f[key], required); fault != "" {
				return wrong(fail.BadField, "the field %q %s", key, fault)
			}
		case shape.strict && key != "action" && !slices.Contains(remarks(), key):
			return wrong(fail.BadField, "the %s action has no field %q", verb, safetext.Excerpt(key, 60))
		}
	}
	return a, nil
}

// set fills in one field, or says what is wrong with its value.
func (a *Action) set(key string, value json.RawMessage, required bool) (fault string) {
	switch key {
	case "from_line":
		if json.Unmarshal(value, &a.FromLine) != nil || a.FromLine < 0 {
			return "must be a line's number"
		}
	case "wait":
		if json.Unmarshal(value, &a.Wait) != nil {
			return "must be true or false"
		}
	case "steps":
		if json.Unmarshal(value, &a.Steps) != nil || len(a.Steps) == 0 || slices.ContainsFunc(a.Steps, isBlank) {
			return "must be a list of one or more strings, none of them empty"
		}
	default:
		text := map[string]*string{
			"path": &a.Path, "content": &a.Content, "command": &a.Command, "query": &a.Query,
			"to": &a.To, "message": &a.Message, "because": (*string)(&a.Because), "summary": &a.Summary, "no_change": &a.NoChange,
		}[key]
		switch {
		case json.Unmarshal(value, text) != nil:
			return "must be a string"
		case key != "content" && strings.ContainsRune(*text, 0):
			return "holds a NUL character"
		case key != "content" && required && isBlank(*text):
			return "is empty"
		}
	}
	return ""
}

func isBlank(text string) bool { return strings.TrimSpace(text) == "" }

func (a Action) equals(b Action) bool { return reflect.DeepEqual(a, b) }

// String names the action in one short line.
func (a Action) String() string {
	return strings.TrimSpace(string(a.Verb) + " " + safetext.Excerpt(a.Path+a.Command+a.Query+a.To+a.Input, 80))
}
