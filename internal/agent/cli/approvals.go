package cli

// Trust says what only the user can approve before a CLI uses the settings of
// Files. In a terminal the CLI asks for it.
func (k Kind) Trust() string {
	n := Name(k)
	switch n {
	case Claude:
		return "in a terminal, trust the folder and the teamctl MCP server when Claude Code asks"
	case Codex:
		return `run codex once in one of these checkouts; trust the folder, then the hooks at "Hooks need review". Until then it skips the hooks without a word`
	case Gemini:
		return "trust each checkout, or the folder that holds them, when Gemini CLI asks; with no terminal it exits in a folder that is not trusted"
	}
	return ""
}

// Permissions says what an agent must be allowed to do, which a Consent covers.
func (k Kind) Permissions() string {
	n := Name(k)
	switch n {
	case Claude:
		return "allow edits, mcp__teamctl and Bash(teamctl *)"
	case Codex:
		return "allow writes to the workspace and the teamctl tools, which reach .git from outside the sandbox"
	case Gemini:
		return "allow edits, the teamctl tools and the teamctl command"
	}
	return ""
}
