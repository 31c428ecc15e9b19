package echoback

import (
	"encoding/json"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"teamctl/internal/fail"
)

const (
	readJSON = `{"action":"read","path":"a.go"}`
	doneJSON = `{"action":"done","summary":"Wrote a.go"}`
)

func readable() map[string]string {
	return map[string]string{
		"bare":                   readJSON,
		"fenced":                 "```json\n" + readJSON + "\n```",
		"in an unclosed fence":   "```\n" + readJSON,
		"amid prose":             "First, the file: " + readJSON + " Then I'll see.",
		"with CRLF and a BOM":    "\ufeff{\r\n  \"action\": \"read\",\r\n  \"path\": \"a.go\"\r\n}\r\n",
		"keys in any order":      `{"path":"a.go","action":"read"}`,
		"keys in any case":       `{"Action":"READ","Path":"a.go"}`,
		"with a remark":          `{"thought":"look {first}","action":"read","path":"a.go"}`,
		"as a list of one":       "[" + readJSON + "]",
		"after code":             "func f() { if x { y() } }\n" + readJSON,
		"after an open brace":    "I need the { of it. " + readJSON,
		"after other JSON":       `It returns {"id": 1}. ` + readJSON,
		"after a sketch of JSON": `It returns {"id": ..., "name": ...} for each of them. ` + readJSON,
		"after a draft's end":    "Not " + doneJSON + " yet</think>" + readJSON,
		"after a draft":          "<think>Not " + doneJSON + " yet</think>" + readJSON,
	}
}

func TestRepliesAreReadAsModelsWriteThem(t *testing.T) {
	for name, reply := range readable() {
		if got, err := Parse(reply); err != nil || !got.equals(Action{Verb: Read, Path: "a.go"}) {
			t.Errorf("%s: %+v, %v", name, got, err)
		}
	}
}

func unusable() map[fail.Code][]string {
	return map[fail.Code][]string{
		"no_action":       {"", "Done!", "{}", `{"status":"done"}`, `{"call":` + doneJSON + `}`},
		"several_actions": {readJSON + doneJSON, "[" + readJSON + "," + doneJSON + "]", readJSON + "\nthat is\n```\n" + readJSON + "\n```"},
		"cut_off": {
			`{"action":"write","path":"a","content":"pack`, `{"action":"done","summary":"Wrote it"`, `{"act`,
			doneJSON + ` {"action":`, doneJSON + " {", "[" + doneJSON + ",", `{"all":[` + doneJSON, "<think>" + doneJSON,
		},
		"bad_json": {
			`{'action': 'done', 'summary': 'x'}`, `{action: "done"}`, `{“action”: “done”}`, `{"action":"read","path":"a",}`,
			"{\"action\":\"write\",\"path\":\"a\",\"content\":\"one\ntwo\"}",
			`{"action":"write","path":"a","content":"say ` + doneJSON + `"}`,
			`{"path":"a","content":"say "hi" ` + doneJSON + `","action":"write"}`,
			`an odd {" then ` + readJSON + doneJSON,
			"```json\n{\"action\":\"write\",\"content\":\"cut\n```\n" + doneJSON,
		},
		"unknown_action": {`{"action":"delete","path":"a"}`, `{"action":7}`, `{"action":null}`},
		"missing_field": {
			`{"action":"read"}`, `{"action":"write","path":"a"}`, `{"action":"write","path":"a","content":null}`, `{"action":"bash"}`,
			`{"action":"web_search"}`, `{"action":"relay","to":"bob"}`, `{"action":"plan"}`, `{"action":"done"}`,
		},
		"bad_field": {
			`{"action":"read","path":" "}`, `{"action":"read","path":["a"]}`, `{"action":"read","path":"a\u0000"}`,
			`{"action":"read","path":"a","from_line":-1}`,
			`{"action":"write","path":"a","content":{"a":1}}`, `{"action":"write","path":"a","content":"x","append":true}`,
			`{"action":"bash","command":"rm *","cwd":"build"}`, `{"action":"plan","steps":[]}`, `{"action":"plan","steps":"one"}`,
			`{"action":"read","path":"a","action":"done","summary":"Wrote a"}`,
		},
		"not_text": {"\xff" + readJSON},
	}
}

func TestUnusableRepliesNameTheirFault(t *testing.T) {
	cases := unusable()
	cases["too_large"] = []string{readJSON + strings.Repeat(" ", MaxReplyBytes)}
	for code, replies := range cases {
		for _, reply := range replies {
			if got, err := Parse(reply); fail.Explain(err).Code != code || got.Verb != "" || fail.Explain(err).Hint == "" {
				t.Errorf("%.80q: %+v, %v; want %s", reply, got, err, code)
			}
		}
	}
}

func TestEveryExampleInThePromptIsAnAction(t *testing.T) {
	for _, shape := range forms() {
		if got, err := Parse(shape.example); err != nil || got.Verb != shape.verb {
			t.Errorf("%s: %+v, %v", shape.example, got, err)
		}
	}
}

// A parser that went back over its input would not get through these.
func TestRepliesAtTheLimitAreRefused(t *testing.T) {
	for _, unit := range []string{"{", `{"`, `{"a":`, "{ ", `{"a":1}`, `{'`} {
		if got, err := Parse(strings.Repeat(unit, MaxReplyBytes/len(unit))); err == nil {
			t.Errorf("%q repeated gave %+v", unit, got)
		}
	}
}

// checkWrite holds the parser to its promises for one file's content.
func checkWrite(t interface{ Fatalf(string, ...any) }, content string, cut int) {
	want := Action{Verb: Write, Path: "a", Content: content}
	quoted, _ := json.Marshal(content)
	object := `{"action":"write","path":"a","content":` + string(quoted) + "}"
	if got, err := Parse("Here {it} is:\n```json\n" + object + "\n```\nMore?"); err != nil || !got.equals(want) {
		t.Fatalf("content %q came back as %+v, %v", content, got, err)
	}
	head := object[:1+cut%(len(object)-1)]
	for _, reply := range []string{head, doneJSON + "\n" + head, object + doneJSON} {
		if got, err := Parse(reply); err == nil {
			t.Fatalf("%q ran as %+v", reply, got)
		}
	}
}

func TestContentSurvivesAndNoPartOfAnActionRuns(t *testing.T) {
	pieces := rapid.SampledFrom([]string{"```", "```json\n", "{", "}", `"`, `\`, "\n", "\r\n", "é", "<think>", doneJSON, "x"})
	rapid.Check(t, func(t *rapid.T) {
		checkWrite(t, strings.Join(rapid.SliceOf(pieces).Draw(t, "content"), ""), rapid.IntRange(0, 1000).Draw(t, "cut"))
	})
}

func FuzzParse(f *testing.F) {
	for _, reply := range readable() {
		f.Add(reply, uint16(9))
	}
	for _, replies := range unusable() {
		for _, reply := range replies {
			f.Add(reply, uint16(45))
		}
	}
	f.Fuzz(func(t *testing.T, reply string, cut uint16) {
		if len(reply) > MaxReplyBytes/8 {
			t.Skip("it might not fit in a reply once it is quoted")
		}
		checkWrite(t, strings.ToValidUTF8(reply, "?"), int(cut))
		got, err := Parse(reply)
		if err != nil {
			if got.Verb != "" || fail.Explain(err).Class != fail.BadInput {
				t.Fatalf("%+v came with %v", got, err)
			}
			return
		}
		// The transcript stores an action as JSON, and must know it again.
		var stored Action
		data, _ := json.Marshal(got)
		if json.Unmarshal(data, &stored) != nil || !stored.equals(got) {
			t.Fatalf("%+v is stored as %s", got, data)
		}
		if second, err := Parse(reply + "\n" + doneJSON); err == nil {
			t.Fatalf("with a second action, %+v ran", second)
		}
	})
}
