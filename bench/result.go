//go:build unix

package main

import (
	"fmt"
	"io"
	"strconv"
	"time"
)

// result is what one row measured, and how that compares with its targets.
type result struct {
	title    string
	subjects []*subject
	figures  []figure
}

// figure is a line of the table of targets. One without a target is only reported.
type figure struct {
	what, value, target string
	met                 bool
}

func (r *result) report(what, format string, args ...any) {
	r.figures = append(r.figures, figure{what: what, value: fmt.Sprintf(format, args...)})
}

func (r *result) atMost(what string, value, limit float64, unit string) {
	r.figures = append(r.figures, figure{what, amount(value, unit), "≤ " + amount(limit, unit), value <= limit})
}

func (r *result) atLeast(what string, value, limit float64, unit string) {
	r.figures = append(r.figures, figure{what, amount(value, unit), "≥ " + amount(limit, unit), value >= limit})
}

// ratio compares two medians, unless the baseline is not installed.
func (r *result) ratio(s, baseline *subject, limit float64) {
	if baseline != nil {
		r.atMost(s.name+" / "+baseline.name, float64(s.median())/float64(baseline.median()), limit, " ×")
	}
}

// amount keeps three significant digits.
func amount(value float64, unit string) string {
	rounded := must(strconv.ParseFloat(strconv.FormatFloat(value, 'g', 3, 64), 64))
	return strconv.FormatFloat(rounded, 'f', -1, 64) + unit
}

func milliseconds(d time.Duration) float64 { return d.Seconds() * 1e3 }
func megabytes(bytes int) float64          { return float64(bytes) / 1e6 }

func (r *result) print(out io.Writer, name string) {
	fmt.Fprintf(out, "\n### %s: %s\n", name, r.title)
	if len(r.subjects) > 0 {
		fmt.Fprint(out, "\n| process | median ms | p99 ms | CPU ms | peak MB |\n|---|--:|--:|--:|--:|\n")
	}
	for _, s := range r.subjects {
		peak := "-"
		if s.peak > 0 {
			peak = fmt.Sprintf("%.1f", megabytes(s.peak))
		}
		processor := "-"
		if used := s.quantile(0.5, cpu); used > 0 {
			processor = fmt.Sprintf("%.2f", milliseconds(used))
		}
		fmt.Fprintf(out, "| %s | %.2f | %.2f | %s | %s |\n", s.name,
			milliseconds(s.median()), milliseconds(s.quantile(0.99, wall)), processor, peak)
	}
	if len(r.figures) > 0 {
		fmt.Fprint(out, "\n| figure | measured | target | |\n|---|--:|--:|---|\n")
	}
	for _, f := range r.figures {
		verdict := "**missed**"
		if f.target == "" {
			verdict = ""
		} else if f.met {
			verdict = "met"
		}
		fmt.Fprintf(out, "| %s | %s | %s | %s |\n", f.what, f.value, f.target, verdict)
	}
}
