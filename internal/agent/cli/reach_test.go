package cli_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"teamctl/internal/agent/cli"
)

func TestReach(t *testing.T) {
	const (
		claude, codex, gemini = "wt/.claude/settings.json", "wt/.codex/config.toml", "wt/.gemini/settings.json"
		server                = `{"mcpServers": {"teamctl": {}}}`
	)
	for _, c := range []struct {
		cliName cli.Name
		files   map[string]string
		shell   string // what blocks it
		server  bool
	}{
		{cli.Claude, map[string]string{claude: `{"permissions": {"deny": ["Bash(git push *)", "Bash(teamctl delete:*)"]}}`}, "", false},
		{cli.Claude, map[string]string{claude: "\ufeff" + `{"permissions": {"deny": ["Bash",]}}`}, "deny has Bash", false},
		{cli.Claude, map[string]string{claude: `{"permissions": {"deny": ["Bash(teamctl *)"]}}`, "wt/.mcp.json": server}, "deny has", true},
		{cli.Claude, map[string]string{claude: `{"permissions": {"deny": ["mcp__teamctl"]}}`, "wt/.mcp.json": server}, "", false},
		{cli.Claude, map[string]string{claude: `{"permissions": {"defaultMode": "dontAsk", "allow": ["Read"]}}`, "wt/.mcp.json": server},
			"dontAsk", false},
		{cli.Claude, map[string]string{claude: `{"permissions": {"defaultMode": "dontAsk"}}`,
			"main/.claude/settings.local.json": `{"permissions": {"allow": ["Bash(teamctl:*)"]}}`}, "", false},
		{cli.Claude, map[string]string{"home/.claude/settings.json": `{"permissions": {"deny": ["Bash"]}}`}, "", false},
		{cli.Codex, map[string]string{codex: "", "home/.codex/config.toml": `sandbox_mode = "read-only"`}, "read-only", false},
		{cli.Codex, map[string]string{codex: "sandbox_mode = 'workspace-write'\n[sandbox_workspace_write]\nwritable_roots = ['GIT/']"},
			"", false},
		{cli.Codex, map[string]string{codex: "sandbox_mode = 'workspace-write'\n[mcp_servers.teamctl]\ncommand = 'teamctl'"},
			"workspace-write", true},
		{cli.Codex, map[string]string{codex: "[features]\nshell_tool = false\n[mcp_servers.teamctl]\nenabled = false"}, "shell_tool", false},
		{cli.Gemini, map[string]string{gemini: `{"tools": {"core": ["read_file", "run_shell_command(git)"]}}`}, "tools.core", false},
		{cli.Gemini, map[string]string{gemini: `{"tools": {"core": ["run_shell_command(teamctl)"], "exclude": ["run_shell_command(rm)"]}}`},
			"", false},
		{cli.Gemini, map[string]string{gemini: `{"tools": {"exclude": ["run_shell_command"]}, "mcpServers": {"teamctl": {}}}`},
			"tools.exclude", true},
	} {
		dir := t.TempDir()
		w := cli.Workplace{Root: filepath.Join(dir, "wt"), Main: filepath.Join(dir, "main"),
			CommonDir: filepath.Join(dir, "main", ".git"), Home: filepath.Join(dir, "home")}
		for name, text := range c.files {
			file := filepath.Join(dir, name)
			if err := os.MkdirAll(filepath.Dir(file), 0o777); err != nil {
				t.Fatal(err)
			}
			if err := os.WriteFile(file, []byte(strings.ReplaceAll(text, "GIT", w.CommonDir)), 0o666); err != nil {
				t.Fatal(err)
			}
		}
		got := cli.For(c.cliName).Reach(w)
		if (got.Shell != nil) != (c.shell != "") || got.Shell != nil && !strings.Contains(got.Shell.Text, c.shell) || got.Server != c.server {
			t.Errorf("%v: shell blocked by %v, server %t", c.files, got.Shell, got.Server)
		}
	}
}
