package mcp

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/google/jsonschema-go/jsonschema"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"teamctl/internal/fail"
	"teamctl/internal/ops"
	"teamctl/internal/safetext"
	"teamctl/internal/team/flow"
	"teamctl/internal/team/mail"
)

// catalogue is ops.All as this server answers it: mail is shown in pages, and
// marked read once it has left.
func (s *server) catalogue() []ops.Operation {
	all := append(ops.All(), s.echoTools()...)
	for _, own := range []ops.Operation{ops.Define(ops.Inbox().Spec, s.inbox), ops.Define(ops.Wait().Spec, s.wait),
		ops.Define(ops.Show().Spec, s.show)} {
		all[slices.IndexFunc(all, func(op ops.Operation) bool { return op.Describe().Name == own.Describe().Name })] = own
	}
	return all
}

// offer adds a role's tools. A member can come into another role while its
// server runs, and the rules refuse the tools of the one that it left.
func (s *server) offer(lead bool) {
	role := ops.Writer
	if lead {
		role = ops.Lead
	} else if s.me.ReadOnly {
		role = ops.ReadOnly
	}
	if s.role.Swap(role) == role {
		return
	}
	for _, op := range s.catalogue() {
		if spec := op.Describe(); spec.For&role != 0 {
			if _, has := s.inputs.LoadOrStore(spec.Name, spec); !has {
				s.add(op)
			}
		}
	}
}

// taskTools are what an agent needs whose tasks and mail are brought to it.
// Its others are left out of each request until the model asks for them.
var taskTools = []string{"done", "send", "pull", "own_take", "plan_submit", "findings_add"}

func (s *server) add(op ops.Operation) {
	spec, no := op.Describe(), false
	tool := &sdk.Tool{Name: spec.Name, Description: spec.About, InputSchema: schemaOf(spec), Annotations: &sdk.ToolAnnotations{
		ReadOnlyHint: spec.Reads, DestructiveHint: &no, OpenWorldHint: &no,
	}}
	// Without this, Claude Code has the model spend a step on searching for the tool.
	if !s.defers || slices.Contains(taskTools, spec.Name) {
		tool.Meta = sdk.Meta{"anthropic/alwaysLoad": true}
	}
	sdk.AddTool(s.tools, tool, func(ctx context.Context, _ *sdk.CallToolRequest, arguments json.RawMessage) (*sdk.CallToolResult, any, error) {
		value, err := op.Call(ctx, ops.Caller{Session: s.session, Options: s.options, Reader: s.reader()},
			func(input any) error { return json.Unmarshal(arguments, input) })
		result := s.answer(spec, value, err)
		s.annotate(ctx, result)
		return result, nil, nil
	})
}

// schemaOf gives a single value a single type, since not every model's API accepts a choice.
func schemaOf(spec ops.Spec) *jsonschema.Schema {
	schema, err := jsonschema.ForType(spec.Input, nil)
	if err != nil {
		panic(err) // the catalogue is at fault, whatever the input
	}
	for _, p := range spec.Params() {
		if property := schema.Properties[p.Name]; property != nil && !p.IsList() && property.Types != nil {
			property.Type, property.Types = property.Types[len(property.Types)-1], nil
		}
	}
	return schema
}

// answer is an operation's result, its error, or the error and then the result.
func (s *server) answer(spec ops.Spec, value any, err error) *sdk.CallToolResult {
	if fail.NoTask.Is(err) { // to have no work is no failure, and a model takes an error for something to mend
		next := "call wait, and you will be told when a task is ready"
		if s.session.OwnAgent() != nil {
			next = "end your turn; the next task will be claimed for you"
		}
		return text(safetext.Block(fail.Explain(err).Message) + "\nNext: " + next)
	}
	hasResult := ops.HasResult(err)
	if err != nil {
		failure := *fail.Explain(err)
		failure.Hint = spec.RewordFlags(failure.Hint)
		err = &failure
	}
	if !hasResult {
		return s.failed(err)
	}
	result, unshown := s.present(spec.Name, value)
	if unshown != nil {
		return s.failed(unshown)
	}
	if err != nil {
		result.IsError, result.Content = true, append(s.failed(err).Content, result.Content...)
	}
	return result
}

// present gives the JSON of the command line, except where a model is better served.
func (s *server) present(tool string, value any) (*sdk.CallToolResult, error) {
	switch v := value.(type) {
	case *sdk.CallToolResult:
		return v, nil
	case ops.Briefing:
		return text(v.Text), nil
	case *mail.Receipt:
		value = receipt{ID: v.ID, To: v.To, Queued: v.Queued, Duplicate: v.Duplicate}
	}
	data, err := safetext.JSON(value, "")
	result := text(without(gjson.ParseBytes(data), leftOutOf(tool, s.session.OwnAgent() != nil)))
	if done, ok := value.(*flow.Outcome); ok && whatFollows(done) != "" {
		result.Content = append(result.Content, &sdk.TextContent{Text: whatFollows(done)})
	}
	return result, err
}
