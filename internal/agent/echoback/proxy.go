package echoback

import (
	"context"
	"slices"
	"strings"

	"teamctl/internal/fail"
	"teamctl/internal/team"
	"teamctl/internal/team/branches"
	"teamctl/internal/team/flow"
	"teamctl/internal/team/insight"
	"teamctl/internal/team/lifecycle"
	"teamctl/internal/team/mail"
	"teamctl/internal/team/state"
	"teamctl/internal/team/state/queue"
	"teamctl/internal/words"
)

// commitAndFinish is Done for a member who cannot run git: it commits the
// member's files first, and on a clash starts the merge that settles it.
func commitAndFinish(ctx context.Context, s *team.Session, c flow.Completion) (*state.Finished, error) {
	if err := c.Check(); err != nil {
		return nil, err
	}
	if err := commitAll(ctx, s, "feat", c.Summary); err != nil {
		return nil, err
	}
	for {
		finished, clash := flow.Done(ctx, s, 0, c)
		if !fail.Clash.Is(clash) {
			return finished, clash
		}
		switch pulled, err := branches.Pull(ctx, s, ""); {
		case err != nil:
			return nil, err
		case len(pulled.Conflicts) > 0:
			return nil, fail.Explain(clash).Hintf("that merge has been started, and its markers are in %s: %s, then send done again",
				words.Some(pulled.Conflicts), branches.HowToSettle)
		case len(pulled.Merged) == 0:
			return nil, clash
		}
	}
}

// commitAll commits whatever has changed, under the subject of the caller's task.
func commitAll(ctx context.Context, s *team.Session, kind, body string) error {
	v, me, err := s.ReadAsActor(ctx)
	if err != nil {
		return err
	}
	task, err := v.CurrentTask(me.Name)
	if err != nil {
		return err
	}
	subject := "work of " + string(me.Name)
	if task != nil {
		subject = task.Subject
	}
	// The whole summary goes to the lead; a command line has room for less.
	body = strings.ToValidUTF8(body[:min(len(body), 8<<10)], "")
	if _, err = flow.Commit(ctx, s, branches.CommitMessage(kind, subject, body), nil); err != nil && fail.Explain(err).Class == fail.Nothing {
		return nil
	}
	return err
}

// askedToShutDown returns the shutdown request that awaits the caller's answer, or "".
func askedToShutDown(ctx context.Context, s *team.Session) (state.RequestID, error) {
	v, err := s.Read(ctx)
	if err != nil {
		return "", err
	}
	sd, err := v.Shutdown(s.Me())
	if err != nil || sd.Status != state.Unanswered {
		return "", err
	}
	return sd.Request, nil
}

// commitAndShutDown approves a shutdown for a member who cannot run git. Its
// files are committed, and an unfinished task is handed back with them.
func commitAndShutDown(ctx context.Context, s *team.Session, id state.RequestID) error {
	const note = "Stopped between two steps by a shutdown request. What was written until then is committed, and may be incomplete."
	me, err := insight.Member(ctx, s, "")
	if err != nil {
		return err
	}
	v, self, err := s.ReadAsActor(ctx)
	if err == nil {
		err = branches.SetMergeAside(ctx, s, v, self)
	}
	if err != nil {
		return err
	}
	pending := ""
	if me.Task != 0 {
		pending = note
	}
	if err := commitAll(ctx, s, "chore", note); err != nil {
		return err
	}
	_, err = lifecycle.ApproveShutdown(ctx, s, string(id), pending)
	return err
}

// reportStrays tells the lead, once, if a command of the caller's has changed
// files that the caller may not change. It returns the refusal that names them, or nil.
func reportStrays(ctx context.Context, s *team.Session, changed []string) (refusal, err error) {
	v, me, err := s.ReadAsActor(ctx)
	if err != nil || len(changed) == 0 {
		return nil, err
	}
	verdicts, err := v.Judge(me, changed)
	if err != nil || !slices.ContainsFunc(verdicts, func(d state.Verdict) bool { return !d.Allowed }) {
		return nil, err
	}
	refusal = queue.Refusal(v, me, verdicts)
	report := state.Message{Kind: state.KindViolation, Task: v.Held[me.Name].Task,
		Body: "A command of mine changed files in my worktree, although " + refusal.Error()}
	return refusal, s.TellLeadOnce(ctx, v, report, report.Body)
}

// requireHeard keeps a task open while a correction is on its way: after done,
// it would reach the worker too late.
func requireHeard(ctx context.Context, s *team.Session) error {
	charter, err := s.Charter(ctx)
	if err != nil {
		return err
	}
	if leaving, err := askedToShutDown(ctx, s); leaving != "" || err != nil {
		return err
	}
	unread, err := mail.Inbox(ctx, s, 0)
	if slices.ContainsFunc(unread, func(m *state.Message) bool {
		return m.Kind == state.KindBroadcast || m.Kind == state.KindMessage && m.From == charter.Lead
	}) {
		return fail.UnreadMail.Errorf("mail has come that may change your work").Hintf("act on it if need be, then send done again")
	}
	return err
}
