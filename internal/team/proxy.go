package team

import (
	"context"
	"slices"
	"strings"
	"time"

	"teamctl/internal/fail"
)

// LocalEcho says what may be done for workers that have no tools.
type LocalEcho struct {
	Agent       string        `toml:"agent,omitempty"        help:"the agent that echo run drives when none is named (default claude)" default:"claude"`
	Allow       []string      `toml:"allow,omitempty"        help:"the first words of each command that a worker may run without approval"`
	AllowSearch bool          `toml:"allow_search,omitempty" help:"let workers search the web without approval"`
	Search      string        `toml:"search,omitempty"       help:"the shell command that searches the web for $TEAMCTL_QUERY and prints the results"`
	Timeout     time.Duration `toml:"timeout,omitzero"       help:"how long a worker's command or search may run (default 2m)" default:"2m"`
	MaxOutput   int           `toml:"max_output,omitzero"    help:"how many bytes of a command's output a worker is shown (default 30000)" default:"30000"`
	TurnTimeout time.Duration `toml:"turn_timeout,omitzero"  help:"how long echo run waits for one reply of an agent (default 10m)" default:"10m"`
}

// MemberEnv is the variables that make a child process act as the caller, and
// as an agent, whoever started this one.
func (s *Session) MemberEnv() []string {
	return []string{"TEAMCTL_TEAM=" + string(s.team), "TEAMCTL_MEMBER=" + string(s.me), "TEAMCTL_AS="}
}

// CommitAndFinish is Done for a member who cannot run git: it commits the
// member's files first.
func (s *Session) CommitAndFinish(ctx context.Context, summary string) (*Finished, error) {
	if err := checkSummary(summary); err != nil {
		return nil, err
	}
	if err := s.commitAll(ctx, "feat", summary); err != nil {
		return nil, err
	}
	return s.Done(ctx, 0, summary)
}

// commitAll commits whatever has changed, under the subject of the caller's task.
func (s *Session) commitAll(ctx context.Context, kind, body string) error {
	v, me, err := s.readAsActor(ctx)
	if err != nil {
		return err
	}
	task, err := v.currentTask(me.Name)
	if err != nil {
		return err
	}
	subject := "work of " + string(me.Name)
	if task != nil {
		subject = task.Subject
	}
	// The whole summary goes to the lead; a command line has room for less.
	body = strings.ToValidUTF8(body[:min(len(body), 8<<10)], "")
	if _, err = s.Commit(ctx, commitMessage(kind, subject, body), nil); err != nil && fail.Explain(err).Class == fail.Nothing {
		return nil
	}
	return err
}

// AskedToShutDown returns the shutdown request that awaits the caller's answer, or "".
func (s *Session) AskedToShutDown(ctx context.Context) (RequestID, error) {
	v, err := s.read(ctx)
	if err != nil {
		return "", err
	}
	sd, err := v.shutdown(s.me)
	if err != nil || sd.Status != Unanswered {
		return "", err
	}
	return sd.Request, nil
}

// CommitAndShutDown approves a shutdown for a member who cannot run git. Its
// files are committed, and an unfinished task is handed back with them.
func (s *Session) CommitAndShutDown(ctx context.Context, id RequestID) error {
	const note = "Stopped between two steps by a shutdown request. What was written until then is committed, and may be incomplete."
	me, err := s.Member(ctx, "")
	if err != nil {
		return err
	}
	pending := ""
	if me.Task != 0 {
		pending = note
	}
	if err := s.commitAll(ctx, "chore", note); err != nil {
		return err
	}
	_, err = s.ApproveShutdown(ctx, string(id), pending)
	return err
}

// ReportStrays tells the lead, once, if a command of the caller's has changed
// files that the caller may not change. It returns the refusal that names them, or nil.
func (s *Session) ReportStrays(ctx context.Context, changed []string) (refusal, err error) {
	v, me, err := s.readAsActor(ctx)
	if err != nil || len(changed) == 0 {
		return nil, err
	}
	verdicts, err := v.judge(me, changed)
	if err != nil || !slices.ContainsFunc(verdicts, func(d Verdict) bool { return !d.Allowed }) {
		return nil, err
	}
	refusal = v.refusal(me, verdicts)
	report := Message{Kind: KindViolation, Task: v.held[me.Name].Task, Body: "A command of mine changed files in my worktree, although " + refusal.Error()}
	return refusal, s.tellLeadOnce(ctx, v, report, report.Body)
}

// RequireHeard keeps a task open while a correction is on its way: after done,
// it would reach the worker too late.
func (s *Session) RequireHeard(ctx context.Context) error {
	charter, err := s.Charter(ctx)
	if err != nil {
		return err
	}
	if leaving, err := s.AskedToShutDown(ctx); leaving != "" || err != nil {
		return err
	}
	unread, err := s.Inbox(ctx, 0)
	if slices.ContainsFunc(unread, func(m *Message) bool {
		return m.Kind == KindBroadcast || m.Kind == KindMessage && m.From == charter.Lead
	}) {
		return fail.UnreadMail.Errorf("mail has come that may change your work").Hintf("act on it if need be, then send done again")
	}
	return err
}
