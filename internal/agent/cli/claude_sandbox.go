package cli

import (
	"cmp"
	"context"
	"crypto/sha256"
	_ "embed"
	"encoding/json"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
	"github.com/tidwall/gjson"

	"teamctl/internal/agent/toolchain"
	"teamctl/internal/git"
	"teamctl/internal/words"
)

// claudeUser is what the user's own settings and arguments say of permissions. They win.
type claudeUser struct {
	mode       string
	sandboxOff string   // the file that switches the sandbox off
	unconfined []string // commands that the user keeps out of the sandbox
	allowed    []string
	given      []byte // the settings in the user's arguments
}

func readClaudeUser(a Agent, t Turn) claudeUser {
	user := claudeUser{given: []byte(valueOf(a.Args, "--settings"))}
	if len(user.given) > 0 && !gjson.ValidBytes(user.given) {
		path := string(user.given)
		if !filepath.IsAbs(path) {
			path = filepath.Join(t.Dir, path)
		}
		user.given, _ = os.ReadFile(path) // Claude Code says so itself if that fails
	}
	managed := "/etc/claude-code"
	if runtime.GOOS == "darwin" {
		managed = "/Library/Application Support/ClaudeCode"
	}
	const arguments = "agents.claude.args"
	for _, source := range []string{ // the later wins
		filepath.Join(cmp.Or(t.getenv("CLAUDE_CONFIG_DIR"), filepath.Join(t.home(), ".claude")), "settings.json"),
		filepath.Join(t.Dir, ".claude", "settings.json"),
		filepath.Join(filepath.Dir(t.Consent.Checkout.CommonDir), ".claude", "settings.local.json"),
		filepath.Join(t.Dir, ".claude", "settings.local.json"),
		arguments, filepath.Join(managed, "managed-settings.json"),
	} {
		text := user.given
		if source != arguments {
			text, _ = os.ReadFile(source) // most are missing
		}
		text, _ = hujson.Standardize([]byte(strings.TrimPrefix(string(text), byteOrderMark)))
		user.take(source, gjson.ParseBytes(text))
	}
	user.mode = cmp.Or(valueOf(a.Args, "--permission-mode"), user.mode)
	if has(a.Args, "--dangerously-skip-permissions") {
		user.mode = "bypassPermissions"
	}
	return user
}

func (u *claudeUser) take(source string, settings gjson.Result) {
	u.mode = cmp.Or(settings.Get("permissions.defaultMode").Str, u.mode)
	switch settings.Get("sandbox.enabled").Type {
	case gjson.False:
		u.sandboxOff = source
	case gjson.True:
		u.sandboxOff = ""
	}
	for _, command := range settings.Get("sandbox.excludedCommands").Array() {
		u.unconfined = append(u.unconfined, command.Str)
	}
	for _, rule := range settings.Get("permissions.allow").Array() {
		u.allowed = append(u.allowed, rule.Str)
	}
}

// lack says why the sandbox cannot be used, or is nil.
func (u claudeUser) lack() *Obstacle {
	var fault *Obstacle
	switch {
	case u.sandboxOff != "":
		fault = &Obstacle{What: u.sandboxOff + " switches it off", Step: "take sandbox.enabled out of there"}
	case runtime.GOOS == "darwin":
	case runtime.GOOS != "linux":
		fault = &Obstacle{What: "it has none on this system"}
	default:
		fault = lacking(map[string]string{"bwrap": "bubblewrap", "socat": "socat"})
		if fault == nil {
			fault = bubblewrapFault()
		}
	}
	if fault == nil {
		return nil
	}
	return noSandbox(Claude, fault.What, fault.Step)
}

func (claude) Confine(a Agent, t Turn) Confinement {
	user := readClaudeUser(a, t)
	switch lack := user.lack(); {
	case user.mode == "plan":
		return onlyReading(a, "the permission mode plan", "--permission-mode", "acceptEdits")
	case user.mode == "bypassPermissions" && lack != nil:
		return unconfined
	case lack != nil:
		return t.listed(lack)
	}
	allowed := t.bounds().hosts
	hosts := cmp.Or(strings.Join(allowed, ", "), "no other host")
	reach := hosts
	switch {
	case len(t.Consent.Hosts) > 0:
		reach = "only package registries and the hosts that you have added (" + hosts + ")"
	case len(allowed) > 0:
		reach = "only package registries (" + hosts + ")"
	}
	confined := Confinement{
		May: "run any command in a sandbox, which writes only its worktree, a temporary folder and the tools' caches, " +
			"hides stored credentials, and reaches " + reach,
		Told: "You may run any command, in a sandbox: it writes only your worktree, $TMPDIR and the tools' caches, and reaches " + hosts + ".",
	}
	if user.mode == "bypassPermissions" {
		confined.May += "; your own permission mode lets its other tools read and write anywhere"
	}
	if runtime.GOOS == "linux" {
		confined.Told += " A server ends with its command, so start it and call it in one."
	}
	return confined
}

// teammate adds to a command what lets a teammate work.
func (claude) teammate(command *Command, a *Agent, t Turn) {
	user := readClaudeUser(*a, t)
	rules := []string{"mcp__" + Server}
	// It would write notes into the user's home, for the user's own conversations to read.
	if t.getenv("CLAUDE_CODE_DISABLE_AUTO_MEMORY") == "" {
		command.Env = append(command.Env, "CLAUDE_CODE_DISABLE_AUTO_MEMORY=1")
	}
	ownMode := has(a.Args, "--permission-mode") || !slices.Contains([]string{"", "default", "manual"}, user.mode)
	if ownMode {
		rules = append(rules, "Edit(./**)")
	} else {
		command.Args = append(command.Args, "--permission-mode", "acceptEdits")
	}
	if user.lack() != nil {
		command.Args = slices.Concat(command.Args, []string{"--allowedTools"}, rules, claudeShellRules(t.commands()))
		return
	}
	// Of two options --settings only the last would count. The rule that allows every
	// command is in the same settings as the sandbox, so that neither holds without the other.
	b := t.bounds()
	settings := user.sandboxSettings(b, rules)
	var given any
	if json.Unmarshal(user.given, &given) == nil {
		settings, a.Args = overlay(settings, given), without(a.Args, []string{"--settings"})
	}
	text, _ := json.Marshal(settings) // it is made of JSON's own types
	const script = "SHELL.sh"
	command.Args = append(command.Args, "--settings", string(text))
	command.Env = append(command.Env, "CLAUDE_ENV_FILE="+script)
	command.Files, command.Folders = map[string]string{script: user.shellScript(t, b)}, b.write
	command.Tidy = func(ctx context.Context) { git.RemovePlaceholders(ctx, t.Consent.Checkout) }
}

func claudeShellRules(commands []string) (rules []string) {
	for _, command := range commands {
		rules = append(rules, "Bash("+command+" *)")
	}
	return rules
}

func (u claudeUser) sandboxSettings(b bounds, rules []string) any {
	type object = map[string]any
	list := func(texts []string) []any {
		values := []any{}
		for _, text := range texts {
			values = append(values, text)
		}
		return values
	}
	rules = append(rules, "Bash")
	for _, folder := range slices.Concat(b.write, b.sources) {
		rules = append(rules, "Read(/"+filepath.ToSlash(folder)+"/**)")
	}
	// What the user keeps out of the sandbox is not covered by the rule for every command.
	var ask []string
	for _, command := range u.unconfined {
		if rule := "Bash(" + command + ")"; !slices.Contains(u.allowed, rule) {
			ask = append(ask, rule)
		}
	}
	var secrets []any
	for _, name := range secretVariables {
		secrets = append(secrets, object{"name": name, "mode": "deny"})
	}
	return object{
		"permissions": object{"allow": list(rules), "ask": list(ask)},
		"sandbox": object{
			"enabled": true, "failIfUnavailable": true, "allowUnsandboxedCommands": false,
			"filesystem":  object{"allowWrite": list(b.write), "denyWrite": list(b.readOnly), "denyRead": list(b.hidden)},
			"network":     object{"allowedDomains": list(b.hosts), "allowLocalBinding": true},
			"credentials": object{"envVars": secrets},
		},
	}
}

// secretVariables sign in to a model's provider or a git host, and no build needs them.
var secretVariables = strings.Fields(`ANTHROPIC_API_KEY ANTHROPIC_AUTH_TOKEN CLAUDE_CODE_OAUTH_TOKEN OPENAI_API_KEY CODEX_API_KEY
	GEMINI_API_KEY GH_TOKEN GITHUB_TOKEN AWS_SECRET_ACCESS_KEY AWS_SESSION_TOKEN`)

// overlay lays one JSON value over another, as Claude Code does its settings: objects and lists are joined.
func overlay(under, over any) any {
	switch over := over.(type) {
	case map[string]any:
		if object, ok := under.(map[string]any); ok {
			for key, value := range over {
				object[key] = overlay(object[key], value)
			}
			return object
		}
	case []any:
		if list, ok := under.([]any); ok {
			return append(list, over...)
		}
	}
	return over
}

//go:embed claude_sandbox.sh
var claudeShellScript string

func (u claudeUser) shellScript(t Turn, b bounds) string {
	gitDir := t.Consent.Checkout.GitDir
	pattern := strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`).Replace(gitDir)
	strict := "yes"
	if len(u.unconfined) > 0 || len(u.given) > 0 { // the user may mean a command to run outside
		strict = ""
	}
	script := fmt.Sprintf("_teamctl_former=%s _teamctl_strict=%s _teamctl_root=%s _teamctl_include=%s _teamctl_id=%.8x\n",
		words.Quote(t.getenv("CLAUDE_ENV_FILE")), strict, words.Quote(t.Dir), words.Quote("includeIf.gitdir:"+pattern+".path"),
		sha256.Sum256([]byte(gitDir))) + claudeShellScript
	if runtime.GOOS != "linux" {
		return script
	}
	script += "if [ -n \"${SANDBOX_RUNTIME-}\" ]; then\n\t_teamctl_ignore_placeholders\n"
	for _, host := range b.hosts {
		if name, port, err := net.SplitHostPort(host); err == nil && toolchain.IsLocal(host) {
			script += "\t" + words.Shell("_teamctl_forward", name, port) + "\n"
		}
	}
	return script + "fi\n"
}
