// Package ops defines each operation once: its name, who is offered it, its
// input and its result. The command line, MCP and echo-back are served from
// these definitions, and hints are reworded by them for a reader with no shell.
// It holds no rule, and does not know who asks.
package ops

import (
	"context"
	"errors"
	"io"
	"path/filepath"
	"reflect"
	"strings"

	"teamctl/internal/team"
	"teamctl/internal/words"
)

// Role is a set of the kinds of agent that are offered an operation. It keeps
// their lists short and guards nothing: the rules decide who may do what.
type Role uint8

// The roles.
const (
	Lead     Role = 1 << iota
	Writer        // a teammate who may change files
	ReadOnly      // a teammate who may not
	Worker        // an echo-back worker, to whom the operation is an action

	Teammates = Writer | ReadOnly
	Members   = Lead | Teammates
)

// Spec is what front ends know of an operation before they run it.
type Spec struct {
	Name  string // of its tool; its command has spaces for the underscores
	For   Role
	Reads bool   // it changes nothing
	About string // a model reads this on every turn

	// Covers lists other commands, without "teamctl", for which a hint may
	// name this operation. Their arguments must be its own; a flag given here
	// is one that the operation does not need, and ends in = if it has a value.
	Covers []string

	Input reflect.Type // a struct; see Param for its tags
}

// Command is the operation's words on the command line.
func (s Spec) Command() string { return strings.ReplaceAll(s.Name, "_", " ") }

// Op is an operation. A function returns each, so that none is built at start-up.
type Op[In, Out any] struct {
	Spec
	Run func(context.Context, Caller, In) (Out, error)
}

// Define makes an operation.
func Define[In, Out any](spec Spec, run func(context.Context, Caller, In) (Out, error)) Op[In, Out] {
	spec.Input = reflect.TypeFor[In]()
	return Op[In, Out]{spec, run}
}

// Operation is an Op of any types, for a front end that serves them all alike.
type Operation interface {
	Describe() Spec
	// Call runs the operation on the input that decode fills in.
	Call(ctx context.Context, c Caller, decode func(input any) error) (result any, err error)
}

// Describe implements Operation.
func (s Spec) Describe() Spec { return s }

// Call implements Operation.
func (op Op[In, Out]) Call(ctx context.Context, c Caller, decode func(input any) error) (any, error) {
	var in In
	if err := decode(&in); err != nil {
		return nil, err
	}
	return op.Run(ctx, c, in)
}

// None is the input of an operation that takes no arguments.
type None struct{}

// Caller is who asks for an operation.
type Caller struct {
	*team.Session
	Options  team.Options // what the session was opened with
	Reader   words.Reader // how it reads hints; nil in a shell
	Progress func(string) // is told each step of a long operation; may be nil
	Output   io.Writer    // gets what the programs that it runs print; may be nil
}

// paths makes absolute what the caller typed.
func (c Caller) paths(typed ...string) (paths []string, err error) {
	for _, path := range typed {
		if !filepath.IsAbs(path) {
			path = filepath.Join(c.Options.Dir, path)
		}
		if path, err = filepath.Abs(path); err != nil {
			return nil, err
		}
		paths = append(paths, path)
	}
	return paths, nil
}

// afterResult is an error that follows a result, such as a report of what failed.
type afterResult struct{ error }

func (e afterResult) Unwrap() error { return e.error }

func withResult(err error) error {
	if err == nil {
		return nil
	}
	return afterResult{err}
}

// HasResult reports whether an operation that returned err has a result to show.
func HasResult(err error) bool {
	_, has := errors.AsType[afterResult](err)
	return err == nil || has
}
