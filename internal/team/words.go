package team

import (
	"time"

	"teamctl/internal/words"
)

// Join is words.Join.
func Join[T ~string | ~int](items []T) string { return words.Join(items) }

// Count is words.Count.
func Count(n int, noun string) string { return words.Count(n, noun) }

func listPaths(paths []string) string { return words.Some(paths) }

// Span is words.Span.
func Span(d time.Duration) string { return words.Span(d) }

// Roughly is words.Roughly.
func Roughly(d time.Duration) string { return words.Roughly(d) }

// ShellWord is words.Quote.
func ShellWord(text string) string { return words.Quote(text) }
