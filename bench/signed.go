//go:build unix

package main

import (
	"encoding/json"
)

// signedRow compares a member's commands on two teams that differ only in signing.
// With no delay on the network, signing has its largest share.
func signedRow(l *lab) *result {
	r := &result{title: "a signed team beside an unsigned one, through git daemon on the loopback interface"}
	var sends, reads []*subject
	for _, label := range []string{"signed", "unsigned"} {
		server := serve(l.folder("server"))
		defer server.close()
		lead, clones := l.publish(server, 1)
		member := clones[0]
		if label == "signed" {
			l.teamctl(lead, "remote", "set", "origin", "--signed").run()
			var key struct{ Fingerprint string }
			check(json.Unmarshal([]byte(l.teamctl(member, "remote", "keys", "--json").run()), &key))
			l.teamctl(lead, "remote", "admit", key.Fingerprint, "member-0").run()
		}
		send := l.teamctl(member, "send", "team-lead", prose(0)).saying("Sent")
		send.run()
		sends = append(sends, &subject{name: label + " send", command: send})
		// Each sync has one new commit to verify.
		reads = append(reads, &subject{name: label + " sync", command: l.teamctl(lead, "sync"), after: func() { send.run() }, rounds: 25})
	}
	l.measure(r, sends...)
	l.measure(r, reads...)
	r.ratio(sends[0], sends[1], 1.2)
	r.report("signed sync / unsigned sync", "%.2f", float64(reads[0].median())/float64(reads[1].median()))
	return r
}
