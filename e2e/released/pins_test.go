// Package released holds teamctl to what its releases offer, as pinned in
// testdata/released. Whatever is pinned must stay, and additions pass.
//
// testdata/released/pin.sh runs this file and commands_test.go inside a
// release's own source, so they import nothing from internal.
package released

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

var (
	pinTo  = flag.String("pin", "", "write the pins into this `folder` instead of checking them")
	source = flag.String("source", "../..", "the `folder` of the module whose types are read")
)

// surface lists, for each thing on offer, the facts that a caller may rely on.
// As a file it has each thing on a line, and its facts indented below.
type surface map[string][]string

// demand opens a fact that binds the caller, so that it may go but not come.
const demand = "needs "

func (s surface) add(thing, format string, args ...any) {
	s[thing] = append(s[thing], fmt.Sprintf(format, args...))
}

func (s surface) String() string {
	var text strings.Builder
	for _, thing := range slices.Sorted(maps.Keys(s)) {
		text.WriteString(thing + "\n")
		for _, fact := range slices.Compact(slices.Sorted(slices.Values(s[thing]))) {
			text.WriteString("\t" + fact + "\n")
		}
	}
	return text.String()
}

func parseSurface(text string) surface {
	s, thing := surface{}, ""
	for line := range strings.Lines(text) {
		if fact, indented := strings.CutPrefix(strings.TrimRight(line, "\r\n"), "\t"); indented {
			s[thing] = append(s[thing], fact)
		} else {
			thing, s[fact] = fact, nil
		}
	}
	return s
}

// breaks lists what a caller written against s would miss in now.
func (s surface) breaks(now surface) (list []string) {
	for _, thing := range slices.Sorted(maps.Keys(s)) {
		facts, found := now[thing]
		if !found {
			list = append(list, thing+": is gone")
			continue
		}
		for _, fact := range s[thing] {
			if !strings.HasPrefix(fact, demand) && !slices.Contains(facts, fact) {
				list = append(list, thing+": lost "+fact)
			}
		}
		for _, fact := range facts {
			if strings.HasPrefix(fact, demand) && !slices.Contains(s[thing], fact) {
				list = append(list, thing+": now "+fact)
			}
		}
	}
	return list
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// pinned returns a pinned file. With -pin it writes the file first.
func pinned(t *testing.T, name string, current fmt.Stringer) string {
	t.Helper()
	path := filepath.Join("../../testdata/released", name)
	if *pinTo != "" {
		path = filepath.Join(*pinTo, name)
		if err := os.WriteFile(path, []byte(current.String()), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	data, err := os.ReadFile(path)
	if len(data) == 0 {
		t.Fatalf("nothing is pinned in %s: %v", path, err)
	}
	return string(data)
}

func wantBreaks(t *testing.T, got []string, want ...string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("these changes break callers:\n%s\nwant %q", strings.Join(got, "\n"), want)
	}
}

// keeps fails the test for each fact of the pinned file that no longer holds.
func keeps(t *testing.T, name string, now surface) {
	t.Helper()
	wantBreaks(t, parseSurface(pinned(t, name, now)).breaks(now))
}
