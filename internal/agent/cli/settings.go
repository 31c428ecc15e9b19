package cli

import (
	"bytes"
	_ "embed"
	"fmt"
	"time"
)

//go:embed skill.md
var skill string

// How long a CLI waits for a hook, and for a call to the MCP server. A call of done
// runs the user's check, and teamctl's own limit on that must be the one that counts.
const (
	hookTimeout = 30 * time.Second
	toolTimeout = 24 * time.Hour
)

// File is a file in a checkout from which a CLI learns of teamctl.
type File struct {
	Path string // relative to the checkout, with slashes
	// InMain means that the CLI reads the main checkout's copy, whichever
	// worktree it runs in.
	InMain bool

	format
}

// format changes one kind of File. current is nil for a missing file. committed is the
// version in git, or nil: entries that it has belong to the project and are left alone.
type format interface {
	// Add returns current with teamctl's entries in it, and every byte of the user's kept.
	Add(current, committed []byte, program Program) ([]byte, error)
	// Strip undoes Add. It returns nil if the file should not exist.
	Strip(current, committed []byte) ([]byte, error)
}

// Program is how a CLI is to start teamctl.
type Program struct {
	Path string // a name on PATH, or an absolute path
	Word string // the same, quoted for a shell
	// Credentials gives its server git's identity and sign-in, where a CLI would hold them back.
	Credentials bool
}

// skillFile tells an agent how to work on a team.
type skillFile struct{}

func (skillFile) Add(current, committed []byte, _ Program) ([]byte, error) {
	if committed == nil && (current == nil || isSkill(current)) {
		return []byte(skill), nil
	}
	return current, nil
}

func (skillFile) Strip(current, committed []byte) ([]byte, error) {
	if committed == nil && isSkill(current) {
		return nil, nil
	}
	return current, nil
}

// isSkill recognises the skill of any release by its last line.
func isSkill(text []byte) bool { return bytes.Contains(text, []byte("<!-- Written by teamctl setup")) }

// jsonFile holds a CLI's hooks, its MCP server, or both.
type jsonFile struct {
	hooksOf Name
	server  *serverOptions
}

// serverOptions are what a server's entry has besides its command.
type serverOptions struct {
	Timeout int64             `json:"timeout,omitempty"` // in milliseconds
	Env     map[string]string `json:"env,omitempty"`     // written only with Program.Credentials
}

func (f jsonFile) Add(current, committed []byte, program Program) ([]byte, error) {
	return addJSON(current, committed, f.entries(program))
}

func (f jsonFile) Strip(current, committed []byte) ([]byte, error) {
	return stripJSON(current, committed, f.entries(Program{}))
}

type hookGroup struct {
	Matcher string        `json:"matcher,omitempty"`
	Hooks   []hookCommand `json:"hooks"`
}

type hookCommand struct {
	Type    string `json:"type"`
	Command string `json:"command"`
	Timeout int64  `json:"timeout"`
}

type serverCommand struct {
	Command string   `json:"command"`
	Args    []string `json:"args"`
}

func (f jsonFile) entries(program Program) []jsonEntry {
	var entries []jsonEntry
	if f.server != nil {
		wanted := *f.server
		if !program.Credentials {
			wanted.Env = nil
		}
		entries = append(entries, jsonEntry{
			path: []string{"mcpServers"}, name: Server, command: program.Path,
			text:    marshal(serverCommand{Command: program.Path, Args: []string{"mcp"}}),
			options: marshal(*f.server), wanted: marshal(wanted),
		})
	}
	hooks := named(f.hooksOf).Traits().Hooks
	for _, event := range hooks.Events() {
		suffix := fmt.Sprintf(" hook %s %s", f.hooksOf, event)
		hook := hookCommand{Type: "command", Command: program.Word + suffix, Timeout: int64(hookTimeout / hooks.TimeUnit)}
		group := hookGroup{Hooks: []hookCommand{hook}}
		if event == BeforeEdit {
			group.Matcher = hooks.EditTools
		}
		entries = append(entries, jsonEntry{
			path: []string{"hooks", hooks.Names[event]}, suffix: suffix, command: hook.Command, text: marshal(group),
		})
	}
	return entries
}
