package gitbus

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"teamctl/gitbus/internal/disk"
)

// packEvery is how many commits may stay loose. Each fills about six disk blocks.
const packEvery = 128

// tally counts new commits, and asks for packing each time enough have gathered.
func (b *Bus) tally(commits int) {
	count, err := b.layout.Disk.Append(b.stateFile(tallyFile), make([]byte, commits))
	if err == nil && count/packEvery > (count-int64(commits))/packEvery {
		b.background()
	}
}

// Maintain does the work that callers should not wait for: it fetches, packs the
// branch's loose objects when there are enough of them, and delivers the outbox.
// For that it may stay until what is Unhurried falls due, or a remote that
// throttles has had its rest.
func (b *Bus) Maintain(ctx context.Context) error {
	b.unattended.Store(true)
	var err error
	if b.readContact().rest(b.opts.Now()) == 0 {
		err = b.refresh(ctx, time.Second, false)
	}
	err = errors.Join(err, explain(b.packWhileDue(ctx)))
	if err == nil || errors.Is(err, ErrThrottled) {
		err = b.courier(ctx)
	}
	return err
}

func (b *Bus) packWhileDue(ctx context.Context) error {
	due := func() int64 {
		if info, err := os.Stat(b.stateFile(tallyFile)); err == nil && info.Size() >= packEvery {
			return info.Size()
		}
		return 0
	}
	if due() == 0 {
		return nil
	}
	unlock, err := b.layout.Disk.Lock(ctx, b.stateFile(packLock), 0)
	if errors.Is(err, ErrBusy) {
		return nil
	}
	if err != nil {
		return err
	}
	defer unlock()
	for commits := due(); commits > 0 && !b.collecting(); commits = due() {
		if err := errors.Join(os.Truncate(b.stateFile(tallyFile), 0), b.pack(ctx, commits)); err != nil {
			return err
		}
	}
	return nil
}

// collecting reports whether git gc is at work, going by the file and the age
// that gc itself goes by. It packs everything, and fails if its input vanishes.
func (b *Bus) collecting() bool {
	info, err := os.Stat(filepath.Join(b.opts.GitDir, "gc.pid"))
	return err == nil && time.Since(info.ModTime()) < 12*time.Hour
}

// span is a pack that the bus made, of the commits between the span before it
// and its own tip.
type span struct {
	pack    string
	tip     Hash
	commits int64
}

// pack packs the newest commits together with every earlier span that is not
// twice as long as they are. So n commits lie in at most log2(n) packs, each is
// packed that many times, and the project's own packs are never read or removed.
func (b *Bus) pack(ctx context.Context, commits int64) error {
	tip, err := b.tip(ctx)
	if err != nil || tip == "" {
		return err
	}
	spans := b.readSpans(ctx, tip)
	keep, since := len(spans), Hash("")
	// The first span holds only what was loose, so it marks a start and is never redone.
	for keep > 1 && spans[keep-1].commits < 2*commits && b.ownsPack(spans[keep-1].pack) {
		keep--
		commits += spans[keep].commits
	}
	if keep > 0 {
		since = spans[keep-1].tip
	}
	name, err := b.repo.PackRange(ctx, b.packFile(""), since, tip, keep == 0)
	if err == nil {
		err = disk.FlushFolders(b.packFile(""))
	}
	if err != nil {
		return err
	}
	var list []byte
	for _, s := range append(spans[:keep:keep], span{name, tip, commits}) {
		list = fmt.Appendf(list, "%s %d %s.pack\n", s.tip, s.commits, s.pack)
	}
	if err := b.layout.Disk.Replace(b.stateFile(packsFile), list, true); err != nil || b.collecting() {
		return err
	}
	for _, old := range spans[keep:] {
		if old.pack != name && b.ownsPack(old.pack) {
			for _, extension := range []string{".idx", ".pack", ".rev"} {
				os.Remove(b.packFile(old.pack + extension)) // Windows keeps one that is being read
			}
		}
	}
	return b.repo.PrunePacked(ctx)
}

// readSpans returns no spans if they are unreadable or describe another history.
func (b *Bus) readSpans(ctx context.Context, tip Hash) []span {
	list, _ := os.ReadFile(b.stateFile(packsFile))
	var spans []span
	for line := range strings.Lines(string(list)) {
		var s span
		if _, err := fmt.Sscan(line, &s.tip, &s.commits, &s.pack); err != nil || !s.tip.Valid() {
			return nil
		}
		s.pack = strings.TrimSuffix(filepath.Base(s.pack), ".pack")
		spans = append(spans, s)
	}
	if len(spans) > 0 {
		if continues, _ := b.repo.IsAncestor(ctx, spans[len(spans)-1].tip, tip); !continues {
			return nil
		}
	}
	return spans
}

func (b *Bus) packFile(name string) string {
	return filepath.Join(b.opts.GitDir, "objects", "pack", name)
}

// ownsPack reports whether a pack still exists and may be removed: nobody has
// marked it to be kept, and no index of several packs can have listed it.
func (b *Bus) ownsPack(name string) bool {
	made, err := os.Stat(b.packFile(name + ".idx"))
	if _, kept := os.Stat(b.packFile(name + ".keep")); err != nil || kept == nil {
		return false
	}
	for _, index := range []string{"multi-pack-index", "multi-pack-index.d"} {
		if info, err := os.Stat(b.packFile(index)); err == nil && !info.ModTime().Before(made.ModTime()) {
			return false
		}
	}
	return true
}
