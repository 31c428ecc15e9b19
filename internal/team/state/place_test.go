package state

import (
	"testing"
	"time"

	"teamctl/internal/words"
)

func TestPlacesAsToolsPrintThem(t *testing.T) {
	for text, want := range map[string]string{
		"src/a.go:12": "src/a.go:12", "./src/a.go:12:5": "src/a.go:12", "a.go:3-9": "a.go:3-9", "a.go#L3-L9": "a.go:3-9",
		"my docs/a.md:1": "my docs/a.md:1",
		"a.go":           "", "a.go:0": "", "a.go:9-3": "", ":12": "", "12:30": "",
	} {
		if got, ok := ParsePlace(text); ok != (want != "") || ok && got.String() != want {
			t.Errorf("ParsePlace(%q) = %v, %v", text, got, ok)
		}
	}
}

func TestSpan(t *testing.T) {
	for d, want := range map[time.Duration]string{
		700 * time.Millisecond: "700ms", 45 * time.Second: "45s", time.Minute: "1m", 10*time.Minute + 9*time.Second: "10m",
		time.Hour: "1h", 65 * time.Minute: "1h5m",
	} {
		if got := words.Span(d); got != want {
			t.Errorf("words.Span(%v) = %q, want %q", d, got, want)
		}
	}
}
