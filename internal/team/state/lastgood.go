package state

import (
	"bytes"
	"errors"
	"io/fs"

	"teamctl/gitbus"
	"teamctl/internal/fail"
)

// mostLookBack bounds the search for a sound version of a record.
const mostLookBack = 5000

// lastGood returns the newest version of a malformed record that is sound, and
// its text. Both are nil if the record never had one.
func lastGood[T any, P Record[T]](v *View, path string) (value P, data []byte, err error) {
	data, err = v.LastSound(path, func(data []byte) (malformed error) {
		value, malformed = Decode[T, P](path, data)
		return malformed
	})
	return value, data, err
}

// LastSound returns the newest text of a file that passes check, or nil.
func (v *View) LastSound(path string, check func([]byte) error) ([]byte, error) {
	looked := 0
	for commit, err := range v.Snap.History() {
		looked++
		if err != nil || looked > mostLookBack {
			return nil, fail.First(err, Damaged(path, errors.New("it has been so for too long")))
		}
		if commit.Queued {
			continue
		}
		past, err := v.around.At(commit.Hash)
		if err != nil {
			return nil, err
		}
		data, err := past.Read(path)
		if errors.Is(err, fs.ErrNotExist) {
			break
		}
		if err != nil && !errors.Is(err, gitbus.ErrTooLarge) {
			return nil, err
		}
		if err == nil && check(data) == nil {
			return data, nil
		}
	}
	return nil, nil
}

type recordVersions struct{ malformed, sound []byte }

// standIn lets the team carry on past a malformed record that everything
// depends on, with its last sound version. The next write commits that version.
// Guards take no stand-in, and so refuse.
func standIn[T any, P Record[T]](v *View, path string, cause error) (P, error) {
	if !fail.DamagedRecord.Is(cause) || v.around.Strict() {
		return nil, cause
	}
	value, data, err := lastGood[T, P](v, path)
	if err != nil {
		return nil, err
	}
	if v.standIns == nil {
		v.standIns = map[string]recordVersions{}
	}
	malformed, _ := v.Snap.Read(path) // nothing, if it is too large
	v.standIns[path] = recordVersions{malformed, data}
	v.around.NoteOnce(path, "%v; using its last sound version, which the next change to the team restores", cause)
	return value, nil
}

// restoreStandIns writes back the sound versions that the operation has read
// and not itself replaced.
func (t *Txn) restoreStandIns() {
	for path, versions := range t.standIns {
		switch now, err := t.Snap.Read(path); {
		case errors.Is(err, fs.ErrNotExist), !bytes.Equal(now, versions.malformed):
		case versions.sound == nil:
			t.Remove(path)
		default:
			t.Write(path, versions.sound)
		}
	}
}
