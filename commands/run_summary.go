package commands

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"teamctl/internal/agent/run"
	"teamctl/internal/plan/planfile"
	"teamctl/internal/safetext"
	"teamctl/internal/team/insight"
	"teamctl/internal/team/state"
	"teamctl/internal/words"
)

func (p *page) runSummary(s *run.Summary, r *run.Proposal) {
	if r.New && r.Idle() {
		p.proposal(r, "")
		if s.Report != "" {
			p.linef("See how it went with `teamctl report --team %s`.", s.Team)
		}
		return
	}
	section(p, "Landed:", s.Landed, func(task run.Landed) {
		p.linef("%d %s, by %s", task.ID, task.Subject, task.By)
		if task.Summary != "" {
			p.linef("  %s", safetext.Excerpt(task.Summary, longestSummary))
		}
	})
	section(p, "Left:", s.Left, func(task run.Left) {
		p.linef("%s %s: %s", cmp.Or(number(task.ID), "-"), task.Subject, task.Why)
		p.fields("  hint", task.Hint)
	})
	section(p, "Left out of the run:", s.LeftOut, p.omission)
	p.gateRecord(s.GateRecord)
	section(p, "From the agents:", s.Remarks, p.remark)
	section(p, "Kept in this clone, and not landed:", s.Leftovers, func(l run.Leftover) {
		p.linef("%s: %s", l.Member, l.What)
		p.fields("  in", l.Where)
	})
	p.linef("")
	for _, pr := range s.PullRequests {
		p.linef("Pull request %d, %s: %s (%s)", pr.Number, pr.Outcome, pr.URL, pr.Branch)
	}
	p.runOutcome(s, r)
}

// longestSummary is how much is shown of what an agent has written. The JSON has all.
const longestSummary = 1000

// section writes a list under a heading, unless it is empty.
func section[T any](p *page, heading string, list []T, write func(T)) {
	if len(list) == 0 {
		return
	}
	p.linef("")
	p.linef("%s", heading)
	for _, item := range list[:min(len(list), mostRunRows)] {
		write(item)
	}
	if more := len(list) - mostRunRows; more > 0 {
		p.linef("and %d more; --json lists all", more)
	}
}

func (p *page) omission(o planfile.Omission) {
	subject := o.Subject
	if o.Place != "" {
		subject += " (" + o.Place + ")"
	}
	p.linef("%s: %s", subject, o.Why)
}

func (p *page) remark(r insight.Remark) {
	title := fmt.Sprintf("message %s from %s", r.Message, r.From)
	if r.Kind == insight.Doubted {
		title = fmt.Sprintf("a doubt in the summary of %s", r.From)
	}
	if r.Task != 0 {
		title += fmt.Sprint(", task ", r.Task)
	}
	p.quote(title, safetext.Excerpt(r.Text, longestSummary))
}

func (p *page) runOutcome(s *run.Summary, r *run.Proposal) {
	base := r.Base
	outcome := fmt.Sprintf("%s landed on %s", words.Count(len(s.Landed), "task"), s.Branch)
	if s.Branch == "" {
		outcome = words.Count(len(s.Landed), "task") + " pushed for review"
	}
	if len(s.Unchanged) > 0 {
		outcome += fmt.Sprintf(", %d unchanged", len(s.Unchanged))
	}
	if len(s.Proposed) > 0 {
		outcome += fmt.Sprintf(", %d proposed", len(s.Proposed))
	}
	if len(s.Cancelled) > 0 {
		outcome += fmt.Sprintf(", %d %s", len(s.Cancelled), state.Cancelled)
	}
	if len(s.Left) > 0 {
		outcome += fmt.Sprintf(", %d left", len(s.Left))
	}
	cost := "No usage was reported"
	if s.Usage.Total > 0 {
		cost = "Cost: " + s.Usage.String()
	}
	p.linef("%s, in %s. %s.", outcome, words.Span(time.Duration(s.Seconds+0.5)*time.Second), cost)
	if s.StoppedBy == run.Done && s.Branch != "" && s.Branch != base && len(s.Landed) > 0 {
		p.linef("To bring it to %s, open a pull request, or run `git merge %s` there.", base, s.Branch)
	}
	if s.StoppedBy != run.Done {
		p.block("Stopped, because " + strings.TrimSuffix(s.StoppedBy.Words()+": "+s.Cause, ": ") + ".")
		p.fields("hint", s.Hint)
	}
	switch {
	case s.Kept && r.Joining && s.StoppedBy != run.Done:
		p.linef("This clone's agents have ended, and their work is kept. The same command carries on.")
	case s.Kept && s.StoppedBy != run.Done:
		p.linef("The team is paused, and all its work is kept. The same command carries on.")
	case s.Kept && s.Stays != "":
		p.linef("The team and its worktrees are kept.")
		p.fields("hint", s.Stays)
	case s.Kept:
		p.linef("The team and its worktrees are kept; `teamctl run --team %s` winds it up.", s.Team)
	}
	p.linef("See how it went with `teamctl report --team %s`.", s.Team)
}
