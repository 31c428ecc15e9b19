//go:build unix

package main

import (
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	// Linking the program's code makes go test run this again when it changes.
	_ "teamctl/commands"
	"teamctl/internal/testing/gittest"
)

func TestEveryRowGivesFigures(t *testing.T) {
	gittest.Thorough(t)
	var out strings.Builder
	seeds := t.TempDir()
	if err := run([]string{"-quick", "-rounds", "1", "-seeds", seeds}, &out, io.Discard); err != nil {
		t.Fatal(err)
	}
	sections := strings.Split(out.String(), "\n### ")[1:]
	if len(sections) != len(rows()) {
		t.Fatalf("%d sections for %d rows:\n%s", len(sections), len(rows()), &out)
	}
	figure := regexp.MustCompile(`(?m)^\| [^|]+ \| [0-9.]*[1-9][^|]* \|`)
	for i, section := range sections {
		if !strings.HasPrefix(section, rows()[i].name+": ") || !figure.MatchString(section) {
			t.Errorf("no figure for %s:\n%s", rows()[i].name, section)
		}
	}
	// These are counts, which no load on the machine changes.
	counts := regexp.MustCompile(`(?m)^\| (lost or doubled|pushes per|fetches per).*`).FindAllString(out.String(), -1)
	if len(counts) != 7 || strings.Contains(strings.Join(counts, ""), "missed") {
		t.Errorf("the counts are:\n%s", strings.Join(counts, "\n"))
	}
}

func TestSeedIsKeptOnlyWhenWhole(t *testing.T) {
	l, builds := &lab{seeds: t.TempDir(), progress: io.Discard}, 0
	attempt := func(outcome error) (err error) {
		defer catch(&err)
		l.seed("case", func(dir string) {
			builds++
			check(os.Mkdir(filepath.Join(dir, "data"), 0o777))
			check(outcome)
		})
		return nil
	}
	if attempt(io.ErrUnexpectedEOF) == nil || attempt(nil) != nil || attempt(nil) != nil || builds != 2 {
		t.Errorf("built %d times, want once in vain and once for good", builds)
	}
}

func TestQuantilesAreNearestRank(t *testing.T) {
	var s subject
	for n := 200; n > 0; n-- {
		s.samples = append(s.samples, sample{wall: time.Duration(n)})
	}
	if median, p99 := s.median(), s.quantile(0.99, wall); median != 100 || p99 != 198 {
		t.Errorf("of 1 to 200 the median is %d and p99 is %d", median, p99)
	}
}

func TestUnknownRowIsRefused(t *testing.T) {
	if err := run([]string{"-rows", "send,sned"}, io.Discard, io.Discard); err == nil || !strings.Contains(err.Error(), `"sned"`) {
		t.Errorf("got %v", err)
	}
}
