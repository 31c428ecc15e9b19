package mockmodel

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"teamctl/internal/agent/cli"
)

// Step answers one request. It runs on the server's goroutine while the CLI
// waits, so it may act as the rest of the world does in mid-turn.
type Step func(Request) Reply

// Reply is one answer: text, a tool call or a failure.
type Reply struct {
	Text    string
	Failure string // the provider refuses the request with these words
	// Status makes the reply a passing failure with this HTTP status, and Resets
	// makes a 429 a usage limit that ends then.
	Status int
	Resets time.Time
	// ContextUsed is the size of the conversation that the provider reports, in
	// tokens. A large one makes a CLI compact it.
	ContextUsed int

	tool      string
	namespace string // Codex keeps each MCP server's tools in one
	args      object
	patch     string
}

// Args are a tool's arguments.
type Args = map[string]any

type object = map[string]any

// Say ends the turn with text.
func Say(text string) Step { return func(Request) Reply { return Reply{Text: text} } }

// Fail refuses the request, as a provider does a bad one. At the end of a
// script it refuses every request until the script is added to.
func Fail(words string) Step { return func(Request) Reply { return Reply{Failure: words} } }

// Refuse fails one request with an HTTP status.
func Refuse(status int) Step { return func(Request) Reply { return Reply{Status: status} } }

// Limit fails one request as a plan's usage limit does.
func Limit(resets time.Time) Step {
	return func(Request) Reply { return Reply{Status: http.StatusTooManyRequests, Resets: resets} }
}

// After runs act, then answers as step does.
func After(act func(), step Step) Step {
	return func(r Request) Reply {
		act()
		return step(r)
	}
}

// Read reads a file, given by its absolute path, as the CLI's model would.
func Read(path string) Step {
	return func(r Request) Reply {
		switch r.CLI {
		case cli.Claude:
			return Reply{tool: "Read", args: object{"file_path": path}}
		case cli.Gemini:
			return Reply{tool: "read_file", args: object{"file_path": path}}
		}
		return Shell("cat " + path)(r)
	}
}

// Write creates a file, given by its absolute path, with the CLI's editing tool.
func Write(path, content string) Step {
	return func(r Request) Reply {
		args := object{"file_path": path, "content": content}
		switch r.CLI {
		case cli.Claude:
			return Reply{tool: "Write", args: args}
		case cli.Gemini:
			return Reply{tool: "write_file", args: args}
		}
		lines := strings.ReplaceAll(strings.TrimSuffix(content, "\n"), "\n", "\n+")
		return Reply{tool: "apply_patch", patch: fmt.Sprintf("*** Begin Patch\n*** Add File: %s\n+%s\n*** End Patch\n", path, lines)}
	}
}

// Shell runs a command with the CLI's shell tool.
func Shell(command string) Step {
	return func(r Request) Reply {
		switch r.CLI {
		case cli.Claude:
			return Reply{tool: "Bash", args: object{"command": command}}
		case cli.Gemini:
			return Reply{tool: "run_shell_command", args: object{"command": command}}
		}
		return Reply{tool: "exec_command", args: object{"cmd": command, "login": false}}
	}
}

// MCP calls a tool of teamctl's server.
func MCP(tool string, args Args) Step {
	if args == nil {
		args = Args{}
	}
	return func(r Request) Reply {
		switch r.CLI {
		case cli.Claude:
			return Reply{tool: "mcp__" + cli.Server + "__" + tool, args: args}
		case cli.Gemini:
			return Reply{tool: "mcp_" + cli.Server + "_" + tool, args: args}
		}
		return Reply{namespace: "mcp__" + cli.Server, tool: tool, args: args}
	}
}

func encode(value object) string {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return string(data)
}

// Answer gives a JSON object as the turn's answer, in the way that the CLI asks for.
func Answer(answer Args) Step {
	return func(r Request) Reply {
		if slices.Contains(r.Tools, "StructuredOutput") {
			return Reply{tool: "StructuredOutput", args: answer}
		}
		if r.Schema {
			return Reply{Text: encode(answer)}
		}
		return Reply{Text: "Here it is:\n```json\n" + encode(answer) + "\n```"}
	}
}

// Delegate gives a task to a sub-agent of Claude Code or Gemini, whose requests take the next steps of the script.
func Delegate(task string) Step {
	return func(r Request) Reply {
		if r.CLI == cli.Gemini {
			return Reply{tool: "invoke_agent", args: object{"agent_name": "generalist", "prompt": task}}
		}
		return Reply{tool: "Agent", args: object{"description": "help", "prompt": task}}
	}
}
