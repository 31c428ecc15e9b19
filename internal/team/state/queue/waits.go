package queue

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"teamctl/internal/fail"
	"teamctl/internal/team/state"
	"teamctl/internal/words"
	"teamctl/ownership"
)

// Wait is one member waiting for files that one other has.
type Wait struct {
	Member     state.MemberName   `json:"member"`
	Task       state.TaskID       `json:"task,omitempty"`
	Patterns   ownership.Set      `json:"patterns"`
	Files      string             `json:"files"` // the same as people read it, with any exceptions
	Since      time.Time          `json:"since"`
	Holder     state.MemberName   `json:"holder"`                // empty if the files are free
	HolderTask state.TaskID       `json:"holder_task,omitempty"` // with no holder, the pending task that they are kept for
	Ahead      []state.MemberName `json:"ahead"`                 // who stand before it in line
	For        time.Duration      `json:"-"`                     // on the team's timers

	files Files
}

// Grants is exactly the files that are waited for.
func (w Wait) Grants() Files { return w.files }

// String says what is waited for, and behind whom.
func (w Wait) String() string {
	text := w.Files + ", " + state.Verdict{Owner: w.Holder, Task: w.HolderTask}.Why()
	if w.Holder == "" && w.HolderTask != 0 {
		text = fmt.Sprintf("%s, kept for task %d", w.Files, w.HolderTask)
	}
	if len(w.Ahead) > 0 {
		text += ", behind " + words.Join(w.Ahead)
	}
	return text
}

// Refusal is the view's, but does not send a member to a queue in which it stands already.
func Refusal(v *state.View, m *state.Member, verdicts []state.Verdict) error {
	refusal := v.Refusal(m, verdicts)
	if !fail.NotOwner.Is(refusal) {
		return refusal
	}
	waits, _ := Waits(v) // the refusal stands without them
	queued := func(d state.Verdict) bool {
		return d.Allowed || slices.ContainsFunc(waits, func(w Wait) bool { return w.Member == m.Name && v.Fold(w.files.Region()).Match(d.Path) })
	}
	if !state.Every(verdicts, queued) {
		return refusal
	}
	return fail.Explain(refusal).Hintf("you are in the queue, and will be told when the file is yours; go on with your other files, or run `teamctl wait`")
}

// Describe puts waits into words.
func Describe(waits []Wait) string {
	texts := make([]string, len(waits))
	for i, w := range waits {
		texts[i] = w.String()
	}
	return strings.Join(texts, "; ")
}

// Waits lists who waits for which files, first in line first.
func Waits(v *state.View) ([]Wait, error) {
	l, err := Read(v)
	if err != nil {
		return nil, err
	}
	waits := l.waits()
	return waits, l.err
}

func (l *Line) waits() []Wait {
	waits := []Wait{}
	for at, p := range l.Places {
		add := func(files Files, holder state.MemberName, task state.TaskID) {
			w := Wait{Member: p.Member, Task: p.Task, Files: files.String(), Since: p.Since, For: l.v.Age(p.Since),
				Holder: holder, HolderTask: task, Ahead: []state.MemberName{}, files: files}
			for _, g := range files {
				w.Patterns = append(w.Patterns, g.Patterns...)
			}
			for _, before := range l.Places[:at] {
				if before.Member != p.Member && !slices.Contains(w.Ahead, before.Member) && l.meet(before.Files.Region(), files.Region()) {
					w.Ahead = append(w.Ahead, before.Member)
				}
			}
			waits = append(waits, w)
		}
		unheld := p.Files
		var seen []state.MemberName
		for _, s := range l.blockers(p) {
			unheld = l.minus(unheld, Files{s.grant})
			if !slices.Contains(seen, s.Name) {
				seen = append(seen, s.Name)
				add(l.heldOf(p, s.Name), s.Name, l.holding(s.Name).Task)
			}
		}
		if len(unheld) == 0 {
			continue
		}
		var keptFor state.TaskID
		if task := l.keptFrom(p); task != nil && l.meet(unheld.Region(), ownership.Of(task.Owns)) {
			keptFor = task.ID
		}
		add(unheld, "", keptFor)
	}
	return waits
}
