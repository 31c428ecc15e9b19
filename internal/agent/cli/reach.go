package cli

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"
	"github.com/tailscale/hujson"

	"teamctl/internal/git"
)

// Workplace is where an agent works, and where else its CLI looks for settings.
type Workplace struct {
	Root      string // its checkout
	Main      string // the repository's main checkout
	CommonDir string // the shared git directory
	Home      string // the user's home folder
}

// Reach is what a CLI's settings say about whether its agent can use teamctl.
type Reach struct {
	Shell    *Setting // what keeps a teamctl command from running or writing; nil if nothing does
	Server   bool     // teamctl's MCP server is registered and allowed, which gets round Shell
	NoServer *Setting // what would block that server
	Path     *Setting // the PATH that the settings give the agent's shell
}

// sampleCommand stands for all that an agent runs, to try the rules of its settings on.
const sampleCommand = "teamctl send NAME TEXT"

// Setting is one thing that a settings file says.
type Setting struct{ File, Text string }

// Reach reads a CLI's settings for a workplace. A checkout without that CLI's
// folder shows no sign of using it, and gives the zero Reach; so does a file
// that the CLI itself could not read.
func (k Kind) Reach(w Workplace) Reach {
	n := Name(k)
	if _, err := os.Stat(filepath.Join(w.Root, "."+string(n))); err != nil {
		return Reach{}
	}
	switch n {
	case Claude:
		return claudeReach(w)
	case Codex:
		return codexReach(w)
	default:
		return geminiReach(w)
	}
}

func readJSON[T any](file string) (settings T) {
	data, err := os.ReadFile(filepath.Clean(file))
	if err == nil {
		data, err = hujson.Standardize([]byte(strings.TrimPrefix(string(data), "\ufeff")))
	}
	if err == nil {
		_ = json.Unmarshal(data, &settings) // the fields that have the expected types are still filled
	}
	return settings
}

// servers is the part of a JSON file that registers MCP servers.
type servers struct{ MCPServers map[string]json.RawMessage }

func claudeReach(w Workplace) (r Reach) {
	r.Server = readJSON[servers](filepath.Join(w.Root, ".mcp.json")).MCPServers[Server] != nil
	var listOnly *Setting
	var shellListed, serverListed bool
	for _, file := range []string{
		filepath.Join(w.Home, ".claude", "settings.json"), filepath.Join(w.Root, ".claude", "settings.json"),
		filepath.Join(w.Main, ".claude", "settings.local.json"), filepath.Join(w.Root, ".claude", "settings.local.json"),
	} {
		s := readJSON[struct {
			Env         struct{ PATH string }
			Permissions struct {
				Allow, Deny []string
				DefaultMode string
			}
		}](file)
		for _, rule := range s.Permissions.Deny {
			if denies := (&Setting{file, "permissions.deny has " + rule}); claudeCoversShell(rule) {
				r.Shell = denies
			} else if claudeCoversServer(rule) {
				r.NoServer = denies
			}
		}
		shellListed = shellListed || slices.ContainsFunc(s.Permissions.Allow, claudeCoversShell)
		serverListed = serverListed || slices.ContainsFunc(s.Permissions.Allow, claudeCoversServer)
		if mode := s.Permissions.DefaultMode; mode == "dontAsk" {
			listOnly = &Setting{file, "defaultMode is dontAsk, and permissions.allow has neither Bash(teamctl *) nor mcp__teamctl"}
		} else if mode != "" {
			listOnly = nil
		}
		if s.Env.PATH != "" {
			r.Path = &Setting{file, s.Env.PATH}
		}
	}
	if r.Shell == nil && !shellListed {
		r.Shell = listOnly
	}
	if r.NoServer == nil && !serverListed {
		r.NoServer = listOnly
	}
	r.Server = r.Server && r.NoServer == nil
	return r
}

// claudeCoversShell reports whether a permission rule applies to `teamctl send`.
func claudeCoversShell(rule string) bool {
	command, scoped := strings.CutPrefix(rule, "Bash(")
	if !scoped {
		return rule == "Bash" || rule == "*"
	}
	command = strings.Replace(strings.TrimSuffix(command, ")"), ":*", " *", 1)
	matched, _ := regexp.MatchString("^"+strings.ReplaceAll(regexp.QuoteMeta(command), `\*`, ".*")+"$", sampleCommand)
	return matched
}

func claudeCoversServer(rule string) bool {
	return slices.Contains([]string{"mcp__*", "mcp__" + Server, "mcp__" + Server + "__*", "mcp__" + Server + "__send"}, rule)
}

func codexReach(w Workplace) (r Reach) {
	var s struct {
		Mode  string `toml:"sandbox_mode"`
		Write struct {
			Roots []string `toml:"writable_roots"`
		} `toml:"sandbox_workspace_write"`
		Servers  map[string]struct{ Enabled *bool } `toml:"mcp_servers"`
		Features struct {
			Shell *bool `toml:"shell_tool"`
		} `toml:"features"`
		Env struct{ Set struct{ PATH string } } `toml:"shell_environment_policy"`
	}
	var sandbox *Setting
	// The checkout's file is laid over the user's.
	for _, file := range []string{filepath.Join(w.Home, ".codex", "config.toml"), filepath.Join(w.Root, ".codex", "config.toml")} {
		meta, _ := toml.DecodeFile(file, &s)
		if meta.IsDefined("sandbox_mode") {
			sandbox = &Setting{file, fmt.Sprintf("sandbox_mode is %s, under which %s cannot be written", s.Mode, w.CommonDir)}
		}
		if meta.IsDefined("features", "shell_tool") && s.Features.Shell != nil && !*s.Features.Shell {
			r.Shell = &Setting{file, "features.shell_tool is false"}
		}
		if meta.IsDefined("shell_environment_policy", "set", "PATH") {
			r.Path = &Setting{file, s.Env.Set.PATH}
		}
		if enabled := s.Servers[Server].Enabled; meta.IsDefined("mcp_servers", Server, "enabled") && enabled != nil && !*enabled {
			r.NoServer = &Setting{file, "mcp_servers.teamctl.enabled is false"}
		}
	}
	granted := slices.ContainsFunc(s.Write.Roots, func(root string) bool { return git.RealPath(filepath.Clean(root)) == git.RealPath(w.CommonDir) })
	if r.Shell == nil && (s.Mode == "read-only" || s.Mode == "workspace-write" && !granted) {
		r.Shell = sandbox
	}
	_, registered := s.Servers[Server]
	r.Server = registered && r.NoServer == nil
	return r
}

func geminiReach(w Workplace) (r Reach) {
	isShell := func(tool string) bool {
		name, command, _ := strings.Cut(strings.TrimSuffix(tool, ")"), "(")
		return (name == "run_shell_command" || name == "ShellTool") && strings.HasPrefix(sampleCommand, command)
	}
	for _, file := range []string{filepath.Join(w.Home, ".gemini", "settings.json"), filepath.Join(w.Root, ".gemini", "settings.json")} {
		s := readJSON[struct {
			servers
			Tools    struct{ Core, Exclude, SandboxAllowedPaths []string }
			MCP      struct{ Allowed, Excluded []string }
			Security struct{ ToolSandboxing bool }
		}](file)
		switch {
		case slices.ContainsFunc(s.Tools.Exclude, isShell):
			r.Shell = &Setting{file, "tools.exclude has run_shell_command"}
		case s.Tools.Core != nil && !slices.ContainsFunc(s.Tools.Core, isShell):
			r.Shell = &Setting{file, "tools.core does not list run_shell_command(teamctl)"}
		case s.Security.ToolSandboxing && !slices.Contains(s.Tools.SandboxAllowedPaths, w.CommonDir):
			r.Shell = &Setting{file, "security.toolSandboxing is on, under which " + w.CommonDir + " cannot be written"}
		}
		if slices.Contains(s.MCP.Excluded, Server) || s.MCP.Allowed != nil && !slices.Contains(s.MCP.Allowed, Server) {
			r.NoServer = &Setting{file, "mcp.allowed or mcp.excluded shuts out " + Server}
		}
		r.Server = r.Server || s.MCPServers[Server] != nil
	}
	r.Server = r.Server && r.NoServer == nil
	return r
}
