//go:build unix

package main

import (
	"fmt"
	"time"
)

// roundTrip is the delay of the slow network.
const roundTrip = 50 * time.Millisecond

func remoteRow(l *lab) *result {
	r := &result{title: "sends through git daemon on the loopback interface"}
	for _, delay := range []time.Duration{0, roundTrip} {
		l.throughRemote(r, delay)
	}
	return r
}

func (l *lab) throughRemote(r *result, delay time.Duration) {
	label := fmt.Sprintf("%.0f ms delay", milliseconds(delay))
	server := serve(l.folder("server"))
	defer server.close()
	lead, clones := l.publish(server, l.clones)
	send := func(dir string) command { return l.teamctl(dir, "send", "team-lead", prose(0)).saying("Sent") }
	send(clones[0]).run() // it catches up with those who joined after it
	sent := 1

	server.slowTo(delay)
	pushes, fetches := server.pushes.Load(), server.fetches.Load()
	l.measure(r, &subject{name: "send, " + label, command: send(clones[0]), after: func() { sent++ }, rounds: 25})
	each := func(count int64) float64 { return float64(count) / float64(sent-1) }
	r.atMost("pushes per uncontended send, "+label, each(server.pushes.Load()-pushes), 1, "")
	r.atMost("fetches per uncontended send, "+label, each(server.fetches.Load()-fetches), 0, "")

	took := together(l.clones, func(i int) {
		for range l.remoteSends {
			send(clones[i]).run()
		}
	})
	contended := l.clones * l.remoteSends
	r.report(fmt.Sprintf("%d clones at once, %s", l.clones, label), "%.1f sends/s", float64(contended)/took.Seconds())
	l.teamctl(lead, "sync").run()
	l.expectUnread(r, "lost or doubled, "+label, lead, sent+contended)
}

// join returns the checkout of a new member in the clone at dir.
func (l *lab) join(dir, name string) string {
	l.teamctl(dir, "join", "crew", name).run()
	return l.teamctl(dir, "path", name).run()
}

// publish puts a new team on the server, with each member in a clone of its own.
func (l *lab) publish(server *server, members int) (lead string, clones []string) {
	lead = newProject(l.folder("lead"))
	gitIn(lead, "remote", "add", "origin", server.url).run()
	gitIn(lead, "push", "-q", "origin", "main").run()
	l.teamctl(lead, "init", "crew").run()
	l.teamctl(lead, "remote", "set", "origin").run()
	clones = make([]string, members)
	for i := range clones {
		parent := l.folder("clone")
		clones[i] = projectIn(parent)
		gitIn(parent, "clone", "-q", server.url, clones[i]).run()
		clones[i] = l.join(clones[i], fmt.Sprint("member-", i))
	}
	return lead, clones
}

// conversationRow has each message read and its reader go idle, as an agent does.
// A push that loses a race counts too, and so does the sync that ends the talk.
func conversationRow(l *lab) *result {
	r := &result{title: "what a conversation between two clones costs the host"}
	for _, label := range []string{"in turns", "one way"} {
		server := serve(l.folder("server"))
		lead, clones := l.publish(server, 1)
		l.teamctl(lead, "sync").run()
		dirs, names := []string{lead, clones[0]}, []string{"team-lead", "member-0"}
		pushes, fetches, start := server.pushes.Load(), server.fetches.Load(), time.Now()
		for i := range l.talk {
			from := 0
			if label == "in turns" {
				from = i % 2
			}
			time.Sleep(time.Until(start.Add(time.Duration(i) * l.beat)))
			l.teamctl(dirs[from], "send", names[1-from], prose(i)).saying("Sent").run()
			l.teamctl(dirs[1-from], "inbox").saying(names[from]).run()
			l.teamctl(dirs[1-from], "idle").run()
		}
		for _, dir := range dirs {
			l.teamctl(dir, "sync").run()
		}
		r.atMost("pushes for each message, "+label, float64(server.pushes.Load()-pushes)/float64(l.talk), 1.3, "")
		r.report("fetches for each message, "+label, "%.2f", float64(server.fetches.Load()-fetches)/float64(l.talk))
		server.close()
	}
	return r
}
