package mockmodel

import (
	"fmt"
	"os"
	"os/exec"
	"testing"

	"teamctl/internal/agent/cli"
	"teamctl/internal/testing/gittest"
)

// Key is the made-up API key that every CLI is given.
const Key = "made-up-key-for-the-mock-model"

// Require skips the test unless the CLIs are on PATH.
func Require(t testing.TB, clis ...cli.Name) {
	t.Helper()
	for _, cliName := range clis {
		if _, err := exec.LookPath(string(cliName)); err != nil {
			t.Skipf("%s is not on PATH; run npm ci in .ci/agents and add its node_modules/.bin", cliName)
		}
	}
}

const codexConfig = `model = "gpt-5.5"
model_provider = "mock"
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false
features = { plugins = false, apps = false, daemon_auto_start = false }

[model_providers.mock]
name = "mock"
base_url = "%s/v1"
wire_api = "responses"
env_key = "MOCK_KEY"
request_max_retries = 0
stream_max_retries = 0
`

const geminiSettings = `{
  "model": {"name": "gemini-2.5-flash"},
  "security": {"auth": {"selectedType": "gemini-api-key"}},
  "privacy": {"usageStatisticsEnabled": false},
  "telemetry": {"enabled": false},
  "general": {"enableAutoUpdate": false, "enableAutoUpdateNotification": false, "maxAttempts": 1}
}`

// Env writes settings into home, an empty folder, and returns a whole
// environment in which each CLI talks to this model and to nothing else. It
// takes only PATH from the test's own. Gemini trusts every folder in it, and
// no CLI retries a request by itself.
func (m *Model) Env(home string) []string {
	m.t.Helper()
	url := m.server.URL
	gittest.Write(m.t, home, ".codex/config.toml", fmt.Sprintf(codexConfig, url))
	gittest.Write(m.t, home, ".gemini/settings.json", geminiSettings)
	// In a terminal, Claude Code's first run would try to reach its maker and ask about the key.
	gittest.Write(m.t, home, ".claude.json", fmt.Sprintf(`{"hasCompletedOnboarding": true, "customApiKeyResponses": {"approved": [%q]}}`,
		Key[len(Key)-20:]))
	// Sandboxes leave the temporary folder writable, and Claude Code's keeps sockets there, whose paths must be short.
	temporary, err := os.MkdirTemp("", "")
	if err != nil {
		m.t.Fatal(err)
	}
	m.t.Cleanup(func() { _ = os.RemoveAll(temporary) })
	return append(gittest.Env(home),
		"PATH="+os.Getenv("PATH"), "TMPDIR="+temporary, "LANG=C.UTF-8",
		"HTTPS_PROXY="+url, "NO_PROXY=127.0.0.1",
		"ANTHROPIC_BASE_URL="+url, "ANTHROPIC_API_KEY="+Key,
		"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", "DISABLE_AUTOUPDATER=1", "DISABLE_TELEMETRY=1", "CLAUDE_CODE_MAX_RETRIES=0",
		"MOCK_KEY="+Key,
		"GOOGLE_GEMINI_BASE_URL="+url, "GEMINI_API_KEY="+Key, "GEMINI_CLI_TRUST_WORKSPACE=true",
		// Gemini otherwise starts itself twice, to give the second a larger heap.
		"GEMINI_CLI_NO_RELAUNCH=true",
	)
}
