//go:build unix

package released

import (
	"encoding/json"
	"os"
	"os/exec"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"teamctl/internal/testing/clitest"
	"teamctl/internal/testing/gittest"
)

// addValue adds the kind of a JSON value and of all that is in it.
func (s surface) addValue(step, path string, value gjson.Result) surface {
	switch {
	case value.IsArray():
		s.add(step, "%s array", path)
		for _, item := range value.Array() {
			s.addValue(step, path+"[]", item)
		}
	case value.IsObject():
		s.add(step, "%s object", path)
		for name, field := range value.Map() {
			s.addValue(step, path+"."+name, field)
		}
	case value.IsBool():
		s.add(step, "%s boolean", path)
	default:
		s.add(step, "%s %s", path, strings.ToLower(value.Type.String()))
	}
	return s
}

// The tour shows which document each command and tool answers with, which the
// types alone do not tell.
func TestAnswersKeepTheirFields(t *testing.T) {
	t.Parallel()
	lead, now := gittest.Repo(t), surface{}
	servers := map[string]*sdk.ClientSession{}
	for line := range strings.Lines(string(must(os.ReadFile("../../testdata/released/tour.txt")))) {
		step := strings.TrimSpace(line)
		who, command, found := strings.Cut(step, ": ")
		if !found || step[0] == '#' {
			continue
		}
		dir := lead
		if who != "lead" {
			dir = clitest.Worktree(lead, who)
		}
		var answer string
		if call, isTool := strings.CutPrefix(command, "call "); isTool {
			if servers[who] == nil {
				servers[who] = connect(t, dir)
			}
			tool, arguments, _ := strings.Cut(call, " ")
			result, err := servers[who].CallTool(t.Context(), &sdk.CallToolParams{Name: tool, Arguments: json.RawMessage(arguments)})
			if err != nil {
				t.Fatalf("%s: %v", step, err)
			}
			answer = result.Content[0].(*sdk.TextContent).Text
			if result.IsError {
				t.Fatalf("%s: %s", step, answer)
			}
		} else {
			command, fails := strings.CutPrefix(command, "! ")
			shell := exec.Command("sh", "-ec", command)
			shell.Dir = dir
			r := clitest.Finish(shell)
			if (r.Code != 0) != fails {
				t.Fatalf("%s: exit %d\n%s%s", step, r.Code, r.Stdout, r.Stderr)
			}
			answer = r.Stdout
			if fails {
				answer = r.Stderr
				now.add(step, "exits %d with %s", r.Code, gjson.Get(answer, "code"))
			}
		}
		if gjson.Valid(answer) {
			now.addValue(step, "$", gjson.Parse(answer))
		}
	}
	keeps(t, "answers.txt", now)
}

func TestChangedAnswersAreNoticed(t *testing.T) {
	t.Parallel()
	answer := func(text string) surface { return surface{}.addValue("list", "$", gjson.Parse(text)) }
	before := answer(`[{"id": 1}, {"after": []}]`)
	wantBreaks(t, before.breaks(answer(`[{"id": 2, "after": [1], "added": true}]`)))
	wantBreaks(t, before.breaks(answer(`[{"id": "1", "after": null}]`)), "list: lost $[].id number", "list: lost $[].after array")
}
