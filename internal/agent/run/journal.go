package run

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"time"

	"teamctl/internal/fail"
	"teamctl/internal/git"
	"teamctl/internal/sys/logfile"
	"teamctl/internal/sys/whole"
	"teamctl/internal/team/clone"
	"teamctl/internal/team/state"
)

// Journal is how a run in the background shows itself to the commands that follow it.
// Nothing depends on it: the run goes on if it cannot be written.
type Journal struct {
	Team state.Name
	dir  string
}

// JournalOf returns the journal of a team's latest run in the background.
func JournalOf(c git.Checkout, team state.Name) Journal {
	return Journal{Team: team, dir: clone.StateDir(c, team)}
}

func (j Journal) entries() string  { return filepath.Join(j.dir, "run.events") }
func (j Journal) progress() string { return filepath.Join(j.dir, "run.progress") }
func (j Journal) lock() clone.Lock { return clone.Lock(filepath.Join(j.dir, "run.events.lock")) }

// Log is the file for all that the run prints.
func (j Journal) Log() string { return filepath.Join(j.dir, "run.log") }

// IsOpen reports whether a run is writing it.
func (j Journal) IsOpen() bool { return j.lock().Held() }

// Ending is what the run would have printed last, and its exit status.
type Ending struct {
	Status  int             `json:"status"`
	Text    string          `json:"text,omitempty"`
	Summary json.RawMessage `json:"summary,omitempty"`
	Failure *fail.Error     `json:"failure,omitempty"`
}

// entry is one line of the journal.
type entry struct {
	Event  *Event  `json:"event,omitempty"`
	Ending *Ending `json:"ending,omitempty"`
}

// Clear makes room for a run that is about to start.
func (j Journal) Clear() error {
	return errors.Join(os.MkdirAll(j.dir, 0o777), logfile.Remove(j.entries()), os.RemoveAll(j.progress()))
}

// Recorder is an Observer that writes a journal, and passes all on to another.
type Recorder struct {
	journal Journal
	next    Observer
	entries *logfile.Writer
	latest  []byte // the progress, as it was last written
	unlock  func()
}

// Record opens the journal until Close is called, or this process dies.
func (j Journal) Record(ctx context.Context, next Observer) (*Recorder, error) {
	unlock, err := j.lock().Take(ctx, 5*time.Second)
	if errors.Is(err, clone.ErrLocked) {
		return nil, alreadyRunning(j)
	}
	return &Recorder{journal: j, next: next, entries: logfile.New(j.entries()), unlock: unlock}, err
}

// Event implements Observer.
func (r *Recorder) Event(e Event) {
	_ = json.NewEncoder(r.entries).Encode(entry{Event: &e})
	r.next.Event(e)
}

// Progress implements Observer.
func (r *Recorder) Progress(p Progress) {
	data, err := json.Marshal(p)
	if err == nil && !bytes.Equal(data, r.latest) {
		r.latest = data
		_ = whole.File{Data: data, Perm: 0o600}.Replace(r.journal.progress())
	}
	r.next.Progress(p)
}

// Close tells those who follow how the run has ended.
func (r *Recorder) Close(end Ending) {
	_ = json.NewEncoder(r.entries).Encode(entry{Ending: &end})
	r.entries.Close()
	r.unlock()
}

// UnderWay reports whether the run has made its team, and begun to lead it.
func (j Journal) UnderWay() bool {
	_, err := os.Stat(j.progress())
	return err == nil
}

// Follow shows what the run has told so far, and goes on while more says so.
// The ending is nil if the run has not got there.
func (j Journal) Follow(ctx context.Context, observer Observer, more func() bool) (*Ending, error) {
	reader := &journalReader{observer: observer}
	err := logfile.Copy(ctx, reader, j.entries(), func() bool {
		var now Progress
		data, _ := os.ReadFile(j.progress()) // there is none at first
		if json.Unmarshal(data, &now) == nil {
			observer.Progress(now)
		}
		return reader.ending == nil && more()
	})
	return reader.ending, err
}

// journalReader is given a journal in pieces of any size.
type journalReader struct {
	observer Observer
	partial  []byte
	ending   *Ending
}

func (r *journalReader) Write(piece []byte) (int, error) {
	lines := bytes.Split(append(r.partial, piece...), []byte("\n"))
	r.partial = lines[len(lines)-1]
	for _, line := range lines[:len(lines)-1] {
		var e entry
		switch {
		case json.Unmarshal(line, &e) != nil: // cut short by a full disk
		case e.Event != nil:
			r.observer.Event(*e.Event)
		case e.Ending != nil:
			r.ending = e.Ending
		}
	}
	return len(piece), nil
}

// RunningError refuses a second run of a team. If the first one's Journal is open, it can be followed instead.
type RunningError struct {
	Journal Journal
	refusal *fail.Error
}

func alreadyRunning(j Journal) error {
	return &RunningError{j, fail.AgentRunning.Errorf("another process is already running team %s", j.Team).
		Hintf("follow it with `teamctl board --team %s`, or end it with `teamctl pause --team %[1]s`", j.Team)}
}

func (e *RunningError) Error() string { return e.refusal.Error() }
func (e *RunningError) Unwrap() error { return e.refusal }
