package state

import (
	"iter"
	"slices"
	"strings"
	"testing"

	"teamctl/gitbus"
)

// logged is a team whose history is a string: a letter for each operation,
// oldest first, with the queued ones after a bar.
type logged struct {
	*memory
	ops string
}

func (l logged) History() iter.Seq2[gitbus.Commit, error] {
	return func(yield func(gitbus.Commit, error) bool) {
		confirmed, queued, _ := strings.Cut(l.ops, "|")
		for i, op := range slices.Backward(strings.Split(confirmed+queued, "")) {
			c := gitbus.Commit{Op: op, Queued: i >= len(confirmed)}
			if !c.Queued {
				c.Hash = gitbus.Hash("commit-" + op)
			}
			if !yield(c, nil) {
				return
			}
		}
	}
}

func TestABookmarkMissesNothingThatIsConfirmedBeneathTheQueue(t *testing.T) {
	m := newMemory(t)
	for _, c := range []struct{ before, after, news string }{
		{"ab", "ab", ""},
		{"ab", "abc|q", "qc"},
		{"a|q", "ab|q", "b"},
		{"a|q", "abq", "b"},
		{"a|qr", "aqbc|rs", "scb"},
		{"a|q", "aq", ""},
	} {
		mark, v := NewView(logged{m, c.before}, m).Bookmark(), NewView(logged{m, c.after}, m)
		entries, err := Collect(v.Since(mark))
		var news strings.Builder
		for _, e := range entries {
			news.WriteString(string(e.ID))
		}
		if err != nil || news.String() != c.news || (v.Bookmark() == mark) != (c.before == c.after) {
			t.Errorf("%+v: got %q, %v, from %q to %q", c, news.String(), err, mark, v.Bookmark())
		}
	}
}
