// Package words puts values into words for people and for shells: plurals,
// lists, lengths of time, and the commands that a hint tells its reader to run.
// It knows nothing of teams or of git.
package words

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

// Join lists names or numbers for people: "a, b, c".
func Join[T ~string | ~int](items []T) string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = fmt.Sprint(item)
	}
	return strings.Join(texts, ", ")
}

// Count writes a number with its noun: "1 file", "2 files".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return strconv.Itoa(n) + " " + noun
}

// Some lists the first few of what may be many, such as paths, on one line.
func Some(items []string) string {
	const most = 20
	if len(items) > most {
		return strings.Join(items[:most], ", ") + " and " + Count(len(items)-most, "other")
	}
	return strings.Join(items, ", ")
}

// Span writes a length of time for people: "45s", "10m", "1h5m".
func Span(d time.Duration) string {
	switch {
	case d >= 2*time.Minute:
		text := strings.TrimSuffix(d.Round(time.Minute).String(), "0s")
		return strings.Replace(text, "h0m", "h", 1)
	case d >= time.Second:
		return strings.Replace(d.Round(time.Second).String(), "m0s", "m", 1)
	}
	return d.Round(time.Millisecond).String()
}

// Roughly writes a length of time in its largest unit, for a narrow column: "45s", "3h".
func Roughly(d time.Duration) string {
	switch d = max(0, d); {
	case d < time.Minute:
		return fmt.Sprintf("%ds", int(d.Seconds()))
	case d < time.Hour:
		return fmt.Sprintf("%dm", int(d.Minutes()))
	case d < 48*time.Hour:
		return fmt.Sprintf("%dh", int(d.Hours()))
	}
	return fmt.Sprintf("%dd", int(d.Hours()/24))
}
