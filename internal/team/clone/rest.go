package clone

import (
	"os"
	"strconv"

	"teamctl/internal/team/state"
)

// MarkRest records that a member's agent has seen the team up to a bookmark,
// and will do nothing until that changes. An empty one takes that back.
func MarkRest(s Session, name state.MemberName, seen state.Bookmark) {
	_ = os.WriteFile(AgentFile(s, name, "rest"), []byte(seen), 0o666) // failing that, it counts as busy
}

// MarkFailedCheck tells a member's supervisor that done.check has refused a task's work.
func MarkFailedCheck(s Session, name state.MemberName, task state.TaskID) {
	_ = os.WriteFile(AgentFile(s, name, "failed-check"), []byte(strconv.Itoa(int(task))), 0o666) // with no agent there is no folder
}

// TakeFailedCheck reports whether it has done so since the last call.
func TakeFailedCheck(s Session, name state.MemberName, task state.TaskID) bool {
	marked, _ := os.ReadFile(AgentFile(s, name, "failed-check"))
	return os.Remove(AgentFile(s, name, "failed-check")) == nil && string(marked) == strconv.Itoa(int(task))
}
