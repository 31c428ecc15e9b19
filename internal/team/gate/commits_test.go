package gate

import (
	"math/rand/v2"
	"strings"
	"testing"

	"teamctl/internal/team/state"
)

// random makes up the body of a secret, so that none stands in the source.
func random(n int, alphabet string) string {
	source, text := rand.New(rand.NewPCG(1, uint64(n))), make([]byte, n)
	for i := range text {
		text[i] = alphabet[source.IntN(len(alphabet))]
	}
	return string(text)
}

const (
	capitals = "ABCDEFGHIJKLMNOPQRSTUVW234567"
	mixed    = capitals + "abcdefghijklmnopqrstuvw0189"
	hex      = "0123456789abcdef"
)

// flagsOf takes the files of each commit in turn.
func flagsOf(versions ...files) []state.Flag {
	var h History
	for i := 1; i < len(versions); i++ {
		h.Add(between(versions[i-1], versions[i]))
	}
	return h.Flags()
}

func TestSecrets(t *testing.T) {
	pem := "-----BEGIN RSA " + "PRIVATE KEY-----"
	for _, c := range []struct{ path, text, want string }{
		{"a.go", "id := \"AKIA" + random(16, capitals) + "\"", "an AWS access key, on line 2"},
		{"a_test.go", "ghp_" + random(36, mixed), "a GitHub token"},
		{"README.md", "export KEY=sk-ant-api03-" + random(90, mixed), "an Anthropic key"},
		{"a.py", "key = 'sk-proj-" + random(60, mixed) + "'", "an OpenAI key"},
		{"a.js", "sk_live_" + random(24, mixed), "a Stripe key"},
		{"a.yml", "slack: xoxb-" + "1234567890-" + random(24, mixed), "a Slack token"},
		{"a.json", `{"key": "AIza` + random(35, mixed) + `"}`, "a Google key"},
		{"server.key", pem + "\r\n" + random(64, mixed), "a private key"},
		{"account.json", `{"k": "` + pem + `\n` + random(64, mixed), "a private key"},
		{"db.py", "URL = 'postgres://app:" + random(12, mixed) + "@db.corp.io/shop'", "a password in an address"},
		{"settings.py", "SECRET_KEY = \"" + random(40, mixed) + "\"", "what looks like a key"},
		{"config.yml", "apiKey: " + random(32, hex), "what looks like a key"},

		{"a.go", "id := \"AKIA" + random(9, capitals) + "EXAMPLE\"", ""},
		{"a.md", "ghp_" + strings.Repeat("x", 36), ""},
		{"a.css", ".task-" + random(40, mixed), ""},
		{"pem.go", "const header = \"" + pem + "\"", ""},
		{"db.py", "postgres://app:${PASSWORD}@db.corp.io postgres://app:hunter22@localhost/shop", ""},
		{"a.js", "const token = process.env.GITHUB_ACCESS_TOKEN\nconst secret = readSecretFromTheVault2024\n", ""},
		{"a_test.go", "token := \"" + random(32, hex) + "\"", ""},
		{"tests/urls.json", "http://user:" + random(12, mixed) + "@host.com", ""},
	} {
		t.Run(c.path+"/"+c.want, func(t *testing.T) {
			flags := flagsOf(nil, files{c.path: "first line\n" + c.text + "\n"})
			wantFlag(t, flags, state.FlagSecret, c.want)
			if len(flags) > 0 && (!flags[0].NeedsPerson() || len(flags[0].Detail) > 60) {
				t.Errorf("%+v is not for a person, or says too much", flags[0])
			}
		})
	}
}

func TestFilesOfCredentials(t *testing.T) {
	for name, flagged := range map[string]bool{
		".env": true, "api/.env.production": true, "prod.env": true, ".ENV.local": true, "keys/id_rsa": true, "site.p12": true,
		".env.example": false, "sample.env": false, "env.go": false, ".env.d.ts": false, "id_rsa.pub": false,
	} {
		if flags := flagsOf(nil, files{name: "A=1\n"}); len(flags) > 0 != flagged {
			t.Errorf("%s: %v", name, flags)
		}
	}
}

func TestEveryCommitCounts(t *testing.T) {
	key, big := "ghp_"+random(36, mixed)+"\n", strings.Repeat("a", LargeFile+1)
	for name, c := range map[string]struct {
		versions []files
		kind     state.FlagKind
		want     string
	}{
		"a secret that is taken out again": {[]files{{}, {"a": key}, {"a": ""}}, state.FlagSecret, "a GitHub token"},
		"a secret that the base has":       {[]files{{"a": key}, {"a": "more\n" + key}}, "", ""},
		"a secret that moves":              {[]files{{"a": key}, {"a": "", "b": key}}, "", ""},
		"a tracked .env that is edited":    {[]files{{".env": "A=1"}, {".env": "A=2"}}, "", ""},
		"an example that becomes a .env":   {[]files{{".env.example": "A=1"}, {".env": "A=1"}}, state.FlagSecret, ".env: adds"},
		"a large file, later deleted":      {[]files{{}, {"a": big}, {}}, state.FlagLarge, "5.0 MB"},
		"a file at the limit":              {[]files{{}, {"a": big[1:]}}, "", ""},
		"a large file that moves":          {[]files{{"a": big}, {"b": big}}, "", ""},
	} {
		t.Run(name, func(t *testing.T) { wantFlag(t, flagsOf(c.versions...), c.kind, c.want) })
	}
}
