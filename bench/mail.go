//go:build unix

package main

import (
	_ "embed"
	"encoding/json"
	"fmt"
	"path/filepath"
)

//go:embed send.sh
var plumbingScript string

func (l *lab) emptyProgram() *subject {
	return &subject{name: "empty Go program", command: command{program: l.program("empty")}}
}

// queue is the root folder of an amq with the agents a and b.
type queue struct{ amq, root string }

func (l *lab) newQueue(parent string) queue {
	q := l.queueIn(parent)
	q.command("init", "--agents", "a,b").run()
	return q
}

func (l *lab) queueIn(parent string) queue { return queue{l.amq, filepath.Join(parent, "queue")} }

func (q queue) command(verb string, args ...string) command {
	return command{dir: filepath.Dir(q.root), program: q.amq, args: append([]string{verb, "--root", q.root}, args...)}
}

func (q queue) send(n int) command {
	return q.command("send", "--me", "a", "--to", "b", "--subject", "s", "--body", prose(n))
}

func (q queue) list(args ...string) command {
	return q.command("list", append([]string{"--me", "b", "--new"}, args...)...)
}

func (l *lab) send(c crew) command { return l.teamctl(c.alice, "send", "bob", prose(0)).saying("Sent") }

func (l *lab) emptyInbox(dir string) command { return l.teamctl(dir, "inbox").saying("No unread") }

func sendRow(l *lab) *result {
	r := &result{title: "a durable message of 200 bytes"}
	send := &subject{name: "send", command: l.send(l.newCrew("send"))}
	repo := newProject(l.folder("plumbing"))
	gitIn(repo, "branch", "mail").run()
	plumbing := &subject{name: "git plumbing", command: command{dir: repo, program: "sh",
		args: []string{"-c", plumbingScript, "send.sh", prose(0)}}}
	var peer *subject
	if l.amq != "" {
		peer = &subject{name: "amq send", command: l.newQueue(l.folder("amq")).send(0)}
	}
	l.measure(r, send, peer, plumbing, l.emptyProgram())
	r.ratio(send, peer, 0.9)
	r.ratio(send, plumbing, 0.45)
	return r
}

// hook is the call that an agent's CLI makes around an edit of path.
func (l *lab) hook(dir, event, path string) command {
	type edit struct {
		Path    string `json:"file_path"`
		Content string `json:"content"`
	}
	call := struct {
		Session string `json:"session_id"`
		Dir     string `json:"cwd"`
		Tool    string `json:"tool_name"`
		Input   edit   `json:"tool_input"`
	}{"bench", dir, "Write", edit{filepath.Join(dir, path), prose(0)}}
	return l.teamctl(dir, "hook", "claude", event).reading(string(must(json.Marshal(call))))
}

func readRow(l *lab) *result {
	r := &result{title: "what runs on every tool call, with no mail waiting"}
	c := l.newCrew("read")
	l.teamctl(c.lead, "task", "add", "Build the API", "--owns", "src/api/**").run()
	l.teamctl(c.bob, "claim").run()
	// A hook with nothing to say is silent, so first show that these two are live.
	l.send(c).run()
	l.hook(c.bob, "after-tool", "src/api/a.go").saying(prose(0)).run()
	l.hook(c.bob, "before-edit", "README.md").saying("deny").run()
	ours := []*subject{
		{name: "inbox", command: l.emptyInbox(c.bob)},
		{name: "after-tool hook", command: l.hook(c.bob, "after-tool", "src/api/a.go")},
		{name: "before-edit hook", command: l.hook(c.bob, "before-edit", "src/api/a.go")},
	}
	var peer *subject
	if l.amq != "" {
		peer = &subject{name: "amq list", command: l.newQueue(l.folder("amq")).list()}
	}
	empty := l.emptyProgram()
	l.measure(r, append(ours, peer, empty)...)
	for _, s := range ours {
		r.ratio(s, peer, 1)
		r.ratio(s, empty, 2.5)
	}
	return r
}

func backlogRow(l *lab) *result {
	r := &result{title: fmt.Sprintf("the oldest 10 of %d unread messages", l.unread)}
	seed := l.seed(fmt.Sprint("backlog-", l.unread), func(dir string) {
		s := newSeeder(newProject(dir), 1)
		defer s.close()
		for n := range l.unread {
			s.send(s.members[0], s.lead, n)
		}
	})
	peek := &subject{name: "inbox --peek --limit 10",
		command: l.teamctl(projectIn(l.copyOf(seed)), "inbox", "--peek", "--limit", "10").saying(prose(9))}
	var peer *subject
	if l.amq != "" {
		q := l.queueIn(l.copyOf(l.seed(fmt.Sprint("amq-", l.unread), func(dir string) {
			q := l.newQueue(dir)
			for n := range l.unread {
				q.send(n).run()
			}
		})))
		peer = &subject{name: "amq list --limit 10", command: q.list("--limit", "10"), rounds: 25}
	}
	l.measure(r, peek, peer)
	r.ratio(peek, peer, 0.05)
	return r
}
