package team

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"teamctl/internal/fail"
	"teamctl/worktree"
)

// Evidence is what the team's records and this clone's checkouts show, for a
// diagnosis. It draws no conclusion.
type Evidence struct {
	Charter *Charter
	Members []*Vitals // those who have not shut down
	Waits   []Wait
	Paused  bool
}

// Vitals is the evidence on one member. Every age is on the team's timers.
type Vitals struct {
	*MemberInfo
	Seat     *Seat  // nil without a checkout in this clone
	Stranded string // where its worktree lies, if a move has cut that off
	Pruned   string // where it lies, if git has dropped its registration
	Founder  bool
	Holding  *Task
	HeldFor  time.Duration
	Shutdown *Shutdown

	Run     *Run          // its spawned agent, if it has had one in this clone
	Waiting bool          // it is in Wait now
	Life    string        // its latest sign of life, or "" if it has shown none
	Silence time.Duration // since then; without one, since it was first needed

	Mail      *Message // the oldest unread one that still needs it
	MailAge   time.Duration
	Request   *Request // the oldest one that it has to answer
	AskedFor  time.Duration
	OwesPlan  bool          // it may change nothing, and has no plan that awaits a verdict
	PlanMail  *Message      // ordinary mail that reads like the plan it has not submitted
	PlanOwed  time.Duration // since it claimed, or its last plan was turned down
	Broadcast *Broadcasts

	Edited    []Verdict // others' files with uncommitted changes in its checkout
	Committed []Verdict // others' files in its commits
	Undo      string    // the commit before the first of its own
}

// stopWork opens the notice that a member's task has been taken from it.
const stopWork = "Stop work on task "

// mostScanned bounds each look into history or a queue.
const mostScanned = 500

// Evidence gathers what a diagnosis needs. It changes nothing.
func (s *Session) Evidence(ctx context.Context) (*Evidence, error) {
	v, err := s.read(ctx)
	if err != nil {
		return nil, err
	}
	members, membersErr := s.members(v)
	seats, seatsErr := s.Seats()
	asked, askedErr := requests.open(v)
	recent, recentErr := v.recentHistory()
	waits, err := v.waits()
	if err := fail.First(membersErr, seatsErr, askedErr, recentErr, err); err != nil {
		return nil, err
	}
	for i, w := range waits {
		if w.Blocker != nil {
			waits[i].For = s.waited(v, w.Blocker)
		}
	}
	e := &Evidence{Charter: v.charter, Waits: waits, Paused: v.pauses().current()}
	for _, info := range members {
		m := v.charter.Members[info.Name]
		if m.Stopped {
			continue
		}
		vitals := &Vitals{MemberInfo: info, Seat: seats[m.Name], Stranded: s.strandedAt(seats[m.Name]), Founder: m.Founder, Waiting: s.isWaiting(m.Name)}
		if vitals.Seat == nil && info.Local && m.Branch != "" {
			if pruned := s.prunedSeat(m.Name); pruned != nil {
				vitals.Pruned = pruned.Root
			}
		}
		if at := slices.IndexFunc(asked, func(r *Request) bool { return r.To == m.Name }); at >= 0 {
			vitals.Request, vitals.AskedFor = asked[at], v.age(asked[at].AskedAt)
		}
		if err := s.readVitals(v, vitals); err != nil {
			return nil, err
		}
		edited := s.inspectCheckout(ctx, v, m, vitals)
		v.findLife(vitals, recent, edited)
		if err := v.findPlanMail(vitals, recent); err != nil {
			return nil, err
		}
		e.Members = append(e.Members, vitals)
	}
	return e, nil
}

func (v *view) recentHistory() (recent []*Entry, err error) {
	for e, err := range v.history() {
		if err != nil || len(recent) == mostScanned {
			return recent, err
		}
		recent = append(recent, e)
	}
	return recent, nil
}

func (s *Session) readVitals(v *view, m *Vitals) (err error) {
	if m.Holding, err = v.currentTask(m.Name); err != nil {
		return err
	}
	if m.Holding != nil {
		m.HeldFor = v.age(m.Holding.ClaimedAt)
	}
	if m.Run, err = s.RunOf(m.Name); err != nil {
		return err
	}
	if m.Shutdown, err = v.shutdown(m.Name); err != nil {
		return err
	}
	if m.Broadcast, err = v.broadcasts(m.Name, s.Now()); err != nil {
		return err
	}
	unread, err := v.unreadMessages(m.Name, mostScanned)
	for _, mail := range unread {
		// Mail up to the notice that its task was taken away has been dealt with.
		if mail.Kind == KindNotice && mail.Task != 0 && m.Holding == nil && strings.HasPrefix(mail.Body, stopWork) {
			m.Mail = nil
		} else if m.Mail == nil && mail.Kind != KindDamaged {
			m.Mail, m.MailAge = mail, v.age(mail.SentAt)
		}
	}
	return err
}

// inspectCheckout finds changes to others' files, and returns when a file was
// last edited. A checkout that git cannot read shows neither.
func (s *Session) inspectCheckout(ctx context.Context, v *view, m *Member, vitals *Vitals) (edited time.Time) {
	if s.seat == nil || !vitals.Seat.Usable() {
		return edited
	}
	work, _ := worktree.Unsaved(ctx, vitals.Seat.Checkout)
	unsaved := work.Paths()
	for _, path := range unsaved {
		if info, err := os.Lstat(filepath.Join(vitals.Seat.Checkout.Root, path)); err == nil && info.ModTime().After(edited) {
			edited = info.ModTime()
		}
	}
	others := func(paths []string) []Verdict {
		verdicts, _ := v.judge(m, paths)
		return slices.DeleteFunc(verdicts, func(d Verdict) bool {
			// Members without a worktree do their work in the founder's checkout.
			return d.Owner == "" || d.Owner == m.Name || vitals.Seat.Home && v.charter.Members[d.Owner].Branch == ""
		})
	}
	vitals.Edited = others(unsaved)
	if w, err := s.workOf(ctx, v, m); err == nil && len(w.changes) > 0 {
		vitals.Committed, vitals.Undo = others(w.files), w.changes[0].Commit.Short()+"^"
	}
	return edited
}

// findLife picks the latest of the member's signs of life. None costs a commit.
func (v *view) findLife(m *Vitals, recent []*Entry, edited time.Time) {
	latest, needed := time.Time{}, max(m.MailAge, m.HeldFor)
	consider := func(at time.Time, what string) {
		if at.After(latest) {
			latest, m.Life = at, what
		}
	}
	consider(m.LastSeen, "ran teamctl")
	consider(edited, "edited a file")
	if at := slices.IndexFunc(recent, func(e *Entry) bool { return e.Author == m.Name }); at >= 0 {
		consider(recent[at].Time, "wrote to the team's branch")
	}
	if m.Silence = needed; m.Life != "" {
		m.Silence = v.age(latest)
	}
}

// findPlanMail looks through what a member has sent the lead since it last
// claimed or submitted.
func (v *view) findPlanMail(m *Vitals, recent []*Entry) error {
	if m.OwesPlan = v.awaitsPlan(m.Holding) && m.Holding.PlanState != Unanswered; !m.OwesPlan {
		return nil
	}
	m.PlanOwed = m.HeldFor
	for _, e := range recent {
		if slices.Contains(e.Requests, m.Holding.PlanRequest) {
			m.PlanOwed = min(m.PlanOwed, v.age(e.Time))
		}
		if e.Author != m.Name {
			continue
		}
		if e.Event == EventClaim || e.Event == EventPlanSubmit {
			break
		}
		if err := v.loadMessages(e); err != nil {
			return err
		}
		for _, mail := range e.Messages {
			if mail.Kind == KindMessage && mail.Template == "" && slices.Contains(mail.To, v.charter.Lead) && readsLikePlan(mail.Body) {
				m.PlanMail = mail
				return nil
			}
		}
	}
	return nil
}

func readsLikePlan(body string) bool {
	body = strings.ToLower(body)
	return slices.ContainsFunc([]string{"plan", "approv", "propos", "approach", "i will ", "i'll ", "1. ", "1) "}, func(sign string) bool { return strings.Contains(body, sign) })
}
