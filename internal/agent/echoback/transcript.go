package echoback

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"time"

	"teamctl/internal/agent/cli"
	"teamctl/internal/fail"
	"teamctl/internal/safetext"
	"teamctl/internal/team/state"
)

// entryKind says what a line of a transcript records.
type entryKind string

const (
	kindPrompt  entryKind = "prompt"  // the text that opened the conversation
	kindReply   entryKind = "reply"   // what the worker answered
	kindStart   entryKind = "start"   // an action that changes something is about to run
	kindUndone  entryKind = "undone"  // it failed before it changed anything, and may run again
	kindAwait   entryKind = "await"   // an action needs someone's answer
	kindOutcome entryKind = "outcome" // an action has ended
	kindResume  entryKind = "resume"  // the text that told the worker so
)

// entry is one line of a transcript. Each is on disk before what follows it begins.
type entry struct {
	Kind    entryKind         `json:"kind"`
	At      time.Time         `json:"at"`
	Task    state.TaskID      `json:"task,omitempty"`
	Action  *Action           `json:"action,omitempty"`
	Request state.RequestID   `json:"request,omitempty"`
	Status  Status            `json:"status,omitempty"`
	Code    fail.Code         `json:"code,omitempty"`
	Text    string            `json:"text,omitempty"`
	Mail    []state.MessageID `json:"mail,omitempty"` // the messages that Text shows

	Note    state.ScratchName    `json:"note,omitempty"` // the worker now knows this version of this note
	Version state.ScratchVersion `json:"version,omitempty"`

	Agent   cli.Name `json:"agent,omitempty"` // who replied, and in which conversation of its own
	Session string   `json:"session,omitempty"`
}

// transcript is a worker's current conversation, with the state that follows from it.
type transcript struct {
	path    string
	entries []entry
	size    int64 // of its whole lines
	replies int

	started *entry  // an action that began and has no outcome
	awaited []entry // actions that wait for an answer
	untold  []entry // outcomes that no resume has carried yet
	reply   *entry  // the reply that no resume has answered yet
	told    *entry  // the latest prompt or resume
	done    *entry  // the outcome of a done that was accepted
	seen    map[state.ScratchName]state.ScratchVersion
}

// loadTranscript ignores a last line that a crash left unfinished.
func loadTranscript(path string) (*transcript, error) {
	t := &transcript{path: path}
	data, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	for line := range bytes.Lines(data[:bytes.LastIndexByte(data, '\n')+1]) {
		var e entry
		err := json.Unmarshal(line, &e)
		if err == nil && e.Action == nil && (e.Kind == kindStart || e.Kind == kindAwait || e.Kind == kindOutcome) {
			err = errors.New("it names no action")
		}
		if err != nil {
			return nil, fail.DamagedTranscript.Errorf("line %d of %s cannot be read: %v", len(t.entries)+1, path, err).
				Hintf("move the file away to start a new conversation; the worker's task and files stay as they are")
		}
		t.size += int64(len(line))
		t.apply(e)
	}
	return t, nil
}

func (t *transcript) apply(e entry) {
	t.entries = append(t.entries, e)
	switch e.Kind {
	case kindPrompt, kindResume:
		t.told, t.reply, t.untold = &e, nil, nil
	case kindReply:
		t.reply = &e
		t.replies++
	case kindStart:
		t.started = &e
	case kindUndone:
		t.started = nil
	case kindAwait, kindOutcome:
		t.started = nil
		t.awaited = slices.DeleteFunc(t.awaited, func(old entry) bool { return old.Action.equals(*e.Action) })
		if e.Kind == kindAwait {
			t.awaited = append(t.awaited, e)
		} else {
			t.untold = append(t.untold, e)
		}
		if e.Status == Finished {
			t.done, t.awaited = &e, nil
		}
		if t.seen == nil {
			t.seen = map[state.ScratchName]state.ScratchVersion{}
		}
		t.seen[e.Note] = e.Version
	}
}

// add appends an entry and flushes it. Only its owner may read the file, which holds file contents.
func (t *transcript) add(e entry) error {
	line, err := json.Marshal(e)
	if err != nil {
		return err
	}
	line = append(line, '\n')
	file, err := os.OpenFile(t.path, os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	if err = file.Truncate(t.size); err == nil {
		_, err = file.WriteAt(line, t.size)
	}
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	t.size += int64(len(line))
	t.apply(e)
	return nil
}

// archive keeps the conversation under a dated name, and leaves t empty.
func (t *transcript) archive() error {
	if len(t.entries) > 0 {
		dated := fmt.Sprintf("%s.%s.jsonl", strings.TrimSuffix(t.path, ".jsonl"), time.Now().UTC().Format("20060102-150405.000000"))
		if err := os.Rename(t.path, dated); err != nil {
			return err
		}
	}
	*t = transcript{path: t.path}
	return nil
}

// open reports whether a conversation has begun and not ended.
func (t *transcript) open() bool {
	return len(t.entries) > 0 && (t.told == nil || t.told.Status != Finished && t.told.Code != fail.NoTaskHeld.Code)
}

// task is what the worker held when the conversation began.
func (t *transcript) task() state.TaskID { return t.entries[0].Task }

// session names the agent's own conversation, if it has heard every turn of this one.
func (t *transcript) session(agent cli.Name) string {
	for _, e := range slices.Backward(t.entries) {
		if e.Kind == kindReply {
			if e.Agent == agent {
				return e.Session
			}
			break
		}
	}
	return ""
}

// replay is the whole conversation as one prompt, for an agent that remembers none of it.
// The briefing opens a conversation that began without a prompt.
func (t *transcript) replay(briefing string) string {
	var out strings.Builder
	if t.entries[0].Kind != kindPrompt {
		out.WriteString(briefing)
	}
	for _, e := range t.entries {
		switch e.Kind {
		case kindPrompt:
			out.WriteString(e.Text)
		case kindReply:
			out.WriteString("\n" + safetext.Frame("you replied", e.Text))
		case kindResume:
			out.WriteString("\n" + e.Text)
		}
	}
	return out.String()
}
