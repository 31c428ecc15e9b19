//go:build unix

package cli

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	sdk "github.com/coder/acp-go-sdk"
	"github.com/tidwall/gjson"

	"teamctl/internal/fail"
	"teamctl/internal/usage"
)

func init() {
	if len(os.Args) > 2 && os.Args[1] == "play" {
		play(os.Args[2:])
		os.Exit(0)
	}
}

// play is an agent that follows a script: "< TEXT" reads a message that must hold
// TEXT, "= FIELDS" answers the last request, "N* LINE" prints a line N times, and
// anything else is printed once.
func play(script []string) {
	in, id := bufio.NewReader(os.Stdin), ""
	for _, step := range script {
		verb, text, _ := strings.Cut(step, " ")
		var times int
		if _, err := fmt.Sscanf(verb, "%d*", &times); err == nil {
			fmt.Print(strings.Repeat(text+"\n", times))
			continue
		}
		switch verb {
		case "<":
			line, _ := in.ReadString('\n')
			if !strings.Contains(line, text) {
				fmt.Fprintf(os.Stderr, "wanted %s in %s", text, line)
				os.Exit(1)
			}
			if gjson.Get(line, "method").Exists() && gjson.Get(line, "id").Exists() {
				id = gjson.Get(line, "id").Raw
			}
		case "=":
			fmt.Printf(`{"jsonrpc":"2.0","id":%s,%s}`+"\n", id, text)
		default:
			fmt.Println(step)
		}
	}
	_, _ = in.ReadString(0)
}

var (
	hello    = []string{"< initialize", `= "result":{"protocolVersion":1,"agentCapabilities":{"loadSession":true}}`}
	prompted = slices.Concat(hello, []string{`< "args":["mcp"`, `= "result":{"sessionId":"s1"}`, "< Begin"})
)

const ended = `= "result":{"stopReason":"end_turn"}`

func update(fields string) string {
	return `{"jsonrpc":"2.0","method":"session/update","params":{"sessionId":"s1","update":{` + fields + `}}}`
}

func says(text string) string {
	return update(`"sessionUpdate":"agent_message_chunk","content":{"type":"text","text":"` + text + `"}`)
}

func asks(call string) string {
	return `{"jsonrpc":"2.0","id":"q","method":"session/request_permission","params":{"sessionId":"s1","toolCall":{"toolCallId":"c1"` + call +
		`},"options":[{"optionId":"ever","name":"","kind":"allow_always"},{"optionId":"yes","name":"","kind":"allow_once"},{"optionId":"no","name":"","kind":"reject_once"}]}}`
}

// holdsAPI lets the agent change the folder api.
func holdsAPI(_ context.Context, paths []string) error {
	for _, path := range paths {
		if filepath.Base(filepath.Dir(path)) != "api" {
			return fail.FilesHeld.Errorf("%s is held by bob", filepath.Base(path)).Hintf("ask him")
		}
	}
	return nil
}

type stage struct {
	Turn
	mu     sync.Mutex
	logged []Step
	onStep func()
}

func newStage(t *testing.T) *stage {
	t.Parallel()
	s := &stage{Turn: Turn{Dir: t.TempDir(), Prompt: "Begin", Rights: Teammate, Program: "/bin/teamctl", CheckEdits: holdsAPI}, onStep: func() {}}
	s.Log = EachLine(func(line []byte) {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.logged = append(s.logged, Steps(line)...)
		s.onStep()
	})
	return s
}

func (s *stage) run(ctx context.Context, opening []string, script ...string) (Answer, error) {
	self, _ := os.Executable()
	agent := Agent{Name: "any", ACP: slices.Concat([]string{self, "play"}, opening, script)}
	return agent.Run(ctx, s.Turn)
}

func TestALongConversationIsResumedAndOnlyTheNewTurnLogged(t *testing.T) {
	s := newStage(t)
	s.Session, s.Model = "s1", "small"
	answer, err := s.run(t.Context(), hello, "a banner", "< session/load", "5000* "+says("old"),
		`= "result":{"configOptions":[{"type":"select","id":"m","name":"","category":"model","currentValue":"big","options":[]}]}`,
		`< "value":"small"`, `= "result":{"configOptions":[]}`, "< Begin",
		update(`"sessionUpdate":"tool_call","toolCallId":"c1","title":"ls"`),
		update(`"sessionUpdate":"tool_call_update","toolCallId":"c1","status":"completed","content":[{"type":"content","content":{"type":"text","text":"api"}}]`),
		update(`"sessionUpdate":"of_a_later_version"`), says("All "), says("done."),
		update(`"sessionUpdate":"usage_update","used":1,"size":2,"cost":{"amount":0.25,"currency":"USD"}`),
		`= "result":{"stopReason":"end_turn","usage":{"inputTokens":100,"cachedReadTokens":30,"outputTokens":7,"totalTokens":107}}`)
	want := Answer{Text: "All done.", Session: "s1",
		Usage: usage.Report{Tokens: usage.Tokens{Input: 70, CacheRead: 30, Output: 7}, CostUSD: 0.25, Series: "s1", TurnTokens: true}}
	if err != nil || answer.At.IsZero() || answer.Context != 1 || answer.Text != want.Text ||
		answer.Session != want.Session || answer.Usage != want.Usage {
		t.Errorf("%+v, %v", answer, err)
	}
	if got := fmt.Sprint(s.logged); got != "[{output a banner false} {tool ls false} {result api false} {said All done. false}]" {
		t.Errorf("the log has %.300s", got)
	}
}

func TestAReadOnlyTurnMayReadAndNothingElse(t *testing.T) {
	s := newStage(t)
	s.Rights = ReadOnly
	_, err := s.run(t.Context(), hello, `< "mcpServers":[]`, `= "result":{"sessionId":"s1"}`, "< Begin",
		asks(`,"kind":"read","locations":[{"path":"api/a"}]`), `< "yes"`,
		asks(`,"kind":"edit","locations":[{"path":"api/a"}]`), `< "no"`,
		`{"jsonrpc":"2.0","id":"w","method":"fs/write_text_file","params":{"sessionId":"s1","path":"api/a","content":"x"}}`, "< only read",
		ended, "< only read", ended)
	if written, _ := os.ReadDir(s.Dir); err != nil || len(written) > 0 {
		t.Errorf("it wrote %v: %v", written, err)
	}
}

func TestAConversationThatIsGoneIsReplaced(t *testing.T) {
	s := newStage(t)
	s.Session = "s0"
	answer, err := s.run(t.Context(), hello, "< session/load", `= "error":{"code":-32002,"message":"Resource not found"}`,
		"< session/new", `= "result":{"sessionId":"s1"}`, "< Begin", ended)
	if err != nil || answer.Session != "s1" {
		t.Errorf("%+v, %v", answer, err)
	}
}

func TestAnAgentThatCannotResumeKeepsNoConversation(t *testing.T) {
	s := newStage(t)
	answer, err := s.run(t.Context(), []string{"< initialize", `= "result":{"protocolVersion":1}`}, "< session/new",
		`= "result":{"sessionId":"s1"}`, "< Begin", ended)
	if err != nil || answer.Session != "" {
		t.Errorf("%+v, %v", answer, err)
	}
}

func TestARefusalIsExplainedAndAWriteIsChecked(t *testing.T) {
	s := newStage(t)
	write := func(path string) string {
		return `{"jsonrpc":"2.0","id":"w","method":"fs/write_text_file","params":{"sessionId":"s1","content":"text","path":"` +
			s.Dir + path + `"}}`
	}
	_, err := s.run(t.Context(), prompted,
		update(`"sessionUpdate":"tool_call","toolCallId":"c1","title":"Edit","kind":"edit","locations":[{"path":"api/a"}]`), asks(""), `< "yes"`,
		asks(`,"locations":[{"path":"web/w"}]`), `< "no"`,
		write("/web/w"), "< w is held by bob; ask him", write("/api/a"), `< "result"`,
		ended, "< Edit: w is held by bob; ask him", ended)
	written, _ := filepath.Glob(s.Dir + "/*/*")
	if err != nil || !slices.Equal(written, []string{s.Dir + "/api/a"}) {
		t.Errorf("%v, and written were %v", err, written)
	}
}

func TestACancelledTurnIsToldAndCounted(t *testing.T) {
	for name, script := range map[string][]string{
		"it listens": {"< session/cancel", `= "result":{"stopReason":"cancelled","usage":{"inputTokens":5,"outputTokens":0,"totalTokens":5}}`},
		"it is deaf": nil,
	} {
		t.Run(name, func(t *testing.T) {
			s := newStage(t)
			ctx, cancel := context.WithCancel(t.Context())
			s.onStep = cancel
			answer, err := s.run(ctx, append(slices.Clone(prompted), "working"), script...)
			if !errors.Is(err, context.Canceled) || answer.Session != "s1" || (answer.Usage.Tokens.Input == 5) != (script != nil) {
				t.Errorf("%+v, %v", answer, err)
			}
		})
	}
}

func TestAFailureIsASetbackOrNamesItsCause(t *testing.T) {
	for step, want := range map[string]string{
		`= "error":{"code":429,"message":"Try later"}`:                                         "limited",
		`= "error":{"code":-32603,"message":"Internal error","data":{"details":"Overloaded"}}`: "outage",
		`= "error":{"code":-32000,"message":"Who are you?"}`:                                   "signed_out",
		`= "error":{"code":-32603,"message":"Internal error","data":"a bug"}`:                  "any: Internal error: a bug",
		`= "result":{"stopReason":"max_tokens"}`:                                               string(NewConversation),
	} {
		t.Run(want, func(t *testing.T) {
			_, err := newStage(t).run(t.Context(), prompted, step)
			got := fmt.Sprint(err)
			if setback, ok := errors.AsType[*Setback](err); ok {
				got = string(setback.Cause)
			}
			if got != want {
				t.Errorf("it is %q", got)
			}
		})
	}
}

func TestAProgramThatIsNoAgentIsNamed(t *testing.T) {
	t.Parallel()
	for script, want := range map[string]string{
		"echo usage":                        "agents.any.acp does not serve the Agent Client Protocol",
		"echo no such flag >&2; exit 2":     "exit status 2: no such flag",
		"echo 'API Error: 429' >&2; exit 1": "any: API Error: 429",
		`printf '{"jsonrpc":"2.0","id":1,"result":"%05000000d"}\n' 0; cat`: "over 4 MiB",
	} {
		_, err := Agent{Name: "any", ACP: []string{"sh", "-c", script}}.Run(t.Context(), Turn{})
		if !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: %v", script, err)
		}
	}
}

func TestPermissionFollowsOwnershipAndConsent(t *testing.T) {
	s := newStage(t)
	s.Consent.Checks = []string{"go vet ./... && make test", "PORT=$TEAMCTL_PORT npm test"}
	if err := os.Symlink(t.TempDir(), s.Dir+"/link"); err != nil {
		t.Fatal(err)
	}
	for fields, allowed := range map[string]bool{
		`"kind":"edit","locations":[{"path":"` + s.Dir + `/api/a"}]`:                                           true,
		`"kind":"edit","rawInput":{"file_path":"api/a"}`:                                                       true,
		`"kind":"delete","locations":[{"path":"web/w"}]`:                                                       false,
		`"kind":"move","locations":[{"path":"api/a"},{"path":"web/a"}]`:                                        false,
		`"kind":"edit","locations":[{"path":"api/a"}],"content":[{"type":"diff","path":"web/w","newText":""}]`: false,
		`"kind":"edit","title":"api/a"`:                                                                        false,
		`"kind":"edit","locations":[{"path":"/elsewhere/api/a"}]`:                                              false,
		`"kind":"edit","locations":[{"path":"link/api/a"}]`:                                                    false,
		`"kind":"edit","locations":[{"path":"link/../api/a"}]`:                                                 false,
		`"kind":"read","locations":[{"path":"web/w"}]`:                                                         true,
		`"kind":"read","locations":[{"path":"/elsewhere"}]`:                                                    false,
		`"kind":"fetch","title":"git status"`:                                                                  false,
		`"kind":"execute","title":"git add -A && git commit -m 'a; b'"`:                                        true,
		`"kind":"execute","rawInput":{"command":["/bin/bash","-lc","make test | git status"]}`:                 true,
		`"kind":"execute","rawInput":{"command":["git","merge","a b"]}`:                                        true,
		`"kind":"execute","rawInput":{"command":"PORT=$TEAMCTL_PORT npm test"}`:                                true,
		`"kind":"execute","rawInput":{"command":["./bash","-c","git status"]}`:                                 false,
		`"kind":"execute","title":"git status","rawInput":{"command":"make clean"}`:                            false,
		`"kind":"execute","title":"git status","rawInput":{"code":"1"}`:                                        false,
		`"kind":"execute","rawInput":{"command":"git status","cwd":"/elsewhere"}`:                              false,
		`"kind":"execute","title":"git status; git reset --hard"`:                                              false,
		`"kind":"execute","title":"git log >notes"`:                                                            false,
		`"kind":"execute","title":"teamctl_x; make clean"`:                                                     false,
		`"kind":"execute"`: false,
		`"kind":"other","title":"mcp__teamctl__claim"`:                                 true,
		`"title":"teamctl_claim"`:                                                      true,
		`"title":"mcp__other__claim"`:                                                  false,
		`"kind":"read","_meta":{"gemini-cli":{"mcp":{"server_name":"teamctl"}}}`:       true,
		`"title":"teamctl_claim","_meta":{"gemini-cli":{"mcp":{"server_name":"web"}}}`: false,
	} {
		var reported sdk.ToolCallUpdate
		if err := json.Unmarshal([]byte(`{"toolCallId":"c1",`+fields+`}`), &reported); err != nil {
			t.Fatal(err)
		}
		var call toolCall
		call.take(reported)
		judge := &acpTurn{Turn: s.Turn}
		if err := judge.judge(t.Context(), call); (err == nil) != allowed {
			t.Errorf("%s: %v", fields, err)
		}
		judge.Rights = OwnSettings
		if judge.judge(t.Context(), call) == nil {
			t.Errorf("%s is allowed without --allow", fields)
		}
	}
}
