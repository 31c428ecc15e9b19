package mcp

import (
	"context"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"teamctl/internal/agent/cli"
	"teamctl/internal/agent/echoback"
	"teamctl/internal/ops"
)

type echoPromptInput struct {
	Name   string `json:"name" cli:"arg" jsonschema:"the worker"`
	Replay bool   `json:"replay,omitempty" jsonschema:"add the conversation so far, for a worker that has lost it"`
}

type echoStepInput struct {
	Name  string `json:"name" cli:"arg" jsonschema:"the worker"`
	Reply string `json:"reply,omitempty" jsonschema:"its whole reply, unchanged; leave it out to look again after the status waiting"`
}

func (s *server) worker(ctx context.Context, name string) (*echoback.Worker, error) {
	s.out.settled(ctx)
	w, err := echoback.Open(ctx, s.session, name)
	if err == nil {
		w.MailLimit = cli.ContextLimit
	}
	return w, err
}

// echoTools drive a worker. They stand above the catalogue, since a worker is served from it.
func (s *server) echoTools() []ops.Operation {
	prompt := ops.Define(ops.Spec{Name: "echo_prompt", For: ops.Lead,
		About: "Get the prompt that starts a teammate who has no tools. It claims a task for the teammate if need be."},
		func(ctx context.Context, _ ops.Caller, in echoPromptInput) (*sdk.CallToolResult, error) {
			w, err := s.worker(ctx, in.Name)
			if err != nil {
				return nil, err
			}
			defer w.Close()
			prompt, err := w.Prompt(ctx, in.Replay)
			if err != nil {
				return nil, err
			}
			return s.out.relay(ctx, text(prompt.Text), func(ctx context.Context) error { return w.MarkShown(ctx, prompt.Mail) }), nil
		})
	step := ops.Define(ops.Spec{Name: "echo_step", For: ops.Lead,
		About: "Carry out one reply of a teammate who has no tools. Resume it with the field resume, until status is done. " +
			"On waiting, call again once the request is answered. Only the user can answer a bash or search request, in a terminal."},
		func(ctx context.Context, _ ops.Caller, in echoStepInput) (*sdk.CallToolResult, error) {
			w, err := s.worker(ctx, in.Name)
			if err != nil {
				return nil, err
			}
			defer w.Close()
			step, err := w.Step(ctx, in.Reply)
			result, err := asJSON(step, err)
			if err != nil {
				return nil, err
			}
			return s.out.relay(ctx, result, func(ctx context.Context) error { return w.MarkShown(ctx, step.Mail) }), nil
		})
	return []ops.Operation{prompt, step}
}
