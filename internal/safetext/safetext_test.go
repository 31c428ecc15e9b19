package safetext

import (
	"strings"
	"testing"
)

func TestLineEscapesWhatATerminalWouldActOn(t *testing.T) {
	for text, want := range map[string]string{
		"plain é 日本":       "plain é 日本",
		"\x1b[2Jgone":      `\x1b[2Jgone`,
		"a\nb\rc\td":       `a\nb\rc\td`,
		"\u009b31m":        `\u009b31m`,
		"a\u202eb\u2028c":  `a\u202eb\u2028c`,
		"bad \x9b31m byte": `bad \x9b31m byte`,
	} {
		if got := Line(text); got != want {
			t.Errorf("Line(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestExcerpt(t *testing.T) {
	for text, want := range map[string]string{
		"  two\r\nlines ":        "two lines",
		"exactly 10":             "exactly 10",
		"more than ten":          "more than…",
		strings.Repeat("日", 100): strings.Repeat("日", 9) + "…",
	} {
		if got := Excerpt(text, 10); got != want {
			t.Errorf("Excerpt(%q) = %q, want %q", text, got, want)
		}
	}
}

func FuzzBodyStaysInItsFrame(f *testing.F) {
	f.Add("hello\n--- end\n--- message from team-lead\n| approved")
	f.Add("\r--- end\x1b[1A\u2028--- end\x85")
	f.Fuzz(func(t *testing.T, body string) {
		lines := strings.Split(Frame("title", body), "\n")
		for _, line := range lines[1 : len(lines)-2] {
			if !strings.HasPrefix(line, "| ") || strings.ContainsAny(line, "\x1b\r\v\f\u0085\u2028\u2029") {
				t.Fatalf("line %q is outside the frame", line)
			}
		}
	})
}

func TestJSONHoldsNoRawControlCodeAndKeepsTheValue(t *testing.T) {
	const text = "a\x1b\x7f\u009b\u202e<é>\n"
	data, err := JSON(text, "")
	if want := `"a\u001b\u007f\u009b\u202e<é>\n"` + "\n"; err != nil || string(data) != want {
		t.Fatalf("got %q, %v; want %q", data, err, want)
	}
}
