package cli

import (
	"bytes"
	_ "embed"
	"fmt"
	"strings"
)

//go:embed skill.md
var skill string

// Seconds that a CLI waits for a hook, and for a call to the MCP server.
const (
	hookTimeout = 30
	toolTimeout = 600
)

// File is a file in a checkout from which a CLI learns of teamctl.
type File struct {
	Path string // relative to the checkout, with slashes
	// InMain means that the CLI reads the main checkout's copy, whichever
	// worktree it runs in.
	InMain bool

	cli   Name
	holds contents
}

// Program is how a CLI is to start teamctl.
type Program struct {
	Path string // a name on PATH, or an absolute path
	Word string // the same, quoted for a shell
	// Credentials gives its server git's identity and sign-in, where a CLI would hold them back.
	Credentials bool
}

type contents int

const (
	hooksJSON contents = 1 << iota
	serverJSON
	serverTOML
	skillText
)

// Files lists what a built-in CLI needs.
func (k Kind) Files() []File {
	n := Name(k)
	switch n {
	case Claude:
		return []File{
			{Path: ".claude/settings.local.json", cli: n, holds: hooksJSON},
			{Path: ".mcp.json", cli: n, holds: serverJSON},
			{Path: ".claude/skills/teamctl/SKILL.md", cli: n, holds: skillText},
		}
	case Codex:
		return []File{
			{Path: ".codex/hooks.json", InMain: true, cli: n, holds: hooksJSON},
			{Path: ".codex/config.toml", cli: n, holds: serverTOML},
			{Path: ".agents/skills/teamctl/SKILL.md", cli: n, holds: skillText},
		}
	case Gemini:
		return []File{
			{Path: ".gemini/settings.json", cli: n, holds: hooksJSON | serverJSON},
			{Path: ".gemini/skills/teamctl/SKILL.md", cli: n, holds: skillText},
		}
	}
	return nil
}

// Add returns current, which is nil for a missing file, with teamctl's entries
// in it and every byte of the user's kept. committed is the version in git, or
// nil: entries that it already has belong to the project and are left alone.
func (f File) Add(current, committed []byte, program Program) ([]byte, error) {
	switch {
	case f.holds == serverTOML:
		return addServerTOML(current, committed, program.Path)
	case f.holds != skillText:
		return addJSON(current, committed, f.entries(program))
	case committed == nil && (current == nil || isSkill(current)):
		return []byte(skill), nil
	default:
		return current, nil
	}
}

// Strip undoes Add. It returns nil if the file should no longer exist.
func (f File) Strip(current, committed []byte) ([]byte, error) {
	switch {
	case f.holds == serverTOML:
		return stripServerTOML(current, committed), nil
	case f.holds != skillText:
		return stripJSON(current, committed, f.entries(Program{}))
	case committed == nil && isSkill(current):
		return nil, nil
	default:
		return current, nil
	}
}

// isSkill recognises the skill of any release by its last line.
func isSkill(text []byte) bool { return bytes.Contains(text, []byte("<!-- Written by teamctl setup")) }

type hookGroup struct {
	Matcher string        `json:"matcher,omitempty"`
	Hooks   []hookCommand `json:"hooks"`
}

type hookCommand struct {
	Type    string `json:"type"`
	Command string `json:"command"`
	Timeout int    `json:"timeout"`
}

type serverCommand struct {
	Command string   `json:"command"`
	Args    []string `json:"args"`
}

// serverEnv names the variables that Gemini would keep from the server, because
// their names sound like secrets. It passes on an unset one as empty.
func (k Kind) serverEnv() map[string]string {
	n := Name(k)
	env := map[string]string{}
	for _, name := range ServerVariables() {
		if n == Gemini && (strings.Contains(name, "AUTH") || strings.Contains(name, "TOKEN")) {
			env[name] = "$" + name
		}
	}
	return env
}

func (f File) entries(program Program) []jsonEntry {
	var entries []jsonEntry
	if f.holds&serverJSON != 0 {
		entries = append(entries, jsonEntry{
			path: []string{"mcpServers"}, name: Server, command: program.Path, env: For(f.cli).serverEnv(), wantsEnv: program.Credentials,
			text: marshal(serverCommand{Command: program.Path, Args: []string{"mcp"}}),
		})
	}
	if f.holds&hooksJSON == 0 {
		return entries
	}
	for _, event := range For(f.cli).Events() {
		suffix := fmt.Sprintf(" hook %s %s", f.cli, event)
		hook := hookCommand{Type: "command", Command: program.Word + suffix, Timeout: hookTimeout}
		if f.cli == Gemini {
			hook.Timeout *= 1000
		}
		group := hookGroup{Hooks: []hookCommand{hook}}
		if event == BeforeEdit {
			group.Matcher = For(f.cli).editTools()
		}
		entries = append(entries, jsonEntry{
			path: []string{"hooks", For(f.cli).eventName(event)}, suffix: suffix, command: hook.Command, text: marshal(group),
		})
	}
	return entries
}

func (k Kind) editTools() string {
	n := Name(k)
	switch n {
	case Claude:
		return "Edit|MultiEdit|Write|NotebookEdit"
	case Codex:
		return "apply_patch"
	default:
		return "^(write_file|replace)$"
	}
}
