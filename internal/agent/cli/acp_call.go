package cli

import (
	"cmp"
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"

	sdk "github.com/coder/acp-go-sdk"
	"github.com/tidwall/gjson"

	"teamctl/internal/words"
)

// toolCall is what an agent has said of one use of a tool. The protocol fixes its
// kind and its files; a command and an MCP server each agent names in its own way.
type toolCall struct {
	title, name string
	kind        sdk.ToolKind
	paths       []string // all that were ever named
	hasInput    bool
	command     string
	folder      string // in which that runs
	server      string
}

func (c *toolCall) take(u sdk.ToolCallUpdate) {
	title, _ := u.Title.Value()
	name, _ := u.Name.Value()
	kind, _ := u.Kind.Value()
	c.title, c.name, c.kind = cmp.Or(title, c.title), cmp.Or(name, c.name), cmp.Or(kind, c.kind)

	locations, _ := u.Locations.Value()
	for _, location := range locations {
		c.touches(location.Path)
	}
	content, _ := u.Content.Value()
	for _, part := range content {
		if part.Diff != nil {
			c.touches(part.Diff.Path)
		}
	}
	raw, _ := u.RawInput.Value()
	input := gjson.ParseBytes(raw)
	for _, key := range []string{"file_path", "filePath", "notebook_path", "path"} {
		c.touches(input.Get(key).Str)
	}
	c.hasInput = c.hasInput || len(input.Map()) > 0
	c.command = cmp.Or(script(input.Get("command")), script(input.Get("cmd")), c.command)
	c.folder = cmp.Or(input.Get("cwd").Str, input.Get("workdir").Str, input.Get("dir_path").Str, c.folder)

	meta, _ := u.Meta.Value()
	encoded, _ := json.Marshal(meta) // it was decoded a moment ago
	c.server = cmp.Or(gjson.GetBytes(encoded, "gemini-cli.mcp.server_name").Str, c.server)
}

func (c *toolCall) touches(path string) {
	if path != "" && !slices.Contains(c.paths, path) {
		c.paths = append(c.paths, path)
	}
}

// script reads a command that is given as text, or as the words of a program.
func script(command gjson.Result) string {
	if !command.IsArray() {
		return command.Str
	}
	var argv []string
	for _, word := range command.Array() {
		argv = append(argv, word.String())
	}
	if len(argv) == 3 && slices.Contains([]string{"sh", "bash", "zsh"}, filepath.Base(argv[0])) && (argv[1] == "-c" || argv[1] == "-lc") &&
		slices.Contains([]string{"", "/bin/", "/usr/bin/"}, strings.TrimSuffix(argv[0], filepath.Base(argv[0]))) {
		return argv[2]
	}
	return words.Shell(argv...)
}

// shellCommand is what a call of the kind execute would run. Gemini gives no
// input, and the command as the title.
func (c toolCall) shellCommand() string {
	if c.hasInput {
		return c.command
	}
	return c.title
}

// isTeamTool reports whether the call goes to teamctl's MCP server. The title of
// a command or an edit may be the model's own words, and says nothing of that.
func (c toolCall) isTeamTool() bool {
	if c.server != "" {
		return c.server == Server
	}
	name := c.name
	if c.kind == "" || c.kind == sdk.ToolKindOther {
		name = cmp.Or(name, c.title)
	}
	return slices.ContainsFunc([]string{"mcp__%__", "mcp_%_", "mcp.%.", "%_", "%.", "%/"}, func(form string) bool {
		return strings.HasPrefix(name, strings.Replace(form, "%", Server, 1))
	})
}
