package clone

import (
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
)

// A sign is shown by a process for as long as it does something, and goes when that dies.
type sign string

const (
	landing sign = "landing.lock"
	judging sign = "judging.lock"
)

func (g sign) lock(s Session) *flock.Flock {
	return flock.New(filepath.Join(s.StateDir(), string(g)), flock.SetPermissions(0o666))
}

func (g sign) show(s Session) (end func()) {
	lock := g.lock(s)
	_, _ = lock.TryRLock() // failing that, the person is told a little early
	return func() { _ = lock.Close() }
}

func (g sign) shown(s Session) bool {
	lock := g.lock(s)
	if _, err := os.Stat(lock.Path()); err != nil {
		return false
	}
	defer lock.Close()
	free, err := lock.TryLock()
	return !free && err == nil
}

// ShowLanding says, until end is called or this process dies, that it lands work
// as that is finished. Meanwhile all is done only once all has landed.
func ShowLanding(s Session) (end func()) { return landing.show(s) }

// IsLanding reports whether any process is within ShowLanding.
func IsLanding(s Session) bool { return landing.shown(s) }

// ShowJudging says likewise that this process gives judgements to a lead's
// agent, and itself tells the person of those that are left.
func ShowJudging(s Session) (end func()) { return judging.show(s) }

// IsJudging reports whether any process is within ShowJudging.
func IsJudging(s Session) bool { return judging.shown(s) }
