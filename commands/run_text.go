package commands

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"teamctl/internal/agent/run"
	"teamctl/internal/git"
	"teamctl/internal/team/state"
	"teamctl/internal/usage"
	"teamctl/internal/words"
)

// mostRunRows bounds each list of tasks that run prints.
const mostRunRows = 40

func (p *page) someRows(header []string, rows [][]string) {
	p.table(header, rows[:min(len(rows), mostRunRows)])
	if more := len(rows) - mostRunRows; more > 0 {
		p.linef("and %d more; --json lists all", more)
	}
}

func (p *page) proposal(r *run.Proposal, deadline string) {
	where := "Work lands on " + string(r.Base)
	if r.PR {
		where = "Work is pushed, as pull requests for " + string(r.Base)
	} else if r.Into != "" {
		where = fmt.Sprintf("Work is gathered on %s, and %s stays as it is", r.Into, r.Base)
	}
	if r.Push && !r.PR {
		where += "; it is pushed too"
	}
	switch {
	case r.New && r.Idle():
		p.linef("There is nothing to do: %s.", nothingLeft(r))
		p.gatheredEarlier(r)
		return
	case r.New:
		p.linef("A new team, %s, with %s. %s.", r.Team, words.Count(len(r.Tasks), "task"), where)
	default:
		p.linef("Team %s, with %s. %s.", r.Team, words.Count(len(r.Tasks), "open task"), where)
	}
	if r.Unlanded > 0 {
		p.linef("Finished, and still to land: %s.", words.Count(r.Unlanded, "task"))
	}
	if r.Earlier > 0 {
		p.linef("Skipped, as done by an earlier run: %s.", words.Count(r.Earlier, "task"))
		p.gatheredEarlier(r)
	}
	for _, note := range r.Notes {
		p.linef("Note that %s.", note)
	}
	if len(r.Tasks) > 0 {
		var rows [][]string
		for _, task := range r.Tasks {
			after := words.Join(task.BlockedBy)
			if len(task.BlockedBy) > 4 {
				after = words.Count(len(task.BlockedBy), "task")
			}
			rows = append(rows, []string{number(task.ID), after, task.Subject})
		}
		p.heading("Tasks")
		p.someRows([]string{"ID", "AFTER", "SUBJECT"}, rows)
	}
	if !r.Idle() {
		p.players(r)
		p.runLimits(r, deadline)
	}
	if p.linef(""); r.Keep {
		p.linef("Once all has landed, the agents end, and the team and its worktrees stay.")
	} else if len(r.Away) > 0 {
		p.linef("Once all has landed, the agents end. The team stays for its members in other clones: %s.", words.Join(r.Away))
	} else {
		p.linef("Once all has landed, everyone is shut down, and the team and its worktrees are removed.")
	}
	if len(r.Warnings) > 0 {
		p.heading("Warnings")
	}
	for _, w := range r.Warnings {
		p.linef("  %s", w.Message)
		p.linef("    %s", w.Hint)
		if w.Output != "" {
			p.quote("output", w.Output)
		}
	}
}

func (p *page) gatheredEarlier(r *run.Proposal) {
	if elsewhere := slices.DeleteFunc(slices.Clone(r.Gathered), func(b git.Branch) bool { return b == r.Into && !r.Idle() }); len(elsewhere) > 0 {
		p.linef("That work was gathered on %s, and is not on %s.", words.Join(elsewhere), r.Base)
	}
}

func nothingLeft(r *run.Proposal) string {
	if r.Earlier > 0 {
		return fmt.Sprintf("an earlier run has done the plan's %s; to start over, pass --team a new name", words.Count(r.Earlier, "open task"))
	}
	return "no task is open"
}

func (p *page) players(r *run.Proposal) {
	var rows [][]string
	var commands []string
	for _, player := range slices.DeleteFunc(append(slices.Clone(r.Players), r.Judge), func(pl *run.Player) bool { return pl == nil }) {
		may := "what its own settings allow"
		if player.Allow && player == r.Judge {
			may = "use teamctl"
		} else if player.Allow {
			may = "edit, commit and use teamctl"
		}
		rows = append(rows, []string{string(player.Member), string(player.Agent), player.Model, may})
		// Those of one kind differ only in their worktree.
		if kind := []string{string(player.Agent), player.Model, may}; !slices.ContainsFunc(rows[:len(rows)-1], func(row []string) bool { return slices.Equal(row[1:], kind) }) {
			commands = append(commands, "  "+string(player.Agent), words.Shell(player.Command...))
		}
	}
	p.heading("Agents")
	p.table([]string{"NAME", "AGENT", "MODEL", "MAY"}, rows)
	p.heading("Commands")
	p.fields(commands...)
	check := cmp.Or(r.Local.Merge.Check, "none, so work lands unchecked")
	if p.fields("  setup", r.Local.Worktree.Setup, "  check", check); r.Local.Done.Check != r.Local.Merge.Check {
		p.fields("  check at done", r.Local.Done.Check)
	}
	p.fields("  notify", r.Local.Notify.Command)
}

func (p *page) runLimits(r *run.Proposal, deadline string) {
	budget := func(b usage.Budget, otherwise string) string {
		if b == (usage.Budget{}) {
			return otherwise
		}
		return b.String()
	}
	p.heading("Limits")
	p.fields(
		"  budget", budget(r.Local.Budget.Team, "none"), "  budget of a task", budget(r.Local.Budget.Task, ""),
		"  deadline", cmp.Or(deadline, "none"), "  turns for a task", number(r.Local.Spawn.MaxTurns),
	)
}

func (p *page) runSummary(s *run.Summary, r *run.Proposal) {
	if r.New && r.Idle() {
		if p.proposal(r, ""); s.Report != "" {
			p.linef("See how it went with `teamctl report --team %s`.", s.Team)
		}
		return
	}
	p.linef("")
	if len(s.Landed) > 0 {
		var rows [][]string
		for _, task := range s.Landed {
			rows = append(rows, []string{number(task.ID), string(task.By), task.Subject})
		}
		p.linef("Landed:")
		p.someRows([]string{"ID", "BY", "SUBJECT"}, rows)
		p.linef("")
	}
	if len(s.Left) > 0 {
		p.linef("Left:")
		for _, task := range s.Left[:min(len(s.Left), mostRunRows)] {
			p.linef("%s %s: %s", cmp.Or(number(task.ID), "-"), task.Subject, task.Why)
			p.fields("  hint", task.Hint)
		}
		if more := len(s.Left) - mostRunRows; more > 0 {
			p.linef("and %d more; --json lists all", more)
		}
		p.linef("")
	}
	for _, pr := range s.PullRequests {
		p.linef("Pull request %d, %s: %s (%s)", pr.Number, pr.Outcome, pr.URL, pr.Branch)
	}
	if s.Deletion != nil {
		for _, saved := range s.Deletion.Saved {
			if !saved.Clean {
				p.linef("Files that %s had not committed are in %s", saved.Member, cmp.Or(saved.MovedTo, string(saved.Files)))
			}
		}
	}
	p.runOutcome(s, r.Base)
}

func (p *page) runOutcome(s *run.Summary, base git.Branch) {
	outcome := fmt.Sprintf("%s landed on %s", words.Count(len(s.Landed), "task"), s.Branch)
	if s.Branch == "" {
		outcome = words.Count(len(s.Landed), "task") + " pushed for review"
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
