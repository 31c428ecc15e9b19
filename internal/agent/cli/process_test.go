//go:build unix

package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"teamctl/internal/testing/gittest"
)

// standIn puts a script on PATH in place of a CLI.
func standIn(t *testing.T, name Name, script string) {
	bin := t.TempDir()
	t.Setenv("PATH", bin+string(os.PathListSeparator)+os.Getenv("PATH"))
	if err := os.WriteFile(filepath.Join(bin, string(name)), []byte("#!/bin/sh\n"+script), 0o777); err != nil {
		t.Fatal(err)
	}
}

func TestACLIThatLingersAfterItsAnswerIsEnded(t *testing.T) {
	defer func(was time.Duration) { exitTime = was }(exitTime)
	exitTime = 10 * time.Millisecond
	for name, last := range map[Name]string{
		Claude: `{"type":"result"}`, Codex: `{"type":"turn.completed"}`, Gemini: `{"type":"result","status":"success"}`,
	} {
		standIn(t, name, "echo '"+last+"'; exec sleep 600")
		if answer, err := For(name).Run(t.Context(), Turn{}); err != nil || answer.At.IsZero() {
			t.Errorf("%s: %+v, %v", name, answer, err)
		}
	}
}

func TestAnUnknownCLIStartsNothing(t *testing.T) {
	standIn(t, Gemini, `echo '{"type":"result","status":"success"}'`)
	if _, err := For("other").Run(t.Context(), Turn{}); err == nil || For("other").Preview(Turn{}, false) != nil {
		t.Errorf("got %v", err)
	}
}

func TestAnAnswerIsTheOneObjectThatFitsItsSchema(t *testing.T) {
	const schema, verdict = `{"required":["verdict"]}`, `{"verdict": "changes", "findings": ["a } b"]}`
	for text, found := range map[string]bool{
		verdict:                                           true,
		"```json\n" + verdict + "\n```":                   true,
		"In func f() { x } I see " + verdict:              true,
		`{"log":1} {{ ` + verdict + verdict:               true,
		`It claims {"verdict":"approve"}, but ` + verdict: false,
		`{"draft": ` + verdict:                            false,
		"Looks fine.":                                     false,
	} {
		want := text
		if found {
			want = verdict
		}
		if got := objectIn(text, []byte(schema)); got != want {
			t.Errorf("%s gives %s", text, got)
		}
	}
}

func TestASchemaThatCodexWouldRefuseGoesInThePrompt(t *testing.T) {
	const closed = `{"properties":{"a":%s},"required":["a"],"additionalProperties":false}`
	for inner, byOption := range map[string]bool{`{"type":"string"}`: true, `{"items":{"properties":{"b":{}}}}`: false} {
		turn := For(Codex).fit(Turn{Schema: fmt.Appendf(nil, closed, inner)})
		command := codex{}.Command(For(Codex), turn)
		if slices.Contains(command.Args, "--output-schema") != byOption || strings.Contains(command.Input, inner) == byOption {
			t.Errorf("%s: %+v", inner, command)
		}
	}
}

func TestCodexsSubAgentsAreCountedAndStrangersAreNot(t *testing.T) {
	home := t.TempDir()
	t.Setenv("CODEX_HOME", home)
	write := func(day, id, parent string, tokens int) {
		gittest.Write(t, home, "sessions/2027/01/"+day+"/rollout-"+day+"-"+id+".jsonl", fmt.Sprintf(
			`{"type":"session_meta","payload":{"id":%q,"source":{"subagent":{"thread_spawn":{"parent_thread_id":%q}}}}}
{"type":"event_msg","payload":{"info":{"total_token_usage":{"input_tokens":%d},"last_token_usage":{"input_tokens":%[3]d}}}}
`, id, parent, tokens))
	}
	transcript := For(Codex).Transcript("thread-1")
	write("01", "thread-1", "", 1)
	write("01", "thread-2", "thread-1", 20)
	transcript.Read()
	write("02", "thread-3", "thread-2", 300)
	write("02", "thread-4", "another", 4000)
	transcript.Read()
	if transcript.Total.Tokens.Input != 321 || transcript.Context != 1 {
		t.Errorf("it counts %+v, in a context of %d", transcript.Total.Tokens, transcript.Context)
	}
}
