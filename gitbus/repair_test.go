package gitbus_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"teamctl/gitbus"
	"teamctl/internal/testing/gittest"
)

func looseFile(t *testing.T, dir, rev string) string {
	t.Helper()
	hash := gittest.Run(t, dir, "rev-parse", rev)
	return filepath.Join(dir, ".git", "objects", hash[:2], hash[2:])
}

// harm removes the object that rev names, or with truncate leaves it empty, as a
// power cut can.
func harm(t *testing.T, dir, rev string, truncate bool) {
	t.Helper()
	file := looseFile(t, dir, rev)
	check(t, os.Remove(file))
	if truncate {
		check(t, os.WriteFile(file, nil, 0o444))
	}
}

func TestRepairKeepsAllThatIsWhole(t *testing.T) {
	for _, c := range []struct {
		name, rev string
		truncate  bool
		want      string // the recovery, the files and the length of the history
	}{
		{"newest commit", "", false, "{1 [] []} 1,2|x| 3"},
		{"older commit", "~2", true, "{1 [] []} 1,2|x|y 3"},
		{"newest top folder", "^{tree}", false, "{0 [.] []} 1,2|x| 4"},
		{"file with an earlier version", ":box/a", true, "{0 [box/a] []} 1|x|y 4"},
		{"file with none", ":box/b", false, "{0 [] [box/b]} 1,2||y 4"},
		{"folder of the past", "~2:box", false, "{0 [] []} 1,2|x|y 4"},
		{"empty ref", "", false, "{0 [] []} 1,2|x|y 4"},
	} {
		for _, format := range []string{"--object-format=sha1", "--object-format=sha256", "--ref-format=reftable"} {
			if strings.Contains(format, "reftable") && c.name != "newest commit" {
				continue
			}
			t.Run(c.name+format, func(t *testing.T) {
				if strings.Contains(format, "reftable") {
					currentGit(t)
				}
				dir := gittest.Repo(t, format)
				bus := open(t, dir)
				add(t, bus, "box/a", "1")
				add(t, bus, "box/b", "x")
				add(t, bus, "box/a", "2")
				add(t, bus, "c", "y")
				check(t, must(bus.Check(t.Context()))(t).Damage)
				if c.name == "empty ref" {
					gittest.Write(t, dir, ".git/"+branch, "")
				} else {
					harm(t, dir, branch+c.rev, c.truncate)
				}

				bus = open(t, dir)
				fails(t, must(bus.Check(t.Context()))(t).Damage, gitbus.ErrDamaged)
				recovery := must(bus.Repair(t.Context()))(t)
				equal(t, fmt.Sprintf("%v %s|%s|%s %d", recovery, lines(t, bus, "box/a"), lines(t, bus, "box/b"),
					lines(t, bus, "c"), len(history(t, bus))), c.want)
				check(t, must(bus.Check(t.Context()))(t).Damage)
				add(t, bus, "c", "z")
				gittest.Run(t, dir, "gc", "-q")
				fsck(t, dir)
			})
		}
	}
}

func TestLostObjectIsDamageAndNotAnAbsentFile(t *testing.T) {
	dir := gittest.Repo(t)
	add(t, open(t, dir), "box/a", "1")
	harm(t, dir, branch+":box", false)
	_, err := snapshot(t, open(t, dir)).Read("box/a")
	fails(t, err, gitbus.ErrDamaged)
	equal(t, os.IsNotExist(err), false)
}

func TestRepairRemovesOnlyOldLocks(t *testing.T) {
	dir := gittest.Repo(t)
	bus := open(t, dir)
	add(t, bus, "a", "1")
	lock := filepath.Join(dir, ".git", branch+".lock")
	check(t, os.WriteFile(lock, nil, 0o666))
	must(bus.Repair(t.Context()))(t)
	check(t, os.Chtimes(lock, time.Time{}, time.Now().Add(-time.Hour)))
	equal(t, strings.Join(must(bus.Check(t.Context()))(t).StaleLocks, ""), lock)
	must(bus.Repair(t.Context()))(t)
	add(t, bus, "a", "2")
}
