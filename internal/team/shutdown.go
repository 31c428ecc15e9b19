package team

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"teamctl/internal/fail"
	"teamctl/internal/words"
)

// The events of the shutdown handshake.
const (
	EventShutdownRequest Event = "shutdown_request"
	EventShutdownApprove Event = "shutdown_approve"
	EventShutdownReject  Event = "shutdown_reject"
)

// NotRequested is the status of a teammate who has not been asked to shut down.
const NotRequested RequestStatus = "not_requested"

// Shutdown is where one teammate stands in the handshake, and what it left behind.
type Shutdown struct {
	Member     MemberName    `toml:"-"                     json:"name"`
	Status     RequestStatus `toml:"status"                json:"status"`
	Request    RequestID     `toml:"request"               json:"request_id,omitempty"`
	At         time.Time     `toml:"at"                    json:"at,omitzero"`
	Reason     string        `toml:"reason,omitempty"      json:"reason,omitempty"` // for a rejection
	Task       TaskID        `toml:"task,omitzero"         json:"task,omitempty"`   // held at the time
	TaskStatus string        `toml:"task_status,omitempty" json:"task_status,omitempty"`
	Files      []string      `toml:"files,omitempty"       json:"files,omitempty"`
	Pending    string        `toml:"pending,omitempty"     json:"pending,omitempty"`
}

func (sd *Shutdown) validate() error {
	return fail.First(want(validName(sd.Status), "status"), want(validOrEmpty(sd.Request), "request"))
}

func shutdownPath(name MemberName) string { return "shutdown/" + string(name) + ".toml" }

func (v *view) shutdown(name MemberName) (*Shutdown, error) {
	sd, err := loadOrZero[Shutdown](v, shutdownPath(name))
	if err != nil {
		return nil, err
	}
	sd.Member, sd.Status = name, cmp.Or(sd.Status, NotRequested)
	return sd, nil
}

// Shutdowns says where each teammate stands.
func (s *Session) Shutdowns(ctx context.Context) ([]*Shutdown, error) {
	v, err := s.readAny(ctx)
	if err != nil {
		return nil, err
	}
	list := []*Shutdown{}
	for _, m := range v.charter.Roster() {
		if m.Name == v.charter.Lead {
			continue
		}
		sd, err := v.shutdown(m.Name)
		if err != nil {
			return nil, err
		}
		held, err := v.holding(m.Name)
		if err != nil {
			return nil, err
		}
		if sd.Status != Approved && held.Task != 0 {
			sd.TaskStatus = fmt.Sprintf("task %d in progress", held.Task)
		}
		list = append(list, sd)
	}
	return list, nil
}

// RequestShutdown asks each named teammate, or with no names every active one,
// to shut down. A teammate who has been asked and not answered keeps its ID.
func (s *Session) RequestShutdown(ctx context.Context, names []string, reason string) ([]*Request, error) {
	if err := checkText("reason", reason); err != nil {
		return nil, err
	}
	var asked []*Request
	err := s.decideAsLead(ctx, "request a shutdown", func(t *txn) error {
		targets, err := t.shutdownTargets(names)
		if err != nil {
			return err
		}
		asked = []*Request{}
		var fresh []MemberName
		for _, name := range targets {
			sd, err := t.shutdown(name)
			if err != nil {
				return err
			}
			r, err := t.request(string(sd.Request))
			if err != nil {
				return err
			}
			if r == nil || r.Status != Unanswered {
				r, fresh = t.askShutdown(name, reason), append(fresh, name)
			}
			asked = append(asked, r)
		}
		if len(fresh) > 0 {
			t.describe(EventShutdownRequest, "ask %s to shut down", words.Join(fresh))
		}
		return nil
	})
	return asked, err
}

func (t *txn) shutdownTargets(names []string) ([]MemberName, error) {
	if len(names) == 0 {
		return t.charter.names(func(m *Member) bool { return active(m) && m.Name != t.charter.Lead }), nil
	}
	var targets []MemberName
	for _, text := range names {
		m, err := t.charter.findActive(text)
		if err != nil {
			return nil, err
		}
		if m.Name == t.charter.Lead {
			return nil, fail.LeadShutdown.Errorf("the lead does not shut down").Hintf("run `teamctl shutdown request --all`, then `teamctl delete`")
		}
		if !slices.Contains(targets, m.Name) {
			targets = append(targets, m.Name)
		}
	}
	return targets, nil
}

func (t *txn) askShutdown(name MemberName, reason string) *Request {
	r := &Request{Kind: ShutdownRequest, From: t.charter.Lead, To: name, Body: strings.TrimSpace(
		"Please save your work and shut down. Reject this only in the middle of a critical operation.\n" + reason)}
	t.ask(r, KindShutdownRequest)
	put(t, shutdownPath(name), &Shutdown{Status: Unanswered, Request: r.ID, At: t.now})
	return r
}

// repeatShutdownRequest asks again a member who rejected a shutdown.
func (t *txn) repeatShutdownRequest(name MemberName) {
	sd, err := t.shutdown(name)
	t.fail(err)
	if err == nil && sd.Status == Rejected {
		t.askShutdown(name, "You rejected "+string(sd.Request)+", and your task has now ended.")
	}
}

// ownShutdownRequest returns the open request that m is answering.
func (v *view) ownShutdownRequest(m *Member, id string) (*Request, error) {
	r, err := v.unanswered(m, ShutdownRequest, id)
	if err == nil && r.To != m.Name {
		return nil, fail.NotAddressee.Errorf("%s is for %s to answer, and you are %s", r.ID, r.To, m.Name).Hintf("see each teammate's request with `teamctl shutdown status`")
	}
	return r, err
}

// RejectShutdown keeps the caller running. The request is made again when its task ends.
func (s *Session) RejectShutdown(ctx context.Context, id, reason string) (*Shutdown, error) {
	if err := requireText("reason", reason, `teamctl shutdown reject ID --reason "WHAT CANNOT BE INTERRUPTED"`); err != nil {
		return nil, err
	}
	var sd *Shutdown
	err := s.decide(ctx, func(t *txn) error {
		r, err := t.ownShutdownRequest(t.me, id)
		if err != nil {
			return err
		}
		held, err := t.holding(t.me.Name)
		if err != nil {
			return err
		}
		if sd, err = t.shutdown(t.me.Name); err != nil {
			return err
		}
		sd.Status, sd.At, sd.Reason, sd.Task = Rejected, t.now, reason, held.Task
		put(t, shutdownPath(t.me.Name), sd)
		t.settle(r, Rejected, reason)
		t.tell(t.charter.Lead, Message{Kind: KindShutdownRejected, RequestID: r.ID, Task: held.Task, Body: "I cannot shut down yet: " + reason})
		t.describe(EventShutdownReject, "reject %s", r.ID)
		return nil
	})
	return sd, err
}

// ApproveShutdown ends the caller's part in the team, once all its work is
// saved. An unfinished task is handed back, with pending as its note.
func (s *Session) ApproveShutdown(ctx context.Context, id, pending string) (*Shutdown, error) {
	if err := checkFilled("pending work", pending); err != nil {
		return nil, err
	}
	v, me, err := s.readAsActor(ctx)
	if err != nil {
		return nil, err
	}
	if v, err = s.afterParking(ctx, v, me); err != nil {
		return nil, explainConflict(err, "teamctl shutdown approve")
	}
	w, err := s.workOf(ctx, v, me)
	if err != nil {
		return nil, err
	}
	if v.held[me.Name].Task != 0 {
		if err := w.requireOnBranch(ctx, me); err != nil {
			return nil, err
		}
	}
	unpushed, err := s.unpushed(ctx, v, me, w, trimText(pending) != "")
	if err != nil {
		return nil, err
	}
	var sd *Shutdown
	err = s.decide(ctx, func(t *txn) error {
		r, err := t.ownShutdownRequest(t.me, id)
		if err != nil {
			return err
		}
		if unsaved := w.requireSaved(t.me); unsaved != nil {
			return unsaved
		}
		task, err := t.currentTask(t.me.Name)
		if err != nil {
			return err
		}
		if task != nil && trimText(pending) == "" {
			return fail.TaskUnfinished.Errorf("you still hold task %d (%s)", task.ID, task.Subject).
				Hintf("complete it with `teamctl done --summary TEXT`, or hand it back with `teamctl shutdown approve %s --pending \"WHAT IS LEFT\"`", r.ID)
		}
		if err := refuseUnpushed(t.me, unpushed, r.ID); err != nil {
			return err
		}
		if sd, err = t.retire(t.me, w, pending); err != nil {
			return err
		}
		report := shutdownTemplate.render(values{"status": sd.TaskStatus, "files": words.Some(sd.Files), "pending": pending})
		t.settle(r, Approved, report)
		t.tell(t.charter.Lead, Message{Kind: KindShutdownApproved, RequestID: r.ID, Task: sd.Task, Body: report})
		t.describe(EventShutdownApprove, "approve %s", r.ID)
		return nil
	})
	return sd, err
}

// retire hands over a member's work, frees all that it holds or was assigned,
// and records what it leaves behind.
func (t *txn) retire(m *Member, w *work, pending string) (*Shutdown, error) {
	if err := t.handOver(m, w, EventShutdownApprove); err != nil {
		return nil, err
	}
	held, err := t.holding(m.Name)
	if err != nil {
		return nil, err
	}
	sd, err := t.shutdown(m.Name)
	if err != nil {
		return nil, err
	}
	sd.Status, sd.At, sd.Pending, sd.Task = Approved, t.now, pending, held.Task
	sd.TaskStatus = held.record()
	if sd.Files, err = t.filesChanged(held, w); err != nil {
		return nil, err
	}
	put(t, shutdownPath(m.Name), sd)
	open, err := t.openTasks()
	if err != nil {
		return nil, err
	}
	for _, task := range open {
		if task.Owner != m.Name {
			continue
		}
		if task.Status == InProgress {
			t.addNote(task, pending)
			t.vacate(task)
		}
		task.Owner = ""
		tasks.put(t, task)
	}
	t.editHolding(m.Name, func(held *holding) { held.Grants = nil })
	if len(m.Owns) > 0 {
		if err := t.withhold(m.Owns, m.Name); err != nil {
			return nil, err
		}
	}
	t.editCharter(func(c *Charter) {
		// What it absorbed as an earlier lead stays out of every task.
		leaver, lead := c.Members[m.Name], c.Members[c.Lead]
		lead.Absorbed = slices.Concat(lead.Absorbed, leaver.Absorbed)
		leaver.Absorbed, leaver.Stopped = nil, true
	})
	return sd, t.wakeWaiting()
}

// record says what became of a member's tasks, for its shutdown report.
func (h *holding) record() string {
	var parts []string
	if h.Completed != 0 {
		parts = append(parts, fmt.Sprintf("task %d completed", h.Completed))
	}
	if h.Task != 0 {
		parts = append(parts, fmt.Sprintf("task %d handed back unfinished", h.Task))
	}
	return cmp.Or(strings.Join(parts, "; "), "no task completed or held")
}
