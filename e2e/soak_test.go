//go:build unix

package e2e

import (
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"teamctl/internal/agent/cli"
	"teamctl/internal/team/clone"
	"teamctl/internal/team/insight"
	"teamctl/internal/team/state"
	"teamctl/internal/testing/clitest"
	"teamctl/internal/testing/gittest"
	"teamctl/internal/testing/mockmodel"
	"teamctl/internal/usage"
)

var soakSeed = flag.Uint64("soak.seed", 1, "the seed that orders the soak's faults")

// nextStep takes a task one step on. Whoever first holds task $STUCK never gets
// past its first file.
const nextStep = `id=$(teamctl whoami --json | sed -n 's/.*"task": *\([0-9]*\).*/\1/p')
if [ -z "$id" ]; then teamctl claim >/dev/null 2>&1 || echo REST
elif [ ! -e t$id/work ]; then mkdir -p t$id; echo $TEAMCTL_MEMBER >t$id/work; git add t$id
elif [ $id = "$STUCK" ] && grep -qx $TEAMCTL_MEMBER t$id/work; then echo REST
else git commit -qm "feat: do task $id"; teamctl done -m "Wrote the file of task $id" && echo REST
fi`

// diligent is a model that works until there is nothing to do.
func diligent(r mockmodel.Request) mockmodel.Reply {
	if strings.HasSuffix(strings.TrimSpace(r.Text), "REST") {
		return mockmodel.Say("That is all.")(r)
	}
	return mockmodel.Shell(nextStep)(r)
}

// newStandIns is a team whose "claude" is the stand-in, with so many tasks.
func newStandIns(t *testing.T, tasks int, members ...string) (*crew, *mockmodel.Model) {
	t.Helper()
	model, bin := mockmodel.Start(t), t.TempDir()
	self, err := os.Executable()
	if err == nil {
		err = os.Symlink(self, filepath.Join(bin, "claude"))
	}
	if err != nil {
		t.Fatal(err)
	}
	model.Otherwise(cli.Claude, diligent)
	c := newCrew(t, append(model.Env(t.TempDir()), "PATH="+bin+":"+os.Getenv("PATH")))
	c.run("config", "set", "spawn.agent", "claude")
	c.run("config", "set", "spawn.backoff", "50ms")
	c.run("init", "crew", "--member", strings.Join(members, ","))
	for id := 1; id <= tasks; id++ {
		c.run("task", "add", fmt.Sprint("Part ", id), "--owns", fmt.Sprintf("t%d/", id))
	}
	return c, model
}

func (c *crew) spent() *usage.Summary {
	c.t.Helper()
	return clitest.JSON[*usage.Summary](c.t, c.lead, "usage")
}

func (c *crew) status() *insight.Status {
	c.t.Helper()
	return clitest.JSON[*insight.Status](c.t, c.lead, "status")
}

// killAsker kills the supervisor of the agent that has made a request, which is
// then not charged for.
func (c *crew) killAsker(r mockmodel.Request) mockmodel.Reply {
	var members []insight.MemberInfo
	_ = json.Unmarshal([]byte(c.try("members", "--json").Stdout), &members)
	for _, m := range members {
		if strings.Contains(r.Text, "Working directory: "+m.Worktree+"\n") && m.Agent != nil && m.Agent.PID > 0 {
			_ = syscall.Kill(m.Agent.PID, syscall.SIGKILL)
			return mockmodel.Refuse(http.StatusServiceUnavailable)(r)
		}
	}
	c.t.Errorf("nobody made request %d", r.Index)
	return diligent(r)
}

func TestSoakFiveAgentsFinishEveryTaskWithNoPerson(t *testing.T) {
	t.Parallel()
	tasks, members := gittest.Size(4, 40), []string{"ann", "bob", "cyd", "dan", "eve"}
	c, model := newStandIns(t, tasks, members...)
	c.env = append(c.env, "STUCK=2")
	c.run("config", "set", "spawn.max_crashes", "10")

	// Every task takes two requests or more, so all the faults are met.
	script := slices.Repeat([]mockmodel.Step{diligent}, 2*tasks)
	limit := func(r mockmodel.Request) mockmodel.Reply { return mockmodel.Limit(time.Now().Add(time.Second))(r) }
	script = append(script, slices.Repeat([]mockmodel.Step{
		limit, mockmodel.Refuse(http.StatusTooManyRequests), mockmodel.Refuse(529), mockmodel.Shell("kill -9 $PPID"),
		mockmodel.Say("I will stop here."), c.killAsker,
	}, tasks/4)...)
	t.Logf("seed %d", *soakSeed)
	rand.New(rand.NewPCG(*soakSeed, 0)).Shuffle(len(script), func(i, j int) { script[i], script[j] = script[j], script[i] })
	model.Script(cli.Claude, script...)
	model.Otherwise(cli.Claude, diligent)

	var starting sync.WaitGroup
	for i, name := range members {
		// It may see the first fault itself.
		starting.Go(func() { c.try("spawn", name, "--headless", fmt.Sprint("--fresh-per-task=", i%2 == 0)) })
	}
	starting.Wait()
	for done := 0; done < tasks; {
		eventually(t, fmt.Sprintf("more than %d tasks are done", done), func() bool {
			before := done
			done = c.status().Counts.Completed
			return done > before
		})
	}
	eventually(t, "all are at rest", func() bool {
		return !slices.ContainsFunc(c.status().Members[1:],
			func(m *insight.MemberInfo) bool { return m.Agent.State != clone.AgentWaiting || m.Unread > 0 })
	})

	spent, served := c.spent(), model.Served(cli.Claude)
	if spent.Total.Tokens != served || len(model.Requests(cli.Claude)) < len(script) {
		t.Errorf("counted %+v of %+v, after %d requests", spent.Total.Tokens, served, len(model.Requests(cli.Claude)))
	}
	c.run("merge")
	for id := 1; id <= tasks; id++ {
		if by := gittest.Run(t, c.lead, "show", fmt.Sprintf("main:t%d/work", id)); !slices.Contains(members, by) || spent.Task(id).Total == 0 {
			t.Errorf("task %d was begun by %q, and took %+v", id, by, spent.Task(id))
		}
	}
	if stuck := clitest.JSON[state.Task](t, c.lead, "task", "show", "2"); !slices.Contains(stuck.FailedBy,
		state.MemberName(gittest.Run(t, c.lead, "show", "main:t2/work"))) {
		t.Errorf("the work of the agent that stalled was not passed on: %+v", stuck)
	}
	t.Logf("%d tasks, %d requests, %s", tasks, len(model.Requests(cli.Claude)), spent.Total)
}
