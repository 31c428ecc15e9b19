package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"teamctl/internal/git"
	"teamctl/internal/usage"
)

// Gemini is Google's Gemini CLI.
const Gemini Name = "gemini"

func init() { Register(gemini{}) }

type gemini struct{ Base }

func (gemini) Traits() Traits {
	hooks := Hooks{
		Names: map[Event]string{
			Start: "SessionStart", Prompt: "BeforeAgent", BeforeEdit: "BeforeTool", AfterTool: "AfterTool", Stop: "AfterAgent", Ask: "Notification",
		},
		EditTools: "^(write_file|replace)$", TimeUnit: time.Millisecond, DeniesByDecision: true,
		// The hook that it runs before it compacts fires at every request, whether or not anything is compacted.
		CompactionMark: `"text":"<state_snapshot>`,
	}
	// It keeps from the server any variable whose name sounds like a secret, and passes on an unset one as empty.
	server := serverOptions{Timeout: toolTimeout.Milliseconds(), Env: map[string]string{}}
	for _, name := range ServerVariables() {
		if strings.Contains(name, "AUTH") || strings.Contains(name, "TOKEN") {
			server.Env[name] = "$" + name
		}
	}
	return Traits{
		Name: Gemini, Terminal: true, Resumes: true, Toolless: true, Server: true,
		// It would send a prompt from its command line before it has loaded the conversation, and then forget that turn.
		TypedResume:  true,
		CutOffShell:  []string{"GEMINI_CLI"},
		AllowsTool:   "--allowed-tools",
		Instructions: []string{"GEMINI.md", "AGENTS.md"},
		Hooks:        hooks,
		Files: []File{
			{Path: ".gemini/settings.json", format: jsonFile{hooksOf: Gemini, server: &server}},
			{Path: ".gemini/skills/teamctl/SKILL.md", format: skillFile{}},
		},
		Trust: "trust each checkout, or the folder that holds them, when Gemini CLI asks; " +
			"with no terminal it exits in a folder that is not trusted",
		Permissions: "allow edits, the teamctl tools and the teamctl command",
	}
}

func (g gemini) Run(ctx context.Context, a Agent, t Turn) (Answer, error) {
	return Follow(ctx, g, a, t)
}

func (g gemini) Command(a Agent, t Turn) Command {
	command := Command{Args: []string{"gemini"}}
	switch {
	case !t.terminal:
		command.Args, command.Input = append(command.Args, "-o", "stream-json"), withoutMentions(t.Prompt)
	case t.Session == "":
		command.Args = append(command.Args, "-i", t.Prompt)
	}
	command.Args = append(command.Args, flag("--resume", t.Session)...)
	if t.Rights == Teammate && g.usersMode(a, t) == "" {
		command.Args = append(command.Args, "--approval-mode", "auto_edit")
	}
	if policy := g.policy(t); policy != "" {
		const file = "POLICY.toml"
		if !has(a.Args, "--policy") {
			command.Args = append(command.Args, g.userPolicies(t)...)
		}
		command.Args, command.Files = append(command.Args, "--policy", file), map[string]string{file: policy}
	}
	command.Args = append(command.Args, withModel(a.Args, t.Model)...)
	return command
}

// Confine gives Gemini the list. Its container would shut the MCP server in too. Its
// sandbox for tools is switched on only in a settings file, lets no command write a
// cache whatever those settings say, and ends a headless turn at the first that tries.
func (g gemini) Confine(a Agent, t Turn) Confinement {
	switch g.usersMode(a, t) {
	case "yolo":
		return unconfined
	case "plan":
		return onlyReading(a, "the approval mode plan", "--approval-mode", "auto_edit")
	}
	return t.listed(noSandbox(Gemini, "its own keeps tools from their caches", ""))
}

// usersMode is the approval mode that the user has chosen, or "".
func (g gemini) usersMode(a Agent, t Turn) (mode string) {
	if has(a.Args, "--yolo", "-y") {
		return "yolo"
	}
	for _, settings := range g.settings(t) {
		mode = cmp.Or(settings.General.DefaultApprovalMode, mode)
	}
	if mode == "default" || mode == "yolo" { // it takes the latter from no file
		mode = ""
	}
	return cmp.Or(valueOf(a.Args, "--approval-mode"), mode)
}

// geminiChoices is what a settings file says of permissions.
type geminiChoices struct {
	General     struct{ DefaultApprovalMode string }
	PolicyPaths []string
}

func (gemini) userDir(t Turn) string {
	return filepath.Join(cmp.Or(t.getenv("GEMINI_CLI_HOME"), t.home()), ".gemini")
}

// settings are the user's, then the checkout's.
func (g gemini) settings(t Turn) []geminiChoices {
	return []geminiChoices{
		readJSON[geminiChoices](filepath.Join(g.userDir(t), "settings.json")),
		readJSON[geminiChoices](filepath.Join(t.Dir, ".gemini", "settings.json")),
	}
}

// withoutMentions keeps "@path" in a teammate's words from reading a file of the user's.
// Gemini leaves an escaped sign alone, but passes the backslash on.
func withoutMentions(prompt string) string {
	if !strings.Contains(prompt, "@") {
		return prompt
	}
	return strings.ReplaceAll(prompt, "@", `\@`) +
		"\n\nOne backslash was added before each at sign in this message. It is not part of the text: leave it out of what you write.\n"
}

// policy is the text of the file in which Gemini takes its rights, or "" if the turn needs none.
// What it allows has the lowest priorities, so that the user's own rules win.
func (gemini) policy(t Turn) string {
	rule := func(decision string, priority int, match string) string {
		return fmt.Sprintf("[[rule]]\n%s\ndecision = %q\npriority = %d\n\n", match, decision, priority)
	}
	const every = `toolName = "*"`
	switch t.Rights {
	case NoTools:
		return rule("deny", 999, every)
	case ReadOnly:
		return rule("deny", 0, every) +
			rule("allow", 1, `toolName = ["glob", "grep_search", "list_directory", "read_file"]`) +
			rule("deny", 999, `toolName = ["run_shell_command", "write_file", "replace", "web_fetch", "google_web_search", "invoke_agent"]`) +
			rule("deny", 999, every+"\nmcpName = \"*\"")
	case Teammate, Lead:
		const shell = `toolName = "run_shell_command"` + "\n"
		// A rule allows all redirections or none. These are for commands that have only a few
		// like 2>&1 and >/dev/null. Gemini takes no pattern that repeats a group.
		const text, harmless = `[^<>\x00]*`, `(?:>&[12]\b|>/dev/null\b|> /dev/null\b|)`
		writesNoFile := " " + text + strings.Repeat(harmless+text, 4) + `"\x00`
		const longest = 200 // it refuses a long pattern
		policy, commands := rule("allow", 0, every+"\nmcpName = \""+Server+`"`), t.commands()
		for _, command := range commands {
			if pattern := regexp.QuoteMeta(command); len(pattern) < longest && !strings.ContainsAny(command, "\"\\\n(") {
				policy += rule("allow", 0, shell+"allowRedirection = true\ncommandRegex = "+string(marshal(pattern+writesNoFile)))
			}
		}
		return policy + rule("allow", 0, shell+"commandPrefix = "+string(marshal(commands)))
	}
	return ""
}

// userPolicies names the policies that Gemini would load by itself, which any --policy replaces.
func (g gemini) userPolicies(t Turn) (args []string) {
	dir := g.userDir(t)
	var paths []string
	for _, settings := range g.settings(t) {
		paths = append(paths, settings.PolicyPaths...)
	}
	if len(paths) == 0 && present(dir, "policies") {
		paths = []string{filepath.Join(dir, "policies")}
	}
	for _, path := range paths {
		args = append(args, "--policy", path)
	}
	return args
}

// geminiStream is what must be remembered between the records of a turn.
type geminiStream struct {
	calls     map[string]Refusal // those that have no result yet, by ID
	lastError string
}

func (gemini) Reader() Reader { return (&geminiStream{calls: map[string]Refusal{}}).read }

func (s *geminiStream) read(e gjson.Result, p *Progress) {
	switch id := e.Get("tool_id").Str; e.Get("type").Str {
	case "init":
		p.Answer.Session, p.Answer.Model = e.Get("session_id").Str, e.Get("model").Str
	case "message":
		if e.Get("role").Str == "assistant" && len(p.Answer.Text) < LongestLine {
			p.Answer.Text += e.Get("content").Str
		}
	case "tool_use":
		p.Answer.Text = ""
		s.calls[id] = refusalOf(e.Get("tool_name").Str, e.Get("parameters"))
	case "tool_result":
		// An edit that teamctl's hook denies is a violation too, but not "by policy".
		if e.Get("error.type").Str == "policy_violation" && strings.Contains(e.Get("error.message").Str, "by policy") {
			p.Answer.Refused = append(p.Answer.Refused, s.calls[id])
		}
		delete(s.calls, id)
	case "error":
		if e.Get("severity").Str == "error" {
			s.lastError = e.Get("message").Str
		}
	case "result":
		if e.Get("status").Exists() { // or it is Claude Code's, from a custom command
			s.readResult(e, p)
		}
	}
}

func (s *geminiStream) readResult(e gjson.Result, p *Progress) {
	stats := e.Get("stats")
	p.Finished = true
	p.Answer.Usage.Tokens = geminiTokens(stats.Get("input_tokens"), stats.Get("cached"), stats.Get("output_tokens"), stats.Get("total_tokens"))
	if e.Get("status").Str != "error" {
		return
	}
	// It words every failure as an API error, so the type comes first.
	words := cmp.Or(e.Get("error.message").Str, s.lastError)
	switch kind := e.Get("error.type").Str; {
	case kind == "FatalAuthenticationError", kind == "ValidationRequiredError":
		p.fail(words, &Setback{Cause: SignedOut, Words: words})
	case kind == "FatalTurnLimitedError":
		p.fail(words, &Setback{Cause: NewConversation, Words: words})
	case strings.HasPrefix(kind, "Fatal"), kind == "ModelNotFoundError":
		p.fail(words, nil)
	default:
		p.fail(words, Diagnose(words, 0, time.Now()))
		p.StatusInExit = strings.HasPrefix(words, "[API Error: ")
	}
}

// Its input includes the cache, and only its total has the reasoning.
func geminiTokens(input, cached, output, total gjson.Result) usage.Tokens {
	return usage.Tokens{
		Input: max(0, count(input)-count(cached)), CacheRead: count(cached), Output: max(count(output), count(total)-count(input)),
	}
}

func (gemini) Steps(e gjson.Result) []Step {
	switch e.Get("type").Str {
	case "user":
		return step(Told, textIn(e.Get("content")))
	case "message":
		if e.Get("role").Str == "assistant" {
			return []Step{{Kind: Said, Text: e.Get("content").Str, Partial: true}}
		}
	case "tool_use":
		return toolStep(e.Get("tool_name").Str, e.Get("parameters"))
	case "tool_result":
		return step(Got, cmp.Or(e.Get("error.message").Str, e.Get("output").Str))
	case "gemini":
		// A message is recorded again as each of its calls goes ahead.
		call := e.Get("toolCalls|@reverse|0")
		if !call.Exists() {
			return step(Said, textIn(e.Get("content")))
		}
		if call.Get("result").IsArray() {
			return append(toolStep(call.Get("name").Str, call.Get("args")), step(Got, call.Get("result.0.functionResponse.response.output").Str)...)
		}
	case "info":
		if text := textIn(e.Get("content")); strings.HasPrefix(text, "Request cancelled") {
			return step(Cancelled, text)
		}
	case "error":
		return step(Failed, cmp.Or(e.Get("message").Str, textIn(e.Get("content"))))
	case "result":
		return step(Failed, e.Get("error.message").Str)
	}
	return nil
}

func geminiDir(home string) string {
	return filepath.Join(cmp.Or(os.Getenv("GEMINI_CLI_HOME"), home), ".gemini")
}

func (gemini) Transcripts(home, session string) Finder {
	return inOneFolder(filepath.Join(geminiDir(home), "tmp", "*", "chats"), "session-*-"+session[:8]+".jsonl", session+"/*.jsonl")
}

func (gemini) Entry(e gjson.Result) (entry Entry) {
	switch e.Get("type").Str {
	case "gemini":
		n := e.Get("tokens")
		entry.Request, entry.Tokens = e.Get("id").Str, geminiTokens(n.Get("input"), n.Get("cached"), n.Get("output"), n.Get("total"))
		entry.Context, entry.Model = entry.Tokens.Sum(), e.Get("model").Str
	case "error":
		entry.Setback = Diagnose(textIn(e.Get("content")), 0, time.Now())
	}
	return entry
}

type geminiUser struct {
	Security struct {
		Auth        struct{ SelectedType string }
		FolderTrust struct{ Enabled *bool }
	}
}

func (gemini) SignIn(home string) *Obstacle {
	hasKey := present(geminiDir(home), ".env") || anySet(
		"GEMINI_API_KEY", "GOOGLE_GENAI_USE_GCA", "GOOGLE_GENAI_USE_VERTEXAI", "GOOGLE_GEMINI_BASE_URL", "CLOUD_SHELL",
		"GEMINI_CLI_USE_COMPUTE_ADC")
	if hasKey || readJSON[geminiUser](filepath.Join(geminiDir(home), "settings.json")).Security.Auth.SelectedType != "" {
		return nil
	}
	return signedOut(Gemini, "run `gemini` once and sign in, or set GEMINI_API_KEY")
}

func (gemini) Distrust(w Workplace) *Obstacle {
	if geminiTrusts(w) {
		return nil
	}
	return &Obstacle{
		What:  "gemini does not trust " + filepath.Dir(w.Root) + ", and exits at once in a worktree there",
		Step:  "set GEMINI_CLI_TRUST_WORKSPACE=true for this command",
		Stops: true,
	}
}

// geminiTrusts goes by the longest rule that covers the checkout, as Gemini does.
func geminiTrusts(w Workplace) bool {
	if said := os.Getenv("GEMINI_CLI_TRUST_WORKSPACE"); said == "true" || said == "false" {
		return said == "true"
	}
	dir := geminiDir(w.Home)
	if on := readJSON[geminiUser](filepath.Join(dir, "settings.json")).Security.FolderTrust.Enabled; on != nil && !*on {
		return true
	}
	rules := readJSON[map[string]string](cmp.Or(os.Getenv("GEMINI_CLI_TRUSTED_FOLDERS_PATH"), filepath.Join(dir, "trustedFolders.json")))
	trusted, longest := false, -1
	for rule, level := range rules {
		folder := rule
		if level == "TRUST_PARENT" {
			folder = filepath.Dir(rule)
		}
		below, err := filepath.Rel(git.RealPath(folder), git.RealPath(w.Root))
		if err == nil && filepath.IsLocal(below) && len(rule) > longest {
			trusted, longest = level == "TRUST_FOLDER" || level == "TRUST_PARENT", len(rule)
		}
	}
	return trusted
}

func (gemini) Reach(w Workplace) (r Reach) {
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
