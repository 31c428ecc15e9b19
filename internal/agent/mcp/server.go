// Package mcp offers a member's operations as tools of a Model Context Protocol
// server on standard input and output. It holds no rule of its own, and no tool
// of it forces anything.
package mcp

import (
	"context"
	"fmt"
	"io"
	"strings"
	"sync"
	"sync/atomic"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"teamctl/internal/agent/cli"
	"teamctl/internal/agent/hook"
	"teamctl/internal/fail"
	"teamctl/internal/ops"
	"teamctl/internal/safetext"
	"teamctl/internal/team"
	"teamctl/internal/team/insight"
	"teamctl/internal/team/mail"
	"teamctl/internal/words"
)

// server is one member's connection. Who that is never changes.
type server struct {
	session *team.Session
	options team.Options
	me      *insight.MemberInfo
	tools   *sdk.Server
	out     *outlet
	defers  bool // all but the taskTools
	runsGit bool // the client may, in a shell of its own

	pagesShown sync.Map     // of pageOf
	inputs     sync.Map     // from a tool's name to its ops.Spec
	role       atomic.Value // the ops.Role that the member has now

	noteLock sync.Mutex
	notes    []string
}

// Serve answers one client until it hangs up or ctx ends.
func Serve(ctx context.Context, opts team.Options, version string, in io.ReadCloser, out io.Writer) error {
	s := &server{}
	opts.Terminal, opts.Notify = false, s.note
	s.options = opts
	var err error
	if s.session, err = team.Open(ctx, opts); err != nil {
		return err
	}
	defer s.session.Close()
	if s.me, err = insight.Member(ctx, s.session, ""); err != nil {
		return err
	}
	instructions := fmt.Sprintf("You are %s on team %s. Call prime to learn your task, your files and the rules.", s.me.Name, s.me.Team)
	if agent := s.session.OwnAgent(); agent != nil {
		s.defers, s.runsGit = agent.Headless && !s.me.Lead, agent.Allow && !s.me.Lead
		instructions = "These tools act for you on your team. Your briefing, your task and your mail come to you unasked."
	} else if !hook.Hooked(s.session) {
		instructions = fmt.Sprintf("These tools act as %s on team %s. Use them only if the user asks you to work with that team.",
			s.me.Name, s.me.Team)
	}
	s.tools = sdk.NewServer(&sdk.Implementation{Name: cli.Server, Version: version}, &sdk.ServerOptions{Instructions: instructions})
	s.out = &outlet{to: out, session: s.session, pending: map[string]delivery{}}
	s.tools.AddReceivingMiddleware(s.readIDs)
	s.offer(s.me.Lead)
	if err = s.tools.Run(ctx, &sdk.IOTransport{Reader: newInlet(in, s.out), Writer: s.out, MaxLineLength: -1}); err != nil &&
		ctx.Err() == nil {
		return fail.MCPBroken.Errorf("the MCP connection broke: %v", err).
			Hintf("this command is for an MCP client, which sends one JSON-RPC message a line; `teamctl setup CLI` registers it with one")
	}
	return err
}

func asJSON[T any](value T, err error) (*sdk.CallToolResult, error) {
	if err != nil {
		return nil, err
	}
	data, err := safetext.JSON(value, "")
	return text(string(data)), err
}

// reader words hints as calls of the tools that the member has now.
func (s *server) reader() words.Reader {
	role, _ := s.role.Load().(ops.Role)
	return func(command words.Part) string {
		if _, isTool := ops.FindCall(ops.For(role), command.Argv); !isTool && command.Argv[0] == "git" && s.runsGit {
			return command.Text
		}
		return ops.ToolReader(role)(command)
	}
}

func (s *server) failed(err error) *sdk.CallToolResult {
	failure := fail.Explain(err)
	hint := s.reader().Reword(s.session.OwnHint(failure.Hint))
	result := text(fmt.Sprintf("%s: %s\nhint: %s", failure.Code, safetext.Block(failure.Message), safetext.Block(hint)))
	result.IsError = true
	return result
}

func text(words string) *sdk.CallToolResult {
	return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: words}}}
}

func (s *server) note(note string) {
	s.noteLock.Lock()
	defer s.noteLock.Unlock()
	s.notes = append(s.notes, "note: "+safetext.Line(note))
}

// annotate adds what the command line writes beside a result.
func (s *server) annotate(ctx context.Context, result *sdk.CallToolResult) {
	if standing, err := insight.ReadStanding(ctx, s.session); err == nil {
		s.offer(standing.Lead)
	}
	if n, _ := mail.Unread(ctx, s.session); n > 0 && result.Meta[deliveryKey] == nil {
		s.note(fmt.Sprintf("you have %s; call inbox", words.Count(n, "unread message")))
	}
	s.noteLock.Lock()
	defer s.noteLock.Unlock()
	if len(s.notes) > 0 {
		result.Content = append(result.Content, &sdk.TextContent{Text: s.reader().Reword(strings.Join(s.notes, "\n"))})
	}
	s.notes = nil
}
