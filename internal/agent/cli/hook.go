package cli

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

// Event is a moment at which a CLI runs a hook, by teamctl's name for it.
type Event string

// The moments that teamctl hooks into.
const (
	Start      Event = "start"  // a conversation starts, is resumed or was compacted
	Prompt     Event = "prompt" // a turn starts
	BeforeEdit Event = "before-edit"
	AfterTool  Event = "after-tool"
	Stop       Event = "stop" // a turn is about to end

	// These tell why a turn stands still, and take no answer.
	Ask       Event = "ask" // the user is asked for a permission
	Fail      Event = "fail"
	Interrupt Event = "interrupt"
)

// Hooks says how a CLI runs hooks. What it has no hook for shows in its Transcript.
type Hooks struct {
	Names            map[Event]string // its own, for each event that it has
	EditTools        string           // the pattern of the tools that change files
	TimeUnit         time.Duration    // of a hook's time-out
	DeniesByDecision bool             // an edit is denied as a stop is blocked
	// Failure reads the call at Fail.
	Failure func(call gjson.Result) *Setback

	KeepsStartContext   bool // what the Start hook adds is still there when the conversation is resumed
	KeepsFailedContext  bool // what a hook adds stays although the request that carries it fails
	AnnouncesCompaction bool // the Start hook runs again once a conversation is compacted
	EndsTurn            bool // the AfterTool hook can end a turn, with no further request to the model
	// CompactionMark is what its transcript gains then, if it does not announce that.
	CompactionMark string
}

// Events lists the moments at which the CLI runs a hook.
func (h Hooks) Events() []Event {
	all := []Event{Start, Prompt, BeforeEdit, AfterTool, Stop, Ask, Fail, Interrupt}
	return slices.DeleteFunc(all, func(e Event) bool { return h.Names[e] == "" })
}

// ContextLimit is how many bytes a hook can add that reach the model whole in
// every CLI. Past it they cut the text or replace it with a preview.
const ContextLimit = 9000

// Call is one run of a hook: what the CLI said, and the means to answer it. To
// give no answer lets the CLI carry on as it would have.
type Call struct {
	CLI   Name  `json:"-"`
	Event Event `json:"-"`

	Session    string `json:"session_id"`
	Transcript string `json:"transcript_path"`
	Dir        string `json:"cwd"`
	// NativeEvent is the CLI's name for the event, which an answer must repeat.
	NativeEvent string `json:"hook_event_name"`
	// Subagent is set when the call is made for a helper of the agent's, whose
	// context the agent itself never sees.
	Subagent  string          `json:"agent_id"`
	ToolInput json.RawMessage `json:"tool_input"`

	whole gjson.Result
}

// Setback says why the turn stands still, or is nil if the call is about something else.
func (c Call) Setback() *Setback {
	switch c.Event {
	case Ask:
		// Gemini has only this kind of notice so far.
		if kind := c.whole.Get("notification_type").Str; kind != "" && kind != "ToolPermission" {
			return nil
		}
		words := c.whole.Get("message").Str
		for _, call := range toolStep(c.whole.Get("tool_name").Str, c.whole.Get("tool_input")) {
			words = call.Text
		}
		return &Setback{Cause: Asking, Words: words}
	case Fail:
		if read := For(c.CLI).Traits().Hooks.Failure; read != nil {
			return read(c.whole)
		}
	case Interrupt:
		return &Setback{Cause: Interrupted}
	}
	return nil
}

// ReadCall reads what a CLI passes to a hook.
func (a Agent) ReadCall(e Event, input io.Reader) (Call, error) {
	call := Call{CLI: a.Name, Event: e}
	var whole strings.Builder
	if err := json.NewDecoder(io.TeeReader(input, &whole)).Decode(&call); err != nil {
		return call, fmt.Errorf("reading the input of %s's %s hook: %w", a.Name, e, err)
	}
	call.whole = gjson.Parse(whole.String())
	return call, nil
}

// Home is the folder in which the agent was started. Dir follows the agent's
// shell, and so says less about who it is.
func (c Call) Home() string {
	return cmp.Or(os.Getenv(strings.ToUpper(string(c.CLI))+"_PROJECT_DIR"), c.Dir)
}

// Edits lists the absolute paths that a BeforeEdit call is about to change.
func (c Call) Edits() ([]string, error) {
	var input struct {
		File     string `json:"file_path"`
		Notebook string `json:"notebook_path"`
		Patch    string `json:"command"`
	}
	if err := json.Unmarshal(c.ToolInput, &input); err != nil {
		return nil, fmt.Errorf("reading the edit's arguments: %w", err)
	}
	paths := patchPaths(input.Patch)
	if path := cmp.Or(input.File, input.Notebook); path != "" {
		paths = append(paths, path)
	}
	for i, path := range paths {
		if !filepath.IsAbs(path) {
			path = filepath.Join(c.Dir, path)
		}
		paths[i] = filepath.Clean(path)
	}
	return paths, nil
}

// patchPaths lists the files that a Codex patch adds, changes, deletes or moves.
func patchPaths(patch string) []string {
	var paths []string
	inUpdate := false
	for line := range strings.Lines(patch) {
		// Codex forgives an indented header, except in a change to a file,
		// where an indented line is context.
		if !inUpdate {
			line = strings.TrimSpace(line)
		}
		header, path, _ := strings.Cut(line, ": ")
		switch header {
		case "*** Add File", "*** Delete File", "*** Update File", "*** Move to":
			paths = append(paths, strings.TrimSpace(path))
			inUpdate = header == "*** Update File" || header == "*** Move to"
		}
	}
	return paths
}

type hookAnswer struct {
	Decision string       `json:"decision,omitempty"`
	Reason   string       `json:"reason,omitempty"`
	Specific hookSpecific `json:"hookSpecificOutput,omitzero"`
}

type hookSpecific struct {
	Event    string `json:"hookEventName"`
	Context  string `json:"additionalContext,omitempty"`
	Decision string `json:"permissionDecision,omitempty"`
	Reason   string `json:"permissionDecisionReason,omitempty"`
}

// Tell puts text before the model. At BeforeEdit it is the reason for denying
// the edit, at Stop the reason for going on, and otherwise added context.
func (c Call) Tell(output io.Writer, text string) error {
	var answer hookAnswer
	hooks := For(c.CLI).Traits().Hooks
	event := cmp.Or(c.NativeEvent, hooks.Names[c.Event])
	switch {
	case c.Event == Stop:
		answer = hookAnswer{Decision: "block", Reason: text}
	case c.Event == BeforeEdit && hooks.DeniesByDecision:
		answer = hookAnswer{Decision: "deny", Reason: text}
	case c.Event == BeforeEdit:
		answer.Specific = hookSpecific{Event: event, Decision: "deny", Reason: text}
	default:
		answer.Specific = hookSpecific{Event: event, Context: text}
	}
	return json.NewEncoder(output).Encode(answer)
}

// EndTurn answers an AfterTool call of a CLI whose Hooks say that it can. The model reads the reason in its next turn.
func (c Call) EndTurn(output io.Writer, reason string) error {
	return json.NewEncoder(output).Encode(struct {
		Continue bool   `json:"continue"`
		Reason   string `json:"stopReason"`
	}{false, reason})
}
