package ops

import (
	"reflect"
	"slices"
	"strconv"
	"strings"

	"teamctl/internal/team/state"
)

// Param is one field of an operation's input, as its tags describe it:
//
//	json:"name,omitempty"  its name as a tool's argument; "-" keeps it from agents' tools
//	jsonschema:"..."       what a model is told of it
//	cli:"arg"              it is an argument of the command, in the order of the fields
//	cli:"--name -n"        it is a flag, with a letter if it has one
//	help:"why, as TEXT"    the flag's help; its first word in capitals stands for the value
//	text:"file"            the command also reads it from --file; "editor" opens one if it is missing
//	instead:"fields."      what a hint says to a tool's caller in place of a flag that the tool lacks
type Param struct {
	Name         string // "" if only the command line has it
	Required     bool
	Positional   bool
	Flag, Letter string
	Help, Text   string
	Instead      string
	Type         reflect.Type // without the pointer that tells "not given" from "empty"

	index []int
}

// Params lists the operation's input.
func (s Spec) Params() []Param {
	params := make([]Param, s.Input.NumField())
	for i := range params {
		field := s.Input.Field(i)
		cli := field.Tag.Get("cli")
		p := Param{Positional: cli == "arg", Help: field.Tag.Get("help"), Text: field.Tag.Get("text"),
			Instead: field.Tag.Get("instead"), Type: field.Type, index: field.Index}
		if name, _, optional := strings.Cut(field.Tag.Get("json"), ","); name != "-" {
			p.Name, p.Required = name, !optional
		}
		if flag, ok := strings.CutPrefix(cli, "--"); ok {
			p.Flag, p.Letter, _ = strings.Cut(flag, " -")
		}
		if p.Type.Kind() == reflect.Pointer {
			p.Type = p.Type.Elem()
		}
		params[i] = p
	}
	return params
}

// IsList reports whether the parameter takes several words.
func (p Param) IsList() bool { return p.Type.Kind() == reflect.Slice }

// IsSwitch reports whether the parameter is true or false.
func (p Param) IsSwitch() bool { return p.Type.Kind() == reflect.Bool }

// Deal gives each positional parameter its share of a command's arguments, at
// its index in params. A list takes what the others leave.
func Deal(params []Param, args []string) [][]string {
	dealt := make([][]string, len(params))
	for i, p := range params {
		if !p.Positional || len(args) == 0 {
			continue
		}
		n := 1
		if p.IsList() {
			later := slices.DeleteFunc(slices.Clone(params[i+1:]), func(p Param) bool { return !p.Positional })
			n = max(1, len(args)-len(later))
		}
		dealt[i], args = args[:n], args[n:]
	}
	return dealt
}

// Set stores words from a command line in the input that input points to.
func (p Param) Set(input any, words []string) error {
	value, err := p.parse(words)
	if err != nil {
		return err
	}
	field := reflect.ValueOf(input).Elem().FieldByIndex(p.index)
	if field.Kind() == reflect.Pointer {
		field.Set(reflect.New(p.Type))
		field = field.Elem()
	}
	field.Set(reflect.ValueOf(value).Convert(p.Type))
	return nil
}

func (p Param) parse(words []string) (any, error) {
	switch {
	case p.Type == reflect.TypeFor[state.TaskID]():
		return state.ParseTaskID(words[0])
	case p.Type == reflect.TypeFor[[]state.TaskID]():
		return TaskIDs(words)
	case p.IsList():
		return words, nil
	case p.IsSwitch():
		return strconv.ParseBool(words[0])
	}
	return words[0], nil
}

// TaskIDs reads lists of tasks' numbers.
func TaskIDs(lists []string) ([]state.TaskID, error) {
	var ids []state.TaskID
	for _, text := range state.SplitList(lists...) {
		id, err := state.ParseTaskID(text)
		if err != nil {
			return nil, err
		}
		ids = append(ids, id)
	}
	return ids, nil
}
