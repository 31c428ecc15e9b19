package mcp

import (
	"bytes"
	"context"
	"encoding/json"
	"reflect"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"teamctl/internal/ops"
	"teamctl/internal/team/state"
)

// readIDs lets every tool take an ID as a number or a string, by respelling it
// before the SDK checks the arguments. A schema keeps its one type for each,
// since not every model's API accepts a choice of types.
func (s *server) readIDs(next sdk.MethodHandler) sdk.MethodHandler {
	return func(ctx context.Context, method string, request sdk.Request) (sdk.Result, error) {
		if call, ok := request.(*sdk.CallToolRequest); ok && call.Params != nil {
			if input, known := s.inputs.Load(call.Params.Name); known {
				var err error
				if call.Params.Arguments, err = respellIDs(call.Params.Arguments, input.(ops.Spec)); err != nil {
					return s.failed(err), nil
				}
			}
		}
		return next(ctx, method, request)
	}
}

// respellIDs gives each ID among the arguments the type of its field in input.
// Anything else that is wrong with them is left for the SDK to report.
func respellIDs(arguments json.RawMessage, input ops.Spec) (json.RawMessage, error) {
	if !bytes.HasPrefix(arguments, []byte("{")) {
		return arguments, nil
	}
	given := members(arguments)
	for _, field := range input.Params() {
		name := field.Name
		var err error
		switch value := given[name]; {
		case value == nil:
		case field.Type == reflect.TypeFor[state.TaskID]():
			given[name], err = taskNumber(value)
		case field.Type == reflect.TypeFor[[]state.TaskID]():
			given[name], err = taskNumbers(value)
		case field.Type.Kind() == reflect.String && isNumber(value):
			given[name], err = json.Marshal(string(value))
		}
		if err != nil {
			return nil, err
		}
	}
	return json.Marshal(given)
}

func isString(value json.RawMessage) bool { return bytes.HasPrefix(value, []byte(`"`)) }

func isNumber(value json.RawMessage) bool { return bytes.IndexAny(value, "-0123456789") == 0 }

func taskNumber(value json.RawMessage) (json.RawMessage, error) {
	if !isString(value) {
		return value, nil
	}
	var text string
	var id state.TaskID // an empty string names no task
	err := json.Unmarshal(value, &text)
	if err == nil && text != "" {
		id, err = state.ParseTaskID(text)
	}
	if err != nil {
		return nil, err
	}
	return json.Marshal(id)
}

func taskNumbers(value json.RawMessage) (json.RawMessage, error) {
	var list []json.RawMessage
	err := json.Unmarshal(value, &list)
	if err != nil { // one in place of a list
		list = []json.RawMessage{value}
	}
	for i := range list {
		if list[i], err = taskNumber(list[i]); err != nil {
			return nil, err
		}
	}
	return json.Marshal(list)
}
