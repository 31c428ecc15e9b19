package cli

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// headless is the command line of a turn with no terminal. A built-in CLI
// reads its prompt from standard input. policy names Gemini's policy file.
func (a Agent) headless(t Turn, policy string) []string {
	options := a.options(t, policy)
	switch a.Name {
	case Claude:
		return slices.Concat([]string{"claude", "-p", "--output-format", "stream-json", "--verbose"}, flag("--resume", t.Session), flag("--max-budget-usd", dollars(t.MaxCostUSD)), options)
	case Codex:
		return slices.Concat([]string{"codex", "exec", "--json"}, options, flag("resume", t.Session), []string{"-"})
	default:
		return slices.Concat([]string{"gemini", "-o", "stream-json"}, flag("--resume", t.Session), options)
	}
}

// interactive is the command line of a conversation in a terminal.
func (a Agent) interactive(t Turn, policy string) []string {
	options := a.options(t, policy)
	switch a.Name {
	case Claude: // its list flags would swallow a prompt that came after them
		return slices.Concat([]string{"claude", t.Prompt}, flag("--resume", t.Session), options)
	case Codex:
		// A shared background server would run the hooks without this process's
		// environment, and would outlive it.
		return slices.Concat([]string{"codex"}, flag("resume", t.Session), []string{"--no-daemon"}, options, []string{t.Prompt})
	default:
		if a.NeedsPromptTyped(t) {
			return slices.Concat([]string{"gemini", "--resume", t.Session}, options)
		}
		return slices.Concat([]string{"gemini", "-i", t.Prompt}, options)
	}
}

// NeedsPromptTyped reports whether Converse leaves it to the caller to enter
// the prompt. Gemini would send one from its command line before it has loaded
// the conversation to resume, and then forget that turn.
func (a Agent) NeedsPromptTyped(t Turn) bool { return a.Name == Gemini && t.Session != "" }

func flag(name, value string) []string {
	if value == "" {
		return nil
	}
	return []string{name, value}
}

// options are the flags that take tools away or grant them, then the user's own.
func (a Agent) options(t Turn, policy string) []string {
	var args []string
	switch {
	case a.Name == Claude && t.NoTools:
		args = []string{"--tools", "", "--strict-mcp-config"}
	case a.Name == Claude && t.ReadOnly:
		args = []string{"--tools", "Read,Grep,Glob", "--strict-mcp-config"}
	case a.Name == Codex && t.ReadOnly:
		args = []string{"--sandbox", "read-only"}
		a.Args = without(a.Args, []string{"--sandbox", "-s", "--add-dir"}, "--full-auto", "--approve-for-me", "--yolo", "--dangerously-bypass-approvals-and-sandbox")
	case a.Name == Claude && t.Consent != nil:
		args = append(t.Consent.ifEdits("--permission-mode", "acceptEdits"), "--allowedTools", "mcp__"+Server)
		for _, command := range t.Consent.Commands() {
			args = append(args, "Bash("+command+" *)")
		}
	case a.Name == Codex && t.Consent != nil:
		args = t.Consent.ifEdits("--sandbox", "workspace-write", "--add-dir", t.Consent.CommonDir, "--add-dir", t.Consent.GitDir)
		// Before its folder is trusted Codex does not read the server's table, and
		// refuses to start with half of one.
		for _, key := range append(serverKeys(t.Consent.Program), `default_tools_approval_mode = "approve"`) {
			args = append(args, "-c", "mcp_servers."+Server+"."+strings.Replace(key, " = ", "=", 1))
		}
	case a.Name == Gemini && (t.NoTools || t.ReadOnly):
		args = []string{"--policy", policy}
	case a.Name == Gemini && t.Consent != nil:
		args = append(t.Consent.ifEdits("--approval-mode", "auto_edit"), "--policy", policy)
	}
	if t.Model != "" { // Codex and Gemini do not take two
		a.Args = without(a.Args, []string{"--model", "-m"})
	}
	return slices.Concat(args, flag("--model", t.Model), a.Args)
}

func (c *Consent) ifEdits(args ...string) []string {
	if c.TeamOnly {
		return nil
	}
	return args
}

// without drops from args the flags that take a value, and the bare ones.
func without(args, valued []string, bare ...string) []string {
	var kept []string
	for i := 0; i < len(args); i++ {
		switch name, _, joined := strings.Cut(args[i], "="); {
		case slices.Contains(bare, name):
		case !slices.Contains(valued, name):
			kept = append(kept, args[i])
		case !joined:
			i++
		}
	}
	return kept
}

func dollars(usd float64) string {
	if usd <= 0 {
		return ""
	}
	return strconv.FormatFloat(max(usd, 0.0001), 'f', 4, 64)
}

// policy is the text of the file in which Gemini takes what the others take as
// flags, or "" if the turn needs none.
func (a Agent) policy(t Turn) string {
	if a.Name != Gemini || a.Custom() {
		return ""
	}
	if t.NoTools {
		return "[[rule]]\ntoolName = \"*\"\ndecision = \"deny\"\npriority = 999\n"
	}
	if t.ReadOnly {
		return "[[rule]]\ntoolName = \"*\"\ndecision = \"deny\"\npriority = 998\n\n" +
			"[[rule]]\ntoolName = [\"glob\", \"grep_search\", \"list_directory\", \"read_file\"]\ndecision = \"allow\"\npriority = 999\n"
	}
	if t.Consent == nil {
		return ""
	}
	const allow = "[[rule]]\n%s\ndecision = \"allow\"\npriority = 100\n\n"
	return fmt.Sprintf(allow, `toolName = "*"`+"\n"+`mcpName = "`+Server+`"`) +
		fmt.Sprintf(allow, `toolName = "run_shell_command"`+"\n"+"commandPrefix = "+string(marshal(t.Consent.Commands())))
}

// Preview is the command line that a turn would run, for showing to the user.
func (a Agent) Preview(t Turn, terminal bool) []string {
	const policy = "POLICY-FILE"
	switch {
	case a.SpeaksACP():
		return a.acpCommand(t)
	case a.Templated() && t.Session != "" && len(a.Resume) > 0:
		return a.Resume
	case a.Templated():
		return a.Command
	case terminal:
		return a.interactive(t, policy)
	default:
		return a.headless(t, policy)
	}
}
