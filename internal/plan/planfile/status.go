package planfile

import "strings"

// A status is what a tool's word for a task's state means here.
type status struct {
	state   state
	why     string
	awaited bool
	begun   bool
}

// statusOf reads the statuses that the tools have in common. Any other is open.
func statusOf(word string) status {
	switch plainWords(word) {
	case "done", "completed", "complete", "closed", "merged", "cancelled", "canceled", "tombstone", "won t do", "wontfix", "archived":
		return status{state: finished}
	case "deferred", "postponed", "on hold":
		return status{state: shelved, why: "it is " + strings.ToLower(word)}
	case "draft":
		return status{state: shelved, why: "it is a draft"}
	case "blocked":
		return status{state: shelved, why: "it is marked as blocked", awaited: true}
	case "review", "in review", "code review", "ready for review":
		return status{state: shelved, why: "it is written, and waits for a review", awaited: true}
	case "in progress", "doing", "hooked":
		return status{begun: true}
	}
	return status{}
}

func (n *node) setStatus(word string) {
	s := statusOf(word)
	n.state, n.why, n.awaited, n.begun = s.state, s.why, s.awaited, s.begun
}

// leaveBegunToOthers shelves what a tracker marks as begun, since there it means
// that someone has claimed it. An epic is begun as soon as any of its parts is.
func (d *draft) leaveBegunToOthers() {
	for _, n := range d.nodes {
		if n.state == open && n.begun && len(n.children) == 0 {
			n.state, n.why, n.awaited = shelved, "someone is at work on it", true
		}
	}
}
