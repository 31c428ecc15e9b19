package commands

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"teamctl/internal/agent/run"
	"teamctl/internal/plan/planfile"
	"teamctl/internal/safetext"
	"teamctl/internal/team/clone"
	"teamctl/internal/team/insight"
	"teamctl/internal/team/recap"
	"teamctl/internal/words"
)

func (p *page) runSummary(s *recap.Summary, r *run.Proposal) {
	if r.New && r.Idle() {
		p.proposal(r, "")
		p.howToReview(s, false)
		return
	}
	heading := "Landed:"
	if r.PR {
		heading = "Ready to merge:"
	}
	section(p, heading, s.Landed, func(task recap.Landed) {
		p.linef("%d %s, by %s", task.ID, task.Subject, task.By)
		if said := insight.BeforeDoubts(task.Summary); said != "" {
			p.linef("  %s", safetext.Excerpt(said, longestSummary))
		}
	})
	p.forPerson(s)
	p.linef("")
	for _, pr := range s.PullRequests {
		p.linef("Pull request %d, %s: %s (%s)", pr.Number, pr.Outcome, pr.URL, pr.Branch)
	}
	p.runOutcome(s, r)
}

// forPerson writes what a person should answer or read, the most pressing first.
func (p *page) forPerson(s *recap.Summary) {
	section(p, "Left:", s.Left, func(task recap.Left) {
		p.linef("%s %s: %s", cmp.Or(number(task.ID), "-"), task.Subject, task.Why)
		p.fields("  hint", task.Hint)
	})
	p.gateRecord(s.GateRecord)
	section(p, "From the agents:", s.Remarks, p.remark)
	section(p, "Refused to the agents:", s.Refused, func(r clone.Refused) {
		p.linef("%s: %s", r.Often(), r.What())
		p.linef("  %s", r.Remedy())
	})
	section(p, "Kept in this clone, and not landed:", s.Leftovers, func(l recap.Leftover) {
		p.linef("%s: %s", l.Member, l.What)
		p.fields("  in", l.Where)
	})
	section(p, "Left out of the run:", s.LeftOut, p.omission)
}

// howToReview names the command that shows a run's work.
func (p *page) howToReview(s *recap.Summary, isLast bool) {
	if isLast {
		p.linef("See what has changed with `teamctl review`, and how it went with `teamctl report --team %s`.", s.LastingName)
	} else if s.LastingName != "" {
		p.linef("See what has changed with `teamctl review --team %s`.", s.LastingName)
	}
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

func (p *page) runOutcome(s *recap.Summary, r *run.Proposal) {
	base := r.Base
	p.linef("%s, in %s. %s.", s.Tally(), words.Span(time.Duration(s.Seconds+0.5)*time.Second), s.Cost())
	if s.Unchecked {
		why := "as you asked"
		if r.CheckFrom == run.FromNowhere {
			why = "no tests were found, and --check COMMAND gives a check"
		}
		p.linef("The work is unchecked: %s.", why)
	}
	if s.StoppedBy == recap.Done && s.Branch != "" && s.Branch != base && len(s.Landed) > 0 {
		p.linef("To bring it to %s, open a pull request, or run `git merge %s` there.", base, s.Branch)
	}
	if s.StoppedBy != recap.Done {
		p.block("Stopped, because " + strings.TrimSuffix(s.StoppedBy.Words()+": "+s.Cause, ": ") + ".")
		p.fields("hint", s.Hint)
	}
	switch {
	case s.Kept && r.Joining && s.StoppedBy != recap.Done:
		p.linef("This clone's agents have ended, and their work is kept. The same command carries on.")
	case s.Kept && s.StoppedBy != recap.Done:
		p.linef("The team is paused, and all its work is kept. The same command carries on.")
	case s.Kept && s.Stays != "":
		p.linef("The team and its worktrees are kept.")
		p.fields("hint", s.Stays)
	case s.Kept:
		p.linef("The team and its worktrees are kept; `teamctl run --team %s` winds it up.", s.Team)
	}
	if r.Joining {
		p.linef("The lead's clone has what has landed, and `teamctl review` shows it there.")
		return
	}
	p.howToReview(s, true)
}
