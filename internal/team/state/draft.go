package state

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"teamctl/internal/fail"
	"teamctl/internal/git"
	"teamctl/internal/safetext"
	"teamctl/internal/words"
)

// The event of a member committing where files are shared, and the mail that
// tells two members of their changes to one file.
const (
	EventDraft  Event = "draft"
	KindOverlap Kind  = "overlap"
)

// DraftsDir is the folder that holds each member's Draft.
const DraftsDir = "drafts"

// Draft is what the guard has let a member commit since its last task ended.
// Only a team that shares files keeps them.
type Draft struct {
	Task   TaskID   `toml:"task,omitzero"    json:"task,omitempty"`
	Commit git.Hash `toml:"commit,omitempty" json:"commit"` // with a remote the latest, and pinned
	Files  []string `toml:"files,omitempty"  json:"files"`  // sorted
	// Unpinned is set while the commit stays in its clone: the gate holds it, or it is yet to be screened.
	Unpinned bool `toml:"unpinned,omitempty" json:"unpinned,omitempty"`
}

// Validate checks a record as it is read or written.
func (d *Draft) Validate() error {
	return fail.First(Want(d.Commit == "" || d.Commit.Valid(), "commit"), Want(slices.IsSorted(d.Files), "files"))
}

// Has reports whether the member has changed a file, and was allowed to then.
func (d *Draft) Has(file string) bool {
	_, found := slices.BinarySearch(d.Files, file)
	return found
}

// JudgeCommits is Judge for changes that m has committed before.
func (v *View) JudgeCommits(m *Member, paths []string) ([]Verdict, error) {
	verdicts, err := v.Judge(m, paths)
	if err != nil {
		return nil, err
	}
	return verdicts, v.Excuse(m, verdicts)
}

// Excuse allows m's changes to files that were open to it when they were
// committed, so that taking a file strands nobody's work.
func (v *View) Excuse(m *Member, verdicts []Verdict) error {
	if !slices.ContainsFunc(verdicts, Verdict.Refused) {
		return nil
	}
	d, err := v.Draft(m.Name)
	if err != nil {
		return err
	}
	for i, verdict := range verdicts {
		verdicts[i].Allowed = verdict.Allowed || (verdict.Reason == ReasonOthers || verdict.Reason == ReasonUnowned) && d.Has(verdict.Path)
	}
	return nil
}

func draftPath(name MemberName) string { return DraftsDir + "/" + string(name) + ".toml" }

// Draft returns a member's draft, which may be empty.
func (v *View) Draft(name MemberName) (*Draft, error) { return LoadOrZero[Draft](v, draftPath(name)) }

// DropDraft forgets what a member has committed, once that has left its hands.
func (t *Txn) DropDraft(name MemberName) {
	d, err := t.Draft(name)
	t.Fail(err)
	if err == nil && d.Commit != "" {
		t.Remove(draftPath(name))
		t.Fail(t.unpinDraft(d))
	}
}

// unpinDraft lets go of a draft's commit, unless another record pins it too.
func (t *Txn) unpinDraft(d *Draft) error {
	if d.Commit == "" || !t.around.HasRemote() {
		return nil
	}
	open, err := Handovers.Open(t.View)
	if err != nil {
		return err
	}
	parked, err := Parkings.Open(t.View)
	if err != nil {
		return err
	}
	mark, err := t.Landed()
	if err != nil {
		return err
	}
	kept := append(CommitsOf(open), mark.Tip)
	for _, p := range parked {
		kept = append(kept, p.All()...)
	}
	for _, g := range mark.Gathered {
		kept = append(kept, g.Commit)
	}
	if !slices.Contains(kept, d.Commit) {
		t.Tx.Unpin(d.Commit)
	}
	return nil
}

// apply records the caller's draft. Of two members who change one file, the one
// whose draft gains it second tells both, so each is told once, also in a race.
func (d *Draft) apply(t *Txn) error {
	held, err := t.Holding(t.Me.Name)
	if err != nil || held.Task != d.Task || t.Me.Stopped || !t.Charter.Shares() {
		return err
	}
	before, err := t.Draft(t.Me.Name)
	if err != nil {
		return err
	}
	Put(t, draftPath(t.Me.Name), d)
	t.Fail(t.unpinDraft(before))
	if t.around.HasRemote() && !d.Unpinned {
		t.Tx.Pin(d.Commit)
	}
	t.AboutTask(d.Task)
	t.Describe(EventDraft, "commit %s, with %s changed so far", d.Commit.Short(), words.Count(len(d.Files), "file"))
	overlaps, err := t.overlaps(d.Commit, slices.DeleteFunc(slices.Clone(d.Files), before.Has))
	if len(overlaps) == 0 {
		return err
	}
	var lines []string
	for _, o := range overlaps {
		lines = append(lines, o.words(o.with, o.task))
		t.tellOverlap(o.with, o.task, o.words(t.Me.Name, d.Task), o.finished, o)
	}
	t.tellOverlap(t.Me.Name, d.Task, strings.Join(lines, "\n"), false, overlaps...)
	return nil
}

// overlap is another member's unlanded changes to some of the caller's files.
type overlap struct {
	with      MemberName
	task      TaskID
	finished  bool // they have all been handed over
	files     []string
	conflicts []string
	unknown   bool // this clone could not merge them
}

// mostCompared bounds the merges that a commit waits for, for each member.
const mostCompared = 3

func (t *Txn) overlaps(commit git.Hash, files []string) ([]overlap, error) {
	if len(files) == 0 {
		return nil, nil
	}
	open, err := Handovers.Open(t.View)
	if err != nil {
		return nil, err
	}
	mine := &Draft{Files: files}
	var found []overlap
	for _, m := range t.Charter.Roster() {
		if m.Name == t.Me.Name {
			continue
		}
		draft, err := t.Draft(m.Name)
		if err != nil {
			return nil, err
		}
		if !t.around.HasRemote() {
			draft.Commit = git.Hash(m.Branch.Ref())
		}
		theirs := []*Draft{draft}
		for _, h := range slices.Backward(open) {
			if h.Member == m.Name {
				theirs = append(theirs, &Draft{Task: h.Task, Commit: h.Commit, Files: h.Files})
			}
		}
		theirs = slices.DeleteFunc(theirs, func(d *Draft) bool { return !slices.ContainsFunc(d.Files, mine.Has) })
		o := overlap{with: m.Name}
		for _, d := range theirs[:min(len(theirs), mostCompared)] {
			conflicts, apart, err := t.around.Compare(commit, d.Commit)
			if err == nil && !apart {
				continue
			}
			both := slices.DeleteFunc(slices.Clone(d.Files), func(file string) bool { return !mine.Has(file) })
			conflicts = slices.DeleteFunc(conflicts, func(file string) bool { return !slices.Contains(both, file) })
			if len(o.files) == 0 || len(o.conflicts) == 0 && len(conflicts) > 0 {
				o.task, o.finished = d.Task, d != draft
			}
			o.files, o.conflicts, o.unknown = append(o.files, both...), append(o.conflicts, conflicts...), o.unknown || err != nil
		}
		if len(o.files) > 0 {
			found = append(found, o)
		}
	}
	return found, nil
}

func (o overlap) words(other MemberName, task TaskID) string {
	list := func(files []string) string {
		return safetext.Line(words.Some(slices.Compact(slices.Sorted(slices.Values(files)))))
	}
	who, verdict := string(other), "So far they merge cleanly."
	if task != 0 {
		who += fmt.Sprintf(" (task %d)", task)
	}
	if len(o.conflicts) > 0 {
		verdict = "They clash in " + list(o.conflicts) + "."
	} else if o.unknown {
		verdict = "They could not be compared."
	}
	return fmt.Sprintf("You and %s both have unlanded changes to %s. %s", who, list(o.files), verdict)
}

// tellOverlap mails a member, who may be the caller. The outbox is replayed for
// every reader, so the message's ID must come out the same each time.
func (t *Txn) tellOverlap(to MemberName, task TaskID, body string, finished bool, overlaps ...overlap) {
	if t.Charter.Members[to].Stopped {
		return
	}
	sum := sha256.Sum256(fmt.Append(nil, t.Me.Name, " ", to, " ", t.Now.UnixNano()))
	m := Message{
		ID:   NewMessageID(t.Now)[:idTimeLength] + MessageID(spell(sum[:idRandomLength])),
		From: t.Me.Name, To: []MemberName{to}, Kind: KindOverlap, Task: task, SentAt: t.Now, Body: body,
	}
	if !finished && slices.ContainsFunc(overlaps, func(o overlap) bool { return len(o.conflicts) > 0 }) {
		m = m.Hintf("\nGo on with your work. Whoever finishes second settles the clash, and `teamctl done` will say how.")
	} else {
		m = m.Hintf("\nYou need do nothing.")
	}
	t.Deliver(&m)
}
