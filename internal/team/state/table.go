package state

import (
	"errors"
	"fmt"
	"iter"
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
type table[N ~int, T any, P numbered[N, T]] struct{ Dir string }

type numbered[N ~int, T any] interface {
	Record[T]
	number() N
}

// Counter is a table's tally. Numbers are never used twice.
type Counter struct {
	Last int `toml:"last"`
}

// Validate checks a record as it is read or written.
func (c *Counter) Validate() error { return Want(c.Last >= 0, "last") }

// paged spreads numbered files over two levels of folders.
func paged(dir string, n int) string {
	return fmt.Sprintf("%s/%d/%02d/%d.toml", dir, n/10000, n/100%100, n)
}

// OpenPath is the file of an open record.
func (tb table[N, T, P]) OpenPath(n N) string {
	return fmt.Sprintf("%s/%d/%d.toml", tb.Dir, n/100, n)
}

func (tb table[N, T, P]) closedPath(n N) string { return paged("archive/"+tb.Dir, int(n)) }

func (tb table[N, T, P]) counterPath() string { return "counters/" + tb.Dir + ".toml" }

// last is the highest number given out.
func (tb table[N, T, P]) last(v *View) (N, error) {
	c, err := LoadOrZero[Counter](v, tb.counterPath())
	if err != nil {
		return 0, err
	}
	return N(c.Last), nil
}

// Next gives out a new number.
func (tb table[N, T, P]) Next(t *Txn) N {
	last, err := tb.last(t.View)
	t.Fail(err)
	Put(t, tb.counterPath(), &Counter{Last: int(last) + 1})
	return last + 1
}

// Get returns record n, open or closed, or nil if there is none.
func (tb table[N, T, P]) Get(v *View, n N) (P, error) {
	for _, path := range []string{tb.OpenPath(n), tb.closedPath(n)} {
		value, err := Load[T, P](v, path)
		if value != nil && value.number() != n {
			return nil, Damaged(path, errors.New("its number differs from its file name"))
		}
		if value != nil || err != nil {
			return value, err
		}
	}
	return nil, nil
}

// Put writes an open record.
func (tb table[N, T, P]) Put(t *Txn, value P) { Put[T](t, tb.OpenPath(value.number()), value) }

// Close writes an open record and moves it to the archive.
func (tb table[N, T, P]) Close(t *Txn, value P) {
	tb.Put(t, value)
	t.move(tb.OpenPath(value.number()), tb.closedPath(value.number()))
}

// Amend writes a record that is already closed.
func (tb table[N, T, P]) Amend(t *Txn, value P) { Put[T](t, tb.closedPath(value.number()), value) }

// OpenNumbers lists the open records in order, without reading them.
func (tb table[N, T, P]) OpenNumbers(v *View) ([]N, error) {
	folders, err := v.Snap.List(tb.Dir)
	if err != nil {
		return nil, err
	}
	var numbers []N
	for _, folder := range folders {
		if _, err := strconv.Atoi(folder); err != nil {
			continue
		}
		files, err := v.Snap.List(tb.Dir + "/" + folder)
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

// Each yields the numbered records in order. It reads ahead, so the caller must
// not write any of them meanwhile. A malformed one is reported and passed over,
// so that it does not stop the team.
func (tb table[N, T, P]) Each(v *View, numbers []N) iter.Seq2[P, error] {
	return func(yield func(P, error) bool) {
		// The batches grow, so a caller who stops early has wasted at most half.
		for done := 0; done < len(numbers); {
			values, errs := tb.getBatch(v, numbers[done:min(2*done+1, len(numbers))])
			done += len(values)
			for i, value := range values {
				if v.Tolerate(errs[i]) || value == nil && errs[i] == nil {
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
func (tb table[N, T, P]) getBatch(v *View, numbers []N) ([]P, []error) {
	const recordsPerWorker = 16
	values, errs := make([]P, len(numbers)), make([]error, len(numbers))
	var taken atomic.Int64
	work := func(own *View) {
		for i := taken.Add(1) - 1; i < int64(len(numbers)); i = taken.Add(1) - 1 {
			values[i], errs[i] = tb.Get(own, numbers[i])
		}
	}
	var running sync.WaitGroup
	for range min(len(numbers)/recordsPerWorker, runtime.GOMAXPROCS(0)) - 1 {
		helper := NewView(v.Snap, v.around)
		running.Go(func() { work(helper) })
	}
	work(v)
	running.Wait()
	return values, errs
}

// Open reads every open record, in order.
func (tb table[N, T, P]) Open(v *View) ([]P, error) {
	numbers, err := tb.OpenNumbers(v)
	if err != nil {
		return nil, err
	}
	return Collect(tb.Each(v, numbers))
}

// All reads every record there has been, in order.
func (tb table[N, T, P]) All(v *View) ([]P, error) { return tb.between(v, 0, 0) }

// between reads the records from first up to, and without, end. Zero is no bound.
func (tb table[N, T, P]) between(v *View, first, end N) ([]P, error) {
	last, err := tb.last(v)
	if err != nil {
		return nil, err
	}
	if end > 0 {
		last = min(last, end-1)
	}
	// A forged counter must not make this loop run for ever.
	const mostMissing = 100
	var values []P
	for n, missing := max(first, 1), 0; n <= last && missing < mostMissing; n++ {
		found, err := Collect(tb.Each(v, []N{n}))
		if err != nil {
			return nil, err
		}
		values = append(values, found...)
		missing += 1 - len(found)
	}
	return values, nil
}

// Collect gathers what a sequence yields, up to its first error.
func Collect[T any](items iter.Seq2[T, error]) ([]T, error) {
	var values []T
	for value, err := range items {
		if err != nil {
			return nil, err
		}
		values = append(values, value)
	}
	return values, nil
}
