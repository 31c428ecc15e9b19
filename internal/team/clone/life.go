package clone

import (
	"os"
	"path/filepath"
	"time"

	"teamctl/internal/team/state"
)

// lifePath is the file whose time is a member's last sign of life.
func lifePath(s Session, name state.MemberName) string {
	return filepath.Join(s.StateDir(), "seen", string(name))
}

// ShowLife records a sign of life as a file's time, which costs no commit. It
// cannot fail, because reading must work where .git is read-only.
func ShowLife(s Session) {
	if s.Me() == "" {
		return
	}
	path, now := lifePath(s, s.Me()), s.Now()
	if os.Chtimes(path, now, now) != nil && os.MkdirAll(filepath.Dir(path), 0o777) == nil && os.WriteFile(path, nil, 0o666) == nil {
		_ = os.Chtimes(path, now, now)
	}
}

// LastSeen is when the member last ran teamctl in this clone, or zero.
func LastSeen(s Session, name state.MemberName) time.Time {
	info, err := os.Stat(lifePath(s, name))
	if err != nil {
		return time.Time{}
	}
	return info.ModTime().UTC()
}

// A member asleep in Wait runs nothing, yet is alive. It shows that by holding
// a shared lock, which costs no commit and no wake-up, and dies with it.
func waitingLock(s Session, name state.MemberName) Lock { return Lock(lifePath(s, name) + ".waiting") }

// ShowWaiting cannot fail, because waiting must work where .git is read-only.
func ShowWaiting(s Session) (end func()) {
	hide := waitingLock(s, s.Me()).Show()
	return func() {
		ShowLife(s)
		hide()
	}
}

// IsWaiting reports whether a member is asleep in a wait for mail.
func IsWaiting(s Session, name state.MemberName) bool { return waitingLock(s, name).Shown() }
