package echoback

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"teamctl/internal/team/mail"
	"teamctl/internal/team/state"
)

// mail frames the oldest unread messages, as many as suit one turn.
func (w *Worker) mail(ctx context.Context) (text string, shown []state.MessageID, err error) {
	const (
		mostMessages, enoughBytes = 50, 64 << 10
		heading, more             = "Mail for you:\n", "More mail follows at your next step.\n"
	)
	room := cmp.Or(w.MailLimit, enoughBytes) - len(heading+more)
	unread, err := mail.Inbox(ctx, w.s, mostMessages+1)
	var out strings.Builder
	w.showing = bookmark{}
	for i, m := range unread {
		isVerdict := m.Kind == state.KindPlanApproved || m.Kind == state.KindPlanRejected
		frame := m.Frame(asAction)
		if isVerdict && slices.ContainsFunc(w.log.untold, func(e entry) bool { return e.Request == m.RequestID }) {
			frame = "" // the outcome says the same
		}
		if i == mostMessages || out.Len() > 0 && out.Len()+len(frame) > room {
			out.WriteString(more)
			break
		}
		if w.MailLimit > 0 && len(frame) > room {
			frame, w.showing = w.nextPage(m, room)
		}
		out.WriteString(frame)
		if w.showing.pages > 0 {
			out.WriteString(more)
			break
		}
		shown = append(shown, m.ID)
	}
	if out.Len() == 0 {
		return "", shown, err
	}
	return heading + out.String(), shown, err
}

// bookmark is how much of a long message the worker has been shown in this
// conversation. Without one the message starts again, so it needs no care.
type bookmark struct {
	message state.MessageID
	pages   int
}

func (w *Worker) bookmarkFile() string { return filepath.Join(filepath.Dir(w.log.path), "bookmark") }

func (w *Worker) dropBookmark() error {
	if err := os.Remove(w.bookmarkFile()); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// nextPage frames the first page of m that has not been shown. The bookmark is
// zero if that is the last.
func (w *Worker) nextPage(m *state.Message, room int) (string, bookmark) {
	pages := m.Pages(asAction, room)
	var at bookmark
	stored, _ := os.ReadFile(w.bookmarkFile())
	if _, err := fmt.Sscan(string(stored), &at.message, &at.pages); err != nil || at.message != m.ID || at.pages < 0 ||
		at.pages >= len(pages) {
		at = bookmark{message: m.ID}
	}
	frame := pages[at.pages]
	at.pages++
	if at.pages == len(pages) {
		return frame, bookmark{}
	}
	return frame, at
}

// MarkShown marks the mail in a prompt or a result read. Call it once the text has been passed on.
func (w *Worker) MarkShown(ctx context.Context, letter []state.MessageID) error {
	messages := make([]*state.Message, len(letter))
	for i, id := range letter {
		messages[i] = &state.Message{ID: id, To: []state.MemberName{w.Name()}}
	}
	if err := mail.MarkRead(ctx, w.s, messages); err != nil || w.showing.pages == 0 {
		return err
	}
	return os.WriteFile(w.bookmarkFile(), fmt.Appendln(nil, w.showing.message, w.showing.pages), 0o666)
}
