package cli

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/BurntSushi/toml"
	"github.com/tidwall/gjson"

	"teamctl/internal/git"
	"teamctl/internal/usage"
	"teamctl/internal/words"
)

// Codex is OpenAI's Codex CLI.
const Codex Name = "codex"

func init() { Register(codex{}) }

type codex struct{ Base }

func (codex) Traits() Traits {
	hooks := Hooks{
		Names: map[Event]string{
			Start: "SessionStart", Prompt: "UserPromptSubmit", BeforeEdit: "PreToolUse", AfterTool: "PostToolUse",
			Stop: "Stop", Ask: "PermissionRequest",
		},
		EditTools: "apply_patch", TimeUnit: time.Second,
		KeepsStartContext: true, KeepsFailedContext: true, AnnouncesCompaction: true,
	}
	return Traits{
		Name: Codex, Terminal: true, Resumes: true, Server: true,
		TakesSchema:  func(schema []byte) bool { return isStrict(gjson.ParseBytes(schema)) },
		CutOffShell:  []string{"CODEX_SANDBOX_NETWORK_DISABLED", "CODEX_SANDBOX", "CODEX_THREAD_ID"},
		Instructions: []string{"AGENTS.md", "AGENTS.override.md"},
		Hooks:        hooks,
		Files: []File{
			{Path: ".codex/hooks.json", InMain: true, format: jsonFile{hooksOf: Codex}},
			{Path: ".codex/config.toml", format: tomlFile{}},
			{Path: ".agents/skills/teamctl/SKILL.md", format: skillFile{}},
		},
		Trust: `run codex once in one of these checkouts; trust the folder, then the hooks at "Hooks need review". ` +
			"Until then it skips the hooks without a word",
		Permissions: "allow writes to the workspace and the teamctl tools, which reach .git from outside the sandbox",
	}
}

// isStrict reports whether OpenAI takes a schema: each object must be closed, and require all of its properties.
func isStrict(schema gjson.Result) bool {
	properties := schema.Get("properties").Map()
	closed := schema.Get("additionalProperties").Type == gjson.False
	if len(properties) > 0 && (!closed || len(schema.Get("required").Array()) != len(properties)) {
		return false
	}
	inner := slices.Concat(
		schema.Get("properties.@values").Array(), schema.Get("items").Array(), schema.Get("anyOf").Array(), schema.Get("$defs.@values").Array())
	return !slices.ContainsFunc(inner, func(s gjson.Result) bool { return !isStrict(s) })
}

func (c codex) Run(ctx context.Context, a Agent, t Turn) (Answer, error) { return Follow(ctx, c, a, t) }

func (c codex) Command(a Agent, t Turn) Command {
	conversation := flag("resume", t.Session)
	command := Command{Args: []string{"codex", "exec", "--json"}, Input: t.Prompt}
	last := slices.Concat(conversation, []string{"-"})
	if t.terminal {
		// A shared background server would run the hooks without this process's environment, and would outlive it.
		command, last = Command{Args: slices.Concat([]string{"codex"}, conversation, []string{"--no-daemon"})}, []string{t.Prompt}
	}
	add := func(args ...string) { command.Args = append(command.Args, args...) }
	if t.Schema != nil {
		const file = "SCHEMA.json"
		add("--output-schema", file)
		command.Files = map[string]string{file: string(t.Schema)}
	}
	switch t.Rights {
	case ReadOnly:
		add("--sandbox", "read-only")
		a.Args = without(a.Args, append([]string{"--add-dir"}, codexSandboxOptions...), codexSandboxSwitches...)
	case Teammate:
		c.teammate(&command, a, t)
	}
	if t.Rights.granted() {
		// Before its folder is trusted Codex does not read the server's table, and refuses to start with half of one.
		for _, key := range append(serverKeys(t.Program), `default_tools_approval_mode = "approve"`) {
			add("-c", "mcp_servers."+Server+"."+strings.Replace(key, " = ", "=", 1))
		}
	}
	c.keepFence(&command, a, t)
	add(withModel(a.Args, t.Model)...)
	add(last...)
	return command
}

func (codex) Reader() Reader {
	return func(e gjson.Result, p *Progress) {
		switch e.Get("type").Str {
		case "thread.started":
			p.Answer.Session = e.Get("thread_id").Str
		case "item.completed":
			item := e.Get("item")
			if item.Get("type").Str == "agent_message" {
				p.Answer.Text = item.Get("text").Str
			} else if item.Get("status").Str == "declined" && item.Get("command").Exists() {
				p.Answer.Refused = append(p.Answer.Refused, Refusal{Tool: "shell", Command: item.Get("command").Str})
			}
		case "turn.completed":
			p.Finished = true
			p.Answer.Usage = usage.Report{Tokens: codexTokens(e.Get("usage")), Series: p.Answer.Session}
		case "turn.failed":
			p.fail(e.Get("error.message").Str, codexSetback(e.Get("error")))
		}
	}
}

// codexSetback sorts an error. Only a transcript gives its kind; the output has just the words.
func codexSetback(e gjson.Result) *Setback {
	words, status := e.Get("message").Str, 0
	switch e.Get("codex_error_info").Str {
	case "api_key_spend_limit_exceeded", "project_spend_limit_exceeded", "organization_spend_limit_exceeded":
		status = http.StatusPaymentRequired
	case "usage_limit_exceeded", "rate_limit_exceeded":
		status = http.StatusTooManyRequests
	case "unauthorized":
		status = http.StatusUnauthorized
	case "server_overloaded", "policy_capacity_unavailable", "internal_server_error":
		status = http.StatusServiceUnavailable
	case "context_window_exceeded", "bad_request", "invalid_prompt", "cyber_policy", "bio_policy", "misalignment_policy_violation":
		status = http.StatusBadRequest
	}
	// Of a bad request it prints the provider's answer as it is.
	if gjson.Get(words, "error.type").Str == "invalid_request_error" {
		status = cmp.Or(status, http.StatusBadRequest)
	}
	return diagnoseRequest(words, status, time.Now())
}

// Its input includes the cache, and its output the reasoning.
func codexTokens(u gjson.Result) usage.Tokens {
	t := usage.Tokens{
		CacheRead: count(u.Get("cached_input_tokens")), CacheWrite: count(u.Get("cache_write_input_tokens")),
		Output: count(u.Get("output_tokens")),
	}
	t.Input = max(0, count(u.Get("input_tokens"))-t.CacheRead-t.CacheWrite)
	return t
}

func (codex) Steps(e gjson.Result) []Step {
	switch e.Get("type").Str {
	case "item.started":
		return step(Did, e.Get("item.command").Str)
	case "item.completed":
		return codexItemSteps(e.Get("item"))
	case "error":
		return step(Failed, e.Get("message").Str)
	case "event_msg":
		switch event := e.Get("payload"); event.Get("type").Str {
		case "item_completed":
			return append(step(Did, event.Get("item.command|@reverse|0").Str), codexItemSteps(event.Get("item"))...)
		case "task_complete":
			return step(Failed, event.Get("error.message").Str)
		case "turn_aborted":
			return step(Cancelled, "the turn was "+event.Get("reason").Str)
		}
	}
	return nil
}

// codexItemSteps reads an item, whose type is spelled in two ways.
func codexItemSteps(item gjson.Result) []Step {
	switch strings.ToLower(strings.ReplaceAll(item.Get("type").Str, "_", "")) {
	case "usermessage":
		return step(Told, textIn(item.Get("content")))
	case "agentmessage":
		return step(Said, cmp.Or(item.Get("text").Str, textIn(item.Get("content"))))
	case "commandexecution":
		return step(Got, item.Get("aggregated_output").Str)
	case "filechange":
		paths := item.Get("changes.@keys")
		if item.Get("changes").IsArray() {
			paths = item.Get("changes.#.path")
		}
		return step(Did, "edit "+strings.ReplaceAll(textIn(paths), "\n", " "))
	case "mcptoolcall":
		result := cmp.Or(item.Get("error.message").Str, textIn(item.Get("result.content")))
		return append(toolStep(item.Get("tool").Str, item.Get("arguments")), step(Got, result)...)
	case "websearch":
		return step(Did, "search "+item.Get("query").Str)
	}
	return nil
}

func codexDir(home string) string {
	return cmp.Or(os.Getenv("CODEX_HOME"), filepath.Join(home, ".codex"))
}

// codexRollouts finds a conversation's file, and those of its sub-agents and theirs.
// All lie in folders by day, and only a file's first line names its parent.
type codexRollouts struct {
	root, session string
	own, helpers  []string
	family        map[string]bool // the IDs of all of these
	judged        map[string]bool // the files whose first line has been read
}

func (codex) Transcripts(home, session string) Finder {
	r := &codexRollouts{root: filepath.Join(codexDir(home), "sessions"), session: session}
	r.family, r.judged = map[string]bool{session: true}, map[string]bool{}
	return r.find
}

func (r *codexRollouts) find() (own, helpers []string) {
	if len(r.own) == 0 {
		r.own = globIn(r.root, "*/*/*/rollout-*-"+r.session+".jsonl")
	}
	if len(r.own) == 0 {
		return nil, nil
	}
	// Names sort by time, and IDs within a second too, so a parent comes before its sub-agents.
	for _, day := range globIn(r.root, "*/*/*") {
		if day < filepath.Dir(r.own[0]) {
			continue
		}
		for _, path := range globIn(day, "rollout-*.jsonl") {
			if path > r.own[0] && !r.judged[path] {
				r.judge(path)
			}
		}
	}
	return r.own, r.helpers
}

func (r *codexRollouts) judge(path string) {
	file, err := os.Open(path)
	if err != nil {
		return
	}
	defer file.Close()
	line, err := bufio.NewReader(file).ReadBytes('\n')
	if err != nil {
		return // it is still being written
	}
	r.judged[path] = true
	about := parseRecord(line).Get("payload")
	if r.family[cmp.Or(about.Get("source.subagent.thread_spawn.parent_thread_id").Str, about.Get("parent_thread_id").Str)] {
		r.family[about.Get("id").Str] = true
		r.helpers = append(r.helpers, path)
	}
}

func (codex) Entry(e gjson.Result) (entry Entry) {
	switch payload := e.Get("payload"); e.Get("type").Str {
	case "event_msg":
		entry.Tokens = codexTokens(payload.Get("info.total_token_usage"))
		entry.Context = codexTokens(payload.Get("info.last_token_usage")).Sum()
		if failure := payload.Get("error"); failure.IsObject() {
			entry.Setback = codexSetback(failure)
		}
	case "turn_context":
		entry.Model = payload.Get("model").Str
	}
	return entry
}

// codexUser is the part of the user's own config.toml that decides whether Codex can start.
type codexUser struct {
	Provider  string `toml:"model_provider"`
	Store     string `toml:"cli_auth_credentials_store"`
	Providers map[string]struct {
		EnvKey string `toml:"env_key"`
	} `toml:"model_providers"`
	Hooks struct{ State map[string]toml.Primitive } `toml:"hooks"`
}

func readCodexUser(home string) (user codexUser) {
	_, _ = toml.DecodeFile(filepath.Join(codexDir(home), "config.toml"), &user) // it needs none
	return user
}

func (codex) SignIn(home string) *Obstacle {
	user := readCodexUser(home)
	signedIn := anySet("CODEX_API_KEY") || present(codexDir(home), "auth.json") || user.Store != "" && user.Store != "file"
	if user.Provider != "" && user.Provider != "openai" {
		key := user.Providers[user.Provider].EnvKey
		signedIn = key == "" || anySet(key)
	}
	if signedIn {
		return nil
	}
	return signedOut(Codex, "run `codex login`, or set CODEX_API_KEY")
}

func (codex) Distrust(w Workplace) *Obstacle {
	for hook := range readCodexUser(w.Home).Hooks.State {
		if strings.HasPrefix(hook, filepath.Join(w.Main, ".codex", "hooks.json")) {
			return nil
		}
	}
	return &Obstacle{
		What: "codex does not trust teamctl's hooks here, so mail reaches it only between turns, and its edits are checked only when it commits",
		Step: "once the team is up, run `" + words.Shell("codex", "-C", w.Root) + "` and trust the folder and its hooks",
	}
}

func (codex) Reach(w Workplace) (r Reach) {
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
	granted := slices.ContainsFunc(s.Write.Roots, func(root string) bool {
		return git.RealPath(filepath.Clean(root)) == git.RealPath(w.CommonDir)
	})
	if r.Shell == nil && (s.Mode == "read-only" || s.Mode == "workspace-write" && !granted) {
		r.Shell = sandbox
	}
	_, registered := s.Servers[Server]
	r.Server = registered && r.NoServer == nil
	return r
}
