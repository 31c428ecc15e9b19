package clone

import (
	"os"

	"teamctl/internal/team/state"
)

// MarkRest records that a member's agent has seen the team up to an operation,
// and will do nothing until there is another. An empty one takes that back.
func MarkRest(s Session, name state.MemberName, seen state.OpID) {
	_ = os.WriteFile(AgentFile(s, name, "rest"), []byte(seen), 0o666) // failing that, it counts as busy
}

// Rests reports whether a member's agent has nothing to do, as of an operation.
func Rests(s Session, name state.MemberName, latest state.OpID) bool {
	seen, _ := os.ReadFile(AgentFile(s, name, "rest"))
	return latest != "" && state.OpID(seen) == latest
}
