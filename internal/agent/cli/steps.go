package cli

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/tidwall/gjson"
)

// StepKind says what a line of an agent's log tells of.
type StepKind string

// The kinds of Step.
const (
	Told      StepKind = "prompt"
	Said      StepKind = "said"
	Did       StepKind = "tool"
	Got       StepKind = "result"
	Failed    StepKind = "error"
	Cancelled StepKind = "interrupted"
	Printed   StepKind = "output" // in no format that is known
	Noted     StepKind = "note"   // by whoever watches over the agent
)

// Step is one thing that an agent said or did.
type Step struct {
	Kind StepKind `json:"kind"`
	Text string   `json:"text"`
	// Partial is set on a piece of a message, to be joined to its neighbours.
	Partial bool `json:"-"`
}

// NotePrefix starts a line of the log that is Noted.
const NotePrefix = "=== "

// Line is a step as a line of a log, from which Steps gives it back.
func (s Step) Line() []byte {
	line, _ := json.Marshal(struct { // strings always encode
		Type string `json:"type"`
		Step
	}{"step", s})
	return append(line, '\n')
}

// Steps reads one line of an agent's log. A CLI's bookkeeping has no steps.
func Steps(line []byte) []Step {
	if e := parseRecord(line); e.Get("type").Exists() {
		return stepsOf(e)
	}
	text := strings.TrimRight(string(line), "\r\n")
	if note, found := strings.CutPrefix(text, NotePrefix); found {
		return step(Noted, note)
	}
	return step(Printed, text)
}

func step(kind StepKind, text string) []Step {
	if strings.TrimSpace(text) == "" {
		return nil
	}
	return []Step{{Kind: kind, Text: text}}
}

// stepsOf reads a record of whichever CLI knows it, since a log outlasts a change of agent.
func stepsOf(e gjson.Result) []Step {
	if e.Get("type").Str == "step" {
		return step(StepKind(e.Get("kind").Str), e.Get("text").Str)
	}
	for _, c := range builtin {
		if steps := c.Steps(e); len(steps) > 0 {
			return steps
		}
	}
	return nil
}

// textIn reads content that is a string or a list of parts.
func textIn(content gjson.Result) string {
	var parts []string
	for _, part := range content.Array() {
		parts = append(parts, cmp.Or(part.Str, part.Get("text").Str))
	}
	return strings.Join(parts, "\n")
}

// toolStep names a call by the one argument that says most, or else by all.
func toolStep(name string, args gjson.Result) []Step {
	all := strings.TrimPrefix(args.Get("@ugly").Raw, "{}")
	about := cmp.Or(args.Get("command").Str, args.Get("file_path").Str, args.Get("pattern").Str, all)
	return step(Did, strings.TrimSpace(name+" "+about))
}
