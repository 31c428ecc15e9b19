package doctor

import (
	"context"
	"fmt"
	"slices"

	"teamctl/internal/team/flow"
	"teamctl/internal/team/insight"
	"teamctl/internal/team/state"
	"teamctl/internal/team/state/queue"
	"teamctl/internal/words"
)

func (e *exam) vitals(name state.MemberName) *insight.Vitals {
	if at := slices.IndexFunc(e.Members, func(m *insight.Vitals) bool { return m.Name == name }); at >= 0 {
		return e.Members[at]
	}
	return nil
}

// resting reports whether a member has no task, and no sign of doing anything about its files.
func (e *exam) resting(m *insight.Vitals) bool {
	return m != nil && m.Holding == nil && (m.State == insight.Idle || m.Woken || m.Waiting ||
		m.Silence >= e.Charter.Policy.EscalateAfter || e.asked)
}

// examineFiles finds files that no done will free, and waits for files that have grown long.
func (e *exam) examineFiles() {
	for _, s := range e.Stalls {
		if m := e.vitals(s.Holder); e.resting(m) {
			f := e.idleHolder(m, s.Files, "task "+s.Task.Title()).cite(fmt.Sprint("teamctl task show ", s.Task.ID),
				"it cannot be claimed while %s holds %s", m.Name, s.Files)
			if s.Task.Owner != "" {
				f.Members = append(f.Members, s.Task.Owner)
			}
			e.report(f)
		}
	}
	for _, w := range e.FileWaits {
		var f *Finding
		switch holder := e.vitals(w.Holder); {
		case e.explained(w.Member, Deadlock):
			continue
		case e.resting(holder) && !holder.Lead:
			f = e.idleHolder(holder, w.Grants(), string(w.Member))
			f.Members = append(f.Members, w.Member)
		case holder == nil && w.HolderTask == 0 && e.vitals(w.Member) != nil && (w.For >= e.Charter.Policy.EscalateAfter || e.asked):
			f = newFinding(FileWait, w.Member, "%s waits for %s", w.Member, w).
				prescribeFor(e.vitals(w.Member), "It takes the file when it next reads its mail.", "inbox")
		case holder != nil && (w.For >= e.Charter.Policy.EscalateAfter || e.asked):
			f = newFinding(FileWait, w.Member, "%s waits for %s", w.Member, w).
				prescribeFor(holder, fmt.Sprintf("It passes on when %s is done. To pass it on sooner, have %[1]s commit and run this.", w.Holder),
					"own", "release", w.Grants().Typed())
			f.Members = append(f.Members, w.Holder)
		default:
			continue
		}
		e.report(f.cite("teamctl status", "%s has been in the queue for %s, since %s", w.Member, words.Span(w.For),
			w.Since.Format("2006-01-02 15:04:05Z")))
	}
}

func (e *exam) idleHolder(m *insight.Vitals, files queue.Files, needer string) *Finding {
	f := newFinding(IdleHolder, m.Name, "%s has no task, and holds %s, which %s needs", m.Name, files, needer).
		prescribeFor(m, "When it lets go, its commits are handed over and the file passes on.", "own", "release", files.Typed())
	if !m.Local {
		return f
	}
	return f.safely(func(ctx context.Context) error { return flow.HandOnIdle(ctx, e.session, m.Name, files) })
}
