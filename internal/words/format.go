package words

import (
	"fmt"
	"io"
	"reflect"
	"strings"
)

// Sprintf is fmt.Sprintf for a sentence that sets commands between backticks.
// An argument that falls inside a command is quoted as one word of it, and a
// slice as a word for each item, so callers never quote. An argument that opens
// a command, as in "run `%s` again", is a command line already: see Command.
//
// Quoting cannot stop a program from reading a word as an option or a pattern.
// Where a word is a file's name, the format says so: `git --literal-pathspecs add -- %s`.
func Sprintf(format string, args ...any) string {
	if !strings.Contains(format, "`") {
		return fmt.Sprintf(format, args...)
	}
	spans := strings.Split(format, "`")
	for i := 1; i < len(spans)-1; i += 2 {
		spans[i] = markWords(spans[i])
	}
	return fmt.Sprintf(strings.Join(spans, "`"), operands(args)...)
}

// Command is Sprintf for a format that is one command, without the backticks.
func Command(format string, args ...any) string {
	if len(args) == 0 {
		return fmt.Sprintf(format, args...)
	}
	return fmt.Sprintf(markWords(format), operands(args)...)
}

// asWord is the verb, unknown to fmt, that has an operand quote itself.
const asWord = 'Q'

// markWords replaces the verbs of a command's arguments by asWord.
func markWords(command string) string {
	marked := []byte(command)
	for i := 1; i < len(marked); i++ {
		if marked[i] != '%' {
			continue
		}
		i = len(command) - len(strings.TrimLeft(command[i+1:], "+-# .[]0123456789"))
		if i < len(marked) && marked[i] != '%' {
			marked[i] = asWord
		}
	}
	return string(marked)
}

type operand struct{ value any }

func operands(args []any) []any {
	wrapped := make([]any, len(args))
	for i, arg := range args {
		wrapped[i] = operand{arg}
	}
	return wrapped
}

// Format implements fmt.Formatter.
func (o operand) Format(out fmt.State, verb rune) {
	if verb != asWord {
		_, _ = fmt.Fprintf(out, fmt.FormatString(out, verb), o.value)
		return
	}
	argv := []string{fmt.Sprint(o.value)}
	_, speaks := o.value.(fmt.Stringer)
	if list := reflect.ValueOf(o.value); list.Kind() == reflect.Slice && !speaks {
		argv = make([]string, list.Len())
		for i := range argv {
			argv[i] = fmt.Sprint(list.Index(i))
		}
	}
	_, _ = io.WriteString(out, Shell(argv...))
}
