package simulation

import (
	"fmt"
	"sync/atomic"
)

// outcome is what a teammate spent a turn on.
type outcome int

const (
	worked   outcome = iota
	settled          // a clash
	finished         // no task is pending, so the turn does not count

	waitedForTask       // that another depends on
	waitedForDeclared   // a file that a task declares
	waitedForUndeclared // a file that no task declares

	outcomes
)

// tally counts turns by their outcome.
type tally [outcomes]atomic.Int64

func (t *tally) count(o outcome) { t[o].Add(1) }

func (t *tally) merge(other *tally) {
	for o := range t {
		t[o].Add(other[o].Load())
	}
}

func (t *tally) moves() int64 { return t[worked].Load() + t[settled].Load() }

func (t *tally) String() string {
	waits := t[waitedForTask].Load() + t[waitedForDeclared].Load() + t[waitedForUndeclared].Load()
	turns := max(1, t.moves()+waits)
	share := func(n int64) float64 { return 100 * float64(n) / float64(turns) }
	return fmt.Sprintf("%d turns, %.1f%% waiting (%.1f%% for an undeclared file, %.1f%% for a declared file, %.1f%% for a task), %.1f%% settling",
		turns, share(waits), share(t[waitedForUndeclared].Load()), share(t[waitedForDeclared].Load()),
		share(t[waitedForTask].Load()), share(t[settled].Load()))
}
