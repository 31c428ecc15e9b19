package git

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
)

// RefUpdate is a change to a ref that git is about to make.
type RefUpdate struct {
	Ref Ref
	Old Hash // empty for a new ref, and in a transaction where git was not told it
	New Hash // empty for a deletion
}

// ReadTransaction reads the input of the reference-transaction hook.
func ReadTransaction(in io.Reader) ([]RefUpdate, error) {
	return readUpdates(in, func(f []string) RefUpdate { return RefUpdate{Ref(f[2]), orNone(f[0]), orNone(f[1])} })
}

// ReadPush reads the input of the pre-push hook, as updates of the remote's refs.
func ReadPush(in io.Reader) ([]RefUpdate, error) {
	return readUpdates(in, func(f []string) RefUpdate { return RefUpdate{Ref(f[1]), orNone(f[2]), orNone(f[0])} })
}

func readUpdates(in io.Reader, parse func(fields []string) RefUpdate) ([]RefUpdate, error) {
	data, err := io.ReadAll(in)
	var updates []RefUpdate
	for _, line := range split(string(data), '\n') {
		// A push's line opens with the revision as it was typed, which may hold spaces.
		fields := strings.Split(line, " ")
		if len(fields) < 3 {
			return nil, fmt.Errorf("git's hook input has a line that is no ref update: %.100q", line)
		}
		updates = append(updates, parse(fields[len(fields)-3:]))
	}
	return updates, err
}

// orNone reads zeros, and the target of a symbolic ref, as no object.
func orNone(value string) Hash {
	if !Hash(value).Valid() || strings.Trim(value, "0") == "" {
		return ""
	}
	return Hash(value)
}

// OnlyPacks reports whether an update is git pack-refs dropping the loose copy of
// a ref, which the hook is told of as a deletion. A real one locks packed-refs.
func (c Checkout) OnlyPacks(update RefUpdate) bool {
	if update.New != "" || update.Old == "" {
		return false
	}
	file := filepath.Join(c.CommonDir, "packed-refs")
	if _, err := os.Stat(file + ".lock"); err == nil {
		return false
	}
	packed, _ := os.ReadFile(file) // without it nothing is packed
	return bytes.Contains(packed, fmt.Appendf(nil, "%s %s\n", update.Old, update.Ref))
}
