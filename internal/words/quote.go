package words

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+./:@,"

	printfOpen, printfClose = `"$(printf '`, `')"`
	finalNewline            = `$'\n'`
)

// Quote spells text as one word of a POSIX shell. The spelling is one line of
// printable UTF-8 with no backtick, so it survives a terminal, JSON and a
// sentence that sets its commands between backticks.
func Quote(text string) string {
	switch {
	case text != "" && strings.Trim(text, plain) == "":
		return text
	case !strings.ContainsFunc(text, unshowable):
		return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
	}
	// Every shell has printf, while dash lacks $'…'. That is needed only for
	// newlines at the end, which command substitution drops.
	body := strings.TrimRight(text, "\n")
	var out strings.Builder
	for rest := body; rest != ""; {
		c, size := utf8.DecodeRuneInString(rest)
		if unshowable(c) || strings.ContainsRune(`'"\%!()`, c) || c == '-' && rest == body {
			for _, b := range []byte(rest[:size]) {
				fmt.Fprintf(&out, `\%03o`, b)
			}
		} else {
			out.WriteRune(c)
		}
		rest = rest[size:]
	}
	return printfOpen + out.String() + printfClose + strings.Repeat(finalNewline, len(text)-len(body))
}

func unshowable(c rune) bool { return c == '`' || c == utf8.RuneError || !unicode.IsPrint(c) }

// Shell spells a program and its arguments as a command line.
func Shell(argv ...string) string {
	quoted := make([]string, len(argv))
	for i, word := range argv {
		quoted[i] = Quote(word)
	}
	return strings.Join(quoted, " ")
}
