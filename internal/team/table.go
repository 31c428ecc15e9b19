package team

import (
	"errors"
	"fmt"
	"iter"
	"maps"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
)

// table is a folder of numbered records. Open ones stand in DIR and closed
// ones in archive/DIR, so that listing what is open never reads history. Both
// are split into folders of a hundred, so that no tree is large.
type table[N ~int, T any, P numbered[N, T]] struct{ dir string }

type numbered[N ~int, T any] interface {
	record[T]
	number() N
}

// counter is a table's tally. Numbers are never used twice.
type counter struct {
	Last int `toml:"last"`
}

func (c *counter) validate() error { return want(c.Last >= 0, "last") }

// paged spreads numbered files over two levels of folders.
func paged(dir string, n int) string {
	return fmt.Sprintf("%s/%d/%02d/%d.toml", dir, n/10000, n/100%100, n)
}

func (tb table[N, T, P]) openPath(n N) string {
	return fmt.Sprintf("%s/%d/%d.toml", tb.dir, n/100, n)
}

func (tb table[N, T, P]) closedPath(n N) string { return paged("archive/"+tb.dir, int(n)) }

func (tb table[N, T, P]) counterPath() string { return "counters/" + tb.dir + ".toml" }

// last is the highest number given out.
func (tb table[N, T, P]) last(v *view) (N, error) {
	c, err := loadOrZero[counter](v, tb.counterPath())
	if err != nil {
		return 0, err
	}
	return N(c.Last), nil
}

// next gives out a new number.
func (tb table[N, T, P]) next(t *txn) N {
	last, err := tb.last(t.view)
	t.fail(err)
	put(t, tb.counterPath(), &counter{Last: int(last) + 1})
	return last + 1
}

// get returns record n, open or closed, or nil if there is none.
func (tb table[N, T, P]) get(v *view, n N) (P, error) {
	for _, path := range []string{tb.openPath(n), tb.closedPath(n)} {
		value, err := load[T, P](v, path)
		if value != nil && value.number() != n {
			return nil, damaged(path, errors.New("its number differs from its file name"))
		}
		if value != nil || err != nil {
			return value, err
		}
	}
	return nil, nil
}

// put writes an open record.
func (tb table[N, T, P]) put(t *txn, value P) { put[T](t, tb.openPath(value.number()), value) }

// close writes an open record and moves it to the archive.
func (tb table[N, T, P]) close(t *txn, value P) {
	tb.put(t, value)
	t.move(tb.openPath(value.number()), tb.closedPath(value.number()))
}

// amend writes a record that is already closed.
func (tb table[N, T, P]) amend(t *txn, value P) { put[T](t, tb.closedPath(value.number()), value) }

// openNumbers lists the open records in order, without reading them.
func (tb table[N, T, P]) openNumbers(v *view) ([]N, error) {
	folders, err := v.snap.List(tb.dir)
	if err != nil {
		return nil, err
	}
	var numbers []N
	for _, folder := range folders {
		if _, err := strconv.Atoi(folder); err != nil {
			continue
		}
		files, err := v.snap.List(tb.dir + "/" + folder)
		if err != nil {
			return nil, err
		}
		for _, file := range files {
			if n, err := strconv.Atoi(strings.TrimSuffix(file, ".toml")); err == nil {
				numbers = append(numbers, N(n))
			}
		}
	}
	slices.Sort(numbers)
	return numbers, nil
}

// each yields the numbered records in order. It reads ahead, so the caller must
// not write any of them meanwhile. A malformed one is reported and passed over,
// so that it does not stop the team.
func (tb table[N, T, P]) each(v *view, numbers []N) iter.Seq2[P, error] {
	return func(yield func(P, error) bool) {
		// The batches grow, so a caller who stops early has wasted at most half.
		for done := 0; done < len(numbers); {
			values, errs := tb.getBatch(v, numbers[done:min(2*done+1, len(numbers))])
			done += len(values)
			for i, value := range values {
				if v.tolerate(errs[i]) || value == nil && errs[i] == nil {
					continue
				}
				if !yield(value, errs[i]) || errs[i] != nil {
					return
				}
			}
		}
	}
}

// getBatch is get for many records, parsed on as many cores as repay the start.
func (tb table[N, T, P]) getBatch(v *view, numbers []N) ([]P, []error) {
	const recordsPerWorker = 16
	values, errs := make([]P, len(numbers)), make([]error, len(numbers))
	var taken atomic.Int64
	work := func(own *view) {
		for i := taken.Add(1) - 1; i < int64(len(numbers)); i = taken.Add(1) - 1 {
			values[i], errs[i] = tb.get(own, numbers[i])
		}
	}
	var helpers []*view
	var running sync.WaitGroup
	for range min(len(numbers)/recordsPerWorker, runtime.GOMAXPROCS(0)) - 1 {
		helper := newView(v.snap, v.around)
		helpers = append(helpers, helper)
		running.Go(func() { work(helper) })
	}
	work(v)
	running.Wait()
	for _, helper := range helpers {
		maps.Copy(v.unknown, helper.unknown)
	}
	return values, errs
}

// open reads every open record, in order.
func (tb table[N, T, P]) open(v *view) ([]P, error) {
	numbers, err := tb.openNumbers(v)
	if err != nil {
		return nil, err
	}
	return collect(tb.each(v, numbers))
}

// all reads every record there has been, in order.
func (tb table[N, T, P]) all(v *view) ([]P, error) {
	last, err := tb.last(v)
	if err != nil {
		return nil, err
	}
	// A forged counter must not make this loop run for ever.
	const mostMissing = 100
	var values []P
	for n, missing := N(1), 0; n <= last && missing < mostMissing; n++ {
		found, err := collect(tb.each(v, []N{n}))
		if err != nil {
			return nil, err
		}
		values = append(values, found...)
		missing += 1 - len(found)
	}
	return values, nil
}

func collect[T any](items iter.Seq2[T, error]) ([]T, error) {
	var values []T
	for value, err := range items {
		if err != nil {
			return nil, err
		}
		values = append(values, value)
	}
	return values, nil
}
