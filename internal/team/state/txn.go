package state

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"teamctl/gitbus"
	"teamctl/internal/fail"
	"teamctl/internal/safetext"
	"teamctl/internal/words/stray"
)

// The trailers by which log finds operations without reading their trees.
const (
	TrailerEvent   = "Event"
	trailerTask    = "Task"
	trailerMember  = "Member"
	trailerMessage = "Message"
	TrailerRequest = "Request"
)

// Txn is one operation in the making. Reads see its own writes. Writes do not
// return errors: the first one is kept, and fails the whole operation.
type Txn struct {
	*View
	Tx       Changes
	Me       *Member
	Now      time.Time
	Subject  string
	trailers []gitbus.Trailer
	tagged   map[gitbus.Trailer]bool
	Err      error

	// BeforeWaking, if set, has the first pick of freed files. It adds to Served who gets any.
	BeforeWaking func() error
	Served       []MemberName
}

// Run calls op, and describes the commit if op wrote anything.
func (t *Txn) Run(op func(t *Txn) error) error {
	if err := op(t); err != nil || t.Err != nil {
		return fail.First(t.Err, err)
	}
	if t.Subject != "" {
		t.moveToFormat()
		t.restoreStandIns()
		t.Tx.Describe(string(t.Me.Name), stray.Show(t.Subject), t.trailers...)
	}
	return t.Err
}

// Describe gives the commit its event and the subject that log shows.
func (t *Txn) Describe(event Event, format string, args ...any) {
	t.Subject = fmt.Sprintf(format, args...)
	if strings.ContainsAny(t.Subject, "@#[") { // most subjects are spared the patterns
		t.Subject = safetext.ForCommit(t.Subject)
	}
	t.trailers = slices.Insert(t.trailers, 0, gitbus.Trailer{Key: TrailerEvent, Value: string(event)})
}

// Tag adds a trailer to the commit.
func (t *Txn) Tag(key, value string) {
	if t.tagged == nil {
		t.tagged = map[gitbus.Trailer]bool{}
	}
	if trailer := (gitbus.Trailer{Key: key, Value: value}); !t.tagged[trailer] {
		t.trailers, t.tagged[trailer] = append(t.trailers, trailer), true
	}
}

// AboutTask lets log find the operation by a task.
func (t *Txn) AboutTask(id TaskID) {
	if id != 0 {
		t.Tag(trailerTask, strconv.Itoa(int(id)))
	}
}

// AboutMember lets log find the operation by a member other than its author.
func (t *Txn) AboutMember(name MemberName) { t.Tag(trailerMember, string(name)) }

// Wake is Tell for news that a member must get even of its own operation.
func (t *Txn) Wake(to MemberName, m Message) {
	m.ID, m.From, m.To, m.SentAt = NewMessageID(t.Now), t.Me.Name, []MemberName{to}, t.Now
	t.Deliver(&m)
}

// Fail fails the operation with err, unless that is nil or it has failed already.
func (t *Txn) Fail(err error) {
	if t.Err == nil {
		t.Err = err
	}
}

// Write replaces a file that is no record.
func (t *Txn) Write(path string, data []byte) { t.Fail(t.Tx.Write(path, data)) }

// Remove deletes a file or a folder.
func (t *Txn) Remove(path string) { t.Fail(t.Tx.Remove(path)) }

func (t *Txn) move(from, to string) { t.Fail(t.Tx.Move(from, to)) }

// EditCharter changes team.toml. Members read before it are out of date after it.
func (t *Txn) EditCharter(edit func(*Charter)) {
	// The view's charter is shared with other views, so edit a new copy.
	charter, err := LoadOrZero[Charter](t.View, CharterPath)
	if err != nil {
		t.Fail(err)
		return
	}
	edit(charter)
	t.PutCharter(charter)
}

// Begin starts an operation of a member's on the snapshot that tx changes.
func (v *View) Begin(tx Changes, me *Member, now time.Time) *Txn {
	return &Txn{View: v, Tx: tx, Me: me, Now: now}
}
