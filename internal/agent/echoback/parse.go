package echoback

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"unicode/utf8"

	"teamctl/internal/fail"
	"teamctl/internal/team/state"
)

// MaxReplyBytes bounds one reply of a worker.
const MaxReplyBytes = state.MaxBodyBytes

const jsonSpace = " \t\r\n"

// unreadable is the correction for a reply that runs nothing.
func unreadable(cause fail.Cause, format string, args ...any) *fail.Error {
	var examples strings.Builder
	for _, shape := range forms() {
		examples.WriteString("\n  " + shape.example)
	}
	return cause.Errorf(format, args...).Hintf("reply with exactly one of these:%s", &examples)
}

func cutOff() error {
	return unreadable(fail.CutOff, "the JSON stops before its end").
		Hintf("send the whole action again; if it was too long for one reply, write smaller files")
}

// Parse finds the one action in a reply. It goes by JSON's own tokens, so
// fences and prose around the object mean nothing, and neither do backticks or
// braces inside its strings. It never repairs: a reply that holds a broken
// action is refused even if it holds a whole one too.
func Parse(reply string) (Action, error) {
	switch {
	case len(reply) > MaxReplyBytes:
		return Action{}, unreadable(fail.TooLarge, "the reply is larger than the limit of 1 MiB").Hintf("write smaller files")
	case !utf8.ValidString(reply):
		return Action{}, unreadable(fail.NotText, "the reply is not UTF-8 text")
	}
	text, whole := withoutThinking(reply)
	if !whole {
		return Action{}, unreadable(fail.CutOff, "the reply ends inside its thinking block")
	}
	found, err := actionObjects(text)
	switch {
	case err != nil:
		return Action{}, err
	case len(found) == 0:
		return Action{}, unreadable(fail.NoAction, `the reply holds no JSON object with an "action" field`)
	case len(found) > 1:
		return Action{}, unreadable(fail.SeveralActions, "the reply holds %d actions", len(found)).
			Hintf("send only the first, and wait for its result before the next")
	}
	return found[0].action()
}

// withoutThinking drops the block in which some models draft their answer.
func withoutThinking(reply string) (answer string, whole bool) {
	for _, tag := range []string{"think", "thinking"} {
		if strings.HasPrefix(strings.TrimLeft(reply, jsonSpace+"\ufeff"), "<"+tag+">") {
			_, answer, whole = strings.Cut(reply, "</"+tag+">")
			return answer, whole
		}
	}
	return reply, true
}

// actionObjects returns the outermost objects of text that have an "action".
// Each byte is scanned a bounded number of times.
func actionObjects(text string) ([]fields, error) {
	var found []fields
	for {
		before, after, more := strings.Cut(text, "{")
		// Some chat templates supply a draft's opening tag, so only its end is in the reply.
		if strings.Contains(before, "</think>") || strings.Contains(before, "</thinking>") {
			found = nil
		}
		if !more {
			return found, nil
		}
		text = text[len(before):]
		switch inner := strings.TrimLeft(after, jsonSpace); {
		case inner == "":
			return nil, cutOff()
		case inner[0] != '"' && opensLooseAction(inner):
			return nil, unreadable(fail.BadJSON, "the action is not JSON: keys and strings need plain double quotes")
		case inner[0] != '"':
			text = after
			continue
		}
		var object json.RawMessage
		err := json.NewDecoder(strings.NewReader(text)).Decode(&object)
		if fault, broken := errors.AsType[*json.SyntaxError](err); broken {
			// The margin takes in a key that a stray quote ran into.
			if mentionsField(text[:min(len(text), int(fault.Offset)+len(`"command"`))]) {
				return nil, unreadable(fail.BadJSON, "the action is not valid JSON: %v", fault).
					Hintf(`send the whole action again, with no comma before a closing bracket; inside a string write \" for a quote, \n for a new line and \\ for a backslash`)
			}
			text = text[fault.Offset-1:]
			continue
		}
		if err != nil {
			return nil, cutOff()
		}
		text = text[len(object):]
		f, twice := fieldsOf(object)
		switch {
		case f["action"] == nil:
			continue
		case twice != "":
			return nil, unreadable(fail.BadField, "the field %.60q is given twice", twice)
		case len(found) == 0 && strings.HasSuffix(strings.TrimRight(before, jsonSpace), "[") && strings.Trim(text, jsonSpace+",`") == "":
			return nil, cutOff() // a list of actions that ends after the first
		}
		found = append(found, f)
	}
}

// opensLooseAction recognises {action: ...} and {'action': ...} after the brace.
func opensLooseAction(inner string) bool {
	const quotes = `'‘’“”\"`
	rest, ok := strings.CutPrefix(strings.TrimLeft(inner, quotes), "action")
	return ok && strings.HasPrefix(strings.TrimLeft(rest, quotes+" "), ":")
}

// mentionsField tells a broken action from other broken JSON, such as a sketch in prose.
func mentionsField(fragment string) bool {
	fragment = strings.ToLower(fragment)
	has := func(key string) bool { return strings.Contains(fragment, `"`+key+`"`) }
	return has("action") || slices.ContainsFunc(forms(),
		func(shape form) bool { return shape.op == nil && slices.ContainsFunc(shape.required, has) })
}
