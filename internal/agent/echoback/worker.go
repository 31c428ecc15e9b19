package echoback

import (
	"context"
	"os"
	"path/filepath"

	"teamctl/internal/fail"
	"teamctl/internal/git"
	"teamctl/internal/team"
	"teamctl/internal/team/clone"
	"teamctl/internal/team/lifecycle"
	"teamctl/internal/team/state"
)

// Status says what became of a reply.
type Status string

// The statuses of a step.
const (
	OK       Status = "ok"      // the action was carried out, even if its command failed
	Refused  Status = "refused" // a rule or a person said no
	Invalid  Status = "invalid" // the reply could not be used, and nothing ran
	Waiting  Status = "waiting" // someone has to answer first
	Finished Status = "done"    // the worker need not be resumed
)

// Codes that Run acts on.
const (
	codeShutdown fail.Code = "shutdown"
)

// Worker is a member whose actions this process carries out. While it is open,
// no other process can act for the same member. It belongs to one goroutine.
type Worker struct {
	// MailLimit is how many bytes of mail a prompt or a result may hold, for a
	// caller that cuts long ones. A longer message then comes in pages.
	MailLimit int

	showing  bookmark // the page in the latest prompt or result, unless it is a message's last
	s        *team.Session
	checkout git.Checkout
	log      *transcript
	unlock   func()
}

// Open takes charge of a member, under the rules of acting as one.
func Open(ctx context.Context, caller *team.Session, name string) (*Worker, error) {
	s, err := caller.As(ctx, name)
	if err != nil {
		return nil, err
	}
	dir := filepath.Join(clone.AgentDir(s, s.Me()), "echo")
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, err
	}
	w := &Worker{s: s}
	if w.unlock, err = clone.LockWorker(ctx, s); err != nil {
		return nil, err
	}
	if w.log, err = loadTranscript(filepath.Join(dir, "transcript.jsonl")); err != nil {
		w.Close()
		return nil, err
	}
	return w, nil
}

// Close lets others act for the member again.
func (w *Worker) Close() { w.unlock() }

// Name is the member's.
func (w *Worker) Name() state.MemberName { return w.s.Me() }

// place finds the worker's checkout. It refuses a worker who may not work now.
func (w *Worker) place(ctx context.Context) error {
	placed, err := lifecycle.PlaceAgent(ctx, w.s, string(w.Name()))
	w.checkout = placed.Checkout
	return err
}

func (w *Worker) record(e entry) error {
	e.At = w.s.Now()
	return w.log.add(e)
}

// continues reports whether the transcript's conversation is still the one for
// the task that the worker holds, or has a step to finish first.
func (w *Worker) continues(held state.TaskID) bool {
	return w.log.open() && (w.log.task() == held || w.log.reply != nil)
}
