package cli

import (
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"slices"
	"strings"
	"sync"

	sdk "github.com/coder/acp-go-sdk"
	"github.com/tidwall/gjson"

	"teamctl/internal/safetext"
	"teamctl/internal/usage"
)

const (
	longestStep  = 64 << 10 // of a message or a result that is held in memory
	mostOpen     = 256      // calls that are remembered
	mostRefusals = 20       // that are explained in one turn
)

var errTooLong = errors.New("it sent a message of over 4 MiB")

// acpRecord logs what an agent reports, and keeps what the turn needs of that.
type acpRecord struct {
	log io.Writer

	mu        sync.Mutex
	live      bool // until then, the agent replays its past
	saying    strings.Builder
	answer    Answer
	open      map[sdk.ToolCallId]*toolCall
	refusals  []string
	explained int // of refusals
}

func newACPRecord(log io.Writer) *acpRecord {
	return &acpRecord{log: log, open: map[sdk.ToolCallId]*toolCall{}, answer: Answer{Usage: usage.Report{TurnTokens: true}}}
}

// sort takes an update from the agent's output itself, and passes requests and
// replies on. The library would queue updates, and hang up on an agent that is a
// thousand ahead, as one is that replays a long conversation.
func (r *acpRecord) sort(line []byte, connection io.Writer) error {
	var update struct{ Params sdk.SessionNotification }
	switch {
	case gjson.GetBytes(line, "method").Str == sdk.ClientMethodSessionUpdate:
		if json.Unmarshal(line, &update) == nil { // or it is of a kind that came later
			r.update(update.Params.Update)
		}
	case !gjson.GetBytes(line, "jsonrpc").Exists():
		r.note(Printed, string(line[:min(len(line), longestStep)]))
	case len(line) >= LongestLine:
		return errTooLong
	case gjson.GetBytes(line, "id").Exists():
		_, err := connection.Write(line)
		return err
	}
	return nil
}

func (r *acpRecord) begin() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.live = true
}

func (r *acpRecord) update(u sdk.SessionUpdate) {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch {
	case !r.live:
	case u.AgentMessageChunk != nil && u.AgentMessageChunk.Content.Text != nil:
		r.saying.WriteString(u.AgentMessageChunk.Content.Text.Text)
		if r.saying.Len() > longestStep {
			r.endMessage()
		}
	case u.UsageUpdate != nil:
		r.answer.Context = max(0, u.UsageUpdate.Used)
		if cost := u.UsageUpdate.Cost; cost != nil && cost.Currency == "USD" {
			r.answer.Usage.CostUSD = max(0, cost.Amount)
		}
	case u.ToolCall != nil:
		c := u.ToolCall
		r.write(Did, c.Title)
		r.follow(sdk.ToolCallUpdate{
			ToolCallId: c.ToolCallId, Title: sdk.PatchSet(c.Title), Name: sdk.PatchFromPtr(c.Name), Kind: sdk.PatchSet(c.Kind),
			Status:  sdk.PatchSet(c.Status),
			Content: sdk.PatchSet(c.Content), Locations: sdk.PatchSet(c.Locations), RawInput: sdk.PatchSet(c.RawInput), Meta: sdk.PatchSet(c.Meta),
		})
	case u.ToolCallUpdate != nil:
		c := u.ToolCallUpdate
		r.follow(sdk.ToolCallUpdate{
			ToolCallId: c.ToolCallId, Title: c.Title, Name: c.Name, Kind: c.Kind, Status: c.Status,
			Content: c.Content, Locations: c.Locations, RawInput: c.RawInput, Meta: c.Meta,
		})
	}
}

// follow adds to what is known of a call, and logs its result once it has one.
func (r *acpRecord) follow(u sdk.ToolCallUpdate) toolCall {
	if len(r.open) >= mostOpen {
		clear(r.open) // the agent reports no ends
	}
	call := cmp.Or(r.open[u.ToolCallId], &toolCall{})
	r.open[u.ToolCallId] = call
	call.take(u)
	if status, _ := u.Status.Value(); status == sdk.ToolCallStatusCompleted || status == sdk.ToolCallStatusFailed {
		delete(r.open, u.ToolCallId)
		content, _ := u.Content.Value()
		for _, part := range content {
			if part.Content != nil && part.Content.Content.Text != nil {
				r.write(Got, part.Content.Content.Text.Text)
			}
		}
	}
	return *call
}

// asked returns all that is known of a call for which permission is asked. The
// request itself need hold no more than its ID.
func (r *acpRecord) asked(u sdk.ToolCallUpdate) toolCall {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.follow(u)
}

func (r *acpRecord) refused(call toolCall, why error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if call.kind == sdk.ToolKindExecute {
		r.answer.Refused = append(r.answer.Refused, Refusal{Tool: "shell", Command: call.shellCommand()})
	}
	refusal := safetext.Excerpt(cmp.Or(call.title, call.name, "a tool"), 200) + ": " + safetext.Excerpt(explain(why), 1500)
	r.write(Failed, "refused "+refusal)
	if len(r.refusals) < mostRefusals && !slices.Contains(r.refusals, refusal) {
		r.refusals = append(r.refusals, refusal)
	}
}

// unexplained lists the refusals that it has not listed before.
func (r *acpRecord) unexplained() (list string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.endMessage()
	for ; r.explained < len(r.refusals); r.explained++ {
		list += "- " + r.refusals[r.explained] + "\n"
	}
	return list
}

// count adds the tokens of one prompt.
func (r *acpRecord) count(u *sdk.Usage) {
	if u == nil {
		return
	}
	of := func(n *int64) int64 { return max(0, *cmp.Or(n, new(int64))) }
	tokens := usage.Tokens{Input: of(&u.InputTokens), CacheRead: of(u.CachedReadTokens),
		CacheWrite: of(u.CachedWriteTokens), Output: of(&u.OutputTokens)}
	// The total is of kinds that do not overlap, so it shows an input that includes the cache.
	if u.TotalTokens > 0 && tokens.Sum() > u.TotalTokens {
		tokens.Input = max(0, tokens.Input-tokens.CacheRead-tokens.CacheWrite)
	}
	tokens.Output += of(u.ThoughtTokens)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.answer.Usage.Tokens = r.answer.Usage.Tokens.Plus(tokens)
}

func (r *acpRecord) note(kind StepKind, text string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.write(kind, text)
}

func (r *acpRecord) write(kind StepKind, text string) {
	r.endMessage()
	text = strings.TrimSpace(text)
	if text != "" {
		_, _ = r.log.Write(Step{Kind: kind, Text: text[:min(len(text), 2*longestStep)]}.Line()) // the turn is worth more than its log
	}
}

func (r *acpRecord) endMessage() {
	if text := r.saying.String(); text != "" {
		r.saying.Reset()
		r.answer.Text = text
		r.write(Said, text)
	}
}

func (r *acpRecord) close() Answer {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.endMessage()
	return r.answer
}
