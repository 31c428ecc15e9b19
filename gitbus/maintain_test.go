package gitbus_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"teamctl/gitbus"
	"teamctl/internal/testing/gittest"
)

// send has the shape of a team's message: two files and three folders, and an
// inbox that is archived when it has 32 entries.
func send(n int) func(*gitbus.Tx) error {
	return func(tx *gitbus.Tx) error {
		body := ""
		for random := rand.New(rand.NewPCG(uint64(n), 0)); len(body) < 200; {
			body += fmt.Sprintf("%x ", random.Uint32())
		}
		tx.Describe("ann", fmt.Sprint("send ", n))
		err := errors.Join(tx.Write(fmt.Sprintf("mail/bob/%08d", n), []byte(body)), tx.Write("last", fmt.Append(nil, n)))
		if err == nil && n%32 == 31 {
			err = tx.Move("mail/bob", fmt.Sprintf("archive/%d/%d", n/1024, n/32%32))
		}
		return err
	}
}

func packs(t *testing.T, dir string) (names []string, size int64) {
	for _, file := range must(filepath.Glob(filepath.Join(dir, ".git", "objects", "pack", "*")))(t) {
		size += must(os.Stat(file))(t).Size()
		if strings.HasSuffix(file, ".pack") {
			names = append(names, file)
		}
	}
	return names, size
}

func TestPackingIsSmallBoundedAndLeavesTheProjectAlone(t *testing.T) {
	dir := gittest.Repo(t)
	gittest.Run(t, dir, "gc", "-q")
	project, _ := packs(t, dir)
	due := false
	bus, reader := open(t, dir, func(o *gitbus.Options) { o.Background = func() { due = true } }), open(t, dir)
	const messages = 5 * 128
	for n := range messages {
		must(bus.Update(t.Context(), send(n)))(t)
		if due {
			check(t, bus.Maintain(t.Context()))
			equal(t, len(history(t, reader)), n+1) // from packs that it has open, and from new ones
			due = false
		}
	}
	names, size := packs(t, dir)
	equal(t, len(names), 3) // the project's, the first 128 and the other 512
	must(os.Stat(project[0]))(t)
	equal(t, gittest.Run(t, dir, "count-objects"), "0 objects, 0 kilobytes")
	if size > messages*2048 {
		t.Errorf("%d bytes a message", size/messages)
	}
	check(t, must(open(t, dir).Check(t.Context()))(t).Damage)
	fsck(t, dir)
}

func TestPackingSparesAPackThatGitHasIndexed(t *testing.T) {
	dir := gittest.Repo(t)
	bus := open(t, dir)
	for n := range 3 {
		add(t, bus, "log", fmt.Sprint(n))
		gittest.Write(t, must(options(dir))(t).StateDir, "unpacked", strings.Repeat(".", 128))
		check(t, bus.Maintain(t.Context()))
		gittest.Run(t, dir, "multi-pack-index", "write")
	}
	names, _ := packs(t, dir)
	equal(t, len(names), 3)
	fsck(t, dir)
}

func BenchmarkSend(b *testing.B) {
	dir := gittest.Repo(b)
	for n := 0; b.Loop(); n++ {
		bus := must(gitbus.Open(must(options(dir))(b)))(b)
		must(bus.Update(b.Context(), send(n)))(b)
		bus.Close()
	}
}
