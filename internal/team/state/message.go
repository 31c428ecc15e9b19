package state

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"
	"time"

	"teamctl/internal/fail"
	"teamctl/internal/safetext"
	"teamctl/internal/words"
	"teamctl/internal/words/stray"
)

// Kind says what a message is for. Only teamctl sets it, so no body can pass
// for an approval.
type Kind string

// The kinds of message that the core operations send.
const (
	KindMessage          Kind = "message"
	KindBroadcast        Kind = "broadcast"
	KindAssignment       Kind = "assignment"
	KindCompletion       Kind = "completion"
	KindUnblocked        Kind = "unblocked"
	KindOffer            Kind = "offer" // a teammate with nothing to claim offers to help
	KindNotice           Kind = "notice"
	KindViolation        Kind = "violation"
	KindPlanRequest      Kind = "plan_request"
	KindPlanApproved     Kind = "plan_approved"
	KindPlanRejected     Kind = "plan_rejected"
	KindPlanRevoked      Kind = "plan_revoked"
	KindShutdownRequest  Kind = "shutdown_request"
	KindShutdownApproved Kind = "shutdown_approved"
	KindShutdownRejected Kind = "shutdown_rejected"
	KindReturned         Kind = "returned" // a queued message that could not be delivered
	KindDamaged          Kind = "damaged"  // stands in for a message that cannot be read
)

// Message is stored once, however many it is addressed to, and never changes.
type Message struct {
	ID        MessageID    `toml:"id"                   json:"id"`
	From      MemberName   `toml:"from"                 json:"from"`
	To        []MemberName `toml:"to"                   json:"to"`
	Kind      Kind         `toml:"kind"                 json:"kind"`
	Body      string       `toml:"-"                    json:"body"`
	SentAt    time.Time    `toml:"sent_at"              json:"sent_at"`
	RequestID RequestID    `toml:"request_id,omitempty" json:"request_id,omitempty"`
	ReplyTo   MessageID    `toml:"reply_to,omitempty"   json:"reply_to,omitempty"`
	Task      TaskID       `toml:"task,omitzero"        json:"task,omitempty"`
	Because   Because      `toml:"because,omitempty"    json:"because,omitempty"`
	Template  string       `toml:"template,omitempty"   json:"template,omitempty"`
	Question  *bool        `toml:"question,omitempty"   json:"question,omitempty"` // as its sender or its template has said
	News      News         `toml:"news,omitempty"       json:"-"`
	HintSize  int          `toml:"hint_size,omitzero"   json:"-"` // how many bytes at the end of Body are a hint
}

// News marks one of teamctl's own messages for the code that acts on it later, which never goes by its wording.
type News string

// The news that is acted on.
const (
	TaskReady  News = "task_ready"  // its reader can claim the task, and its hint says how
	TaskTaken  News = "task_taken"  // the task is no longer its reader's
	FilesGiven News = "files_given" // its reader holds files, whose last holder's work teamctl is to bring in
)

// Asks reports whether a message is ordinary mail that waits for an answer.
// Where neither its sender nor its template has said, a question mark does.
func (m *Message) Asks() bool {
	switch {
	case m.Kind != KindMessage:
		return false
	case m.Question != nil:
		return *m.Question
	}
	return m.Template == "" && (strings.Contains(m.Body+" ", "? ") || strings.Contains(m.Body, "?\n"))
}

// WithClaimHint ends a message with the command that claims its task.
func (m Message) WithClaimHint() Message {
	m.News = TaskReady
	return m.Hintf("Start it with: teamctl claim %d\n", m.Task)
}

// Hintf ends the body with what its recipient should do next. Only that part is
// reworded for a reader with no shell, so it must hold no text of a user's.
func (m Message) Hintf(format string, args ...any) Message {
	hint := words.Sprintf(format, args...)
	m.Body, m.HintSize = m.Body+hint, m.HintSize+len(hint)
	return m
}

// Validate checks a record as it is read or written.
func (m *Message) Validate() error {
	return fail.First(
		Want(m.ID.Valid(), "id"),
		Want(ValidName(m.From), "from"),
		Want(len(m.To) > 0 && Every(m.To, ValidName), "to"),
		Want(ValidName(m.Kind), "kind"),
		Want(validOrEmpty(m.RequestID), "request_id"),
		Want(m.ReplyTo == "" || m.ReplyTo.Valid(), "reply_to"),
		Want(validOrEmpty(m.Because), "because"),
		Want(validOrEmpty(m.Template), "template"),
		Want(validOrEmpty(m.News), "news"),
	)
}

// Title says in one line what a message is and who sent it.
func (m *Message) Title() string {
	title := fmt.Sprintf("%s %s from %s to %s, %s", m.Kind, m.ID, m.From, words.Join(m.To), m.SentAt.UTC().Format("2006-01-02 15:04:05Z"))
	if m.Because != "" {
		title += ", because " + string(m.Because)
	}
	if m.Task != 0 {
		title += fmt.Sprintf(", task %d", m.Task)
	}
	if m.ReplyTo != "" {
		title += ", in reply to " + string(m.ReplyTo)
	}
	if m.RequestID != "" {
		title += ", request " + string(m.RequestID)
	}
	return title
}

// Frame is the message as a reader is shown it: the body quoted as data, then
// the command that answers it, if it needs an answer.
func (m *Message) Frame(r words.Reader) string {
	return safetext.Frame(m.Title(), m.bodyFor(r)) + m.howToAnswer(r)
}

// Pages is Frame for a reader who takes about size bytes at once.
func (m *Message) Pages(r words.Reader, size int) []string {
	const framing = 1000
	pages := safetext.Pages(safetext.Block(m.bodyFor(r)), size-framing)
	if len(pages) <= 1 {
		return []string{m.Frame(r)}
	}
	for i, page := range pages {
		pages[i] = safetext.Frame(fmt.Sprintf("%s, page %d of %d", m.Title(), i+1, len(pages)), page)
	}
	pages[len(pages)-1] += m.howToAnswer(r)
	return pages
}

func (m *Message) bodyFor(r words.Reader) string {
	at := len(m.Body) - m.HintSize
	if at < 0 || at >= len(m.Body) {
		return m.Body
	}
	return m.Body[:at] + r.Reword(m.Body[at:])
}

func (m *Message) howToAnswer(r words.Reader) string {
	switch m.Kind {
	case KindPlanRequest, KindReviewRequest, KindProposal:
		return r.Reword(PlanRequest.HowToAnswer(m.RequestID))
	case KindShutdownRequest:
		return r.Reword(ShutdownRequest.HowToAnswer(m.RequestID))
	}
	return ""
}

// A new message goes into one small folder, so that a send rewrites few trees.
// When that is full its messages move together to paths spelled by their IDs.
const (
	RecentMessages     = "messages"
	mostRecentMessages = 32
	bodySeparator      = "\n---\n"
)

func (id MessageID) recentPath() string { return RecentMessages + "/" + string(id) }

func (id MessageID) archivePath() string {
	s := string(id)
	return path.Join("archive/messages", s[:2], s[2:3], s[3:4], s[4:5], s[5:6], s)
}

func (t *Txn) storeMessage(m *Message) {
	recent, err := t.Snap.List(RecentMessages)
	t.Fail(err)
	if len(recent) >= mostRecentMessages {
		for _, name := range recent {
			if id := MessageID(name); id.Valid() {
				t.move(id.recentPath(), id.archivePath())
			}
		}
	}
	header, err := Encode(m)
	t.Fail(err)
	t.Write(m.ID.recentPath(), append(append(bytes.TrimSuffix(header, []byte("\n")), bodySeparator...), stray.Show(m.Body)...))
}

// Message returns a message by its ID, or nil if there is none.
func (v *View) Message(id MessageID) (*Message, error) {
	for _, path := range []string{id.recentPath(), id.archivePath()} {
		data, err := v.Snap.Read(path)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err != nil {
			return nil, err
		}
		return DecodeMessage(id, path, data)
	}
	return nil, nil
}

// DecodeMessage parses and validates the file of message id.
func DecodeMessage(id MessageID, path string, data []byte) (*Message, error) {
	header, body, found := bytes.Cut(data, []byte(bodySeparator))
	m, err := Decode[Message](path, header)
	if err != nil {
		return nil, err
	}
	if !found || m.ID != id {
		return nil, Damaged(path, errors.New("it has no body, or another message's ID"))
	}
	m.Body = string(body)
	return m, nil
}

// RequireMessage is message for an ID that a user gave.
func (v *View) RequireMessage(id MessageID) (*Message, error) {
	m, err := v.Message(id)
	if m == nil && err == nil {
		return nil, fail.UnknownMessage.Errorf("there is no message %s", id).Hintf("find the ID with `teamctl log --grep TEXT`")
	}
	return m, err
}

// KindOwnership is a dispute over files, or its settlement.
const KindOwnership Kind = "ownership"

// Because is the reason that justifies interrupting everyone.
type Because string

// The reasons for a broadcast.
const (
	BecauseBlocker      Because = "blocker"
	BecauseSharedChange Because = "shared-change"
)
