//go:build agents && unix

package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"teamctl/internal/agent/cli"
	"teamctl/internal/git"
	"teamctl/internal/team/insight"
	"teamctl/internal/testing/gittest"
	"teamctl/internal/testing/mockmodel"
)

// scribe is the model behind one CLI. For each task it adds a line to list.txt,
// with the CLI's own tools, and it settles the clashes that come of that.
type scribe struct {
	*crew
	mu      sync.Mutex
	queued  []mockmodel.Step
	mishaps []mockmodel.Step // they answer the first requests that are made with a task in hand
	settled int              // clashes
	claimed bool             // in this turn
}

var (
	shutdownRequest = regexp.MustCompile(`shutdown approve (shutdown-\d+)`)
	conflictMarker  = regexp.MustCompile(`(?m)^[<=>]{7}.*\n`)
)

func (s *scribe) member(cliName cli.Name) (member insight.MemberInfo) {
	var members []insight.MemberInfo
	_ = json.Unmarshal([]byte(s.try("members", "--json").Stdout), &members) // the team may have ended
	for _, m := range members {
		if m.Agent != nil && m.Agent.CLI == cliName {
			member = m
		}
	}
	return member
}

func (s *scribe) answer(r mockmodel.Request) mockmodel.Reply {
	if strings.Contains(r.Text, "You review work") {
		return mockmodel.Answer(mockmodel.Args{"verdict": "approve", "findings": []string{}})(r)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.queued) == 0 {
		s.queued = s.next(r)
	}
	step := s.queued[0]
	s.queued = s.queued[1:]
	return step(r)
}

func (s *scribe) next(r mockmodel.Request) []mockmodel.Step {
	me, call := s.member(r.CLI), mockmodel.MCP
	request := shutdownRequest.FindStringSubmatch(r.Text)
	claimed := s.claimed
	s.claimed = me.Task != 0
	switch {
	case me.Task != 0 && len(s.mishaps) > 0:
		mishap := s.mishaps[:1]
		s.mishaps = s.mishaps[1:]
		return mishap
	case me.Task != 0:
	case request != nil && me.State != insight.ShutDown:
		return []mockmodel.Step{call("shutdown_approve", mockmodel.Args{"id": request[1]})}
	case claimed || request != nil:
		return []mockmodel.Step{mockmodel.Say("That is all.")}
	default:
		s.claimed = true
		return []mockmodel.Step{call("claim", nil)}
	}
	file, entry := filepath.Join(me.Worktree, "list.txt"), fmt.Sprintf("entry %d\n", me.Task)
	list := contentOf(file)
	wanted := conflictMarker.ReplaceAllString(list, "")
	if wanted != list {
		s.settled++
	}
	if !strings.Contains(wanted, entry) {
		wanted += entry
	}
	done := call("done", mockmodel.Args{"summary": "The list has " + entry})
	if wanted != list {
		return []mockmodel.Step{mockmodel.Read(file), mockmodel.Write(file, wanted),
			mockmodel.Shell("git add list.txt && git commit -m 'feat: add an entry'"), done}
	}
	if here, _ := git.Discover(me.Worktree); contentOf(filepath.Join(here.GitDir, "MERGE_HEAD")) != "" {
		s.t.Errorf("%s could not commit a merge:\n%s", r.CLI, r.Text[max(0, len(r.Text)-1500):])
	}
	// Codex's sandbox can fail to start while a landing replaces a file that it mounts.
	done = call("done", mockmodel.Args{"summary": "The list has " + entry, "commit": "feat: add an entry"})
	if me.Unread > 0 || !strings.Contains(r.Text[max(0, len(r.Text)-3000):], "clash") {
		return []mockmodel.Step{call("inbox", nil), done}
	}
	return []mockmodel.Step{call("pull", nil), func(r mockmodel.Request) mockmodel.Reply {
		if conflictMarker.MatchString(contentOf(file)) {
			return mockmodel.Read(file)(r)
		}
		return done(r)
	}}
}

func TestRealCLIsRunEightTasksOnOneFileToAGreenBase(t *testing.T) {
	gittest.Thorough(t)
	mockmodel.Require(t, cli.Builtin()...)
	model := mockmodel.Start(t)
	c := newCrew(t, model.Env(t.TempDir()))
	c.run("config", "set", "spawn.backoff", "200ms")
	plan, entries := "# List\n", []string{"entries"}
	for id := 1; id <= 8; id++ {
		plan, entries = plan+fmt.Sprintf("- [ ] Add entry %d to list.txt\n", id), append(entries, fmt.Sprint("entry ", id))
	}
	gittest.Commit(t, c.lead, "list.txt", "entries\n")
	gittest.Write(t, c.lead, "PLAN.md", plan)

	scribes := map[cli.Name]*scribe{cli.Claude: {crew: c}, cli.Codex: {crew: c}, cli.Gemini: {crew: c}}
	limit := func(r mockmodel.Request) mockmodel.Reply { return mockmodel.Limit(time.Now().Add(time.Second))(r) }
	crash := func(r mockmodel.Request) mockmodel.Reply {
		if agent := scribes[r.CLI].member(r.CLI).Agent; agent == nil || agent.PID <= 0 || syscall.Kill(agent.PID, syscall.SIGKILL) != nil {
			t.Errorf("%s could not be crashed: %+v", r.CLI, agent)
		}
		return mockmodel.Refuse(http.StatusServiceUnavailable)(r)
	}
	stall := mockmodel.Say("I will stop here.")
	// All three begin from one commit, so two of them have a clash to settle.
	var holders atomic.Int32
	together := func() {
		holders.Add(1)
		for end := time.Now().Add(time.Minute); holders.Load() < 3 && time.Now().Before(end); {
			time.Sleep(20 * time.Millisecond)
		}
	}
	scribes[cli.Claude].mishaps = []mockmodel.Step{mockmodel.After(together, stall), stall, stall, stall}
	scribes[cli.Codex].mishaps = []mockmodel.Step{mockmodel.After(together, crash)}
	scribes[cli.Gemini].mishaps = []mockmodel.Step{mockmodel.After(together, limit)}
	for cliName, s := range scribes {
		model.Otherwise(cliName, s.answer)
	}

	var summary struct{ Landed, Left []json.RawMessage }
	out := c.run("run", "PLAN.md", "--as-written", "--agent", "claude,codex,gemini", "--size", "3", "--check",
		"! grep -v '^entr' list.txt", "--deadline", "4m", "--allow", "--yes", "--json")
	if err := json.Unmarshal([]byte(out), &summary); err != nil || len(summary.Landed) != 8 || len(summary.Left) != 0 {
		t.Errorf("%v: %s", err, out)
	}
	got := strings.Split(gittest.Run(t, c.lead, "show", "main:list.txt"), "\n")
	slices.Sort(got)
	if !slices.Equal(got, entries) {
		t.Errorf("main has %q", got)
	}
	settled := 0
	for cliName, s := range scribes {
		s.mu.Lock()
		if len(s.mishaps) > 0 {
			t.Errorf("%s never met %d of its mishaps", cliName, len(s.mishaps))
		}
		t.Logf("%s made %d requests, and settled %d clashes", cliName, len(model.Requests(cliName)), s.settled)
		settled += s.settled
		s.mu.Unlock()
	}
	if settled < 2 {
		t.Errorf("only %d clashes were settled", settled)
	}
	model.Await(cli.Claude, "You ended your turn, but task")
	if worktrees := gittest.Run(t, c.lead, "worktree", "list"); strings.Contains(worktrees, "\n") {
		t.Errorf("worktrees are left:\n%s", worktrees)
	}
	if status := gittest.Run(t, c.lead, "status", "--porcelain", "--ignored"); status != "?? PLAN.md" {
		t.Errorf("the lead's checkout has:\n%s", status)
	}
}

// teaPlan is a planner's answer of one task, which waits for these.
func teaPlan(after ...string) mockmodel.Step {
	task := mockmodel.Args{
		"id": "tea", "title": "Add green tea", "after": append([]string{}, after...), "lines": "", "size": "small",
		"do": "Add it.", "criteria": []string{"It is there"},
	}
	return mockmodel.Answer(mockmodel.Args{
		"title": "Tea shop", "purpose": "Sell tea.", "shared": "", "brief": "", "left_out": []string{}, "tasks": []mockmodel.Args{task},
	})
}

func TestRealCLIsWriteThePlanForAGoal(t *testing.T) {
	for _, cliName := range cli.Builtin() {
		t.Run(string(cliName), func(t *testing.T) {
			mockmodel.Require(t, cliName)
			model := mockmodel.Start(t)
			c := newCrew(t, model.Env(t.TempDir()))
			model.Script(cliName, teaPlan("water"), teaPlan())
			for range 2 {
				wantText(t, "the proposal", c.run("run", "--goal", "Sell tea", "--agent", string(cliName), "--dry-run"), "tea-shop", "Add green tea")
			}
			if asked := model.Requests(cliName); len(asked) != 2 {
				t.Errorf("it made %d requests", len(asked))
			}
			wantText(t, "the correction", model.Await(cliName, "cannot be used").Text, "The goal: Sell tea", "which is no task's id")
		})
	}
}
