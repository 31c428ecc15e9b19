package cli

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"

	"teamctl/internal/git"
	"teamctl/internal/words"
)

// Obstacle is what would keep a CLI from working unattended, and the step by
// which its user removes it.
type Obstacle struct{ What, Step string }

// SignIn returns an Obstacle if neither the environment nor the CLI's own files
// show a way to sign in. It cannot tell a key that has expired.
func (k Kind) SignIn(home string) *Obstacle {
	n := Name(k)
	missing := &Obstacle{What: string(n) + " seems to be signed out"}
	switch {
	case n == Claude && !claudeSignsIn(home):
		missing.Step = "run `claude auth login`, or set ANTHROPIC_API_KEY"
	case n == Codex && !codexSignsIn(home):
		missing.Step = "run `codex login`, or set CODEX_API_KEY"
	case n == Gemini && !geminiSignsIn(home):
		missing.Step = "run `gemini` once and sign in, or set GEMINI_API_KEY"
	default:
		return nil
	}
	return missing
}

func anySet(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return os.Getenv(name) != "" })
}

func present(path ...string) bool {
	_, err := os.Stat(filepath.Join(path...))
	return err == nil
}

func claudeSignsIn(home string) bool {
	keys := []string{"ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN", "CLAUDE_CODE_USE_BEDROCK", "CLAUDE_CODE_USE_VERTEX", "CLAUDE_CODE_USE_FOUNDRY"}
	dir := cmp.Or(os.Getenv("CLAUDE_CONFIG_DIR"), filepath.Join(home, ".claude"))
	settings := readJSON[struct {
		APIKeyHelper string
		Env          map[string]string
	}](filepath.Join(dir, "settings.json"))
	// On macOS the token is in the keychain, and only the account in a file.
	account := readJSON[struct {
		OAuthAccount  *struct{}
		PrimaryAPIKey string
	}](filepath.Join(cmp.Or(os.Getenv("CLAUDE_CONFIG_DIR"), home), ".claude.json"))
	return anySet(keys...) || present(dir, ".credentials.json") || account.OAuthAccount != nil || account.PrimaryAPIKey != "" ||
		settings.APIKeyHelper != "" || slices.ContainsFunc(keys, func(key string) bool { return settings.Env[key] != "" })
}

// codexUser is the part of the user's own config.toml that decides whether Codex can start.
type codexUser struct {
	dir       string
	Provider  string `toml:"model_provider"`
	Store     string `toml:"cli_auth_credentials_store"`
	Providers map[string]struct {
		EnvKey string `toml:"env_key"`
	} `toml:"model_providers"`
	Hooks struct{ State map[string]toml.Primitive } `toml:"hooks"`
}

func readCodexUser(home string) codexUser {
	user := codexUser{dir: cmp.Or(os.Getenv("CODEX_HOME"), filepath.Join(home, ".codex"))}
	_, _ = toml.DecodeFile(filepath.Join(user.dir, "config.toml"), &user) // it needs none
	return user
}

func codexSignsIn(home string) bool {
	user := readCodexUser(home)
	if user.Provider != "" && user.Provider != "openai" {
		key := user.Providers[user.Provider].EnvKey
		return key == "" || anySet(key)
	}
	return anySet("CODEX_API_KEY") || present(user.dir, "auth.json") || user.Store != "" && user.Store != "file"
}

func geminiDir(home string) string {
	return filepath.Join(cmp.Or(os.Getenv("GEMINI_CLI_HOME"), home), ".gemini")
}

type geminiUser struct {
	Security struct {
		Auth        struct{ SelectedType string }
		FolderTrust struct{ Enabled *bool }
	}
}

func geminiSignsIn(home string) bool {
	return anySet("GEMINI_API_KEY", "GOOGLE_GENAI_USE_GCA", "GOOGLE_GENAI_USE_VERTEXAI", "GOOGLE_GEMINI_BASE_URL", "CLOUD_SHELL", "GEMINI_CLI_USE_COMPUTE_ADC") ||
		present(geminiDir(home), ".env") || readJSON[geminiUser](filepath.Join(geminiDir(home), "settings.json")).Security.Auth.SelectedType != ""
}

// Distrust returns an Obstacle if a headless CLI would not trust a workplace,
// which need not exist yet. Claude Code asks for no trust when it is headless.
func (k Kind) Distrust(w Workplace) *Obstacle {
	n := Name(k)
	switch {
	case n == Gemini && !geminiTrusts(w):
		return &Obstacle{
			What: "gemini does not trust " + filepath.Dir(w.Root) + ", and exits at once in a worktree there",
			Step: "set GEMINI_CLI_TRUST_WORKSPACE=true for this command",
		}
	case n == Codex && !codexTrusts(w):
		return &Obstacle{
			What: "codex does not trust teamctl's hooks here, so mail reaches it only between turns, and its edits are checked only when it commits",
			Step: "once the team is up, run `" + words.Shell("codex", "-C", w.Root) + "` and trust the folder and its hooks",
		}
	}
	return nil
}

func codexTrusts(w Workplace) bool {
	for hook := range readCodexUser(w.Home).Hooks.State {
		if strings.HasPrefix(hook, filepath.Join(w.Main, ".codex", "hooks.json")) {
			return true
		}
	}
	return false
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
	trusted, longest := false, -1
	for rule, level := range readJSON[map[string]string](cmp.Or(os.Getenv("GEMINI_CLI_TRUSTED_FOLDERS_PATH"), filepath.Join(dir, "trustedFolders.json"))) {
		folder := rule
		if level == "TRUST_PARENT" {
			folder = filepath.Dir(rule)
		}
		if below, err := filepath.Rel(git.RealPath(folder), git.RealPath(w.Root)); err == nil && filepath.IsLocal(below) && len(rule) > longest {
			trusted, longest = level == "TRUST_FOLDER" || level == "TRUST_PARENT", len(rule)
		}
	}
	return trusted
}

// NeedsPayment reports whether the words of a limit say that no wait will end it.
func NeedsPayment(words string) bool {
	words = strings.ToLower(words)
	return slices.ContainsFunc([]string{"credit balance is too low", "out of credits", "insufficient_quota", "billing_error"}, func(sign string) bool { return strings.Contains(words, sign) })
}
