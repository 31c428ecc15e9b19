package mcp

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

const longestLine = sdk.DefaultMaxLineLength

// inlet is the server's input. The SDK hangs up on a line that it cannot read,
// so the inlet answers those itself and passes on only the others.
type inlet struct {
	io.Closer
	from    *bufio.Reader
	replies io.Writer
	passed  bytes.Buffer

	version string              // the latest of the protocol that the client has asked for
	batched map[jsonrpc.ID]bool // the calls that have come in batches
}

func newInlet(in io.ReadCloser, replies io.Writer) *inlet {
	return &inlet{Closer: in, from: bufio.NewReader(in), replies: replies, batched: map[jsonrpc.ID]bool{}}
}

func (in *inlet) Read(p []byte) (int, error) {
	for in.passed.Len() == 0 {
		line, err := in.nextLine()
		if len(line) == 0 {
			return 0, err
		}
		if fault := in.admit(line); fault != nil {
			if err := in.refuse(line, fault); err != nil {
				return 0, err
			}
		}
	}
	return in.passed.Read(p)
}

// nextLine keeps little more than longestLine of a line that is longer.
func (in *inlet) nextLine() (line []byte, err error) {
	for err = bufio.ErrBufferFull; errors.Is(err, bufio.ErrBufferFull); {
		var part []byte
		if part, err = in.from.ReadSlice('\n'); len(line) <= longestLine {
			line = append(line, part...)
		}
	}
	return line, err
}

func invalidRequest(format string, args ...any) *jsonrpc.Error {
	return &jsonrpc.Error{Code: jsonrpc.CodeInvalidRequest, Message: fmt.Sprintf(format, args...)}
}

// admit passes a line on, or says what is wrong with it.
func (in *inlet) admit(line []byte) *jsonrpc.Error {
	if len(line) > longestLine {
		return invalidRequest("the line is longer than %d MiB", longestLine>>20)
	}
	switch line = bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\ufeff"))); {
	case len(line) == 0:
		return nil
	case !json.Valid(line):
		return &jsonrpc.Error{Code: jsonrpc.CodeParseError, Message: "the line is not JSON; send one JSON-RPC message a line"}
	case line[0] == '[':
		return in.admitBatch(line)
	}
	request, fault := decode(line)
	if request != nil && request.Method == "initialize" {
		var params sdk.InitializeParams
		_ = json.Unmarshal(request.Params, &params) // the SDK reports what is wrong with them
		in.version = max(in.version, params.ProtocolVersion)
	}
	if request != nil {
		in.pass(line)
	}
	return fault
}

// decode returns neither for a response: this server asks nothing, and to
// answer a client's error with another could go on for ever.
func decode(message []byte) (*jsonrpc.Request, *jsonrpc.Error) {
	decoded, err := jsonrpc.DecodeMessage(message)
	if request, ok := decoded.(*jsonrpc.Request); ok && err == nil {
		return request, nil
	}
	if has := members(message); has["method"] == nil && (has["result"] != nil || has["error"] != nil) {
		return nil, nil
	}
	return nil, invalidRequest(`a request is an object with "jsonrpc":"2.0", a "method" that is a string, and an "id" that is a number or a string`)
}

// admitBatch passes on all of a batch or none. Its notifications go on their
// own, because the SDK would hold the batch's answer back for theirs.
func (in *inlet) admitBatch(line []byte) *jsonrpc.Error {
	if in.version != "2024-11-05" && in.version != "2025-03-26" {
		return invalidRequest("this version of the protocol has no batches; send one message a line")
	}
	var messages []json.RawMessage
	if err := json.Unmarshal(line, &messages); err != nil || len(messages) == 0 {
		return invalidRequest("the batch is empty")
	}
	var calls, notifications [][]byte
	ids := map[jsonrpc.ID]bool{}
	for _, message := range messages {
		switch request, fault := decode(message); {
		case fault != nil:
			return fault
		case request == nil:
		case !request.IsCall():
			notifications = append(notifications, message)
		case ids[request.ID] || in.batched[request.ID]:
			return invalidRequest("the ID %v is used twice", request.ID.Raw())
		default:
			calls, ids[request.ID] = append(calls, message), true
		}
	}
	for _, message := range notifications {
		in.pass(message)
	}
	if len(calls) > 0 {
		maps.Copy(in.batched, ids)
		in.pass(fmt.Appendf(nil, "[%s]", bytes.Join(calls, []byte(","))))
	}
	return nil
}

// members reads as much of an object as is whole.
func members(object []byte) map[string]json.RawMessage {
	found, decoder := map[string]json.RawMessage{}, json.NewDecoder(bytes.NewReader(object))
	if open, _ := decoder.Token(); open != json.Delim('{') {
		return found
	}
	for {
		var value json.RawMessage
		key, _ := decoder.Token()
		name, ok := key.(string)
		if !ok || decoder.Decode(&value) != nil {
			return found
		}
		found[name] = value
	}
}

func (in *inlet) pass(message []byte) {
	in.passed.Write(message)
	in.passed.WriteByte('\n')
}

// refuse answers a line with an error, under the line's ID if one can be made out.
func (in *inlet) refuse(line []byte, fault *jsonrpc.Error) error {
	answer := struct {
		Version string          `json:"jsonrpc"`
		ID      json.RawMessage `json:"id"` // nil is written as null
		Error   *jsonrpc.Error  `json:"error"`
	}{Version: "2.0", Error: fault}
	if id := members(line)["id"]; fault.Code != jsonrpc.CodeParseError && (isNumber(id) || isString(id)) {
		answer.ID = id
	}
	return json.NewEncoder(in.replies).Encode(answer)
}
