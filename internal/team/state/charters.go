package state

import (
	"bytes"
	"sync/atomic"
)

// Charters spares each reader of an unchanged team.toml the parsing. It is safe
// for concurrent use, and what it returns must not be changed.
type Charters struct{ last atomic.Pointer[parsedCharter] }

type parsedCharter struct {
	source  []byte
	charter *Charter
}

// Sound parses the text of team.toml, or returns nil if that is malformed.
func (cs *Charters) Sound(data []byte) *Charter {
	if last := cs.last.Load(); last != nil && bytes.Equal(last.source, data) {
		return last.charter
	}
	charter, err := Decode[Charter](CharterPath, data)
	if err == nil {
		cs.last.Store(&parsedCharter{data, charter})
	}
	return charter
}
