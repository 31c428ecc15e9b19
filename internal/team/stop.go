package team

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"teamctl/internal/fail"
	"teamctl/worktree"
)

// EventForcedStop is a member being shut down without its approval.
const EventForcedStop Event = "forced_stop"

// Forced is the status of a teammate who was stopped without its approval.
const Forced RequestStatus = "forced"

// Stopped is what stopping one member did.
type Stopped struct {
	Member   MemberName `json:"name"`
	Ended    bool       `json:"ended"`              // it had a process in this clone
	Shutdown *Shutdown  `json:"shutdown,omitempty"` // it has left the team
	Saved    *Rescued   `json:"saved,omitempty"`
}

// Stop ends a member's agent. The member keeps its task, files and mail.
func (s *Session) Stop(ctx context.Context, name string) (*Stopped, error) {
	v, me, err := s.readAsActor(ctx)
	if err = fail.First(err, s.requireNoAgent("stop an agent")); err != nil {
		return nil, err
	}
	m, err := v.charter.Find(name)
	if err == nil && m != me {
		err = v.charter.requireCommand(me, "stop another member's agent")
	}
	if err != nil {
		return nil, err
	}
	run, err := s.endRun(ctx, m.Name, RunStopped)
	if run == nil && err == nil {
		err = fail.NoAgent.Errorf("%s has no agent running in this clone", m.Name).
			Hintf("ask it to leave with `teamctl shutdown request %s`, or make it with `teamctl stop %[1]s --force`", m.Name)
	}
	return &Stopped{Member: m.Name, Ended: true}, err
}

// ForceStop takes a teammate off the team without its approval: it ends its
// agent, saves its worktree under refs, and hands its task back. With a
// deadline it first asks, and forces only a teammate who has not gone by then.
func (s *Session) ForceStop(ctx context.Context, name string, deadline time.Duration) (*Stopped, error) {
	v, me, err := s.readAsActor(ctx)
	if err != nil {
		return nil, err
	}
	if err := fail.First(s.requirePerson(v.charter, "use --force", true), v.charter.requireCommand(me, "stop a teammate")); err != nil {
		return nil, err
	}
	m, err := v.charter.findActive(name)
	if err != nil {
		return nil, err
	}
	if m.Name == v.charter.Lead {
		return nil, fail.LeadShutdown.Errorf("the lead does not shut down").Hintf("end its agent with `teamctl stop %s`", m.Name)
	}
	if deadline > 0 {
		if sd, err := s.askUntil(ctx, m.Name, deadline); sd != nil || err != nil {
			return &Stopped{Member: m.Name, Shutdown: sd}, err
		}
	}
	// The process goes first, so that nothing is written after the copy is made.
	run, err := s.endRun(ctx, m.Name, RunStopped)
	if err != nil {
		return nil, err
	}
	stopped := &Stopped{Member: m.Name, Ended: run != nil}
	if v, err = s.read(ctx); err != nil {
		return nil, err
	}
	w, err := s.workOf(ctx, v, m)
	if err != nil {
		return nil, err
	}
	note := fmt.Sprintf("%s was stopped by force.", m.Name)
	if w.seat != nil {
		saved, err := worktree.Rescue(ctx, w.seat.Checkout, s.team.saved(m.Name))
		if err != nil {
			return nil, err
		}
		stopped.Saved = &Rescued{Member: m.Name, Head: saved.Head, Index: saved.Index, Files: saved.Files}
		note += fmt.Sprintf(" See its uncommitted work with: git diff %s %s", saved.Head, saved.Files)
	}
	return stopped, s.decide(ctx, func(t *txn) (err error) {
		stopped.Shutdown, err = t.expel(m.Name, w, note)
		t.aboutMember(m.Name)
		t.describe(EventForcedStop, "stop %s by force", m.Name)
		return err
	})
}

// expel retires a member who has not approved it.
func (t *txn) expel(name MemberName, w *work, note string) (*Shutdown, error) {
	m, err := t.charter.findActive(string(name))
	if err != nil {
		return nil, err
	}
	if t.audit(m, w) != nil {
		// Commits that break the rules are kept, but nobody builds on them.
		w, note = &work{}, note+fmt.Sprintf(" Its commits failed the audit and stay on %s.", m.Branch)
	}
	sd, err := t.retire(m, w, note)
	if err != nil {
		return nil, err
	}
	sd.Status = Forced
	put(t, shutdownPath(name), sd)
	open, err := t.openRequests("")
	for _, r := range slices.DeleteFunc(open, func(r *Request) bool { return r.To != name }) {
		t.settle(r, Withdrawn, note)
	}
	t.aboutTask(sd.Task)
	return sd, err
}

// askUntil requests a shutdown, and returns it if it is approved in time.
func (s *Session) askUntil(ctx context.Context, name MemberName, deadline time.Duration) (*Shutdown, error) {
	if _, err := s.RequestShutdown(ctx, []string{string(name)}, fmt.Sprintf("You will be stopped by force in %s.", deadline)); err != nil {
		return nil, err
	}
	waiting, cancel := context.WithTimeout(ctx, deadline)
	defer cancel()
	changed, err := s.Watch(waiting)
	for err == nil {
		var v *view
		if v, err = s.readLocal(ctx); err == nil && v.charter.Members[name].Stopped {
			return v.shutdown(name)
		}
		select {
		case <-changed:
		case <-waiting.Done():
			err = waiting.Err()
		}
	}
	if errors.Is(err, context.DeadlineExceeded) {
		return nil, nil
	}
	return nil, err
}
