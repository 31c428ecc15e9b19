package ops

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"teamctl/internal/safetext"
	"teamctl/internal/team/state"
)

// Call is a hint's command as a use of an operation.
type Call struct {
	Spec
	Args []Arg // in the order of the input's fields
}

// Arg is one argument of a Call.
type Arg struct {
	Name  string
	Value string // as JSON
}

// FindCall reads a command as a use of one of the operations. It fails if none
// stands for the command, or if a flag has no counterpart among a tool's arguments.
func FindCall(offered []Operation, argv []string) (Call, bool) {
	for _, op := range offered {
		spec := op.Describe()
		for _, command := range append([]string{spec.Command()}, spec.Covers...) {
			if !strings.HasPrefix(command, "git ") {
				command = "teamctl " + command
			}
			covered := strings.Fields(command)
			name := slices.DeleteFunc(slices.Clone(covered), isFlag)
			if len(argv) < len(name) || !slices.Equal(argv[:len(name)], name) {
				continue
			}
			if call, ok := spec.call(argv[len(name):], covered); ok {
				return call, true
			}
		}
	}
	return Call{}, false
}

// Example is a call with a placeholder for each argument that is required.
func (s Spec) Example() Call {
	call, _ := s.call(nil, nil)
	return call
}

func isFlag(word string) bool { return len(word) > 1 && word[0] == '-' }

// call reads a command's arguments, and passes over the flags that are needless.
func (s Spec) call(args, needless []string) (Call, bool) {
	params := s.Params()
	flagged := make([][]string, len(params))
	var positional []string
	for len(args) > 0 {
		word := args[0]
		args = args[1:]
		at := slices.IndexFunc(params, func(p Param) bool { return word == "--"+p.Flag || word == "-"+p.Letter })
		switch {
		case word == "--":
			positional, args = append(positional, args...), nil
		case strings.HasPrefix(word, "[--"): // optional, and so left to the tool's schema
			if !strings.HasSuffix(word, "]") && len(args) > 0 {
				args = args[1:]
			}
		case !isFlag(word):
			positional = append(positional, word)
		case slices.Contains(needless, word+"=") && len(args) > 0:
			args = args[1:]
		case (at < 0 || params[at].Name == "") && !slices.Contains(needless, word):
			return Call{}, false
		case at < 0:
		case params[at].IsSwitch() || len(args) == 0:
			flagged[at] = []string{"true"}
		default:
			flagged[at], args = append(flagged[at], args[0]), args[1:]
		}
	}
	call := Call{Spec: s}
	for i, given := range Deal(params, positional) {
		p := params[i]
		positional = positional[len(given):]
		given = append(given, flagged[i]...)
		if given == nil && p.Required {
			given = []string{p.placeholder()}
		}
		if given != nil && p.Name != "" {
			call.Args = append(call.Args, Arg{p.Name, p.asJSON(given)})
		}
	}
	return call, len(positional) == 0
}

func (p Param) placeholder() string {
	if p.Type == reflect.TypeFor[state.TaskID]() {
		return "1"
	}
	return strings.ToUpper(p.Name)
}

// asJSON spells words as the parameter's value. A placeholder stays a string.
func (p Param) asJSON(words []string) string {
	value, err := p.parse(words)
	if err != nil && p.Type == reflect.TypeFor[[]state.TaskID]() {
		value = words
	} else if err != nil {
		value = words[0]
	}
	return jsonText(value)
}

// jsonText has no backtick, so that a sentence can set it between two.
func jsonText[T any](value T) string {
	data, _ := safetext.JSON(value, "") // words and numbers always can be
	return strings.ReplaceAll(strings.TrimSpace(string(data)), "`", `\u0060`)
}

// Object spells arguments as a JSON object.
func Object(args ...Arg) string {
	members := make([]string, len(args))
	for i, arg := range args {
		members[i] = fmt.Sprintf("%q:%s", arg.Name, arg.Value)
	}
	return "{" + strings.Join(members, ",") + "}"
}

// TextArg is an argument that is a string.
func TextArg(name, text string) Arg { return Arg{name, jsonText(text)} }
