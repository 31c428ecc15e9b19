package proc

import (
	"hash/fnv"
	"math/rand/v2"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"time"
)

// ownersVariable lists the marks of the commands that a process descends from.
// Unlike a parent or a process group, it stays with a process that becomes a daemon.
const ownersVariable = "TEAMCTL_OWNERS"

// Mark tells the processes that one command started from all others. Zero is no mark.
type Mark uint64

// A mark is also stored as a resource limit, so it is far from any real limit and from "unlimited".
func markFrom(bits uint64) Mark { return Mark(bits>>2 | 1<<62) }

func newMark() Mark { return markFrom(rand.Uint64()) }

// MarkOf is the mark for a name, the same in every process.
func MarkOf(name string) Mark {
	hash := fnv.New64a()
	hash.Write([]byte(name))
	return markFrom(hash.Sum64())
}

func (m Mark) String() string { return strconv.FormatUint(uint64(m), 16) }

// under adds the mark to a list of owners.
func (m Mark) under(owners string) string { return strings.TrimPrefix(owners+","+m.String(), ",") }

func (m Mark) among(owners string) bool {
	return slices.Contains(strings.Split(owners, ","), m.String())
}

func setOwners(cmd *exec.Cmd, owners string) {
	cmd.Env = append(cmd.Environ(), ownersVariable+"="+owners)
}

// Disown lets cmd and what it starts outlive the command that this process
// descends from. Call it after setting cmd.Env.
func Disown(cmd *exec.Cmd) { setOwners(cmd, "none") }

// family is a command's process and all that it has started.
type family struct {
	mark  Mark
	kept  bool // it may stay if the command succeeds
	group int  // the process group that the command leads, if any

	known    map[identity]bool // found earlier, perhaps by a parent that has since ended
	deadline time.Time         // for cleaning up; zero until it is asked to end
}

// identity tells a process from a later one with the same ID, where the system says when each began.
type identity struct {
	pid   int
	began string
}
