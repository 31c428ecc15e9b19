package mockmodel

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"teamctl/internal/agent/cli"
)

// Request is what a CLI sent to the model once.
type Request struct {
	CLI    cli.Name
	Index  int      // how many requests that CLI had made before
	Model  string   // the one asked for
	Text   string   // every string in the conversation so far, in order, one to a line
	Tools  []string // the names of the tools on offer
	Size   int      // of all of it, in bytes
	Schema bool     // the answer must fit one
	// Preamble is Claude Code's tools and system prompt, as far as a provider caches them.
	Preamble string

	// aside marks a CLI's own housekeeping, such as naming the conversation,
	// which takes no step of the script.
	aside bool
}

// sideAnswer satisfies each kind of housekeeping request.
const sideAnswer = `{"title":"test","isNewTopic":false,"next_speaker":"user","reasoning":"test"}`

type toolDeclaration struct {
	Name      string            `json:"name"`
	Tools     []toolDeclaration `json:"tools"`
	Functions []toolDeclaration `json:"functionDeclarations"`
}

func parseRequest(cliName cli.Name, body []byte) (Request, error) {
	var wire struct {
		Model    string            `json:"model"`
		Messages any               `json:"messages"`
		Input    any               `json:"input"`
		Contents any               `json:"contents"`
		Tools    []toolDeclaration `json:"tools"`

		// Housekeeping asks for its answer in a JSON schema.
		OutputConfig     struct{ Format any }                    `json:"output_config"`
		Text             struct{ Format *struct{ Name string } } `json:"text"`
		GenerationConfig struct{ ResponseMimeType string }       `json:"generationConfig"`
	}
	if err := json.Unmarshal(body, &wire); err != nil {
		return Request{}, err
	}
	var text strings.Builder
	flatten(&text, []any{wire.Messages, wire.Input, wire.Contents})
	// Codex gives one name to the schema of its answer.
	schema := wire.Text.Format != nil && wire.Text.Format.Name == "codex_output_schema"
	asksForTitle := strings.Contains(text.String(), "Generate a concise, single-line task title") // under that name too
	housekeeping := wire.OutputConfig.Format != nil || wire.Text.Format != nil && (!schema || asksForTitle)
	return Request{
		CLI: cliName, Model: wire.Model, Text: text.String(), Tools: toolNames(wire.Tools), Size: len(body),
		Preamble: gjson.GetBytes(body, `[tools,system.#(text!%"x-anthropic-billing-header*")#]`).Raw,
		Schema:   schema, aside: housekeeping || wire.GenerationConfig.ResponseMimeType == "application/json",
	}, nil
}

func toolNames(tools []toolDeclaration) []string {
	var names []string
	for _, tool := range tools {
		if inner := slices.Concat(tool.Tools, tool.Functions); len(inner) > 0 {
			names = append(names, toolNames(inner)...)
		} else if tool.Name != "" {
			names = append(names, tool.Name)
		}
	}
	return names
}

func flatten(text *strings.Builder, value any) {
	switch value := value.(type) {
	case string:
		text.WriteString(value + "\n")
	case []any:
		for _, item := range value {
			flatten(text, item)
		}
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			flatten(text, value[key])
		}
	}
}
