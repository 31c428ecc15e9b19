//go:build unix

package main

import (
	"context"
	"fmt"
	"strings"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// mcpRow measures the way in which agents call teamctl: through a server that is already running.
func mcpRow(l *lab) *result {
	r := &result{title: "a call over MCP, against the same command"}
	c := l.newCrew("mcp")
	alice, bob := l.connect(c.alice), l.connect(c.bob)
	defer alice.Close()
	defer bob.Close()
	send := func() sample { return call(alice, "send", map[string]string{"to": "bob", "body": prose(0)}, `"id"`) }
	receive := func() sample { return call(bob, "inbox", nil, prose(0)) }
	findNone := func() sample { return call(bob, "inbox", nil, "No unread") }
	// The server marks mail read after it has answered, and the next call waits for that.
	post, drain := func() { send() }, func() { receive(); findNone() }
	pairs := [][2]*subject{
		{{name: "send over MCP", stopwatch: send, after: drain}, {name: "send", command: l.send(c), after: drain}},
		{
			{name: "inbox over MCP, one message", stopwatch: receive, before: post, after: func() { findNone() }},
			{name: "inbox, one message", command: l.teamctl(c.bob, "inbox").saying(prose(0)), before: post},
		},
		{{name: "inbox over MCP, empty", stopwatch: findNone}, {name: "inbox, empty", command: l.emptyInbox(c.bob)}},
	}
	for _, pair := range pairs {
		l.measure(r, pair[0], pair[1])
		r.ratio(pair[0], pair[1], 1)
	}
	return r
}

func (l *lab) connect(dir string) *sdk.ClientSession {
	transport := &sdk.CommandTransport{Command: l.teamctl(dir, "mcp").prepare()}
	return must(sdk.NewClient(&sdk.Implementation{Name: "bench"}, nil).Connect(context.Background(), transport, nil))
}

// call times a tool whose result must hold the expected text.
func call(server *sdk.ClientSession, tool string, arguments map[string]string, expected string) sample {
	if arguments == nil {
		arguments = map[string]string{}
	}
	start := time.Now()
	result := must(server.CallTool(context.Background(), &sdk.CallToolParams{Name: tool, Arguments: arguments}))
	took := time.Since(start)
	if text := result.Content[0].(*sdk.TextContent).Text; result.IsError || !strings.Contains(text, expected) {
		check(fmt.Errorf("the tool %s did not answer %q: %s", tool, expected, text))
	}
	return sample{wall: took}
}
