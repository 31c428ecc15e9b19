package ops

import (
	"slices"
	"strings"
	"testing"

	"teamctl/internal/team/state"
	"teamctl/internal/testing/hints"
	"teamctl/internal/words"
)

func TestACommandBecomesACallOrSaysWhoCanRunIt(t *testing.T) {
	for _, c := range []struct {
		role       Role
		hint, want string
	}{
		{Writer, "run `teamctl claim 3`, then `teamctl wait`", "run `claim {\"id\":3}`, then `wait {}`"},
		{Writer, "Start it with: teamctl claim 3\nSoon", "Start it with: `claim {\"id\":3}`\nSoon"},
		{Writer, "`teamctl done`", "`done {\"summary\":\"SUMMARY\"}`"},
		{Writer, "`git merge abc --ff --no-edit`", "`settle {\"commit\":\"abc\"}`"},
		{Writer, "`git merge -s ours abc`", "`git merge -s ours abc` (not one of your tools: ask the lead)"},
		{Writer, "`teamctl doctor`", "`teamctl doctor` (not one of your tools: ask the lead)"},
		{Lead, words.Sprintf("`teamctl own give %s bob`", []string{"a b", "`c`"}),
			"`own_give {\"patterns\":[\"a b\",\"\\u0060c\\u0060\"],\"to\":\"bob\"}`"},
		{Lead, "`teamctl task add SUBJECT [--after IDS] [--plan]`", "`task_add {\"subject\":\"SUBJECT\"}`"},
		{Lead, "`teamctl shutdown request --all`", "`shutdown_request {}`"},
		{Lead, "`teamctl task assign 2 bob --force`", "`teamctl task assign 2 bob --force` (not one of your tools: ask the user)"},
	} {
		if got := ToolReader(c.role).Reword(c.hint); got != c.want {
			t.Errorf("%s\n got %s\nwant %s", c.hint, got, c.want)
		}
	}
}

func TestAFlagInProseBecomesAnArgument(t *testing.T) {
	got := TaskAssign().RewordFlags("pass --for a type, add --force, or run `teamctl task add A --for B`") +
		Send().RewordFlags("; give --set a=b")
	if want := "pass \"for\" a type, add --force (not an argument of this tool: ask the user), or run `teamctl task add A --for B`; give fields.a=b"; got != want {
		t.Error(got)
	}
}

func TestOnlyTheHintOfAMessageIsReworded(t *testing.T) {
	m := state.Message{Body: "Try `teamctl claim`, or this: teamctl claim\n"}.Hintf("Start it with: teamctl claim %d", 2)
	if got := m.Frame(ToolReader(Writer)); !strings.Contains(got,
		"| Try `teamctl claim`, or this: teamctl claim\n| Start it with: `claim {\"id\":2}`\n") {
		t.Error(got)
	}
}

// A command that no tool stands for is a dead end for an agent in a sandbox, so
// each is one that only a person should run, or that no operation leads to.
func TestEveryHintNamesAToolOrAPersonsCommand(t *testing.T) {
	forAPerson := []string{
		"advise", "config", "delete", "echo", "findings", "hooks", "init", "join", "lead", "log", "logs", "mcp", "push",
		"clean", "review", "tell", "undo",
		"remote", "remove", "report", "resume", "spawn", "stop", "sync", "templates", "run", "key", "keys", "setup",
		"7", "-C", "--force", "--path", "--team", "--watch", "--pr",
	}
	for _, c := range hints.Below(t, "../team", "../fail", "../doctor") {
		_, found := FindCall(All(), c.Argv)
		excused := slices.ContainsFunc(c.Argv[1:], func(word string) bool {
			return (word == c.Argv[1] || isFlag(word)) && slices.Contains(forAPerson, word)
		})
		if !found && !excused && c.Argv[0] != "git" {
			t.Errorf("%s: no tool does %s", c.Where, c.Text)
		}
		if found && c.InBody && !strings.Contains(c.Where, "permission.go") { // only a person answers a permission
			t.Errorf("%s: %s belongs in the message's Hintf", c.Where, c.Text)
		}
	}
}

func TestNoToolForcesAnything(t *testing.T) {
	for _, op := range All() {
		for _, p := range op.Describe().Params() {
			if p.Name != "" && slices.Contains([]string{"force", "as", "path", "takeover"}, p.Flag) {
				t.Errorf("%s offers --%s to agents", op.Describe().Name, p.Flag)
			}
		}
	}
}
