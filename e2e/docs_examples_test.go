//go:build unix

package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/yuin/goldmark/v2/ast"

	"teamctl/internal/agent/cli"
	"teamctl/internal/testing/gittest"
	"teamctl/internal/testing/mockmodel"
)

// startAgain is the comment after which a page's examples get a new repository.
const startAgain = "<!-- new repository -->"

var (
	// notRun are the commands that build, install or test teamctl itself.
	notRun = regexp.MustCompile(`^(\w+=\S+ )*(go (build|install|run|test)|goreleaser|sudo apt install|\.ci/run)\b[^;&|#]*(#.*\n)?$`)
	// command finds what a reader would take for one, in a block that is not run.
	command = regexp.MustCompile(`(?m)^(\$|teamctl|git) `)

	needsAgent  = regexp.MustCompile(`teamctl (run|spawn|echo run|demo)\b`)
	needsGitHub = regexp.MustCompile(`--pr\b`)
	needsOrigin = regexp.MustCompile(`--join\b|git push`)
)

// commandsOf returns the lines of a block that are run. Those of a console
// block follow "$ ", and the rest of it is output.
func commandsOf(language, block string) (commands string, err error) {
	lines := slices.Collect(strings.Lines(block))
	switch {
	case language == "console" && strings.HasPrefix(block, "$ "):
		lines = typedIn(lines)
	case language == "console" || language == "sh":
	case slices.Contains([]string{"text", "json", "toml", "go", "markdown"}, language) && !command.MatchString(block):
		return "", nil
	default:
		return "", fmt.Errorf("this block would not be run; mark it as sh or console:\n%s", block)
	}
	return strings.Join(slices.DeleteFunc(lines, notRun.MatchString), ""), nil
}

func typedIn(lines []string) (typed []string) {
	continued := false
	for _, line := range lines {
		line, prompted := strings.CutPrefix(line, "$ ")
		if prompted || continued {
			typed = append(typed, line)
			continued = strings.HasSuffix(line, "\\\n")
		}
	}
	return typed
}

// scriptsOf joins a page's examples: one script for each repository that they need.
func scriptsOf(page []byte) ([]string, error) {
	scripts := []string{""}
	for _, node := range nodesOf(page) {
		switch node := node.(type) {
		case *ast.HTMLBlock:
			if strings.Contains(node.Value.Str(page), startAgain) {
				scripts = append(scripts, "")
			}
		case *ast.CodeBlock:
			language, _ := node.Language(page)
			commands, err := commandsOf(language, node.Value.Str(page))
			if err != nil {
				return nil, err
			}
			scripts[len(scripts)-1] += commands
		}
	}
	return slices.DeleteFunc(scripts, func(script string) bool { return strings.TrimSpace(script) == "" }), nil
}

func TestNoExampleEscapesBeingRun(t *testing.T) {
	t.Parallel()
	for page, want := range map[string][]string{
		"```console\n$ teamctl a \\\n  b\noutput\n$ go test ./...\n```":     {"teamctl a \\\n  b\n"},
		"```console\ngo install . # a; b\ngo build && teamctl a\n```":       {"go build && teamctl a\n"},
		"- ```sh\n  a\n  ```\n\n" + startAgain + "\n\n```sh\nb\n```":        {"a\n", "b\n"},
		"```text\nteamctl: refused\n```\n```sh\nTMPDIR=/tmp go test .\n```": {},
	} {
		if scripts, err := scriptsOf([]byte(page)); err != nil || !slices.Equal(scripts, want) {
			t.Errorf("%q gives %q, %v", page, scripts, err)
		}
	}
	for _, page := range []string{"```bash\nls\n```", "```\nls\n```", "```text\nteamctl run\n```", "    teamctl run"} {
		if _, err := scriptsOf([]byte(page)); err == nil {
			t.Errorf("%q is passed over in silence", page)
		}
	}
}

// A page's examples run in order, in one shell, on a terminal whose user agrees to every run.
func TestDocExamplesRun(t *testing.T) {
	t.Parallel()
	for path, page := range pages(t) {
		if filepath.Base(path) == "commands.md" {
			continue // its blocks are the commands' help, as --help prints it
		}
		scripts, err := scriptsOf([]byte(page))
		if err != nil {
			t.Errorf("%s: %v", path, err)
		}
		for _, script := range scripts {
			t.Run(filepath.Base(path), func(t *testing.T) {
				if needsAgent.MatchString(script) {
					gittest.Long(t)
				}
				t.Parallel()
				app := newApp(t, script)
				shell := exec.Command("bash", "-exc", script)
				shell.Dir, shell.Env = app.lead, app.env
				term := startOnTerminal(t, shell)
				for agreed := 0; term.read(); {
					if strings.Count(term.seen, "Go ahead?") > agreed {
						term.answer("Go ahead?", "y\r")
						agreed++
					}
				}
				t.Log(term.end(0))
			})
		}
	}
}

// newApp makes what the examples take for granted: a repository named app with a PLAN.md,
// an agent, and where the script needs them a remote, GitHub and a second clone.
func newApp(t *testing.T, script string) planned {
	repo, home := gittest.Repo(t), t.TempDir()
	p := planned{crew: &crew{t: t, lead: filepath.Join(filepath.Dir(repo), "app")}, model: mockmodel.Start(t), home: home}
	if err := os.Rename(repo, p.lead); err != nil {
		t.Fatal(err)
	}
	gittest.Commit(t, p.lead, "PLAN.md", "# Shop\n\n- [ ] List the orders\n- [ ] Add up the totals\n")
	p.env = append(p.model.Env(home), pathWithStandIn(t), "TERM=dumb", "GIT_PAGER=cat")
	p.model.Otherwise(cli.Claude, everyRole)
	t.Cleanup(func() { p.try("pause") })

	if needsGitHub.MatchString(script) {
		p.host()
	} else if needsOrigin.MatchString(script) {
		p.origin()
	}
	if strings.Contains(script, "--join") {
		gittest.Run(t, p.lead, "clone", "-q", gittest.Run(t, p.lead, "remote", "get-url", "origin"), "../laptop")
		p.model.Otherwise(cli.Claude, untilTheLaptopWorks(t))
	}
	return p
}

// untilTheLaptopWorks holds the first clone's agent up, so that a task is left for the second.
func untilTheLaptopWorks(t *testing.T) mockmodel.Step {
	working := make(chan struct{})
	release := sync.OnceFunc(func() { close(working) })
	t.Cleanup(release)
	return func(r mockmodel.Request) mockmodel.Reply {
		if strings.Contains(folderOf(r), "/laptop.") {
			release()
		} else if strings.Contains(folderOf(r), "/agent-") {
			<-working
		}
		return everyRole(r)
	}
}

// folderOf is the first line of a stand-in's request, which says where it works.
func folderOf(r mockmodel.Request) string {
	line, _, _ := strings.Cut(r.Text, "\n")
	return line
}

// anyTask does whichever task the agent holds, in a file of its own.
const anyTask = `if teamctl whoami --json | grep -q '"task": *[1-9]'; then
  echo done >"part-$$.txt"
  teamctl done --commit "feat: add a part" --summary "Added the part that the task asks for"
else echo REST; fi`

// everyRole answers as the planner, the reviewer, an echo-back worker or a teammate.
func everyRole(r mockmodel.Request) mockmodel.Reply {
	switch {
	case strings.Contains(r.Text, "turn the source at the end into tasks"):
		return mockmodel.Say(twoTasks(r.Text))(r)
	case strings.Contains(folderOf(r), "/teamctl-scratch-"):
		return mockmodel.Say(`{"verdict": "approve", "findings": []}`)(r)
	case strings.Contains(r.Text, `{"action":`):
		return mockmodel.Say(`{"action": "done", "summary": "Nothing needed to change"}`)(r)
	case strings.HasSuffix(strings.TrimSpace(r.Text), "REST"):
		return mockmodel.Say("That is all.")(r)
	}
	return mockmodel.Shell(anyTask)(r)
}

// twoTasks plans any source as two tasks that run side by side.
func twoTasks(prompt string) string {
	lines := ""
	if numbered := regexp.MustCompile(`(?m)^(\d+)\|`).FindAllStringSubmatch(prompt, -1); numbered != nil {
		lines = "1-" + numbered[len(numbered)-1][1]
	}
	task := func(id string) mockmodel.Args {
		return mockmodel.Args{
			"id": id, "title": "Do the " + id + " part", "lines": lines, "size": "small",
			"do": "The plan asks for it.", "criteria": []string{"It is there."},
		}
	}
	answer, _ := json.Marshal(mockmodel.Args{"title": "Shop", "purpose": "A shop.", "tasks": []mockmodel.Args{task("first"), task("second")}})
	return string(answer)
}
