//go:build unix

package faults

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/anishathalye/porcupine"

	"teamctl/internal/team/lifecycle"
	"teamctl/internal/team/state"
	"teamctl/internal/testing/clitest"
	"teamctl/internal/testing/gitserver"
	"teamctl/internal/testing/gittest"
)

// cluster is twelve members in four clones of one server, and all that they saw.
type cluster struct {
	server  *gitserver.Server
	disable string // a safeguard that the binary is to switch off
	clones  []string
	members []*member
	plans   chan state.RequestID
	started time.Time

	mu              sync.Mutex
	history         []porcupine.Operation
	sent            map[state.MemberName][]string
	addressee, seen map[string]state.MemberName
	holders         [taskCount + 1]string
	counts          map[string]int
	findings        map[string][]string // broken guarantees, by kind
}

func (c *cluster) count(what string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.counts[what]++
}

func (c *cluster) find(kind, format string, args ...any) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.findings[kind] = append(c.findings[kind], fmt.Sprintf(format, args...))
}

func newCluster(t *testing.T, server *gitserver.Server, round int, signed bool) *cluster {
	c := &cluster{
		server: server, plans: make(chan state.RequestID, 1000), started: time.Now(), counts: map[string]int{}, findings: map[string][]string{},
		sent: map[state.MemberName][]string{}, addressee: map[string]state.MemberName{}, seen: map[string]state.MemberName{},
	}
	lead := repo(t)
	join := func(dir string, name state.MemberName, flags ...string) {
		if signed {
			clitest.JoinSigned(t, lead, dir, string(name), flags...)
		} else {
			clitest.Run(t, dir, append([]string{"join", "crew", string(name)}, flags...)...)
		}
	}
	for i := range 12 {
		m := &member{cluster: c, name: state.MemberName(fmt.Sprint("m", i)), choose: random(100*round + i)}
		m.dir = clitest.Worktree(lead, string(m.name))
		switch c.members = append(c.members, m); {
		case i == 0:
			m.name, m.dir, c.clones = lifecycle.DefaultLead, lead, []string{lead}
			server.Connect(t, lead)
			clitest.Run(t, lead, "init", "crew", "--member", "m1,m2")
			for id := 1; id <= taskCount; id++ {
				clitest.Run(t, lead, "task", "add", fmt.Sprint("Task ", id), "--owns", fmt.Sprint("t", id), fmt.Sprint("--plan=", needsPlan(id)))
			}
			clitest.Run(t, lead, "remote", "set", "origin", fmt.Sprint("--signed=", signed))
		case i < 3:
		case i%3 == 0:
			gittest.Run(t, lead, "clone", "-q", "--no-local", "--single-branch", "--origin=seed", ".", m.dir)
			server.Connect(t, m.dir)
			join(m.dir, m.name)
			c.clones = append(c.clones, m.dir)
		default:
			join(c.clones[i/3], m.name, "--path", filepath.Join("..", string(m.name)))
		}
	}
	return c
}

// play has every member act, while with faults the server is killed and its
// connections are cut.
func (c *cluster) play(turns int, faults bool) {
	var members, saboteur sync.WaitGroup
	done := make(chan struct{})
	for _, m := range c.members[1:] {
		members.Go(func() {
			for range turns {
				m.act()
			}
		})
	}
	saboteur.Go(func() {
		for lead := c.members[0]; !closed(done); {
			lead.act()
		}
	})
	saboteur.Go(func() {
		// Faults are paced by traffic, so a slow machine gets as many for each command.
		for choose, due := random(99), 0; faults && !closed(done); time.Sleep(time.Duration(choose.IntN(30)) * time.Millisecond) {
			if c.server.Connections() < due {
				continue
			}
			if choose.IntN(3) > 0 {
				c.server.Cut()
				c.count("cuts of all connections")
			} else {
				c.server.Stop()
				time.Sleep(time.Duration(choose.IntN(200)) * time.Millisecond)
				c.server.Start()
				c.count("kills of the server")
			}
			due = c.server.Connections() + 5 + choose.IntN(25)
		}
	})
	members.Wait()
	close(done)
	saboteur.Wait()
}

func closed(done <-chan struct{}) bool {
	select {
	case <-done:
		return true
	default:
		return false
	}
}

// check lets the clones come to rest, and then compares all that happened with the guarantees.
func (c *cluster) check(t *testing.T) {
	if result, info := porcupine.CheckOperationsVerbose(model, c.history, 2*time.Minute); result != porcupine.Ok {
		c.find("linearizability", "%s: no order of these commands explains their results\n%s", result, describe(c.history, info))
	}
	syncAll := func() {
		for _, dir := range slices.Concat(c.clones, c.clones) {
			if r := clitest.Try(dir, "sync"); r.Code != 0 {
				c.find("convergence", "sync exited %d: %s", r.Code, r.Stderr)
			}
		}
	}
	syncAll()
	for _, m := range c.members {
		m.read()
	}
	syncAll()
	for body, to := range c.addressee {
		if c.seen[body] != to {
			c.find("message", "%s never saw %q", to, body)
		}
	}
	for from, sent := range c.sent {
		stored := gittest.Run(t, c.server.Dir, "log", "--reverse", "--format=%s", "--author=^"+string(from)+" <", "--grep=^Event: send$", branch)
		lines := strings.Split(stored, "\n")
		if !slices.EqualFunc(lines, sent, strings.HasSuffix) {
			c.find("message", "%s sent %q, and the server has %q", from, sent, lines)
		}
	}
	refs := func(dir string) string { return gittest.Run(t, dir, "for-each-ref", branch, "refs/teamctl-work") }
	for _, dir := range c.clones {
		if refs(dir) != refs(c.server.Dir) {
			c.find("convergence", "%s has\n%s\nand the server\n%s", dir, refs(dir), refs(c.server.Dir))
		}
		fsck(t, dir)
	}
	fsck(t, c.server.Dir)
}

func TestFourClonesAreLinearizableUnderFaults(t *testing.T) {
	t.Parallel()
	// The short run takes one transport; the bus's own tests cover each.
	for _, transport := range slices.Sorted(maps.Keys(gitserver.Kinds))[:size(1, 3)] {
		// Every other round's team is signed.
		for round := range size(gittest.Size(1, 2), 4) {
			t.Run(fmt.Sprint(transport, "/", round, []string{"", "-signed"}[round%2]), func(t *testing.T) {
				c := newCluster(t, gitserver.Kinds[transport](t), round, round%2 == 1)
				c.play(size(gittest.Size(2, 5), 25), true)
				c.check(t)
				for kind, findings := range c.findings {
					t.Errorf("%s:\n%s", kind, strings.Join(findings, "\n"))
				}
				for _, what := range slices.Sorted(maps.Keys(c.counts)) {
					t.Logf("%4d %s", c.counts[what], what)
				}
			})
		}
	}
}

func TestChecksNoticeADisabledCompareAndSwap(t *testing.T) {
	gittest.Thorough(t)
	t.Parallel()
	gittest.Long(t)
	c := newCluster(t, gitserver.Daemon(t), 0, false)
	c.disable = "compare-and-swap"
	// Two clones take one task and each send a message, before the random play.
	for _, m := range []*member{c.members[10], c.members[4]} {
		m.send()
		m.decide(call{verb: "claim", member: m.name, task: 3}, "claim", "3")
	}
	c.play(size(0, 5), false)
	c.check(t)
	for _, kind := range []string{"linearizability", "message", "convergence"} {
		t.Logf("%s: %d findings", kind, len(c.findings[kind]))
		if len(c.findings[kind]) == 0 {
			t.Errorf("the check of %s passed", kind)
		}
	}
}
