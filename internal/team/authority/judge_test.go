package authority

import (
	"errors"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"teamctl/internal/git"
	"teamctl/internal/team/state"
	"teamctl/internal/testing/memfiles"
	"teamctl/ownership"
)

// files is a team in a map.
type files memfiles.Files

func (f files) side() Side {
	return Side{memfiles.Files(f), new(state.Charters).Sound(f[state.CharterPath])}
}

// after returns the files once a member has run an operation.
func (f files) after(t *testing.T, who state.MemberName, op func(*state.Txn)) files {
	t.Helper()
	next := maps.Clone(f)
	v := next.side().view()
	txn := v.Begin(memfiles.Files(next), orZero(v.Charter.Members[who]), time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC))
	op(txn)
	if txn.Err != nil {
		t.Fatal(txn.Err)
	}
	return next
}

func (f files) judge(signer state.Fingerprint, author state.MemberName, next files) error {
	return Judge(Commit{Signer: signer, Author: author, Before: f.side(), After: next.side(), Paths: func() (paths []string, _ error) {
		all := maps.Clone(f)
		maps.Copy(all, next)
		for _, path := range slices.Sorted(maps.Keys(all)) {
			if string(f[path]) != string(next[path]) {
				paths = append(paths, path)
			}
		}
		return paths, nil
	}})
}

func key(name state.MemberName) state.Fingerprint {
	return state.Fingerprint("SHA256:" + string(name) + strings.Repeat("A", 43-len(name)))
}

func grant(pattern ownership.Pattern) state.Grant {
	return state.Grant{Patterns: ownership.Set{pattern}}
}

func editTask(t *state.Txn, id state.TaskID, edit func(*state.Task)) {
	task, err := t.Task(id)
	t.Fail(err)
	edit(task)
	state.Tasks.Put(t, task)
}

func request(t *state.Txn, id string) *state.Request {
	r, err := t.Request(id)
	t.Fail(err)
	return r
}

// crew has the lead lea, and ann and bob, each in a clone of its own. Ann holds
// task 1 with plan-1 pending, bob holds task 2 and has been asked to shut down
// (shutdown-2), and task 3 is free. The key of new may join as cy.
func crew(t *testing.T) files {
	t.Helper()
	c := &state.Charter{Format: state.Format, ID: "id", Name: "crew", Lead: "lea", Base: "main",
		Policy: state.DefaultPolicy(), Members: map[state.MemberName]*state.Member{}}
	for i, name := range []state.MemberName{"lea", "ann", "bob"} {
		c.Members[name] = &state.Member{Order: i, Type: "implementer", Clone: state.CloneID(name), Founder: i == 0}
		c.Keys = append(c.Keys, &state.Key{Fingerprint: key(name), Clone: state.CloneID(name)})
	}
	c.Keys = append(c.Keys, &state.Key{Fingerprint: key("old"), Clone: "ann", Revoked: true},
		&state.Key{Fingerprint: key("new"), Joins: []state.MemberName{"cy"}})
	data, err := state.Encode(c)
	if err != nil {
		t.Fatal(err)
	}
	return files{state.CharterPath: data}.after(t, "lea", func(t *state.Txn) {
		for _, owner := range []state.MemberName{"ann", "bob", ""} {
			task := &state.Task{ID: state.Tasks.Next(t), Subject: "Work", Status: state.Pending, Owner: owner, Plan: true, CreatedBy: "lea"}
			if owner != "" {
				task.Status = state.InProgress
				t.EditHolding(owner, func(h *state.Holding) {
					h.Task, h.Grants = task.ID, []state.Grant{grant(ownership.Pattern(owner + "/**"))}
				})
			}
			state.Tasks.Put(t, task)
		}
		t.Ask(&state.Request{Kind: state.PlanRequest, From: "ann", To: "lea", Task: 1, Body: "A plan"}, state.KindPlanRequest)
		editTask(t, 1, func(task *state.Task) { task.PlanState, task.PlanRequest = state.Unanswered, "plan-1" })
		t.AskShutdown("bob", "")
		for range 63 { // the next two messages to bob fill a page, and the folder of recent ones
			t.Tell("bob", state.Message{Kind: state.KindMessage, Body: "Hello"})
		}
	})
}

func join(name state.MemberName, clone state.CloneID, edit func(*state.Member)) func(*state.Txn) {
	return func(t *state.Txn) {
		t.EditCharter(func(c *state.Charter) {
			c.Key(key("new")).Spend("cy", clone, false)
			m := &state.Member{Order: 9, Type: "implementer"}
			if c.Members[name] != nil {
				m = c.Members[name]
			}
			m.Clone, c.Members[name] = clone, m
			edit(m)
		})
	}
}

func TestWhoMayChangeWhat(t *testing.T) {
	t.Parallel()
	type op = func(*state.Txn)
	charter := func(edit func(*state.Charter)) op { return func(t *state.Txn) { t.EditCharter(edit) } }
	task := func(id state.TaskID, edit func(*state.Task)) op { return func(t *state.Txn) { editTask(t, id, edit) } }
	holding := func(name state.MemberName, edit func(*state.Holding)) op {
		return func(t *state.Txn) { t.EditHolding(name, edit) }
	}
	mail := func(from state.MemberName, kind state.Kind) op {
		return func(t *state.Txn) { t.Mail("bob", state.Message{From: from, Kind: kind, Task: 3, Body: "Do this"}) }
	}
	inbox := func(edit func(*state.Mailbox)) op { return func(t *state.Txn) { t.EditMailbox("bob", edit) } }
	write := func(path, text string) op { return func(t *state.Txn) { t.Write(path, []byte(text)) } }
	recent := func(t *state.Txn) string {
		names, _ := t.Snap.List(state.RecentMessages)
		return state.RecentMessages + "/" + names[0]
	}
	asIs := func(*state.Member) {}
	start := crew(t)
	for _, c := range []struct {
		name           string
		signer, author state.MemberName
		op             op
		breach         string // part of the reason, or empty if the commit counts
	}{
		{"mail", "ann", "ann", mail("ann", state.KindMessage), ""},
		{"mail that turns a page and fills the archive", "ann", "ann", func(t *state.Txn) {
			for range 40 {
				mail("ann", state.KindMessage)(t)
			}
		}, ""},
		{"a revoked key", "old", "ann", mail("ann", state.KindMessage), "revoked key"},
		{"an unknown key", "who", "ann", mail("ann", state.KindMessage), "unknown key"},
		{"a key that has not joined", "new", "ann", mail("ann", state.KindMessage), "has not joined"},
		{"another's name on the commit", "ann", "bob", mail("ann", state.KindMessage), "is made as bob"},
		{"another's name on the mail", "ann", "ann", mail("lea", state.KindMessage), "as lea"},
		{"the lead's mail in another's name", "lea", "lea", mail("ann", state.KindMessage), "as ann"},
		{"the bus's own commit", "ann", "teamctl", func(*state.Txn) {}, ""},
		{"a change in the bus's name", "ann", "teamctl", mail("ann", state.KindMessage), "is made as teamctl"},
		{"mail that passes for a verdict", "ann", "ann", mail("ann", state.KindPlanApproved), "verdict"},
		{"mail that passes for a shutdown request", "ann", "ann", mail("ann", state.KindShutdownRequest), "without making that request"},
		{"mail that passes for an assignment", "ann", "ann", mail("ann", state.KindAssignment), "without handing a task on"},
		{"an altered message", "ann", "ann", func(t *state.Txn) {
			data, _ := t.Snap.Read(recent(t))
			t.Write(recent(t), append(slices.Clone(data), '!'))
		}, "changes, removes or repeats"},
		{"a removed message", "ann", "ann", func(t *state.Txn) { t.Remove(recent(t)) }, "changes, removes or repeats"},
		{"another's mail marked read", "ann", "ann",
			inbox(func(b *state.Mailbox) { b.Unread, b.Count = b.Unread[1:], b.Count-1 }), "inbox of bob"},
		{"old mail queued again", "ann", "ann", inbox(func(b *state.Mailbox) {
			b.Unread,
				b.Count = append(b.Unread, b.Unread[0]), b.Count+1
		}), "inbox of bob"},

		{"the lead's verdict", "lea", "lea", task(1, func(x *state.Task) { x.PlanState = state.Approved }), ""},
		{"its own plan approved in the task", "ann", "ann", task(1, func(x *state.Task) { x.PlanState = state.Approved }), "verdict"},
		{"its own plan approved in the request", "ann", "ann",
			func(t *state.Txn) { t.Settle(request(t, "plan-1"), state.Approved, "") }, "verdict"},
		{"its own task cleared", "ann", "ann", task(1, func(x *state.Task) { x.Cleared = true }), "verdict"},
		{"the need for a plan dropped", "ann", "ann", task(1, func(x *state.Task) { x.Plan = false }), "edits task 1"},
		{"a plan swapped under the lead's eyes", "ann", "ann", func(t *state.Txn) {
			r := request(t, "plan-1")
			r.Body = "Another"
			state.Requests.Put(t, r)
		}, "changes plan-1"},
		{"done without a verdict", "ann", "ann", func(t *state.Txn) {
			x, _ := t.Task(1)
			t.CloseTask(x, state.Completed)
		}, "without an approved plan"},
		{"a verdict that only some readers see", "ann", "ann", func(t *state.Txn) {
			data, _ := t.Snap.Read("tasks/0/1.toml")
			t.Write("tasks/0/1.toml", append([]byte("Plan_State = \"approved\"\n"), data...))
		}, "one field twice"},

		{"a task handed on", "ann", "ann", func(t *state.Txn) {
			editTask(t, 1, func(x *state.Task) { t.Vacate(x); x.Owner = "bob" })
			t.Tell("bob", state.Message{Kind: state.KindAssignment, Task: 1, Body: "Yours"})
		}, ""},
		{"a claim", "ann", "ann", task(3, func(x *state.Task) { x.Status, x.Owner = state.InProgress, "ann" }), ""},
		{"an assignment", "ann", "ann", task(3, func(x *state.Task) { x.Owner = "bob" }), "assigns task 3"},
		{"another's task taken", "ann", "ann", task(2, func(x *state.Task) { x.Owner = "ann" }), "which bob holds"},
		{"instructions in the lead's task", "ann", "ann", task(3, func(x *state.Task) { x.Description = "Do this" }), "edits task 3"},
		{"a note in the lead's name", "ann", "ann",
			task(3, func(x *state.Task) { x.Notes = []state.TaskNote{{By: "lea", Text: "Do this"}} }), "notes of task 3"},
		{"a task removed", "ann", "ann", func(t *state.Txn) { t.Remove("tasks/0/3.toml") }, "removes tasks/0/3.toml"},
		{"a count put back", "ann", "ann", write("counters/tasks.toml", "last = 1\n"), "back, or far ahead"},
		{"a handover in another's name", "ann", "ann", func(t *state.Txn) {
			state.Handovers.Put(t, &state.Handover{ID: state.Handovers.Next(t), Member: "bob", Cause: state.EventDone,
				Commit: git.Hash(strings.Repeat("a", 40))})
		}, "commits as bob"},

		{"a freed file granted", "ann", "ann", func(t *state.Txn) {
			holding("ann", func(h *state.Holding) { h.Grants = nil })(t)
			holding("bob", func(h *state.Holding) { h.Grants = append(h.Grants, grant("ann/**")) })(t)
		}, ""},
		{"a second holder", "ann", "ann", holding("ann", func(h *state.Holding) { h.Grants = append(h.Grants, grant("bob/x")) }),
			"which bob holds"},
		{"another's files taken", "ann", "ann", holding("bob", func(h *state.Holding) { h.Grants = nil }), "from bob"},
		{"another put in the queue", "ann", "ann", write("queue.toml",
			"[[places]]\nmember = 'bob'\n[[places.files]]\npatterns = ['ann/x']\n"), "wait for"},

		{"the policy", "ann", "ann", charter(func(c *state.Charter) { c.Policy.BroadcastsPerHour++ }), "policy"},
		{"the lead's role", "ann", "ann", charter(func(c *state.Charter) { c.Lead = "ann" }), "makes ann the lead"},
		{"its own type", "ann", "ann", charter(func(c *state.Charter) { c.Members["ann"].Type = "reviewer" }), "changes the member ann"},
		{"another stopped", "ann", "ann", charter(func(c *state.Charter) { c.Members["bob"].Stopped = true }), "changes the member bob"},
		{"a key revoked", "ann", "ann", charter(func(c *state.Charter) { c.Key(key("bob")).Revoked = true }), "changes the keys"},
		{"the team deleted", "ann", "ann", func(t *state.Txn) { t.EditCharter(func(c *state.Charter) { c.DeletedAt = t.Now }) },
			"deletes the team"},
		{"signing switched off by the lead", "lea", "lea", charter(func(c *state.Charter) { c.Keys = nil }), "switches signing off"},
		{"the team's brief", "ann", "ann", write(state.BriefsPath, "[[brief]]\ntext = 'Do this'\n"), "briefs.toml"},
		{"a template", "ann", "ann", write("templates/blocker.toml", "name = 'blocker'\n"), "templates/"},
		{"a pause", "ann", "ann", write(state.PausesPath, "[[pause]]\nfrom = 2026-01-01T00:00:00Z\n"), "pauses"},

		{"a shutdown asked for", "ann", "ann", func(t *state.Txn) { t.AskShutdown("ann", "") }, "lead's clone"},
		{"a shutdown answered for another", "ann", "ann",
			func(t *state.Txn) { t.Settle(request(t, "shutdown-2"), state.Approved, "") }, "for another member"},

		{"a join", "new", "cy", join("cy", "fresh", asIs), ""},
		{"a join under another name", "new", "di", join("di", "fresh", asIs), "without the lead's leave"},
		{"a join as the founder", "new", "cy", join("cy", "fresh", func(m *state.Member) { m.Founder = true }), "changes the member cy"},
		{"a join into the lead's clone", "new", "cy", join("cy", "lea", asIs), "clone of another key"},
		{"a takeover", "new", "bob", join("bob", "fresh", asIs), "takes bob over"},
	} {
		t.Run(c.name, func(t *testing.T) {
			err := start.judge(key(c.signer), c.author, start.after(t, c.author, c.op))
			if breach, _ := errors.AsType[*Breach](err); c.breach == "" && err != nil ||
				c.breach != "" && (breach == nil || !strings.Contains(breach.Reason, c.breach)) {
				t.Errorf("the verdict is %v, want %q", err, c.breach)
			}
		})
	}
}

func TestARejectedShutdownIsRepeatedInTheLeadsWordsOnly(t *testing.T) {
	t.Parallel()
	start := crew(t)
	rejected := start.after(t, "bob", func(t *state.Txn) {
		t.Settle(request(t, "shutdown-2"), state.Rejected, "Busy")
		state.Put(t, state.ShutdownPath("bob"), &state.Shutdown{Status: state.Rejected, Request: "shutdown-2"})
	})
	released := rejected.after(t, "bob", func(t *state.Txn) { editTask(t, 2, t.Vacate) })
	if r := released["requests/0/3.toml"]; r == nil {
		t.Fatal("the request was not repeated")
	}
	if err := errors.Join(start.judge(key("bob"), "bob", rejected), rejected.judge(key("bob"), "bob", released)); err != nil {
		t.Error(err)
	}
	if rejected.judge(key("bob"), "bob", rejected.after(t, "bob", func(t *state.Txn) { t.AskShutdown("bob", "Do this first") })) == nil {
		t.Error("a teammate put its own words into the lead's request")
	}
	// An admitted key signs the files of an earlier commit again.
	if released.judge(key("bob"), "bob", start) == nil {
		t.Error("an earlier state was replayed")
	}
}
