package merge

import (
	"context"
	"testing"

	"teamctl/internal/git"
	"teamctl/internal/team/checkout"
)

// search bisects n steps that have failed twice as a whole. It returns the
// culprit, how many steps landed, and how often the check ran in all.
func search(t *testing.T, n int, fails func(steps, run int) bool) (culprit, landed, runs int) {
	t.Helper()
	j := judge{verdicts: map[git.Hash]*verdict{}, flaked: func(trial, *checkout.CheckFailure) {}}
	j.run = func(_ context.Context, of trial) (*checkout.CheckFailure, error) {
		if fails(len(of.work), j.runs) {
			return &checkout.CheckFailure{}, nil
		}
		return nil, nil
	}
	passes := func(steps, tries int) (bool, error) {
		return j.passes(t.Context(), trial{commit: git.Hash(rune('a' + steps)), work: make([]*batch, steps)}, tries)
	}
	if passed, _ := passes(n, twice); passed {
		t.Fatalf("all %d passed", n)
	}
	culprit, err := bisect(n, func(from, to, tries int) (bool, error) {
		passed, err := passes(to, tries)
		if from != landed {
			t.Errorf("step %d is tried with %d landed", from, landed)
		} else if passed {
			landed = to
		}
		return passed, err
	})
	if err != nil {
		t.Fatal(err)
	}
	return culprit, landed, j.runs
}

func TestBisectFindsTheFirstBadStep(t *testing.T) {
	for n := 1; n <= 20; n++ {
		for bad := range n {
			culprit, landed, runs := search(t, n, func(steps, _ int) bool { return steps > bad })
			// A merge adds a run each for the base, the culprit alone, and the rest.
			if culprit != bad || landed != bad || runs+3 > 12 {
				t.Errorf("with step %d of %d bad: blamed %d and landed %d in %d runs", bad, n, culprit, landed, runs)
			}
		}
	}
}

func TestOneFlakeMovesNoBlame(t *testing.T) {
	const n = 20
	for bad := range n {
		for flake := range 12 {
			if culprit, landed, _ := search(t, n, func(steps, run int) bool { return steps > bad || run == flake }); culprit != bad ||
				landed != bad {
				t.Errorf("with step %d bad and run %d flaky: blamed %d and landed %d", bad, flake, culprit, landed)
			}
		}
	}
	if culprit, landed, _ := search(t, n, func(_, run int) bool { return run < 2 }); culprit != n || landed != n {
		t.Errorf("after two flakes in a row: blamed %d and landed %d", culprit, landed)
	}
}
