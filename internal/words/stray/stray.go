// Package stray carries bytes that are not UTF-8 through formats that hold only
// UTF-8. Git allows such bytes in the name of a file or a branch, and the
// program keeps those names as they are; they change only at its edges. Hide
// and Restore are for what is stored, Show and Read for what is displayed.
package stray

import (
	"encoding/hex"
	"strings"
	"unicode/utf8"
)

// A hidden byte b is the private-use character base+b. Unlike a control code or
// an escape it is one ordinary character to a reader that knows nothing of this.
const base = 0x10FE00

func standsIn(c rune) bool { return base+utf8.RuneSelf <= c && c <= base+0xff }

// Hidden reports whether Restore would change text.
func Hidden(text string) bool {
	return strings.Contains(text, "\xf4\x8f\xba") || strings.Contains(text, "\xf4\x8f\xbb")
}

// Hide returns UTF-8 from which Restore recovers text exactly. A character that
// could be taken for a hidden byte is itself hidden, byte by byte.
func Hide(text string) string {
	if utf8.ValidString(text) && !Hidden(text) {
		return text
	}
	return replace(text, standsIn, func(b byte) string { return string(base + rune(b)) })
}

// Restore undoes Hide.
func Restore(text string) string {
	if !Hidden(text) {
		return text
	}
	out := make([]byte, 0, len(text))
	for _, c := range text {
		if standsIn(c) {
			out = append(out, byte(c-base))
		} else {
			out = utf8.AppendRune(out, c)
		}
	}
	return string(out)
}

// Show writes each stray byte of text as in "caf\xe9".
func Show(text string) string {
	if utf8.ValidString(text) {
		return text
	}
	return replace(text, func(rune) bool { return false }, func(b byte) string { return `\x` + hex.EncodeToString([]byte{b}) })
}

// Read undoes Show in text where a backslash protects the next character.
func Read(text string) string {
	out := make([]byte, 0, len(text))
	for i := 0; i < len(text); i++ {
		if text[i] == '\\' && i+1 < len(text) {
			if b, _ := hex.DecodeString(text[i+2 : min(i+4, len(text))]); text[i+1] == 'x' && len(b) == 1 && b[0] >= utf8.RuneSelf {
				out, i = append(out, b[0]), i+3
				continue
			}
			out, i = append(out, '\\'), i+1
		}
		out = append(out, text[i])
	}
	return string(out)
}

// replace spells the stray bytes of text, and those of the characters that also accepts.
func replace(text string, also func(rune) bool, spell func(byte) string) string {
	var out strings.Builder
	for text != "" {
		c, size := utf8.DecodeRuneInString(text)
		if c == utf8.RuneError && size == 1 || also(c) {
			for _, b := range []byte(text[:size]) {
				out.WriteString(spell(b))
			}
		} else {
			out.WriteString(text[:size])
		}
		text = text[size:]
	}
	return out.String()
}
