//go:build unix

package e2e

import (
	"bufio"
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"teamctl/internal/agent/cli"
	"teamctl/internal/testing/clitest"
)

// rawMCP starts a server, and returns a function that sends it text and reads one answer.
func rawMCP(t *testing.T, dir, version string) func(text string) gjson.Result {
	t.Helper()
	cmd := clitest.Command(dir, "mcp")
	in, _ := cmd.StdinPipe()
	out, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	stuck := time.AfterFunc(time.Minute, func() { _ = cmd.Process.Kill() })
	t.Cleanup(func() { _, _, _ = in.Close(), cmd.Wait(), stuck.Stop() })
	answers := bufio.NewReader(out)
	ask := func(text string) gjson.Result {
		t.Helper()
		_, _ = io.WriteString(in, text+"\n")
		answer, err := answers.ReadString('\n')
		if err != nil {
			t.Fatalf("the server ended at %.80q: %v", text, err)
		}
		return gjson.Parse(answer)
	}
	ask(`{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"` +
		version + `","capabilities":{},"clientInfo":{"name":"t","version":"1"}}}`)
	return ask
}

func TestMCPAnswersABadLineAndGoesOn(t *testing.T) {
	t.Parallel()
	dir := clitest.Team(t, "alice")
	ping := func(id int) string { return fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":"ping"}`, id) }
	const notice = `{"jsonrpc":"2.0","method":"notifications/roots/list_changed"}`
	ask := rawMCP(t, dir, "2025-06-18")
	for _, c := range [][2]string{ // a line, and the answer's ID and error code
		{"hello", "[null,-32700]"},
		{"\xff\x00", "[null,-32700]"},
		{`{"jsonrpc":"2.0","id":1,`, "[null,-32700]"},
		{ping(1) + ping(2), "[null,-32700]"},
		{"null", "[null,-32600]"},
		{`"ping"`, "[null,-32600]"},
		{`{"id":3,"method":"ping"}`, "[3,-32600]"},
		{`{"jsonrpc":"2.0","id":"x"}`, `["x",-32600]`},
		{`{"jsonrpc":"2.0","id":4,"method":7}`, "[4,-32600]"},
		{`{"jsonrpc":"2.0","id":{},"method":"ping"}`, "[null,-32600]"},
		{"[]", "[null,-32600]"},
		{"[" + ping(5) + "]", "[null,-32600]"},
		{`{"jsonrpc":"2.0","id":6,"method":"ping","params":{"x":"` + strings.Repeat("x", 17<<20) + `"}}`, "[6,-32600]"},
		{`{"jsonrpc":"2.0","id":7,"method":"nothing"}`, "[7,-32601]"},
		{`{"jsonrpc":"2.0","id":8,"method":"tools/call","params":null}`, "[8,-32600]"},
		{`{"jsonrpc":"2.0","id":9,"method":"tools/call","params":{"name":"status","arguments":null}}`, "[9]"},
		{`{"jsonrpc":"2.0","id":null,"error":{"code":-32700,"message":"what?"}}` + "\n" + ping(10), "[10]"},
		{"\n \r\n\ufeff" + ping(11) + " \r", "[11]"},
	} {
		if answer := ask(c[0]); answer.Get("[id,error.code]").Raw != c[1] {
			t.Errorf("%.80q is answered by %s, not with %s", c[0], answer.Raw, c[1])
		}
	}

	ask = rawMCP(t, dir, "2025-03-26")
	if answer := ask("[" + strings.Join([]string{notice, ping(1), notice, ping(2)}, ",") + "]"); answer.Get("#.id").Raw != "[1,2]" {
		t.Errorf("a batch is answered by %s", answer.Raw)
	}
	for _, batch := range []string{"[]", "[1]", "[" + ping(3) + "," + ping(3) + "]", "[" + ping(1) + "]"} {
		if answer := ask(batch); answer.Get("error.code").Int() != -32600 {
			t.Errorf("%s is answered by %s", batch, answer.Raw)
		}
	}
}

func TestMCPTakesAnIDAsANumberOrAString(t *testing.T) {
	t.Parallel()
	dir := clitest.Team(t, "alice")
	lead, alice := connectMCP(t, dir), connectMCP(t, clitest.Worktree(dir, "alice"))
	lead.call("task_add", toolArgs{"subject": "API", "plan": true})
	lead.call("task_add", toolArgs{"subject": "Web"})
	lead.call("task_add", toolArgs{"subject": "Tests", "after": []any{"1", 2}}, `"after":[1,2]`)
	lead.call("show", toolArgs{"id": 2}, `"subject":"Web"`)
	lead.call("task_assign", toolArgs{"id": "#1", "to": "alice"}, `"owner":"alice"`)
	alice.refused("claim", toolArgs{"id": "first"}, "bad_task_id")
	alice.call("claim", toolArgs{"id": "1"}, `"awaits_plan":true`)
	alice.call("plan_submit", toolArgs{"plan": "List users"})
	lead.refused("approve", toolArgs{"id": 1}, "unknown_request", "open: plan-1")
	lead.call("task_cancel", toolArgs{"id": "3"}, "cancelled")
}

func TestMCPEchoToolsCapMailAndLoseNone(t *testing.T) {
	t.Parallel()
	dir := clitest.Team(t, "alice")
	lead := connectMCP(t, dir)
	lead.call("task_add", toolArgs{"subject": "API"})
	const size = cli.ContextLimit
	for _, body := range []string{strings.Repeat("§", size/3), strings.Repeat("¤", size), strings.Repeat("¶", size/3)} {
		lead.call("send", toolArgs{"to": "alice", "body": body})
	}
	var all strings.Builder
	text := lead.call("echo_prompt", toolArgs{"name": "alice"})
	for steps := 0; strings.Contains(text, "Mail for you") && steps < 10; steps++ {
		if _, mail, _ := strings.Cut(text, "Mail for you"); len(mail) > size {
			t.Fatalf("one result has %d bytes of mail", len(mail))
		}
		all.WriteString(text)
		text = lead.call("echo_step", toolArgs{"name": "alice", "reply": `{"action":"read","path":"."}`})
	}
	for c, want := range map[string]int{"§": size / 3, "¤": size, "¶": size / 3} {
		if got := strings.Count(all.String(), c); got != want {
			t.Errorf("%s was shown %d times, not %d", c, got, want)
		}
	}
}
