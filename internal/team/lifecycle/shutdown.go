package lifecycle

import (
	"context"
	"fmt"
	"slices"

	"teamctl/internal/fail"
	"teamctl/internal/team"
	"teamctl/internal/team/branches"
	"teamctl/internal/team/state"
	"teamctl/internal/team/template"
	"teamctl/internal/words"
	"teamctl/worktree"
)

// Shutdowns says where each teammate stands.
func Shutdowns(ctx context.Context, s *team.Session) ([]*state.Shutdown, error) {
	v, err := s.ReadAny(ctx)
	if err != nil {
		return nil, err
	}
	list := []*state.Shutdown{}
	for _, m := range v.Charter.Roster() {
		if m.Name == v.Charter.Lead {
			continue
		}
		sd, err := v.Shutdown(m.Name)
		if err != nil {
			return nil, err
		}
		held, err := v.Holding(m.Name)
		if err != nil {
			return nil, err
		}
		if sd.Status != state.Approved && held.Task != 0 {
			sd.TaskStatus = fmt.Sprintf("task %d in progress", held.Task)
		}
		list = append(list, sd)
	}
	return list, nil
}

// RequestShutdown asks each named teammate, or with no names every active one,
// to shut down. A teammate who has been asked and not answered keeps its ID.
func RequestShutdown(ctx context.Context, s *team.Session, names []string, reason string) ([]*state.Request, error) {
	if err := state.CheckText("reason", reason); err != nil {
		return nil, err
	}
	var asked []*state.Request
	err := s.DecideAsLead(ctx, "request a shutdown", func(t *state.Txn) error {
		targets, err := shutdownTargets(t, names)
		if err != nil {
			return err
		}
		asked = []*state.Request{}
		var fresh []state.MemberName
		for _, name := range targets {
			sd, err := t.Shutdown(name)
			if err != nil {
				return err
			}
			r, err := t.Request(string(sd.Request))
			if err != nil {
				return err
			}
			if r == nil || r.Status != state.Unanswered {
				r, fresh = t.AskShutdown(name, reason), append(fresh, name)
			}
			asked = append(asked, r)
		}
		if len(fresh) > 0 {
			t.Describe(state.EventShutdownRequest, "ask %s to shut down", words.Join(fresh))
		}
		return nil
	})
	return asked, err
}

func shutdownTargets(t *state.Txn, names []string) ([]state.MemberName, error) {
	if len(names) == 0 {
		return t.Charter.Names(func(m *state.Member) bool { return state.IsActive(m) && m.Name != t.Charter.Lead }), nil
	}
	var targets []state.MemberName
	for _, text := range names {
		m, err := t.Charter.FindActive(text)
		if err != nil {
			return nil, err
		}
		if m.Name == t.Charter.Lead {
			return nil, fail.LeadShutdown.Errorf("the lead does not shut down").Hintf("run `teamctl shutdown request --all`, then `teamctl delete`")
		}
		if !slices.Contains(targets, m.Name) {
			targets = append(targets, m.Name)
		}
	}
	return targets, nil
}

// ownShutdownRequest returns the open request that m is answering.
func ownShutdownRequest(v *state.View, m *state.Member, id string) (*state.Request, error) {
	r, err := v.Unanswered(m, state.ShutdownRequest, id)
	if err == nil && r.To != m.Name {
		return nil, fail.NotAddressee.Errorf("%s is for %s to answer, and you are %s", r.ID, r.To, m.Name).
			Hintf("see each teammate's request with `teamctl shutdown status`")
	}
	return r, err
}

// RejectShutdown keeps the caller running. The request is made again when its task ends.
func RejectShutdown(ctx context.Context, s *team.Session, id, reason string) (*state.Shutdown, error) {
	if err := state.RequireText("reason", reason, `teamctl shutdown reject ID --reason "WHAT CANNOT BE INTERRUPTED"`); err != nil {
		return nil, err
	}
	var sd *state.Shutdown
	err := s.Decide(ctx, func(t *state.Txn) error {
		r, err := ownShutdownRequest(t.View, t.Me, id)
		if err != nil {
			return err
		}
		held, err := t.Holding(t.Me.Name)
		if err != nil {
			return err
		}
		if sd, err = t.Shutdown(t.Me.Name); err != nil {
			return err
		}
		sd.Status, sd.At, sd.Reason, sd.Task = state.Rejected, t.Now, reason, held.Task
		state.Put(t, state.ShutdownPath(t.Me.Name), sd)
		t.Settle(r, state.Rejected, reason)
		t.Tell(t.Charter.Lead, state.Message{Kind: state.KindShutdownRejected, RequestID: r.ID, Task: held.Task,
			Body: "I cannot shut down yet: " + reason})
		t.Describe(state.EventShutdownReject, "reject %s", r.ID)
		return nil
	})
	return sd, err
}

// ApproveShutdown ends the caller's part in the team, once all its work is
// saved. An unfinished task is handed back, with pending as its note.
func ApproveShutdown(ctx context.Context, s *team.Session, id, pending string) (*state.Shutdown, error) {
	if err := template.CheckFilled("pending work", pending); err != nil {
		return nil, err
	}
	v, me, err := s.ReadAsActor(ctx)
	if err != nil {
		return nil, err
	}
	if v, err = branches.Park(ctx, s, v, me, nil); err != nil {
		return nil, branches.ExplainConflict(err, "teamctl shutdown approve")
	}
	if worktree.IsBig(s.Here()) {
		s.Notef("looking for unsaved work of %s", me.Name)
	}
	w, err := branches.WorkOf(ctx, s, v, me)
	if err != nil {
		return nil, err
	}
	if v.Held[me.Name].Task != 0 {
		if err := w.RequireOnBranch(ctx, me); err != nil {
			return nil, err
		}
	}
	unpushed, err := branches.Unpushed(ctx, s, v, me, w, state.TrimText(pending) != "")
	if err != nil {
		return nil, err
	}
	var sd *state.Shutdown
	err = s.Decide(ctx, func(t *state.Txn) error {
		r, err := ownShutdownRequest(t.View, t.Me, id)
		if err != nil {
			return err
		}
		if unsaved := w.RequireSaved(t.Me); unsaved != nil {
			return unsaved
		}
		task, err := t.CurrentTask(t.Me.Name)
		if err != nil {
			return err
		}
		if task != nil && state.TrimText(pending) == "" {
			return fail.TaskUnfinished.Errorf("you still hold task %d (%s)", task.ID, task.Subject).
				Hintf("complete it with `teamctl done --summary TEXT`, or hand it back with `teamctl shutdown approve %s --pending \"WHAT IS LEFT\"`", r.ID)
		}
		if err := branches.RefuseUnpushed(t.Me, unpushed, r.ID); err != nil {
			return err
		}
		if sd, err = retire(t, t.Me, w, pending); err != nil {
			return err
		}
		report := template.Shutdown.Render(template.Values{"status": sd.TaskStatus, "files": words.Some(sd.Files), "pending": pending})
		t.Settle(r, state.Approved, report)
		t.Tell(t.Charter.Lead, state.Message{Kind: state.KindShutdownApproved, RequestID: r.ID, Task: sd.Task, Body: report})
		t.Describe(state.EventShutdownApprove, "approve %s", r.ID)
		return nil
	})
	return sd, err
}

// retire hands over a member's work, frees all that it holds or was assigned,
// and records what it leaves behind.
func retire(t *state.Txn, m *state.Member, w *branches.Work, pending string) (*state.Shutdown, error) {
	if err := branches.HandOver(t, m, w, state.EventShutdownApprove); err != nil {
		return nil, err
	}
	held, err := t.Holding(m.Name)
	if err != nil {
		return nil, err
	}
	sd, err := t.Shutdown(m.Name)
	if err != nil {
		return nil, err
	}
	sd.Status, sd.At, sd.Pending, sd.Task = state.Approved, t.Now, pending, held.Task
	sd.TaskStatus = held.Record()
	if sd.Files, err = branches.FilesChanged(t.View, held, w); err != nil {
		return nil, err
	}
	state.Put(t, state.ShutdownPath(m.Name), sd)
	open, err := t.OpenTasks()
	if err != nil {
		return nil, err
	}
	for _, task := range open {
		if task.Owner != m.Name {
			continue
		}
		if task.Status == state.InProgress {
			t.AddNote(task, pending)
			t.Vacate(task)
		}
		task.Owner = ""
		state.Tasks.Put(t, task)
	}
	t.EditHolding(m.Name, func(held *state.Holding) { held.Grants = nil })
	if len(m.Owns) > 0 {
		if err := t.Withhold(m.Owns, m.Name); err != nil {
			return nil, err
		}
	}
	t.EditCharter(func(c *state.Charter) {
		// What it absorbed as an earlier lead stays out of every task.
		leaver, lead := c.Members[m.Name], c.Members[c.Lead]
		lead.Absorbed = slices.Concat(lead.Absorbed, leaver.Absorbed)
		leaver.Absorbed, leaver.Stopped = nil, true
	})
	return sd, t.WakeWaiting()
}
