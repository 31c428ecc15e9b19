package cli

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

	"teamctl/internal/sys/awake"
	"teamctl/internal/sys/proc"
)

const (
	// greeting is how long a program may take to show that it speaks the protocol.
	greeting = time.Minute
	// acpExitTime is how long an agent may take to cancel its turn, or to exit after it.
	acpExitTime = 2 * time.Second
	// mostExplanations is how often in a turn an agent is told why it was refused.
	mostExplanations = 3
)

// acpAgent is any agent that serves the Agent Client Protocol, with a process for
// each turn. It is given teamctl's MCP server, and asks teamctl for each permission.
type acpAgent struct {
	Base
	program CLI // the built-in CLI that it is, if any, whose transcripts then count
}

func (acpAgent) Traits() Traits { return Traits{Resumes: true, Server: true} }

func (acpAgent) Confine(a Agent, t Turn) Confinement {
	return t.listed(noSandbox(a.Name, "the Agent Client Protocol has none", ""))
}

func (acpAgent) Command(a Agent, t Turn) Command {
	args, _ := fill(a.ACP, "", "", t.Model)
	return Command{Args: args}
}

func (c acpAgent) Transcripts(home, session string) Finder {
	return c.program.Transcripts(home, session)
}

func (c acpAgent) Entry(record gjson.Result) Entry { return c.program.Entry(record) }

func (c acpAgent) Steps(record gjson.Result) []Step { return c.program.Steps(record) }

// serve runs the agent's program until it exits or ctx ends.
// What it prints as errors goes to the log, and says why it failed.
func (c acpAgent) serve(ctx context.Context, a Agent, t Turn, in *os.File, out io.Writer) error {
	cmd, cleanUp, err := c.Command(a, t).prepare(ctx, t)
	if err != nil {
		return err
	}
	defer cleanUp()
	complained, errs := &tail{keep: longestTrace}, &Lines{To: t.Log}
	cmd.Stdin, cmd.Stdout, cmd.Stderr = in, out, io.MultiWriter(complained, errs)
	err = proc.Watch(cmd, t.started)
	_ = errs.Flush() // a log that fails has failed the command already
	if err == nil {
		return nil
	}
	if setback := complaint(complained.String(), time.Now()); setback != nil && cmd.ProcessState.ExitCode() > 0 {
		return setback
	}
	return withLastWords(err, complained.String())
}

// acpTurn is one process, and the conversation with it.
type acpTurn struct {
	Turn
	agent   Agent
	conn    *sdk.Connection
	record  *acpRecord
	session sdk.SessionId
	resumes bool
}

// Run resumes the turn's conversation if the agent can, and else starts one.
func (c acpAgent) Run(ctx context.Context, a Agent, given Turn) (Answer, error) {
	if given.Log == nil {
		given.Log = io.Discard
	}
	agentIn, toAgent, err := os.Pipe()
	if err != nil {
		return Answer{}, err
	}
	fromAgent, agentOut := io.Pipe()
	t := &acpTurn{agent: a, Turn: given, record: newACPRecord(given.Log)}
	t.conn = sdk.NewConnection(func(_ context.Context, method string, params json.RawMessage) (any, *sdk.RequestError) {
		return t.answer(ctx, method, params)
	}, toAgent, fromAgent)
	t.conn.SetLogger(slog.New(slog.DiscardHandler))

	// The process outlasts ctx by a moment, in which it hears of the cancellation.
	living, kill := context.WithCancelCause(context.WithoutCancel(ctx))
	defer kill(nil)
	defer context.AfterFunc(ctx, func() { time.AfterFunc(acpExitTime, func() { kill(nil) }) })()
	exited := make(chan error, 1)
	go func() {
		lines := &Lines{To: EachLine(func(line []byte) {
			if err := t.record.sort(line, agentOut); err != nil {
				kill(err)
			}
		})}
		err := c.serve(living, a, given, agentIn, lines)
		_, _, _ = lines.Flush(), agentIn.Close(), agentOut.Close()
		exited <- err
	}()

	err = t.converse(ctx, living)
	answered := time.Now()
	var cutOff bool
	select {
	case <-t.conn.Done():
		cutOff = true
	default:
	}
	toAgent.Close()
	defer time.AfterFunc(acpExitTime, func() { kill(nil) }).Stop()
	exit := <-exited

	answer := t.record.close()
	answer.Usage.Series = string(t.session)
	if t.resumes {
		answer.Session = string(t.session)
	}
	switch cause := context.Cause(living); {
	case ctx.Err() != nil:
		return answer, ctx.Err()
	case err == nil:
		answer.At = answered
		return answer, nil
	case errors.Is(cause, errTooLong):
		err = cause
	case cutOff && exit != nil && !isSetback(err):
		err = exit
	}
	return answer, fmt.Errorf("%s: %w", a.Name, err)
}

// converse returns when the agent has ended its turn. Cancelling ctx asks it to.
func (t *acpTurn) converse(ctx, living context.Context) error {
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
		request := sdk.PromptRequest{SessionId: t.session, Prompt: []sdk.ContentBlock{sdk.TextBlock(prompt)}}
		reply, err := acpCall[sdk.PromptResponse](living, t, sdk.AgentMethodSessionPrompt, request)
		if err != nil {
			return err
		}
		t.record.count(reply.Usage)
		// After either the model may never have seen the prompt, so its mail must stay unread.
		switch reply.StopReason {
		case sdk.StopReasonMaxTokens:
			return &Setback{Cause: NewConversation, Words: "its conversation has outgrown the model's context window"}
		case sdk.StopReasonRefusal:
			return &Setback{Cause: NewConversation, Words: "its model refused to go on"}
		}
		// The protocol's refusal has no room for words.
		prompt = t.record.unexplained()
		if prompt != "" {
			prompt = "It was teamctl, not the user, that refused these:\n" + prompt + "Carry on; if nothing is left to do, end your turn."
		}
	}
	return nil
}

// open greets the agent, and enters a conversation with the right model.
func (t *acpTurn) open(ctx context.Context) error {
	limited, cancel := awake.WithTimeout(ctx, greeting)
	defer cancel()
	hello, err := acpCall[sdk.InitializeResponse](limited, t, sdk.AgentMethodInitialize, sdk.InitializeRequest{
		ProtocolVersion:    sdk.ProtocolVersionNumber,
		ClientCapabilities: sdk.ClientCapabilities{Fs: sdk.FileSystemCapabilities{WriteTextFile: true}},
	})
	switch {
	case isSetback(err):
		return err
	case err != nil:
		return fmt.Errorf("agents.%s.acp does not serve the Agent Client Protocol: %w", t.agent.Name, err)
	case hello.ProtocolVersion != sdk.ProtocolVersionNumber:
		return fmt.Errorf("it speaks version %d of the Agent Client Protocol, and teamctl version %d", hello.ProtocolVersion,
			sdk.ProtocolVersionNumber)
	}
	method, can := sdk.AgentMethodSessionLoad, hello.AgentCapabilities
	if can.SessionCapabilities.Resume != nil {
		method = sdk.AgentMethodSessionResume // which replays nothing
	}
	t.resumes = can.LoadSession || can.SessionCapabilities.Resume != nil
	if t.resumes && t.Session != "" {
		t.session = sdk.SessionId(t.Session)
		// The two methods take and give the same.
		old, err := acpCall[sdk.LoadSessionResponse](ctx, t, method,
			sdk.LoadSessionRequest{SessionId: t.session, Cwd: t.Dir, McpServers: t.servers()})
		if err == nil {
			return t.chooseModel(ctx, old.ConfigOptions)
		}
		if isSetback(err) && CauseOf(err) != NewConversation || ctx.Err() != nil {
			return err
		}
		t.record.note(Noted, "its conversation cannot be resumed, so it starts another: "+err.Error())
	}
	fresh, err := acpCall[sdk.NewSessionResponse](ctx, t, sdk.AgentMethodSessionNew,
		sdk.NewSessionRequest{Cwd: t.Dir, McpServers: t.servers()})
	if err != nil {
		return err
	}
	t.session = fresh.SessionId
	return t.chooseModel(ctx, fresh.ConfigOptions)
}

func (t *acpTurn) servers() []sdk.McpServer {
	if t.Rights == ReadOnly { // it is on no team
		return []sdk.McpServer{}
	}
	server := &sdk.McpServerStdio{Name: Server, Command: t.Program, Args: []string{"mcp", "-C", t.Dir}, Env: []sdk.EnvVariable{}}
	for _, entry := range t.Env {
		// An agent may log what it is sent, so a token is left for the server to inherit.
		if name, value, _ := strings.Cut(entry, "="); slices.Contains(ServerVariables(), name) && !strings.HasSuffix(name, "_TOKEN") {
			server.Env = append(server.Env, sdk.EnvVariable{Name: name, Value: value})
		}
	}
	return []sdk.McpServer{{Stdio: server}}
}

// chooseModel asks for the turn's model, unless the command line has named it.
func (t *acpTurn) chooseModel(ctx context.Context, options []sdk.SessionConfigOption) (err error) {
	if t.Model == "" || t.agent.NeedsModel() {
		return nil
	}
	if at := slices.IndexFunc(options, func(o sdk.SessionConfigOption) bool {
		return o.Select != nil && o.Select.Category != nil && *o.Select.Category == sdk.SessionConfigOptionCategoryModel
	}); at >= 0 {
		_, err = acpCall[struct{}](ctx, t, sdk.AgentMethodSessionSetConfigOption, sdk.SetSessionConfigOptionValueId{
			SessionId: t.session, ConfigId: options[at].Select.Id, Value: sdk.SessionConfigValueId(t.Model),
		})
	} else { // the method that came before options, which Gemini has
		_, err = acpCall[struct{}](ctx, t, "session/set_model", map[string]string{"sessionId": string(t.session), "modelId": t.Model})
	}
	if err != nil {
		return fmt.Errorf("it does not take the model %s; name another, or give {model} a place in agents.%s.acp: %w", t.Model, t.agent.Name, err)
	}
	return nil
}

// acpCall makes a request. An error that tells of the agent's provider is a *Setback.
func acpCall[Reply, Request any](ctx context.Context, t *acpTurn, method string, request Request) (Reply, error) {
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
	case failure.Code == sdk.NewAuthRequired(nil).Code && Diagnose(words, 0, time.Now()) == nil:
		status = 401
	case failure.Code >= 400 && failure.Code < 600: // Gemini passes on the provider's
		status = failure.Code
	}
	if setback := Diagnose(words, status, time.Now()); setback != nil {
		return reply, setback
	}
	return reply, errors.New(words)
}

func isSetback(err error) bool {
	_, is := errors.AsType[*Setback](err)
	return is
}
