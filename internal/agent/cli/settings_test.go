package cli_test

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"

	"github.com/BurntSushi/toml"
	"github.com/tailscale/hujson"

	"teamctl/internal/agent/cli"
)

func program(path string) cli.Program { return cli.Program{Path: path, Word: path} }

func fileOf(t *testing.T, cliName cli.Name, path string) cli.File {
	for _, file := range cli.For(cliName).Traits().Files {
		if file.Path == path {
			return file
		}
	}
	t.Fatalf("%s has no %s", cliName, path)
	return cli.File{}
}

// roundTrip adds the entries to a committed file, checks that this can be
// repeated and undone byte for byte, and returns the merged file.
func roundTrip(t *testing.T, file cli.File, original []byte) []byte {
	t.Helper()
	merged, err := file.Add(original, original, program("/old place/teamctl"))
	if err != nil {
		t.Fatal(err)
	}
	if merged, err = file.Add(merged, original, program("teamctl")); err != nil || bytes.Contains(merged, []byte("old place")) {
		t.Fatalf("after the program moved: %v\n%s", err, merged)
	}
	if again, err := file.Add(merged, original, program("teamctl")); err != nil || !bytes.Equal(again, merged) {
		t.Errorf("adding twice: %v\n%s", err, again)
	}
	if back, err := file.Strip(merged, original); err != nil || !bytes.Equal(back, original) || (back == nil) != (original == nil) {
		t.Errorf("stripping gave %q, %v; want %q", back, err, original)
	}
	return merged
}

func TestJSONSettingsKeepEveryByteOfTheUsers(t *testing.T) {
	const own = "{\n\t\"hooks\": {\"AfterTool\": [{\"hooks\": [{\"command\": \"lint\"}]}]},\n\t\"mcpServers\": {\"db\": {\"command\": \"x\"}}\n}\n"
	for name, original := range map[string][]byte{
		"missing":          nil,
		"empty":            {},
		"empty object":     []byte("{}"),
		"empty containers": []byte(`{"mcpServers": {}, "hooks": {"AfterTool": [ ]}}`),
		"own entries":      []byte(own),
		"CRLF and BOM":     []byte("\ufeff" + strings.ReplaceAll(own, "\n", "\r\n")),
		"comments":         []byte("// mine\n{\n    \"big\": 12345678901234567890 // exact\n}\n"),
	} {
		t.Run(name, func(t *testing.T) {
			merged := roundTrip(t, fileOf(t, cli.Gemini, ".gemini/settings.json"), original)
			if bytes.Contains(original, []byte("\r\n")) && bytes.Count(merged, []byte("\n")) != bytes.Count(merged, []byte("\r\n")) {
				t.Errorf("line ends are mixed:\n%q", merged)
			}
			plain := bytes.TrimPrefix(merged, []byte("\ufeff"))
			if name == "comments" {
				plain, _ = hujson.Standardize(plain)
			}
			var got struct {
				MCPServers map[string]struct{ Command string }
				Hooks      map[string][]struct {
					Hooks []struct {
						Command string
						Timeout int
					}
				}
			}
			if err := json.Unmarshal(plain, &got); err != nil {
				t.Fatalf("%v\n%s", err, merged)
			}
			groups := got.Hooks["AfterTool"]
			if hook := groups[len(groups)-1].Hooks[0]; hook.Command != "teamctl hook gemini after-tool" ||
				hook.Timeout != 30000 || got.MCPServers["teamctl"].Command != "teamctl" {
				t.Errorf("entries are missing:\n%s", merged)
			}
		})
	}
}

func TestTOMLSettingsKeepEveryByteOfTheUsers(t *testing.T) {
	for _, original := range [][]byte{nil, {}, []byte(`model = "x"`), []byte("\ufeff# mine\r\n[mcp_servers.db]\r\ncommand = 'x'\r\n")} {
		merged := roundTrip(t, fileOf(t, cli.Codex, ".codex/config.toml"), original)
		var got struct {
			Servers map[string]struct{ Command string } `toml:"mcp_servers"`
		}
		if _, err := toml.Decode(string(merged), &got); err != nil || got.Servers["teamctl"].Command != "teamctl" {
			t.Errorf("%v\n%s", err, merged)
		}
	}
}

func TestEntriesThatTheProjectCommittedAreLeftAlone(t *testing.T) {
	for _, cliName := range cli.Builtin() {
		for _, file := range cli.For(cliName).Traits().Files {
			committed, err := file.Add(nil, nil, program("bin/teamctl"))
			if err != nil {
				t.Fatal(err)
			}
			if merged := roundTrip(t, file, committed); !bytes.Equal(merged, committed) {
				t.Errorf("%s changed:\n%s", file.Path, merged)
			}
		}
	}
}

func TestSettingsThatCannotBeMergedAreRefused(t *testing.T) {
	for text, want := range map[string]string{
		"{\n\"a\": ":                   "line 2",
		`[]`:                           "shape",
		`{"hooks": []}`:                "hooks.SessionStart",
		`{"hooks": {"AfterTool": {}}}`: "hooks.AfterTool",
		`{"mcpServers": null}`:         "mcpServers",
	} {
		_, err := fileOf(t, cli.Gemini, ".gemini/settings.json").Add([]byte(text), nil, program("teamctl"))
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want an error naming %q", text, err, want)
		}
	}
}

func TestGeminisServerIsGivenCredentialsOnlyWhenAsked(t *testing.T) {
	const own = "{\n\t\"theme\": \"dark\"\n}\n"
	file, spawned := cli.For(cli.Gemini).Traits().Files[0], program("teamctl")
	spawned.Credentials = true
	text := []byte(own)
	for i, p := range []cli.Program{program("teamctl"), spawned, spawned, program("teamctl")} {
		var err error
		if text, err = file.Add(text, []byte(own), p); err != nil ||
			strings.Count(string(text), `"SSH_AUTH_SOCK": "$SSH_AUTH_SOCK"`) != min(i, 1) {
			t.Fatalf("%v after step %d:\n%s", err, i, text)
		}
	}
	if stripped, err := file.Strip(text, []byte(own)); err != nil || string(stripped) != own {
		t.Errorf("%v, and left is:\n%s", err, stripped)
	}
}

func TestSettingsOfAnEarlierReleaseOutlastALongCheck(t *testing.T) {
	const earlierTOML = "\n# begin teamctl setup\n[mcp_servers.teamctl]\ncommand = \"teamctl\"\ntool_timeout_sec = 600\n# end teamctl setup\n"
	const earlierJSON = `{"mcpServers": {"teamctl": {"command": "teamctl", "args": ["mcp"]}}}`
	for _, c := range []struct {
		file          cli.File
		earlier, want string
	}{
		{fileOf(t, cli.Codex, ".codex/config.toml"), earlierTOML, "tool_timeout_sec = 86400\n"},
		{fileOf(t, cli.Gemini, ".gemini/settings.json"), earlierJSON, `"timeout": 86400000`},
		{fileOf(t, cli.Claude, ".mcp.json"), earlierJSON, `"timeout": 86400000`},
	} {
		text, err := c.file.Add([]byte(c.earlier), nil, program("teamctl"))
		if err != nil || !strings.Contains(string(text), c.want) {
			t.Errorf("%s has (%v):\n%s", c.file.Path, err, text)
		}
		if left, err := c.file.Strip(text, nil); err != nil || left != nil {
			t.Errorf("%s is left with (%v):\n%s", c.file.Path, err, left)
		}
	}
}
