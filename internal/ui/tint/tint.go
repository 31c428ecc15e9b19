// Package tint is the colours of teamctl's terminal output, so that a state looks
// the same in a table, in a graph and on the board. It uses only the terminal's
// own palette, which suits light and dark themes. It knows words, not records.
package tint

import (
	"hash/fnv"
	"os"
	"strings"
)

// Tint is the parameters of one SGR escape sequence. The empty one is plain text.
type Tint string

// The tints, by what they mean.
const (
	Plain   Tint = ""
	Strong  Tint = "1"
	Faint   Tint = "2"
	Bad     Tint = "31"
	Good    Tint = "32"
	Waiting Tint = "33"
	Busy    Tint = "36"
	Command Tint = "36"
)

// Paint wraps text in the tint.
func (t Tint) Paint(text string) string {
	if t == Plain || text == "" {
		return text
	}
	return "\x1b[" + string(t) + "m" + text + "\x1b[m"
}

// Wanted reports whether the user lets a terminal show colour.
func Wanted() bool { return os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb" }

// OfState is the tint of a word for a state, a status or a severity.
func OfState(word string) Tint {
	switch strings.ToLower(word) {
	case "active", "completed", "approved", "ok", "resolved", "running":
		return Good
	case "in_progress", "working":
		return Busy
	case "pending", "blocked", "queued", "paused", "open", "medium", "warning":
		return Waiting
	case "rejected", "revoked", "failed", "silent", "critical", "high", "error":
		return Bad
	case "idle", "shutdown", "cancelled", "superseded", "withdrawn", "not_requested", "stopped":
		return Faint
	}
	return Plain
}

// OfName gives a name a tint of its own, the same every time. Red is kept for trouble.
func OfName(name string) Tint {
	tints := [...]Tint{"32", "33", "35", "94", "95", "96"}
	sum := fnv.New32a()
	_, _ = sum.Write([]byte(name))
	return tints[sum.Sum32()>>8%uint32(len(tints))]
}

// OfPatch is the colour of a line of a patch.
func OfPatch(line string) Tint {
	for _, rule := range []struct {
		start string
		tint  Tint
	}{{"commit ", Waiting}, {"diff ", Strong}, {"index ", Faint}, {"--- ", Faint}, {"+++ ", Faint}, {"@@", Busy}, {"+", Good}, {"-", Bad}} {
		if strings.HasPrefix(line, rule.start) {
			return rule.tint
		}
	}
	return Plain
}
