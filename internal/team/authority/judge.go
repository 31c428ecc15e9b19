// Package authority says who may change what in a signed team. It judges one
// commit by the files before and after it, in memory, and gives the same verdict
// in every clone: it knows no signature, trailer, clock or local setting.
//
// The lead's clone may make any decision. The rules for other clones keep to what
// a member must not do to another or in the lead's place, and leave a clone's
// dealings with its own members' records to that clone.
package authority

import (
	"errors"
	"fmt"
	"io/fs"
	"reflect"
	"strings"
	"time"

	"github.com/BurntSushi/toml"

	"teamctl/internal/fail"
	"teamctl/internal/git"
	"teamctl/internal/safetext"
	"teamctl/internal/team/state"
	"teamctl/internal/team/state/queue"
)

// Side is the team before or after a commit.
type Side struct {
	Files   state.Snapshot
	Charter *state.Charter // nil if team.toml is missing or malformed
}

// Signed reports whether the team is a signed one.
func (s Side) Signed() bool { return s.Charter != nil && s.Charter.Signed() }

// Commit is what is judged.
type Commit struct {
	Signer        state.Fingerprint // empty if it is not signed
	Author        state.MemberName
	Before, After Side
	// Paths lists the files that differ. It is called only for an admitted signer.
	Paths func() ([]string, error)
}

// Breach is why a commit does not count. Its text completes "the commit ...".
type Breach struct {
	Reason string
	// Unadmitted is set if the signer may write nothing, or not bring in this member.
	Unadmitted bool
}

func (b *Breach) Error() string { return b.Reason }

func breach(format string, args ...any) error { return &Breach{Reason: fmt.Sprintf(format, args...)} }

func unadmitted(format string, args ...any) error {
	return &Breach{Reason: fmt.Sprintf(format, args...), Unadmitted: true}
}

// unless is a breach if ok is false.
func unless(ok bool, format string, args ...any) error {
	if ok {
		return nil
	}
	return breach(format, args...)
}

// Judge returns a *Breach if the commit does not count. Any other error comes
// from a record that could not be read.
func Judge(c Commit) error {
	before, after := c.Before.Charter, c.After.Charter
	if !c.Before.Signed() {
		return unless(!c.After.Signed() || c.Signer != "" && c.Signer == after.LeadKey(),
			"switches signing on, and is not signed by the lead's key")
	}
	key := before.Key(c.Signer)
	switch {
	case c.Signer == "" && after != nil && !after.Signed():
		return breach("switches signing off, and is unsigned")
	case c.Signer == "":
		return breach("is unsigned")
	case key == nil && after != nil && after.LeadKey() == c.Signer:
		return unadmitted("gives the lead the unknown key %s. Only if the lead itself tells you that it has replaced a lost key, pass the new one to sync or join with --lead", c.Signer)
	case key == nil:
		return unadmitted("is signed by the unknown key %s", c.Signer)
	case key.Revoked:
		return unadmitted("is signed by the revoked key %s", c.Signer)
	case after == nil:
		return breach("leaves no readable %s", state.CharterPath)
	case !after.Signed():
		return breach("switches signing off")
	case after.LeadKey() == "":
		return breach("leaves the lead, %s, in a clone with no admitted key", after.Lead)
	}
	paths, err := c.Paths()
	if err != nil {
		return err
	}
	j := &judge{before: c.Before.view(), after: c.After.view(), clone: key.Clone, byLead: c.Signer == before.LeadKey(), paths: paths}
	if !j.byLead {
		if err := j.charter(c.Signer); err != nil {
			return err
		}
	}
	if err := j.author(c.Author); err != nil {
		return err
	}
	return j.files()
}

// judge holds one commit by an admitted key.
type judge struct {
	before, after *state.View
	clone         state.CloneID // the signer's
	byLead        bool
	paths         []string

	mail      []*state.Message   // what it sends
	regranted []state.MemberName // those whose files may have changed
}

// own reports whether a member is in the signer's clone.
func (j *judge) own(name state.MemberName) bool {
	m := j.after.Charter.Members[name]
	return m != nil && m.Clone == j.clone && !m.Removed
}

// busAuthor is the name under which the bus makes commits of its own.
const busAuthor = "teamctl"

func (j *judge) author(name state.MemberName) error {
	switch m := j.before.Charter.Members[name]; {
	case j.clone == "":
		return unadmitted("is signed by a key whose clone has not joined")
	case name == busAuthor && (len(j.paths) == 0 || j.byLead && m == nil):
	case !j.own(name):
		return breach("is made as %s, who is no member in the clone that signed it", safetext.Excerpt(string(name), 60))
	case j.byLead || len(j.paths) == 0:
	case j.before.Charter.Deleted():
		return breach("changes a team that has been deleted")
	case m != nil && m.Stopped && !state.Every(j.paths, j.isMail):
		return breach("is a decision by %s, who has shut down", name)
	}
	return nil
}

// kindOf is the folder that says what a file is, wherever it is archived.
func kindOf(path string) string {
	kind, _, _ := strings.Cut(strings.TrimPrefix(path, "archive/"), "/")
	return kind
}

// isMail reports whether a message or a mark that was queued may change a file.
func (j *judge) isMail(path string) bool {
	switch kindOf(path) {
	case state.CharterPath:
		return j.onlyMovesFormat()
	case state.RecentMessages, "inbox", "backlog", "keys", "broadcasts", "counters", state.BlockersDir, state.Findings.Dir:
		return true
	}
	return false
}

func (j *judge) files() error {
	if j.before.Charter.Deleted() && j.byLead {
		return nil // a new team of the same name clears everything away
	}
	// Messages go first, since the rules for inboxes ask which are new.
	for _, path := range j.paths {
		if kindOf(path) == state.RecentMessages {
			if err := j.message(path); err != nil {
				return err
			}
		}
	}
	if j.byLead {
		return nil
	}
	for _, path := range j.paths {
		if err := j.file(path); err != nil {
			return err
		}
	}
	return j.ownership()
}

// file judges a teammate's change to one file. A file that this version does not
// know is not read by it either.
func (j *judge) file(path string) error {
	switch kindOf(path) {
	case "archive":
		return breach("makes the archive a file")
	case "templates", "syntheses", "imports", state.BriefsPath, state.ChangesPath:
		return breach("changes %s, which is for the lead's clone to do", safetext.Line(path))
	case "inbox":
		return j.inbox(path)
	case "backlog":
		return j.backlog(path)
	case "keys":
		return j.sendKey(path)
	case "broadcasts":
		return ownRecord[state.Broadcasts](j, path)
	case state.BlockersDir:
		return j.blocker(path)
	case "holdings":
		return j.holding(path)
	case state.DraftsDir:
		return ownRecord[state.Draft](j, path)
	case queue.Path:
		return j.queue(path)
	case "shutdown":
		return j.shutdown(path)
	case "counters":
		return j.counter(path)
	case state.ScratchDir:
		return j.scratch(path)
	case state.LandedPath:
		return j.landed(path)
	case state.PausesPath:
		return j.pauses(path)
	case state.Tasks.Dir:
		return row(j, state.Tasks, path, j.task)
	case state.Requests.Dir:
		return row(j, state.Requests, path, j.request)
	case state.Handovers.Dir:
		return row(j, state.Handovers, path, j.handover)
	case state.Findings.Dir:
		return row(j, state.Findings, path, j.finding)
	case state.Parkings.Dir:
		return row(j, state.Parkings, path, j.parking)
	}
	return nil
}

// versions reads a record on both sides. One that is absent is nil.
func versions[T any, P state.Record[T]](j *judge, path string) (old, now P, err error) {
	if old, err = state.Load[T, P](j.before, path); err != nil {
		return nil, nil, err
	}
	if now, err = state.Load[T, P](j.after, path); now == nil {
		return old, nil, err
	}
	data, err := j.after.Snap.Read(path)
	if err != nil {
		return nil, nil, err
	}
	return old, now, oneReading(path, data)
}

// oneReading refuses two keys that differ only in letter case. The decoder gives
// both to one field, in no fixed order, so two readers could see two records.
func oneReading(path string, record []byte) error {
	meta, _ := toml.Decode(strings.ToValidUTF8(string(record), "?"), &struct{}{}) // it has been decoded before
	spelled := map[string]string{}
	for _, key := range meta.Keys() {
		for n := range key {
			name := strings.Join(key[:n+1], "\x00")
			folded := strings.ToLower(strings.ToUpper(name))
			if other, seen := spelled[folded]; seen && other != name {
				return breach("gives %s one field twice", safetext.Line(path))
			}
			spelled[folded] = name
		}
	}
	return nil
}

// read returns a file's content, or nil if there is none.
func read(v *state.View, path string) ([]byte, error) {
	data, err := v.Snap.Read(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return append([]byte{}, data...), err
}

// memberOf returns the member that a file DIR/NAME.toml is about.
func (j *judge) memberOf(path string) (state.MemberName, error) {
	_, file, _ := strings.Cut(path, "/")
	name, isRecord := strings.CutSuffix(file, ".toml")
	return state.MemberName(name), placed(isRecord && j.after.Charter.Members[state.MemberName(name)] != nil, path)
}

// ownRecord judges a file DIR/NAME.toml that only the member's clone writes.
func ownRecord[T any, P state.Record[T]](j *judge, path string) error {
	name, misplaced := j.memberOf(path)
	_, _, err := versions[T, P](j, path)
	return fail.First(misplaced, err, unless(j.own(name), "changes %s, which is another clone's", path))
}

func placed(ok bool, path string) error {
	return unless(ok, "changes %s, where no record of its kind belongs", safetext.Line(path))
}

func same[T any](a, b T) bool { return reflect.DeepEqual(a, b) }

func orZero[T any](record *T) *T {
	if record == nil {
		return new(T)
	}
	return record
}

func (s Side) view() *state.View {
	v := state.NewView(s.Files, nowhere{})
	v.Charter = s.Charter
	return v
}

// nowhere keeps the clone that judges out of the verdict.
type nowhere struct{}

func (nowhere) Now() time.Time                                { return time.Time{} }
func (nowhere) NoteOnce(string, string, ...any)               {}
func (nowhere) IgnoresCase() bool                             { return false }
func (nowhere) HasRemote() bool                               { return true }
func (nowhere) Strict() bool                                  { return true }
func (nowhere) Compare(_, _ git.Hash) ([]string, bool, error) { return nil, false, nil }
func (nowhere) At(git.Hash) (state.Snapshot, error)           { return nil, fs.ErrNotExist }
