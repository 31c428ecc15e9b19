package cli

import (
	"bytes"
	"io"
	"math"
	"os"
)

// Bookmark is how far a transcript has been read.
type Bookmark struct {
	Transcript string `json:"transcript"`
	Offset     int64  `json:"offset"`
}

// CompactedSince looks past a bookmark for the summary that the CLI records when
// it compacts. The bookmark moves only now and then, since it has to be stored.
func (c Call) CompactedSince(mark Bookmark) (bool, Bookmark) {
	const stride = 64 << 10
	summary := For(c.CLI).Traits().Hooks.CompactionMark
	file, err := os.Open(c.Transcript)
	if err != nil {
		return false, mark
	}
	defer file.Close()
	var start int64
	if mark.Transcript == c.Transcript {
		start = mark.Offset
	}
	text, _ := io.ReadAll(io.NewSectionReader(file, start, math.MaxInt64-start))
	text = text[:bytes.LastIndexByte(text, '\n')+1]
	found := summary != "" && bytes.Contains(text, []byte(summary))
	if found || len(text) > stride {
		mark = Bookmark{Transcript: c.Transcript, Offset: start + int64(len(text))}
	}
	return found, mark
}
