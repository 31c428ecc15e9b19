package insight

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"teamctl/internal/fail"
	"teamctl/internal/team/branches"
	"teamctl/internal/team/checkout"
	"teamctl/internal/team/clone"
	"teamctl/internal/team/state"
	"teamctl/internal/team/state/progress"
	"teamctl/internal/team/state/queue"
	"teamctl/worktree"
)

// Evidence is what the team's records and this clone's checkouts show, for a
// diagnosis. It draws no conclusion.
type Evidence struct {
	Charter *state.Charter
	Members []*Vitals // those who have not shut down
	Waits   []state.Wait
	Paused  bool
	GivenUp []*progress.Item

	FileWaits []queue.Wait // those on a member are among Waits too
	Stalls    []queue.Stall
}

// Vitals is the evidence on one member. Every age is on the team's timers.
type Vitals struct {
	*MemberInfo
	Seat     *clone.Seat // nil without a checkout in this clone
	Stranded string      // where its worktree lies, if a move has cut that off
	Pruned   string      // where it lies, if git has dropped its registration
	Founder  bool
	Holding  *state.Task
	HeldFor  time.Duration
	Shutdown *state.Shutdown

	Waiting bool          // it is in Wait now
	Life    string        // its latest sign of life, or "" if it has shown none
	Silence time.Duration // since then; without one, since it was first needed

	Mail      *state.Message // the oldest unread one that still needs it
	MailAge   time.Duration
	Request   *state.Request // the oldest one that it has to answer
	AskedFor  time.Duration
	OwesPlan  bool           // it may change nothing, and has no plan that awaits a verdict
	PlanMail  *state.Message // ordinary mail that reads like the plan it has not submitted
	PlanOwed  time.Duration  // since it claimed, or its last plan was turned down
	Broadcast *state.Broadcasts

	Edited    []state.Verdict // others' files with uncommitted changes in its checkout
	Committed []state.Verdict // others' files in its commits
	Undo      string          // the commit before the first of its own
}

// mostScanned bounds each look into history or a queue.
const mostScanned = 500

// GatherEvidence gathers what a diagnosis needs. It changes nothing.
func GatherEvidence(ctx context.Context, s Session) (*Evidence, error) {
	v, err := s.Read(ctx)
	if err != nil {
		return nil, err
	}
	members, membersErr := members(s, v)
	seats, seatsErr := s.Seats()
	asked, askedErr := state.Requests.Open(v)
	recent, recentErr := recentHistory(v)
	waits, err := v.Waits()
	if err := fail.First(membersErr, seatsErr, askedErr, recentErr, err); err != nil {
		return nil, err
	}
	for i, w := range waits {
		if w.Blocker != nil {
			waits[i].For = s.Waited(v, w.Blocker)
		}
	}
	e := &Evidence{Charter: v.Charter, Waits: waits, Paused: v.Pauses().Current()}
	if e.FileWaits, err = queue.Waits(v); err == nil {
		e.Stalls, err = queue.Stalls(v)
	}
	if err == nil {
		e.GivenUp, err = givenUp(v)
	}
	if err != nil && !v.Tolerate(err) {
		return nil, err
	}
	for _, w := range e.FileWaits {
		if w.Holder != "" {
			e.Waits = append(e.Waits, state.Wait{From: w.Member, On: w.Holder, For: w.For, Task: w.Task, Held: w.HolderTask,
				Files: w.Grants().Typed()})
		}
	}
	for _, info := range members {
		m := v.Charter.Members[info.Name]
		if m.Stopped {
			continue
		}
		vitals := &Vitals{MemberInfo: info, Seat: seats[m.Name], Stranded: checkout.StrandedAt(s, seats[m.Name]),
			Founder: m.Founder, Waiting: clone.IsWaiting(s, m.Name)}
		if vitals.Seat == nil && info.Local && m.Branch != "" {
			if pruned := checkout.PrunedSeat(s, m.Name); pruned != nil {
				vitals.Pruned = pruned.Root
			}
		}
		if at := slices.IndexFunc(asked, func(r *state.Request) bool { return r.To == m.Name }); at >= 0 {
			vitals.Request, vitals.AskedFor = asked[at], v.Age(asked[at].AskedAt)
		}
		if err := readVitals(s, v, vitals); err != nil {
			return nil, err
		}
		edited := inspectCheckout(ctx, s, v, m, vitals)
		findLife(v, vitals, recent, edited)
		if err := findPlanMail(v, vitals, recent); err != nil {
			return nil, err
		}
		e.Members = append(e.Members, vitals)
	}
	return e, nil
}

func givenUp(v *state.View) ([]*progress.Item, error) {
	p, err := progress.Of(v, progress.AnyBranch)
	if err != nil {
		return nil, err
	}
	return p.At(progress.GivenUp), nil
}

func recentHistory(v *state.View) (recent []*state.Entry, err error) {
	for e, err := range v.History() {
		if err != nil || len(recent) == mostScanned {
			return recent, err
		}
		recent = append(recent, e)
	}
	return recent, nil
}

func readVitals(s Session, v *state.View, m *Vitals) (err error) {
	if m.Holding, err = v.CurrentTask(m.Name); err != nil {
		return err
	}
	if m.Holding != nil {
		m.HeldFor = v.Age(m.Holding.ClaimedAt)
	}
	if m.Agent, err = clone.AgentOf(s, m.Name); err != nil {
		return err
	}
	if m.Shutdown, err = v.Shutdown(m.Name); err != nil {
		return err
	}
	if m.Broadcast, err = v.Broadcasts(m.Name, s.Now()); err != nil {
		return err
	}
	unread, err := v.UnreadMessages(m.Name, mostScanned)
	for _, mail := range unread {
		// Mail up to the notice that its task was taken away has been dealt with.
		if mail.News == state.TaskTaken && m.Holding == nil {
			m.Mail = nil
		} else if m.Mail == nil && mail.Kind != state.KindDamaged {
			m.Mail, m.MailAge = mail, v.Age(mail.SentAt)
		}
	}
	return err
}

// inspectCheckout finds changes to others' files, and returns when a file was
// last edited. A checkout that git cannot read shows neither.
func inspectCheckout(ctx context.Context, s Session, v *state.View, m *state.Member, vitals *Vitals) (edited time.Time) {
	if s.Seat() == nil || !vitals.Seat.Usable() {
		return edited
	}
	work, _ := worktree.Unsaved(ctx, vitals.Seat.Checkout)
	unsaved := work.Paths()
	for _, path := range unsaved {
		if info, err := os.Lstat(filepath.Join(vitals.Seat.Checkout.Root, path)); err == nil && info.ModTime().After(edited) {
			edited = info.ModTime()
		}
	}
	others := func(verdicts []state.Verdict, _ error) []state.Verdict {
		return slices.DeleteFunc(verdicts, func(d state.Verdict) bool {
			// Members without a worktree do their work in the founder's checkout.
			return d.Allowed || d.Owner == "" || d.Owner == m.Name || vitals.Seat.Home && v.Charter.Members[d.Owner].Branch == ""
		})
	}
	if work.Operation != "merge" || !v.Charter.Shares() { // a settlement brings others' changes along
		vitals.Edited = others(v.Judge(m, unsaved))
	}
	if w, err := branches.WorkOf(ctx, s, v, m); err == nil && len(w.Changes) > 0 {
		vitals.Committed, vitals.Undo = others(v.JudgeCommits(m, w.Files)), w.Changes[0].Commit.Short()+"^"
	}
	return edited
}

// findLife picks the latest of the member's signs of life. None costs a commit.
func findLife(v *state.View, m *Vitals, recent []*state.Entry, edited time.Time) {
	latest, needed := time.Time{}, max(m.MailAge, m.HeldFor)
	consider := func(at time.Time, what string) {
		if at.After(latest) {
			latest, m.Life = at, what
		}
	}
	consider(m.LastSeen, "ran teamctl")
	consider(edited, "edited a file")
	if at := slices.IndexFunc(recent, func(e *state.Entry) bool { return e.Author == m.Name }); at >= 0 {
		consider(recent[at].Time, "wrote to the team's branch")
	}
	m.Silence = needed
	if m.Life != "" {
		m.Silence = v.Age(latest)
	}
}

// findPlanMail looks through what a member has sent the lead since it last
// claimed or submitted.
func findPlanMail(v *state.View, m *Vitals, recent []*state.Entry) error {
	m.OwesPlan = v.AwaitsPlan(m.Holding) && m.Holding.PlanState != state.Unanswered
	if !m.OwesPlan {
		return nil
	}
	m.PlanOwed = m.HeldFor
	for _, e := range recent {
		if slices.Contains(e.Requests, m.Holding.PlanRequest) {
			m.PlanOwed = min(m.PlanOwed, v.Age(e.Time))
		}
		if e.Author != m.Name {
			continue
		}
		if e.Event == state.EventClaim || e.Event == state.EventPlanSubmit {
			break
		}
		if err := v.LoadMessages(e); err != nil {
			return err
		}
		for _, mail := range e.Messages {
			if mail.Kind == state.KindMessage && mail.Template == "" && slices.Contains(mail.To, v.Charter.Lead) && readsLikePlan(mail.Body) {
				m.PlanMail = mail
				return nil
			}
		}
	}
	return nil
}

func readsLikePlan(body string) bool {
	body = strings.ToLower(body)
	return slices.ContainsFunc([]string{"plan", "approv", "propos", "approach", "i will ", "i'll ", "1. ", "1) "},
		func(sign string) bool { return strings.Contains(body, sign) })
}
