// Package fail is the one table of what can go wrong. Each Cause has a code for
// programs and a class, which is the exit status; an Error adds the particulars
// and the next command. It knows the lower layers' errors, and nothing of teams.
package fail

import (
	"slices"

	"teamctl/internal/words"
)

// Class says what kind of outcome an Error is. Its value is the exit status.
type Class int

// The classes of Error.
const (
	Failure     Class = 1 // something broke
	BadInput    Class = 2 // the request itself is wrong
	Refused     Class = 3 // a team rule forbids it
	Nothing     Class = 4 // there was nothing to take or to wait for
	Unreachable Class = 5 // the remote did not answer
)

// Code names the cause of an Error for programs. Codes never change.
type Code string

// Cause is one row of the table.
type Cause struct {
	Code    Code
	Class   Class
	Meaning string
}

var table = make([]Cause, 0, 256)

// cause adds a row. Inlined for each, it would be 80 KB of code that every command runs.
//
//go:noinline
func cause(code Code, class Class, meaning string) Cause {
	table = append(table, Cause{code, class, meaning})
	return table[len(table)-1]
}

// Causes lists the whole table.
func Causes() []Cause { return slices.Clone(table) }

// Errorf makes an Error. Give it a hint with Hintf.
func (c Cause) Errorf(format string, args ...any) *Error {
	return &Error{Class: c.Class, Code: c.Code, Message: words.Sprintf(format, args...)}
}

// Is reports whether err, once explained, has this cause's code.
func (c Cause) Is(err error) bool { return err != nil && Explain(err).Code == c.Code }

// Error is an outcome that names its cause and the next command.
type Error struct {
	Class   Class  `json:"-"`
	Code    Code   `json:"code"`
	Message string `json:"message"`
	Hint    string `json:"hint"`
	cause   error
}

func (e *Error) Error() string { return e.Message }

// Unwrap returns the lower layer's error, if there was one.
func (e *Error) Unwrap() error { return e.cause }

// Hintf sets what to do next, and returns e.
func (e *Error) Hintf(format string, args ...any) *Error {
	e.Hint = words.Sprintf(format, args...)
	return e
}

// First returns the first of the errors that is not nil.
func First(errs ...error) error {
	for _, err := range errs {
		if err != nil {
			return err
		}
	}
	return nil
}
