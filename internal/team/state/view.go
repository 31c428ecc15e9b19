package state

import (
	"time"

	"teamctl/internal/fail"
)

// View is the team at one commit, with what has been parsed of it so far. It
// belongs to one goroutine.
type View struct {
	around   Surroundings
	Snap     Snapshot
	Charter  *Charter
	Held     map[MemberName]*Holding
	foldCase *bool
	standIns map[string]recordVersions // the malformed records that were read
}

// Tolerate reports a malformed record and says whether err was one.
func (v *View) Tolerate(err error) bool {
	if !fail.DamagedRecord.Is(err) {
		return false
	}
	v.around.NoteOnce(err.Error(), "%v; run `teamctl doctor`", err)
	return true
}

// Age is how long ago something happened, for every timer of the team. Time
// in which the team was paused does not count.
func (v *View) Age(at time.Time) time.Duration {
	now := v.around.Now()
	return max(0, now.Sub(at)-v.Pauses().between(at, now))
}

// NewView reads a snapshot that may hold no team.
func NewView(snap Snapshot, around Surroundings) *View {
	return &View{around: around, Snap: snap, Held: map[MemberName]*Holding{}}
}

// ReadCharter takes the team's charter from the text of team.toml.
func (v *View) ReadCharter(data []byte) (err error) {
	if v.Charter, err = Decode[Charter](CharterPath, data); err == nil {
		return nil
	}
	malformed := fail.First(NewerFormat(data), err)
	if v.Charter, err = standIn[Charter](v, CharterPath, malformed); v.Charter == nil {
		return fail.First(err, malformed)
	}
	return nil
}
