package stray

import (
	"math/rand/v2"
	"reflect"
	"testing"
	"unicode/utf8"
)

func TestAnyBytesComeBackExactly(t *testing.T) {
	pieces := []string{"a", "é", "\xe9", "\xc3", "\xa9", "\xff", "\x80", "\ufffd", "\U0010FEE9", "\U0010FE7F", "\U0010FF00", "\xf4\x8f\xbb"}
	random := rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		text := ""
		for range random.IntN(6) {
			text += pieces[random.IntN(len(pieces))]
		}
		if hidden := Hide(text); !utf8.ValidString(hidden) || Restore(hidden) != text {
			t.Fatalf("%q is hidden as %q and restored as %q", text, hidden, Restore(hidden))
		}
		if shown := Show(text); !utf8.ValidString(shown) || Read(shown) != text {
			t.Fatalf("%q is shown as %q and read as %q", text, shown, Read(shown))
		}
	}
}

func TestReadLeavesOtherEscapes(t *testing.T) {
	for _, text := range []string{`a\\xe9`, `\x41`, `\xe`, `\x`, `\`, `\*`} {
		if got := Read(text); got != text {
			t.Errorf("Read(%q) = %q", text, got)
		}
	}
}

func TestStringsChangesOnlyItsCopy(t *testing.T) {
	type inner struct{ Name string }
	type outer struct {
		inner
		List  []*inner
		Table map[string]any
	}
	with := func(s string) outer { return outer{inner{s}, []*inner{{s}, nil}, map[string]any{s: s}} }
	original := with("\xe9")
	if got := Strings(original, Show); !reflect.DeepEqual(got, with(`\xe9`)) || !reflect.DeepEqual(original, with("\xe9")) {
		t.Errorf("the copy is %+v and the original %+v", got, original)
	}
}
