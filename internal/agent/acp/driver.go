// Package acp drives an agent over the Agent Client Protocol, a process for each
// turn. It gives the agent teamctl's MCP server and answers its requests for
// permission. It knows nothing of teams: whose a file is, it asks its caller.
package acp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"slices"
	"strings"
	"time"

	sdk "github.com/coder/acp-go-sdk"
	"github.com/tidwall/gjson"

	"teamctl/internal/agent/cli"
)

const (
	// greeting is how long a program may take to show that it speaks the protocol.
	greeting = time.Minute
	// lastWords is how long an agent may take to cancel its turn, or to exit after it.
	lastWords = 2 * time.Second
	// mostExplanations is how often in a turn an agent is told why it was refused.
	mostExplanations = 3
)

// Driver is a cli.Driver for an agent that SpeaksACP.
type Driver struct {
	Agent   cli.Agent
	Program string // the absolute path of teamctl
	// CheckEdits refuses a change to files, given by absolute paths.
	CheckEdits func(ctx context.Context, paths []string) error
}

// turn is one process, and the conversation with it.
type turn struct {
	Driver
	cli.Turn
	conn    *sdk.Connection
	record  *record
	session sdk.SessionId
	resumes bool
}

// Run resumes the turn's conversation if the agent can, and else starts one.
func (d Driver) Run(ctx context.Context, given cli.Turn) (cli.Answer, error) {
	if given.Log == nil {
		given.Log = io.Discard
	}
	agentIn, toAgent, err := os.Pipe()
	if err != nil {
		return cli.Answer{}, err
	}
	fromAgent, agentOut := io.Pipe()
	t := &turn{Driver: d, Turn: given, record: newRecord(given.Log)}
	t.conn = sdk.NewConnection(func(_ context.Context, method string, params json.RawMessage) (any, *sdk.RequestError) {
		return t.answer(ctx, method, params)
	}, toAgent, fromAgent)
	t.conn.SetLogger(slog.New(slog.DiscardHandler))

	// The process outlasts ctx by a moment, in which it hears of the cancellation.
	living, kill := context.WithCancelCause(context.WithoutCancel(ctx))
	defer kill(nil)
	defer context.AfterFunc(ctx, func() { time.AfterFunc(lastWords, func() { kill(nil) }) })()
	exited := make(chan error, 1)
	go func() {
		lines := &cli.Lines{To: cli.EachLine(func(line []byte) {
			if err := t.record.sort(line, agentOut); err != nil {
				kill(err)
			}
		})}
		err := d.Agent.Serve(living, given, agentIn, lines)
		_, _, _ = lines.Flush(), agentIn.Close(), agentOut.Close()
		exited <- err
	}()

	err = t.converse(ctx, living)
	var cutOff bool
	select {
	case <-t.conn.Done():
		cutOff = true
	default:
	}
	toAgent.Close()
	defer time.AfterFunc(lastWords, func() { kill(nil) }).Stop()
	exit := <-exited

	answer := t.record.close()
	if answer.Usage.Series = string(t.session); t.resumes {
		answer.Session = string(t.session)
	}
	switch cause := context.Cause(living); {
	case ctx.Err() != nil:
		return answer, ctx.Err()
	case err == nil:
		return answer, nil
	case errors.Is(cause, errTooLong):
		err = cause
	case cutOff && exit != nil && !isSetback(err):
		err = exit
	}
	return answer, fmt.Errorf("%s: %w", d.Agent.Name, err)
}

// converse returns when the agent has ended its turn. Cancelling ctx asks it to.
func (t *turn) converse(ctx, living context.Context) error {
	if err := t.open(ctx); err != nil {
		return err
	}
	if t.resumes && t.Began != nil {
		t.Began(string(t.session))
	}
	defer context.AfterFunc(ctx, func() {
		_ = t.conn.SendNotification(living, sdk.AgentMethodSessionCancel, sdk.CancelNotification{SessionId: t.session}) // it is killed anyway
	})()
	t.record.begin()
	for prompt, explained := t.Prompt, 0; prompt != "" && explained <= mostExplanations && ctx.Err() == nil; explained++ {
		reply, err := call[sdk.PromptResponse](living, t, sdk.AgentMethodSessionPrompt, sdk.PromptRequest{SessionId: t.session, Prompt: []sdk.ContentBlock{sdk.TextBlock(prompt)}})
		if err != nil {
			return err
		}
		t.record.count(reply.Usage)
		// After either the model may never have seen the prompt, so its mail must stay unread.
		switch reply.StopReason {
		case sdk.StopReasonMaxTokens:
			return errors.New("its conversation has outgrown the model's context window")
		case sdk.StopReasonRefusal:
			return errors.New("its model refused to go on")
		}
		// The protocol's refusal has no room for words.
		if prompt = t.record.unexplained(); prompt != "" {
			prompt = "It was teamctl, not the user, that refused these:\n" + prompt + "Carry on; if nothing is left to do, end your turn."
		}
	}
	return nil
}

// open greets the agent, and enters a conversation with the right model.
func (t *turn) open(ctx context.Context) error {
	limited, cancel := context.WithTimeout(ctx, greeting)
	defer cancel()
	hello, err := call[sdk.InitializeResponse](limited, t, sdk.AgentMethodInitialize, sdk.InitializeRequest{
		ProtocolVersion: sdk.ProtocolVersionNumber, ClientCapabilities: sdk.ClientCapabilities{Fs: sdk.FileSystemCapabilities{WriteTextFile: true}},
	})
	switch {
	case isSetback(err):
		return err
	case err != nil:
		return fmt.Errorf("agents.%s.acp does not serve the Agent Client Protocol: %w", t.Agent.Name, err)
	case hello.ProtocolVersion != sdk.ProtocolVersionNumber:
		return fmt.Errorf("it speaks version %d of the Agent Client Protocol, and teamctl version %d", hello.ProtocolVersion, sdk.ProtocolVersionNumber)
	}
	method, can := sdk.AgentMethodSessionLoad, hello.AgentCapabilities
	if can.SessionCapabilities.Resume != nil {
		method = sdk.AgentMethodSessionResume // which replays nothing
	}
	t.resumes = can.LoadSession || can.SessionCapabilities.Resume != nil
	if t.resumes && t.Session != "" {
		t.session = sdk.SessionId(t.Session)
		// The two methods take and give the same.
		old, err := call[sdk.LoadSessionResponse](ctx, t, method, sdk.LoadSessionRequest{SessionId: t.session, Cwd: t.Dir, McpServers: t.servers()})
		if err == nil {
			return t.chooseModel(ctx, old.ConfigOptions)
		}
		if isSetback(err) || ctx.Err() != nil {
			return err
		}
		t.record.note(cli.Noted, "its conversation cannot be resumed, so it starts another: "+err.Error())
	}
	fresh, err := call[sdk.NewSessionResponse](ctx, t, sdk.AgentMethodSessionNew, sdk.NewSessionRequest{Cwd: t.Dir, McpServers: t.servers()})
	if err != nil {
		return err
	}
	t.session = fresh.SessionId
	return t.chooseModel(ctx, fresh.ConfigOptions)
}

func (t *turn) servers() []sdk.McpServer {
	if t.ReadOnly { // it is on no team
		return []sdk.McpServer{}
	}
	server := &sdk.McpServerStdio{Name: cli.Server, Command: t.Program, Args: []string{"mcp", "-C", t.Dir}, Env: []sdk.EnvVariable{}}
	for _, entry := range t.Env {
		// An agent may log what it is sent, so a token is left for the server to inherit.
		if name, value, _ := strings.Cut(entry, "="); slices.Contains(cli.ServerVariables(), name) && !strings.HasSuffix(name, "_TOKEN") {
			server.Env = append(server.Env, sdk.EnvVariable{Name: name, Value: value})
		}
	}
	return []sdk.McpServer{{Stdio: server}}
}

// chooseModel asks for the turn's model, unless the command line has named it.
func (t *turn) chooseModel(ctx context.Context, options []sdk.SessionConfigOption) (err error) {
	if t.Model == "" || t.Agent.NeedsModel() {
		return nil
	}
	if at := slices.IndexFunc(options, func(o sdk.SessionConfigOption) bool {
		return o.Select != nil && o.Select.Category != nil && *o.Select.Category == sdk.SessionConfigOptionCategoryModel
	}); at >= 0 {
		_, err = call[struct{}](ctx, t, sdk.AgentMethodSessionSetConfigOption, sdk.SetSessionConfigOptionValueId{
			SessionId: t.session, ConfigId: options[at].Select.Id, Value: sdk.SessionConfigValueId(t.Model),
		})
	} else { // the method that came before options, which Gemini has
		_, err = call[struct{}](ctx, t, "session/set_model", map[string]string{"sessionId": string(t.session), "modelId": t.Model})
	}
	if err != nil {
		return fmt.Errorf("it does not take the model %s; name another, or give {model} a place in agents.%s.acp: %w", t.Model, t.Agent.Name, err)
	}
	return nil
}

// call makes a request. An error that tells of the agent's provider is a *cli.Setback.
func call[Reply, Request any](ctx context.Context, t *turn, method string, request Request) (Reply, error) {
	reply, err := sdk.SendRequest[Reply](t.conn, ctx, method, request)
	failure, ok := errors.AsType[*sdk.RequestError](err)
	if !ok {
		return reply, err
	}
	words, status := failure.Message, 0
	for _, detail := range gjson.ParseBytes(failure.Data).Get("@values").Array() {
		words += ": " + detail.String()
	}
	switch {
	case failure.Code == sdk.NewAuthRequired(nil).Code && cli.Diagnose(words, 0, time.Now()) == nil:
		status = 401
	case failure.Code >= 400 && failure.Code < 600: // Gemini passes on the provider's
		status = failure.Code
	}
	if setback := cli.Diagnose(words, status, time.Now()); setback != nil {
		return reply, setback
	}
	return reply, errors.New(words)
}

func isSetback(err error) bool {
	_, is := errors.AsType[*cli.Setback](err)
	return is
}
