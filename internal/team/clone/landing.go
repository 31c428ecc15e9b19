package clone

import (
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
)

func landingLock(s Session) *flock.Flock {
	return flock.New(filepath.Join(s.StateDir(), "landing.lock"), flock.SetPermissions(0o666))
}

// ShowLanding says, until end is called or this process dies, that it lands work
// as that is finished. Meanwhile all is done only once all has landed.
func ShowLanding(s Session) (end func()) {
	lock := landingLock(s)
	_, _ = lock.TryRLock() // failing that, the person is told a little early
	return func() { _ = lock.Close() }
}

// IsLanding reports whether any process is within ShowLanding.
func IsLanding(s Session) bool {
	lock := landingLock(s)
	if _, err := os.Stat(lock.Path()); err != nil {
		return false
	}
	defer lock.Close()
	free, err := lock.TryLock()
	return !free && err == nil
}
