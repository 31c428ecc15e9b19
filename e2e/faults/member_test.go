//go:build unix

package faults

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/anishathalye/porcupine"

	"teamctl/gitbus"
	"teamctl/internal/fail"
	"teamctl/internal/team/lifecycle"
	"teamctl/internal/team/mail"
	"teamctl/internal/team/state"
	"teamctl/internal/testing/clitest"
)

// member plays one member of a cluster at random, one command at a time.
type member struct {
	*cluster
	name      state.MemberName
	dir       string
	choose    *rand.Rand
	task      int
	submitted bool
}

func (m *member) run(args ...string) clitest.Result {
	return try("TEAMCTL_DISABLE="+m.disable, m.dir, append(args, "--json")...)
}

// persist runs a command until the remote has answered it.
func (m *member) persist(args ...string) clitest.Result {
	for deadline := time.Now().Add(2 * time.Minute); ; time.Sleep(20 * time.Millisecond) {
		if r := m.run(args...); r.Code != 5 || time.Now().After(deadline) {
			return r
		}
	}
}

// decide runs a decision, and records it unless it is known to have changed nothing.
func (m *member) decide(c call, args ...string) (done call, ok bool) {
	began := time.Now()
	r := m.run(args...)
	switch failure := decode[fail.Error](r.Stderr); {
	case r.Code == 0, r.Code == 3:
		ok = r.Code == 0
	case failure.Code == fail.OutcomeUnknown.Code:
		ok = m.settle()
		if !ok {
			return c, false
		}
	case r.Code == 5:
		m.count("decisions refused as unreachable")
		return c, false
	default:
		m.find("exit", "%s: %v exited %d: %s", m.name, args, r.Code, r.Stderr)
		return c, false
	}
	if c.verb == "submit" {
		c.request = cmp.Or(decode[state.Request](r.Stdout).ID, "lost with the answer")
	}
	m.record(c, answer{ok: ok, said: r.Stderr}, began)
	return c, ok
}

// settle asks what became of the decision whose answer was lost.
func (m *member) settle() (applied bool) {
	for range 100 {
		r := m.persist("sync")
		if r.Code != 0 {
			break
		}
		for _, o := range decode[lifecycle.Synced](r.Stdout).Remote.Outcomes {
			if o.Author == m.name && o.Verdict != gitbus.Unsettled {
				m.count("lost answers settled as " + string(o.Verdict))
				return o.Verdict == gitbus.Applied
			}
		}
	}
	m.find("exit", "%s's lost answer was never settled", m.name)
	return false
}

func (m *member) record(c call, a answer, began time.Time) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.counts[fmt.Sprintf("%s, allowed: %t", c.verb, a.ok)]++
	m.history = append(m.history, porcupine.Operation{
		Input: c, Output: a, Call: int64(began.Sub(m.started)), Return: int64(time.Since(m.started)),
	})
}

func (m *member) act() {
	id := 1 + m.choose.IntN(taskCount)
	switch roll := m.choose.IntN(10); {
	case roll < 2:
		m.send()
	case roll < 3:
		m.read()
	case m.name == lifecycle.DefaultLead:
		m.judge()
	case roll < 4:
		began := time.Now()
		// A read that says nothing of being stale must be current.
		if r := m.run("task", "show", strconv.Itoa(id)); r.Code == 0 && r.Stderr == "" {
			task := decode[state.Task](r.Stdout)
			m.record(call{verb: "show", task: id}, answer{ok: true, owner: task.Owner, status: task.Status}, began)
		}
	case m.task == 0:
		if _, ok := m.decide(call{verb: "claim", member: m.name, task: id}, "claim", strconv.Itoa(id)); ok {
			m.task, m.submitted = id, false
			m.work()
		}
	case needsPlan(m.task) && !m.submitted:
		var c call
		c, m.submitted = m.decide(call{verb: "submit", member: m.name, task: m.task}, "plan", "submit", "Change one file")
		if m.submitted && c.request != "lost with the answer" {
			m.plans <- c.request
		}
	default:
		c, args := call{verb: "release", member: m.name, task: m.task},
			[]string{"task", "release", strconv.Itoa(m.task), "--note", "One file is written"}
		if roll < 5 || needsPlan(m.task) && roll < 7 {
			c.verb, args = "done", []string{"done", "--summary", "The file is written"}
		}
		if _, ok := m.decide(c, args...); ok {
			m.task = 0
		}
	}
}

// work adds a line to the task's file, which each holder gets from the one before.
func (m *member) work() {
	if needsPlan(m.task) {
		return
	}
	// After a lost answer the branch has yet to take in the earlier work.
	if r := m.persist("claim", strconv.Itoa(m.task)); r.Code != 0 {
		m.find("exit", "%s: claiming again exited %d: %s", m.name, r.Code, r.Stderr)
	}
	file := fmt.Sprintf("t%d/holders.txt", m.task)
	before, _ := os.ReadFile(filepath.Join(m.dir, file))
	m.mu.Lock()
	want := m.holders[m.task]
	m.holders[m.task] += string(m.name) + "\n"
	m.mu.Unlock()
	if string(before) != want {
		m.find("handover", "%s found %q in %s, and the earlier holders wrote %q", m.name, before, file, want)
	}
	cmd := exec.Command("sh", "-c", `mkdir -p "${0%/*}" && echo "$1" >>"$0" && git add "$0" && git commit -qm "feat: add a holder"`,
		file, string(m.name))
	cmd.Dir = m.dir
	if out, err := cmd.CombinedOutput(); err != nil {
		m.find("exit", "%s could not commit: %s", m.name, out)
	}
	m.count("commits")
}

// judge answers a plan, sometimes twice.
func (m *member) judge() {
	select {
	case request := <-m.plans:
		for again := true; again; again = m.choose.IntN(3) == 0 {
			if m.choose.IntN(3) == 0 {
				m.decide(call{verb: "reject", request: request}, "reject", string(request), "--feedback", "Name the file")
			} else {
				m.decide(call{verb: "approve", request: request}, "approve", string(request))
			}
		}
	case <-time.After(500 * time.Millisecond):
	}
}

func (m *member) send() {
	others := slices.DeleteFunc(slices.Clone(m.members), func(other *member) bool { return other == m })
	to, body := others[m.choose.IntN(len(others))].name, fmt.Sprintf("%s says %x", m.name, m.choose.Uint64())
	r := m.run("send", string(to), body)
	if r.Code != 0 {
		m.find("exit", "%s: send exited %d: %s", m.name, r.Code, r.Stderr)
		return
	}
	m.count(fmt.Sprint("messages, queued: ", decode[mail.Receipt](r.Stdout).Queued))
	m.mu.Lock()
	defer m.mu.Unlock()
	m.sent[m.name], m.addressee[body] = append(m.sent[m.name], body), to
}

func (m *member) read() {
	shown := bodies(decode[[]state.Message](m.run("inbox", "--limit", "0").Stdout))
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, body := range shown {
		m.seen[body] = m.name
	}
}
