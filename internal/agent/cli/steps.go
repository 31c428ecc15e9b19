package cli

import (
	"cmp"
	"encoding/json"
	"fmt"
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

// stepsOf reads a record of any of the three CLIs' output or transcripts.
func stepsOf(e gjson.Result) []Step {
	switch e.Get("type").Str {
	case "step":
		return step(StepKind(e.Get("kind").Str), e.Get("text").Str)
	case "assistant", "user":
		return messageSteps(e)
	case "system":
		if e.Get("subtype").Str == "api_retry" {
			return step(Printed, fmt.Sprintf("retrying after %s (attempt %d)", e.Get("error").Str, e.Get("attempt").Int()))
		}
	case "item.started":
		return step(Did, e.Get("item.command").Str)
	case "item.completed":
		return itemSteps(e.Get("item"))
	case "event_msg":
		return codexSteps(e.Get("payload"))
	case "message":
		if e.Get("role").Str == "assistant" {
			return []Step{{Kind: Said, Text: e.Get("content").Str, Partial: true}}
		}
	case "tool_use":
		return toolStep(e.Get("tool_name").Str, e.Get("parameters"))
	case "tool_result":
		return step(Got, cmp.Or(e.Get("error.message").Str, e.Get("output").Str))
	case "gemini":
		// A message is recorded again as each of its calls goes ahead.
		if call := e.Get("toolCalls|@reverse|0"); call.Get("result").IsArray() {
			return append(toolStep(call.Get("name").Str, call.Get("args")), step(Got, call.Get("result.0.functionResponse.response.output").Str)...)
		} else if !call.Exists() {
			return step(Said, textIn(e.Get("content")))
		}
	case "info":
		if text := textIn(e.Get("content")); strings.HasPrefix(text, "Request cancelled") {
			return step(Cancelled, text)
		}
	case "error":
		return step(Failed, cmp.Or(e.Get("message").Str, textIn(e.Get("content"))))
	case "result":
		return step(Failed, cmp.Or(e.Get("error.message").Str, e.Get("errors.0").Str))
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

func messageSteps(e gjson.Result) (steps []Step) {
	for _, block := range e.Get("message.content").Array() {
		switch text := textIn(block); {
		case block.Get("type").Str == "tool_use":
			steps = append(steps, toolStep(block.Get("name").Str, block.Get("input"))...)
		case block.Get("type").Str == "tool_result":
			steps = append(steps, step(Got, textIn(block.Get("content")))...)
		case e.Get("error").Exists() || e.Get("isApiErrorMessage").Bool():
			steps = append(steps, step(Failed, text)...)
		case e.Get("type").Str == "assistant":
			steps = append(steps, step(Said, text)...)
		case strings.HasPrefix(text, "[Request interrupted by user"):
			steps = append(steps, step(Cancelled, text)...)
		case !e.Get("isMeta").Bool():
			steps = append(steps, step(Told, text)...)
		}
	}
	return append(steps, step(Told, textIn(e.Get("content")))...) // Gemini's prompt
}

func codexSteps(event gjson.Result) []Step {
	switch event.Get("type").Str {
	case "item_completed":
		item := event.Get("item")
		return append(step(Did, item.Get("command|@reverse|0").Str), itemSteps(item)...)
	case "task_complete":
		return step(Failed, event.Get("error.message").Str)
	case "turn_aborted":
		return step(Cancelled, "the turn was "+event.Get("reason").Str)
	}
	return nil
}

// itemSteps reads an item of Codex, whose type is spelled in two ways.
func itemSteps(item gjson.Result) []Step {
	switch strings.ToLower(strings.ReplaceAll(item.Get("type").Str, "_", "")) {
	case "usermessage":
		return step(Told, textIn(item.Get("content")))
	case "agentmessage":
		return step(Said, cmp.Or(item.Get("text").Str, textIn(item.Get("content"))))
	case "commandexecution":
		return step(Got, item.Get("aggregated_output").Str)
	case "filechange":
		paths := item.Get("changes.@keys")
		if item.Get("changes").IsArray() {
			paths = item.Get("changes.#.path")
		}
		return step(Did, "edit "+strings.ReplaceAll(textIn(paths), "\n", " "))
	case "mcptoolcall":
		return append(toolStep(item.Get("tool").Str, item.Get("arguments")), step(Got, cmp.Or(item.Get("error.message").Str, textIn(item.Get("result.content"))))...)
	case "websearch":
		return step(Did, "search "+item.Get("query").Str)
	}
	return nil
}

// toolStep names a call by the one argument that says most, or else by all.
func toolStep(name string, args gjson.Result) []Step {
	about := cmp.Or(args.Get("command").Str, args.Get("file_path").Str, args.Get("pattern").Str, strings.TrimPrefix(args.Get("@ugly").Raw, "{}"))
	return step(Did, strings.TrimSpace(name+" "+about))
}
