package teamfile

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"teamctl/internal/team/clone"
	"teamctl/internal/team/flow"
	"teamctl/internal/team/lifecycle"
	"teamctl/internal/team/state"
	"teamctl/internal/team/template"
	"teamctl/internal/words"
	"teamctl/ownership"
)

func patterns(specs []string) (ownership.Set, error) { return ownership.Parse(specs, nil) }

// folder writes files, given as name and text in turn, and returns where.
func folder(t testing.TB, files ...string) string {
	t.Helper()
	dir := t.TempDir()
	for i := 0; i < len(files); i += 2 {
		if err := clone.WriteFile(filepath.Join(dir, files[i]), []byte(files[i+1])); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func readText(t testing.TB, text string) (*File, error) {
	return Read(filepath.Join(folder(t, "team.toml", text), "team.toml"), patterns)
}

func sample(t testing.TB) string {
	text, err := os.ReadFile("testdata/team.toml")
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestSampleGivesOneTeamHoweverItIsSaved(t *testing.T) {
	policy := state.DefaultPolicy()
	policy.Shared, policy.Unowned, policy.EscalateAfter, policy.BroadcastsPerHour = ownership.Set{"go.sum", "gen/**"},
		state.UnownedAllow, 5*time.Minute, 2
	want := &File{
		Agents: map[state.MemberName]string{"ada": "claude", "alice": "codex"},
		Stated: []string{"shared", "unowned", "escalate_after", "broadcasts_per_hour"},
		Spec: lifecycle.Spec{
			Name: "shop", Lead: "ada", Base: "main", Policy: &policy,
			Members: []lifecycle.MemberSpec{
				{Name: "alice", Type: "implementer", Branch: "feature/api"},
				{Name: "tess", Type: "tester", Owns: []string{"tests/*"}},
				{Name: "rita", Type: "implementer", ReadOnly: true},
			},
			Tasks: []flow.TaskSpec{
				{Subject: "Build the café API", Description: "List and create users.\nFile ownership: src/api/*\n", Plan: true, Assign: "alice"},
				{Subject: "Test the API", After: []state.TaskID{1}, For: "tester"},
			},
			Templates: []template.Template{{Name: "deploy", Title: "Deploy", Own: true, Fields: []template.Field{
				{Key: "service", Label: "Service", Choices: []string{}},
				{Key: "stage", Label: "Stage", Choices: []string{"staging", "production"}},
				{Key: "notes", Label: "Notes", Optional: true},
			}}},
		},
	}
	text := sample(t)
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	for name, saved := range map[string]string{
		"plain":      text,
		"Notepad":    "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n"),
		"PowerShell": utf16,
		"typed": strings.NewReplacer("read_only", "Read-Only", `"alice"`, `"@Alice"`, `["tests/*"]`, `"tests/*"`,
			`["api"]`, "1", "[policy]", "[Policy]").Replace(text),
		"named tables": strings.NewReplacer("[[members]]\nname = \"alice\"", "[members.alice]",
			"[[members]]\nname = \"tess\"", "[members.tess]", "[[members]]\nname = \"rita\"", "[members.rita]").Replace(text),
	} {
		if got, err := readText(t, saved); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: %v\n got %+v\nwant %+v", name, err, got, want)
		}
	}
}

// Each line that is at fault says so in its comment.
const faulty = `name = "my shop" # cannot be a team name
colour = "red" # unknown key "colour" in the team; the keys are base,
base = "a..b" # cannot be a branch
[policy]
unowned = "maybe" # must be one of: refuse, allow
escalate_after = "soon" # cannot set escalate_after
stale_afer = "1m" # did you mean stale_after?
approvals = "human"
[[members]]
name = "alice"
owns = ["src/*",
  "../other/*"] # ".." is not allowed
read_only = "yes" # must be true or false
[[members]]
name = "Alice" # already taken at
agent = "sh -c evil" # never a command
[[members]] # has no name
[[members]]
name = "team-lead" # is the lead
owns = "**/*.go"
[[members]]
name = "rita"
read_only = true
[[members]]
name = "tess"
owns = "tests/*" # would both hold tests/x.go
[[tasks]] # has no subject
id = "a"
after = "b"
[[tasks]]
id = "b"
subject = "Second"
after = ["a", # would wait for each other: a → b → a
  9] # after names "9"
assign = "bob" # not a member
[[tasks]]
id = "B" # the id b is already taken
subject = "Third"
description = "File ownership: /etc/passwd" # absolute path
assign = "rita" # is read-only
[[tasks]]
subject = "Tab\there" # no control codes
for = "designer" # no member has the type
[templates.review] # built-in template
fields = "a"
`

func TestEveryFaultIsReportedAtOnceWithItsLine(t *testing.T) {
	_, err := readText(t, faulty)
	if err == nil {
		t.Fatal("it was accepted")
	}
	reported, wanted := strings.Split(err.Error(), "\n")[1:], 0
	for i, line := range strings.Split(faulty, "\n") {
		_, want, atFault := strings.Cut(line, " # ")
		if !atFault {
			continue
		}
		if wanted < len(reported) && (!strings.Contains(reported[wanted], fmt.Sprintf("team.toml:%d: ", i+1)) ||
			!strings.Contains(reported[wanted], want)) {
			t.Errorf("line %d: got %q, want %q", i+1, reported[wanted], want)
		}
		wanted++
	}
	if len(reported) != wanted {
		t.Errorf("%d faults, want %d: %v", len(reported), wanted, err)
	}
}

func TestFilesThatAreNoTeamNameTheCause(t *testing.T) {
	for text, want := range map[string]string{
		"":                                    "it is empty",
		"name = \"a\"\nlead = ada\n":          "team.toml:2: this is not valid TOML",
		"name = \"a\"\n\nname = \"b\"\n":      "team.toml:3: this is not valid TOML",
		"name = “shop”\n":                     "team.toml:1: this is not valid TOML",
		"[members]\nname = \"alice\"\n":       "two brackets",
		"[tasks]\nsubject = \"a\"\n":          "two brackets",
		"[[member]]\nname = \"a\"\n":          "did you mean members?",
		"\"\\u001b[2J\" = 1\n":                `"\x1b[2J"`,
		"{\n\"name\": 1}":                     "team.toml:2: Name cannot be a JSON number",
		`{"name": "app", "version": "1.0"}`:   "not an Agent Teams config.json",
		strings.Repeat("#", maxFileBytes+1):   "larger than the limit",
		strings.Repeat("[[tasks]]\n", 6000):   "at most 5000 tasks",
		strings.Repeat("[[members]]\n", 300):  "and 150 others",
		strings.Repeat("a.", 1<<18) + "a = 1": `unknown key "a"`,
		"a = " + strings.Repeat("[", 1<<20):   "nest",
	} {
		if _, err := readText(t, text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q: got %.300v, want %q", text, err, want)
		}
	}
}

func TestPresets(t *testing.T) {
	var names []string
	for _, preset := range Presets() {
		names = append(names, preset.Name)
		file, err := preset.Read(patterns)
		if err != nil || file.Spec.Name != preset.Name || len(file.Spec.Members) < 2 {
			t.Errorf("%s: %+v, %v", preset.Name, file, err)
		}
	}
	if got := words.Join(names); got != "debug, feature, fullstack, migration, research, review, security" {
		t.Errorf("the presets are %s", got)
	}
}

func TestAgentTeamsImport(t *testing.T) {
	tasks := []string{
		"tasks/t/2.json", `{"id": 2, "subject": "Two", "status": "pending", "owner": "Code Reviewer@t", "blockedBy": ["1", "10"]}`,
		"tasks/t/3.json", `{"id": "3", "subject": "Gone", "status": "deleted"}`,
		"tasks/t/10.json", `{"id": "10", "subject": "Ten", "status": "pending", "owner": "left"}`,
		"tasks/t/.highwatermark", "10",
	}
	dir := folder(t, append(tasks, "teams/t/config.json", `{"name": "My Team", "leadAgentId": "boss@t", "members": [
		{"agentId": "boss@t", "name": "boss"}, {"agentId": "x@t", "name": "Code Reviewer", "agentType": "plugin:Team-Reviewer"}]}`)...)
	want := lifecycle.Spec{
		Name: "my-team", Lead: "boss", Members: []lifecycle.MemberSpec{{Name: "code-reviewer", Type: "team-reviewer"}},
		Tasks: []flow.TaskSpec{{Subject: "Two", Assign: "code-reviewer", After: []state.TaskID{2}}, {Subject: "Ten"}},
	}
	for _, from := range []string{"teams/t/config.json", "teams/t", "tasks/t"} {
		file, err := Read(filepath.Join(dir, from), patterns)
		if err != nil || !reflect.DeepEqual(file.Spec, want) {
			t.Fatalf("%s: %+v, %v", from, file, err)
		}
		for _, note := range []string{"is now called code-reviewer", "who has left", "task 10 is now task 2", "for task 1 is dropped"} {
			if !strings.Contains(strings.Join(file.Notes, "\n"), note) {
				t.Errorf("%s: no note says %q: %q", from, note, file.Notes)
			}
		}
	}
	// Once the lead has exited only the tasks remain, and their owners are the team.
	file, err := Read(filepath.Join(folder(t, tasks...), "tasks/t"), patterns)
	if err != nil || len(file.Spec.Members) != 2 || file.Spec.Tasks[0].Assign != "code-reviewer" || file.Spec.Tasks[1].Assign != "left" {
		t.Errorf("%+v, %v", file, err)
	}
	_, err = Read(folder(t, "1.json", "{\n\"subject\": \"Cut"), patterns)
	if err == nil || !strings.Contains(err.Error(), "1.json:2: this is not valid JSON") {
		t.Errorf("a cut-off task file gave %v", err)
	}
}

func TestImportedNames(t *testing.T) {
	if got := nameFor("Zo\u00eb QA") + " " + nameFor("Zoe\u0308 QA"); got != "zoe-qa zoe-qa" {
		t.Errorf("accented names became %q", got)
	}
	if _, err := state.ParseMemberName(nameFor("調査")); err != nil || nameFor("調査") == nameFor("実装") {
		t.Errorf("names in another script are lost or run together: %v", err)
	}
}

func FuzzTeamFile(f *testing.F) {
	f.Add(sample(f))
	f.Add(faulty)
	f.Fuzz(func(t *testing.T, text string) {
		file, err := Preset{Name: "fuzz", Source: text}.Read(patterns)
		if err != nil {
			return
		}
		for _, m := range file.Spec.Members {
			if name, err := state.ParseMemberName(m.Name); err != nil || string(name) != m.Name {
				t.Fatalf("accepted the member %q", m.Name)
			}
		}
	})
}
