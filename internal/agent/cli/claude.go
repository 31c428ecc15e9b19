package cli

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"teamctl/internal/usage"
)

// Claude is Claude Code.
const Claude Name = "claude"

func init() { Register(claude{}) }

type claude struct{ Base }

const claudeEditTools = "Edit|MultiEdit|Write|NotebookEdit"

// claudeIdleTools are of no use to a headless member, and their descriptions would be a third of
// its first request. They wait for later, leave the worktree, or talk to agents outside the team.
const claudeIdleTools = "ScheduleWakeup,CronCreate,CronDelete,CronList,Monitor,TaskStop,EnterWorktree,ExitWorktree," +
	"ListAgents,SendMessage,Workflow,ReportFindings"

func (claude) Traits() Traits {
	hooks := Hooks{
		Names: map[Event]string{
			Start: "SessionStart", Prompt: "UserPromptSubmit", BeforeEdit: "PreToolUse", AfterTool: "PostToolUse",
			Stop: "Stop", Ask: "PermissionRequest", Fail: "StopFailure", Interrupt: "Interrupt",
		},
		EditTools: claudeEditTools, TimeUnit: time.Second, Failure: claudeHookFailure,
		KeepsStartContext: true, KeepsFailedContext: true, AnnouncesCompaction: true, EndsTurn: true,
	}
	server := serverOptions{Timeout: toolTimeout.Milliseconds()}
	return Traits{
		Name: Claude, Terminal: true, Resumes: true, Toolless: true, Server: true, GivesCost: true,
		TakesSchema: func([]byte) bool { return true },
		CutOffShell: []string{"SANDBOX_RUNTIME"},
		AllowsTool:  "--allowedTools",
		Instructions: []string{
			"CLAUDE.md", "CLAUDE.local.md", "AGENTS.md", ".claude/CLAUDE.md", ".claude/rules/**/*.md",
			".claude/settings.json", // with the user's deny rules; it finds settings.local.json by itself
		},
		Hooks: hooks,
		Files: []File{
			{Path: ".claude/settings.local.json", format: jsonFile{hooksOf: Claude}},
			{Path: ".mcp.json", format: jsonFile{server: &server}},
			{Path: ".claude/skills/teamctl/SKILL.md", format: skillFile{}},
		},
		Trust:       "in a terminal, trust the folder and the teamctl MCP server when Claude Code asks",
		Permissions: "allow edits, mcp__teamctl and Bash(teamctl *)",
	}
}

func (c claude) Run(ctx context.Context, a Agent, t Turn) (Answer, error) {
	return Follow(ctx, c, a, t)
}

func (c claude) Command(a Agent, t Turn) Command {
	command := Command{Args: []string{"claude", t.Prompt}} // its list options would swallow a prompt that came after them
	if !t.terminal {
		command = Command{Args: []string{"claude", "-p", "--output-format", "stream-json", "--verbose"}, Env: c.env(t), Input: t.Prompt}
		// With its folder left out of the system prompt, one agent's is read from the cache for the next.
		command.Args = append(command.Args, "--exclude-dynamic-system-prompt-sections")
		command.Args = append(command.Args, flag("--json-schema", string(t.Schema))...)
	}
	add := func(args ...string) { command.Args = append(command.Args, args...) }
	add(flag("--resume", t.Session)...)
	if t.MaxCostUSD > 0 && !t.terminal {
		add("--max-budget-usd", strconv.FormatFloat(max(t.MaxCostUSD, 0.0001), 'f', 4, 64))
	}
	if !t.terminal && t.Rights != NoTools && t.Rights != ReadOnly {
		add("--disallowedTools", claudeIdleTools)
	}
	switch t.Rights {
	case NoTools:
		add("--tools", "", "--strict-mcp-config")
	case ReadOnly:
		add("--tools", "Read,Grep,Glob", "--strict-mcp-config")
		command.Env = append(command.Env, "CLAUDE_CODE_DISABLE_AUTO_MEMORY=1") // it would be told to write notes, and cannot
	case Lead:
		add("--allowedTools", "mcp__"+Server)
		add(claudeShellRules(t.commands())...)
	case Teammate:
		c.teammate(&command, &a, t)
	}
	add(withModel(a.Args, t.Model)...)
	return command
}

// env is what a headless turn needs, where the user has not set it.
func (claude) env(t Turn) []string {
	env := slices.DeleteFunc([]string{
		// It would wait ten minutes for a background command, or end its turn before a check has.
		"CLAUDE_CODE_DISABLE_BACKGROUND_TASKS=1",
		// Every request would list the skills that it ships with. The user's and the project's stay.
		"CLAUDE_CODE_DISABLE_BUNDLED_SKILLS=1",
		// On a busy machine, its first request could otherwise lack teamctl's tools.
		"CLAUDE_CODE_MCP_STARTUP_WAIT_MS=5000",
		// Its shell gives up after two minutes, and can be asked for ten: less than a check may take.
		fmt.Sprint("BASH_DEFAULT_TIMEOUT_MS=", (10 * time.Minute).Milliseconds()),
		fmt.Sprint("BASH_MAX_TIMEOUT_MS=", toolTimeout.Milliseconds()),
	}, func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return t.getenv(name) != ""
	})
	// A prompt can hold teammates' words, and "@path" anywhere in it reads any file of the user's.
	if t.Rights == NoTools || strings.Contains(t.Prompt, "@") {
		env = append(env, "CLAUDE_CODE_DISABLE_ATTACHMENTS=1")
	}
	return env
}

// claudeStream is what must be remembered between the records of a turn.
type claudeStream struct {
	perTurn  bool         // this version is too old to keep running totals
	limited  bool         // the plan's limit is reached, and no extra usage carries on
	resets   time.Time    // when that ends
	apiError gjson.Result // the agent's last message, if that stands for one
	// A turn that is cut short prints no list of its refusals, so they are noted as they come.
	calls  map[string]Refusal // by ID, until they have a result
	denied []string
}

var blockedHost = phrases(`deny network-outbound ([\w.-]+(?::\d+)?)`)

func (claude) Reader() Reader { return (&claudeStream{calls: map[string]Refusal{}}).read }

func (s *claudeStream) read(e gjson.Result, p *Progress) {
	switch e.Get("type").Str {
	case "system":
		s.readSystem(e, p)
	case "rate_limit_event":
		info := e.Get("rate_limit_info")
		s.limited = info.Get("status").Str == "rejected" && !info.Get("isUsingOverage").Bool()
		s.resets = time.Unix(info.Get("resetsAt").Int(), 0)
	case "assistant":
		for _, call := range e.Get(`message.content.#(type=="tool_use")#`).Array() {
			s.calls[call.Get("id").Str] = refusalOf(call.Get("name").Str, call.Get("input"))
		}
		if e.Get("parent_tool_use_id").Str != "" { // a sub-agent's
			return
		}
		// It may take up its turn again after an answer, when a sub-agent reports.
		p.Retrying, p.Finished, s.apiError = nil, false, gjson.Result{}
		if e.Get("error").Exists() {
			s.apiError = e
		}
		p.Answer.Context = cmp.Or(claudeTokens(e.Get("message.usage")).Sum(), p.Answer.Context)
	case "user":
		delete(s.calls, e.Get("message.content.0.tool_use_id").Str)
		// The sandbox adds what it has blocked to the command's result.
		_, report, _ := strings.Cut(e.Get("message.content.0.content").Str, "<sandbox_violations>")
		for _, m := range blockedHost().FindAllStringSubmatch(report, 10) {
			p.Answer.Refused = append(p.Answer.Refused, Refusal{Tool: "network", Host: strings.TrimSuffix(m[1], ":443")})
		}
	case "result":
		if !e.Get("status").Exists() { // or it is Gemini's, from a custom command
			s.readResult(e, p)
		}
	}
}

func (s *claudeStream) readSystem(e gjson.Result, p *Progress) {
	p.Answer.Model = cmp.Or(p.Answer.Model, e.Get("model").Str)
	p.Answer.Session = cmp.Or(e.Get("session_id").Str, p.Answer.Session)
	v := make([]int, 3)
	if _, err := fmt.Sscanf(e.Get("claude_code_version").Str, "%d.%d.%d", &v[0], &v[1], &v[2]); err == nil {
		s.perTurn = slices.Compare(v, []int{2, 1, 277}) < 0
	}
	if id := e.Get("tool_use_id").Str; e.Get("subtype").Str == "permission_denied" && s.calls[id].Tool != "" {
		s.denied, p.Answer.Refused = append(s.denied, id), append(p.Answer.Refused, s.calls[id])
	}
	if e.Get("subtype").Str != "api_retry" {
		return
	}
	p.Retrying = claudeSetback(e, fmt.Sprintf("API error %d (%s)", e.Get("error_status").Int(), e.Get("error").Str), 0)
	signedOut := p.Retrying != nil && p.Retrying.Cause == SignedOut
	if resets := e.Get("usage_limit.resets_at"); resets.Exists() {
		p.GiveUp = &Setback{Cause: Limited, Until: believable(time.Unix(resets.Int(), 0), time.Now()), Words: "its usage limit is reached"}
	} else if signedOut && e.Get("attempt").Int() > 1 {
		p.GiveUp = p.Retrying // one retry may renew a sign-in; the other nine take minutes
	}
}

func (s *claudeStream) readResult(e gjson.Result, p *Progress) {
	p.Finished, p.Failure = true, ""
	p.Answer.Usage = usage.Report{Tokens: claudeTotal(e), CostUSD: max(0, e.Get("total_cost_usd").Num)}
	if !s.perTurn {
		p.Answer.Usage.Series = cmp.Or(e.Get("session_id").Str, p.Answer.Session)
	}
	for _, denial := range e.Get("permission_denials").Array() {
		// An edit that teamctl's hook denies is listed too, and no permission would help with that.
		tool, input := denial.Get("tool_name").Str, denial.Get("tool_input")
		if !slices.Contains(s.denied, denial.Get("tool_use_id").Str) && !slices.Contains(strings.Split(claudeEditTools, "|"), tool) {
			p.Answer.Refused = append(p.Answer.Refused, refusalOf(tool, input))
		}
	}
	if !e.Get("is_error").Bool() {
		p.Answer.Text = cmp.Or(e.Get("structured_output").Raw, e.Get("result").Str)
		return
	}
	words := cmp.Or(e.Get("result").Str, e.Get("errors.0").Str, e.Get("subtype").Str)
	p.fail(words, s.setback(e, words))
}

func (s *claudeStream) setback(result gjson.Result, words string) *Setback {
	switch {
	case result.Get("subtype").Str == "error_max_budget_usd":
		return &Setback{Cause: Allowance, Words: words}
	case result.Get("stop_reason").Str == "refusal",
		slices.Contains([]string{"prompt_too_long", "blocking_limit", "rapid_refill_breaker", "image_error"}, result.Get("terminal_reason").Str):
		return &Setback{Cause: NewConversation, Words: words}
	}
	status := int(result.Get("api_error_status").Int())
	setback := claudeSetback(s.apiError, words, status)
	// A limit that was announced explains only a failure that has no other cause.
	if !s.limited || setback != nil && setback.Cause != Limited && setback.Cause != NoCredit {
		return setback
	}
	if until := believable(s.resets, time.Now()); !until.IsZero() {
		return &Setback{Cause: Limited, Until: until, Words: words}
	}
	return cmp.Or(setback, &Setback{Cause: Limited, Until: resetTime(words, time.Now()), Words: words})
}

// claudeSetback sorts a record of an API error by its field "error". The status may be zero.
func claudeSetback(e gjson.Result, words string, status int) *Setback {
	status = cmp.Or(status, int(e.Get("apiErrorStatus").Int()), int(e.Get("error_status").Int()))
	switch e.Get("error").Str {
	case "billing_error":
		status = http.StatusPaymentRequired
	case "rate_limit":
		status = http.StatusTooManyRequests
	case "authentication_failed", "oauth_org_not_allowed", "account_on_hold", "verification_required", "cloud_credential_error":
		status = http.StatusUnauthorized
	case "overloaded", "server_error":
		status = max(status, http.StatusInternalServerError)
	case "invalid_request", "max_output_tokens":
		status = cmp.Or(status, http.StatusBadRequest)
	case "model_not_found":
		return nil
	}
	return diagnoseRequest(words, status, time.Now())
}

func claudeHookFailure(call gjson.Result) *Setback {
	words := cmp.Or(call.Get("last_assistant_message").Str, call.Get("error_details").Str, "API error: "+call.Get("error").Str)
	return cmp.Or(claudeSetback(call, words, 0), &Setback{Cause: NewConversation, Words: words})
}

// claudeTotal sums the models of a result, which takes in sub-agents and housekeeping.
func claudeTotal(result gjson.Result) (total usage.Tokens) {
	if !result.Get("modelUsage").Exists() {
		return claudeTokens(result.Get("usage"))
	}
	for _, m := range result.Get("modelUsage.@values").Array() {
		total = total.Plus(usage.Tokens{
			Input: count(m.Get("inputTokens")), Output: count(m.Get("outputTokens")),
			CacheRead: count(m.Get("cacheReadInputTokens")), CacheWrite: count(m.Get("cacheCreationInputTokens")),
		})
	}
	return total
}

func claudeTokens(u gjson.Result) usage.Tokens {
	return usage.Tokens{
		Input: count(u.Get("input_tokens")), Output: count(u.Get("output_tokens")),
		CacheRead: count(u.Get("cache_read_input_tokens")), CacheWrite: count(u.Get("cache_creation_input_tokens")),
	}
}

func (claude) Steps(e gjson.Result) []Step {
	switch e.Get("type").Str {
	case "assistant", "user":
		return claudeMessageSteps(e)
	case "system":
		if e.Get("subtype").Str == "api_retry" {
			return step(Printed, fmt.Sprintf("retrying after %s (attempt %d)", e.Get("error").Str, e.Get("attempt").Int()))
		}
	case "result":
		return step(Failed, e.Get("errors.0").Str)
	}
	return nil
}

func claudeMessageSteps(e gjson.Result) (steps []Step) {
	for _, block := range e.Get("message.content").Array() {
		switch text := textIn(block); {
		case block.Get("type").Str == "tool_use":
			steps = append(steps, toolStep(block.Get("name").Str, block.Get("input"))...)
		case block.Get("type").Str == "tool_result":
			steps = append(steps, step(Got, textIn(block.Get("content")))...)
		case e.Get("error").Exists() || e.Get("isApiErrorMessage").Bool():
			steps = append(steps, step(Failed, text)...)
		case e.Get("type").Str == "assistant":
			steps = append(steps, step(Said, text)...)
		case strings.HasPrefix(text, "[Request interrupted by user"):
			steps = append(steps, step(Cancelled, text)...)
		case !e.Get("isMeta").Bool():
			steps = append(steps, step(Told, text)...)
		}
	}
	return steps
}

func claudeDir(home string) string {
	return cmp.Or(os.Getenv("CLAUDE_CONFIG_DIR"), filepath.Join(home, ".claude"))
}

func (claude) Transcripts(home, session string) Finder {
	return inOneFolder(filepath.Join(claudeDir(home), "projects", "*"), session+".jsonl", session+"/subagents/*.jsonl")
}

func (claude) Entry(e gjson.Result) (entry Entry) {
	switch e.Get("type").Str {
	case "assistant":
		entry.Request, entry.Tokens = e.Get("message.id").Str, claudeTokens(e.Get("message.usage"))
		entry.Context, entry.Model = entry.Tokens.Sum(), strings.TrimPrefix(e.Get("message.model").Str, "<synthetic>")
		if e.Get("error").Exists() || e.Get("isApiErrorMessage").Bool() {
			entry.Setback = claudeSetback(e, textIn(e.Get("message.content")), 0)
		}
	case "cost-state":
		entry.CostUSD = e.Get("totalCostUSD").Num
	}
	return entry
}

func (claude) SignIn(home string) *Obstacle {
	keys := []string{
		"ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN", "CLAUDE_CODE_USE_BEDROCK", "CLAUDE_CODE_USE_VERTEX",
		"CLAUDE_CODE_USE_FOUNDRY", "CLAUDE_CODE_USE_MANTLE", "CLAUDE_CODE_USE_ANTHROPIC_AWS",
	}
	settings := readJSON[struct {
		APIKeyHelper string
		Env          map[string]string
	}](filepath.Join(claudeDir(home), "settings.json"))
	// On macOS the token is in the keychain, and only the account in a file.
	account := readJSON[struct {
		OAuthAccount  *struct{}
		PrimaryAPIKey string
	}](filepath.Join(cmp.Or(os.Getenv("CLAUDE_CONFIG_DIR"), home), ".claude.json"))
	hasKey := anySet(keys...) || settings.APIKeyHelper != "" ||
		slices.ContainsFunc(keys, func(key string) bool { return settings.Env[key] != "" })
	hasAccount := present(claudeDir(home), ".credentials.json") || account.OAuthAccount != nil || account.PrimaryAPIKey != ""
	if hasKey || hasAccount {
		return nil
	}
	return signedOut(Claude, "run `claude auth login`, or set ANTHROPIC_API_KEY")
}

func (claude) Reach(w Workplace) (r Reach) {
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
