package released

import (
	"encoding/json"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"teamctl/internal/testing/clitest"
)

func connect(t *testing.T, dir string) *sdk.ClientSession {
	t.Helper()
	client := sdk.NewClient(&sdk.Implementation{Name: "test"}, nil)
	session, err := client.Connect(t.Context(), &sdk.CommandTransport{Command: clitest.Command(dir, "mcp")}, nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = session.Close() })
	return session
}

// addSchema adds what a JSON Schema accepts at path, and what it demands.
func (s surface) addSchema(tool, path string, schema gjson.Result) surface {
	for _, kind := range schema.Get("type").Array() {
		s.add(tool, "%s %s", path, kind)
	}
	for _, value := range schema.Get("enum").Array() {
		s.add(tool, "%s may be %s", path, value.Raw)
	}
	if value := schema.Get("default"); value.Exists() {
		s.add(tool, "%s is by default %s", path, value.Raw)
	}
	for _, name := range schema.Get("required").Array() {
		s.add(tool, demand+"%s.%s", path, name)
	}
	for name, property := range schema.Get("properties").Map() {
		s.addSchema(tool, path+"."+name, property)
	}
	for keyword, step := range map[string]string{"items": "[]", "additionalProperties": ".*"} {
		if inner := schema.Get(keyword); inner.IsObject() {
			s.addSchema(tool, path+step, inner)
		}
	}
	return s
}

func TestToolsAndTheirArgumentsStay(t *testing.T) {
	t.Parallel()
	lead, now := clitest.Team(t, "alice", "tess:tester", "rita:reviewer"), surface{}
	for role, dir := range map[string]string{
		"lead": lead, "implementer": clitest.Worktree(lead, "alice"), "tester": clitest.Worktree(lead, "tess"),
		"reviewer": clitest.Worktree(lead, "rita"),
	} {
		for tool, err := range connect(t, dir).Tools(t.Context(), nil) {
			if err != nil {
				t.Fatal(err)
			}
			name := role + " " + tool.Name
			now.addSchema(name, "$", gjson.ParseBytes(must(json.Marshal(tool.InputSchema))))
			if tool.Annotations != nil && tool.Annotations.ReadOnlyHint {
				now.add(name, "only reads")
			}
		}
	}
	keeps(t, "tools.txt", now)
}

func TestChangedArgumentsAreNoticed(t *testing.T) {
	t.Parallel()
	tool := func(schema string) surface { return surface{}.addSchema("send", "$", gjson.Parse(schema)) }
	before := tool(`{"properties": {"to": {"items": {"type": "string"}}, "key": {"type": "string"}}, "required": ["to"]}`)
	wantBreaks(t, before.breaks(tool(`{"properties": {"to": {"items": {"type": ["string", "integer"]}}, "key": {"type": "string"}, "cc": {"type": "string"}}}`)))
	wantBreaks(t, before.breaks(tool(`{"properties": {"to": {"items": {"type": "integer"}}, "key": {"type": "string"}}, "required": ["key"]}`)),
		"send: lost $.to[] string", "send: now needs $.key")
}
