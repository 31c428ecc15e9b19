package e2e

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/tidwall/gjson"

	"teamctl/internal/testing/gittest"
)

func TestScripts(t *testing.T) {
	t.Parallel()
	testscript.Run(t, scriptParams())
}

type scriptCommand = func(ts *testscript.TestScript, negated bool, args []string)

func scriptParams() testscript.Params {
	return testscript.Params{
		Dir:                "../testdata/script",
		RequireUniqueNames: true,
		Setup: func(env *testscript.Env) error {
			home := filepath.Join(env.WorkDir, "home")
			env.Vars = append(env.Vars, gittest.Env(home)...)
			env.Setenv("CURRENT_GIT", os.Getenv("TEAMCTL_TEST_GIT"))
			released, err := filepath.Abs("../testdata/released")
			env.Setenv("RELEASED", released)
			if *judgeScripts {
				env.Defer(func() {
					if found, err := forgeries(filepath.Join(env.WorkDir, "app")); len(found) > 0 || err != nil {
						env.T().Fatal("a signed team would refuse: ", strings.Join(found, "; "), err)
					}
				})
			}
			return errors.Join(err, os.MkdirAll(home, 0o777))
		},
		Condition: func(name string) (bool, error) {
			if name == "currentgit" {
				return os.Getenv("TEAMCTL_TEST_GIT") != "", nil
			}
			return false, errors.New("unknown condition " + name)
		},
		Cmds: map[string]scriptCommand{
			"teamctl":   program("teamctl"),
			"git":       program("git"),
			"exits":     exits,
			"repo":      repo,
			"at":        at,
			"write":     write,
			"commit":    commit,
			"json":      jsonIs,
			"diagnosis": diagnosis,
			"cure":      cure,
			"capture":   capture,
			"step":      step,
			"hook":      hook,
		},
	}
}

// program lets a script leave out "exec".
func program(name string) scriptCommand {
	return func(ts *testscript.TestScript, negated bool, args []string) {
		if err := ts.Exec(name, args...); (err != nil) != negated {
			ts.Fatalf("%s: error %v, wanted failure: %t", name, err, negated)
		}
	}
}

// exits CODE PROGRAM ARG... checks a program's exit code.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	code := 0
	if exit, ok := errors.AsType[*exec.ExitError](ts.Exec(args[1], args[2:]...)); ok {
		code = exit.ExitCode()
	}
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("exit code %d, want %s", code, args[0])
	}
}

// repo [INIT-ARG]... commits the folder app, with a README.md, on main and enters it.
func repo(ts *testscript.TestScript, _ bool, args []string) {
	ts.Check(os.MkdirAll(filepath.Join(ts.Getenv("WORK"), "app"), 0o777))
	ts.Check(ts.Chdir(filepath.Join(ts.Getenv("WORK"), "app")))
	write(ts, false, []string{"README.md"})
	ts.Check(ts.Exec("git", append([]string{"init", "-q", "-b", "main"}, args...)...))
	ts.Check(ts.Exec("git", "add", "."))
	ts.Check(ts.Exec("git", "commit", "-q", "-m", "chore: start"))
}

// at NAME enters a teammate's worktree beside app, or app itself for "lead".
func at(ts *testscript.TestScript, _ bool, args []string) {
	dir := filepath.Join(ts.Getenv("WORK"), "app")
	if args[0] != "lead" {
		found, _ := filepath.Glob(filepath.Join(dir+".*", args[0]))
		if len(found) != 1 {
			ts.Fatalf("%s has %d worktrees", args[0], len(found))
		}
		dir = found[0]
	}
	ts.Check(ts.Chdir(dir))
}

// write FILE [LINE]... writes a file, by default its own name.
func write(ts *testscript.TestScript, _ bool, args []string) {
	lines := args[min(1, len(args)-1):]
	ts.Check(os.MkdirAll(filepath.Dir(ts.MkAbs(args[0])), 0o777))
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(strings.Join(lines, "\n")+"\n"), 0o666))
}

// [!] commit FILE [LINE]... writes a file and commits it, through the hooks.
func commit(ts *testscript.TestScript, negated bool, args []string) {
	write(ts, false, args)
	ts.Check(ts.Exec("git", "add", "--", ":(literal)"+args[0]))
	program("git")(ts, negated, []string{"commit", "-q", "-m", "feat: write " + args[0]})
}

// [!] json [-stderr] PATH VALUE compares a gjson path of the last output.
// Strings are given bare, arrays and objects compact.
func jsonIs(ts *testscript.TestScript, negated bool, args []string) {
	stream := "stdout"
	if args[0] == "-stderr" {
		stream, args = "stderr", args[1:]
	}
	out := ts.ReadFile(stream)
	if !gjson.Valid(out) {
		ts.Fatalf("%s is not one JSON document", stream)
	}
	value := gjson.Get(out, args[0])
	got := value.String()
	if value.Type == gjson.JSON {
		got = value.Get("@ugly").Raw
	}
	if (value.Exists() && got == args[1]) == negated {
		ts.Fatalf("%s is %q, wanted %q: %t", args[0], got, args[1], !negated)
	}
}

// capture VAR REGEXP [FILE] sets a variable to the first group matched in FILE, or the last stdout.
func capture(ts *testscript.TestScript, _ bool, args []string) {
	match := regexp.MustCompile("(?m)" + args[1]).FindStringSubmatch(ts.ReadFile(append(args, "stdout")[2]))
	if match == nil {
		ts.Fatalf("no match for %s", args[1])
	}
	ts.Setenv(args[0], match[1])
}
