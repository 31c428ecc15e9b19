package allowlist

import (
	"slices"
	"strings"
	"testing"
)

func TestAllowListMatchesTheParsedCommand(t *testing.T) {
	list, err := Parse([]string{"go test", " git diff *", "grep:*", "'my tool' --check"})
	if err != nil {
		t.Fatal(err)
	}
	for command, want := range map[string]string{
		"go test":                          "go test",
		"go  test ./... -run 'A|B; rm x'":  "go test ./... -run 'A|B; rm x'",
		`"go" 'test' -run "^TestA$"`:       `"go" 'test' -run "^TestA$"`,
		"go test 2>&1 | grep FAIL *.go":    "go test 2>&1 | grep FAIL *.go",
		"go test >/dev/null && git diff":   "go test >/dev/null && git diff",
		"git diff HEAD~1; go test # rm -r": "git diff HEAD~1\ngo test",
		`"my tool" --check`:                `"my tool" --check`,
	} {
		if script, err := list.Vet(command); err != nil || strings.TrimSpace(script) != want {
			t.Errorf("%q: %q, %v", command, script, err)
		}
	}
	for _, command := range []string{
		"go", "go testx", "go vet", "./go test", "'go test'", "go -C .. test", "env go test", "g? test",
		"go test; rm -rf x", "go test && rm x", "go test || rm x", "go test | sh", "go test\nrm x", "go test & ", "go test\r#; rm x",
		"go test $(rm x)", "go test `rm x`", `go test "$(rm x)"`, "go test <(rm x)", "go test $HOME", "go test ${x:-y}",
		"go test $((x))", `go test $'\n'`,
		"go test {$,}{HOME}", "go test >x", "go test >>x", "go test <x", "go test >&x", "go test &>x",
		"go test {fd}>/dev/null", "go test <<E\n$(rm x)\nE",
		"PATH=. go test", "X=1", ">x", "(go test)", "{ go test; }", "go() { rm x; }; go test", "if go test; then rm x; fi",
		"time go test", "export X=1",
		"go test 'unclosed", strings.Repeat("(", 100_000),
	} {
		if script, err := list.Vet(command); err == nil {
			t.Errorf("%.40q passed as %q", command, script)
		}
	}
}

func TestAllowListRefusesEntriesThatAreNotOneCommand(t *testing.T) {
	for _, entry := range []string{"", "*", "go test; go vet", "go test $PKG", "X=1 make", "go 'test"} {
		if list, err := Parse([]string{entry}); err == nil {
			t.Errorf("%q was read as %q", entry, list)
		}
	}
}

func TestAScriptIsTakenApartIntoItsLiteralCommands(t *testing.T) {
	for script, want := range map[string][]string{
		"":                                       nil,
		"go vet ./... && go test -run 'A|B' .\n": {"go vet ./...", "go test -run 'A|B' ."},
		"make check 2>&1 | tail -5; ./lint":      {"make check", "tail -5", "./lint"},
		"sh <checks":                             {"sh <checks"},
		`rm -r "$(./old)" && (ls docs)`:          {`rm -r "$(./old)" && (ls docs)`, "./old", "ls docs"},
		"PORT=$TEAMCTL_PORT npm test ":           {"PORT=$TEAMCTL_PORT npm test", "npm test"},
	} {
		if got := Parts(script); !slices.Equal(got, want) {
			t.Errorf("%q: %q", script, got)
		}
	}
}

func TestWhatARefusedCommandLacksIsNamed(t *testing.T) {
	got := Missing(`ls && X=1 make gen | jq "$(git tag -l)"; make; $EDITOR x; git status`, []string{"ls", "git status"})
	if !slices.Equal(got, []string{"make", "jq", "git tag"}) {
		t.Errorf("got %q", got)
	}
}
