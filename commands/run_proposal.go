package commands

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"teamctl/internal/agent/cli"
	"teamctl/internal/agent/preflight"
	"teamctl/internal/agent/run"
	"teamctl/internal/git"
	"teamctl/internal/safetext"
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
	switch {
	case r.PerTask:
		where = "Work is pushed, as pull requests for " + string(r.Base)
	case r.PR:
		where = "Work is pushed, as one pull request for " + string(r.Base)
	case r.Into != "":
		where = fmt.Sprintf("Work is gathered on %s, and %s stays as it is", r.Into, r.Base)
	}
	if r.Push && !r.PR {
		where += "; it is pushed too"
	}
	if r.Joining {
		where = "The lead's run reviews and lands the work"
	}
	switch {
	case r.New && r.Idle():
		p.linef("There is nothing to do: %s.", nothingLeft(r))
		p.gatheredEarlier(r)
		section(p, "Left out of the run:", r.LeftOut, p.omission)
		return
	case r.New && (r.Continued() != "" || slices.ContainsFunc(r.Tasks, (*state.Task).IsRepeat)):
		p.linef("Another run of %s, with %s. %s.", r.Team, words.Count(len(r.Tasks), "task"), where)
	case r.New:
		p.linef("A new team, %s, with %s. %s.", r.Team, words.Count(len(r.Tasks), "task"), where)
	default:
		p.linef("Team %s, with %s. %s.", r.Team, words.Count(len(r.Tasks), "open task"), where)
	}
	if r.Remote != "" && !r.Joining {
		p.linef("The team's tasks, mail and commits are pushed to %s, for other machines to join.", r.Remote)
	}
	if r.Unlanded > 0 {
		p.linef("Finished, and still to land: %s.", words.Count(r.Unlanded, "task"))
	}
	if r.Earlier > 0 {
		p.linef("Skipped, as done by an earlier run: %s.", words.Count(r.Earlier, "task"))
		p.gatheredEarlier(r)
	}
	p.sequel(r)
	for _, note := range r.Notes {
		p.linef("%s.", strings.ToUpper(note[:1])+note[1:])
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
	section(p, "Left out of the run:", r.LeftOut, p.omission)
	if len(r.Copies) > 0 && !r.Idle() {
		p.heading("Uncommitted files that the agents get to read, and that never land:")
		p.linef("  %s", strings.Join(r.Copies, ", "))
	}
	if !r.Idle() {
		p.players(r)
		p.runLimits(r, deadline)
	}
	p.linef("")
	switch {
	case r.Joining:
		p.linef("The agents' commits are pushed to the team's remote. Once all is done, their worktrees are removed.")
	case r.Keep:
		p.linef("Once all is done, the agents end, and the team and its worktrees stay.")
	case len(r.Away) > 0:
		p.linef("Once all is done, the agents end. The team stays for its members in other clones: %s.", words.Join(r.Away))
	default:
		p.linef("Once all is done, the agents end and their worktrees are removed. `teamctl review` then shows what has changed.")
	}
	p.warnings(r.Warnings)
}

func (p *page) warnings(all []preflight.Warning) {
	if len(all) > 0 {
		p.heading("Warnings")
	}
	for _, w := range all {
		p.linef("  %s", w.Message)
		p.linef("    %s", w.Hint)
		if w.Output != "" {
			p.quote("output", w.Output)
		}
	}
}

// sequel says what a run takes up from an earlier one.
func (p *page) sequel(r *run.Proposal) {
	switch {
	case r.Continued() == "":
	case r.PR:
		p.linef("It goes on from the earlier work on %s, and with that branch's pull request.", r.Continued())
	default:
		p.linef("It goes on from the earlier work on %s.", r.Continued())
	}
	for _, task := range r.Tasks {
		if _, feedback := task.Asked(); len(feedback) > 0 {
			p.linef("Task %d is done again, with your feedback: %s", task.ID, safetext.Excerpt(feedback[len(feedback)-1], 300))
		}
	}
}

func (p *page) gatheredEarlier(r *run.Proposal) {
	elsewhere := slices.DeleteFunc(slices.Clone(r.Gathered), func(b git.Branch) bool { return b == r.Continued() && !r.Idle() })
	if len(elsewhere) > 0 {
		p.linef("That work was gathered on %s, and is not on %s.", words.Join(elsewhere), r.Base)
	}
}

func nothingLeft(r *run.Proposal) string {
	if r.Earlier > 0 {
		return fmt.Sprintf("an earlier run has done the plan's %s; to start over, pass --team a new name",
			words.Count(r.Earlier, "open task"))
	}
	return "no task is open"
}

func (p *page) players(r *run.Proposal) {
	var rows [][]string
	var commands, rights []string
	for _, player := range slices.DeleteFunc(append(slices.Clone(r.Players), r.Judge, r.Reviewer),
		func(pl *run.Player) bool { return pl == nil }) {
		may := "what its own settings allow"
		switch {
		case player == r.Reviewer:
			may = "read and review"
		case player.Allow && player == r.Judge:
			may = "use teamctl"
		case player.Allow:
			may = "edit, commit and use teamctl"
		}
		rows = append(rows, []string{string(player.Member), string(player.Agent), cmp.Or(player.Model, "its default"), may})
		if right := fmt.Sprintf("%s may %s.", player.Agent, player.May); player.May != "" && !slices.Contains(rights, right) {
			rights = append(rights, right)
		}
		// Those of one kind differ only in their worktree. A custom command says what no words could.
		sameKind := func(row []string) bool { return slices.Equal(row[1:], rows[len(rows)-1][1:]) }
		if (p.verbose || !cli.IsBuiltin(player.Agent)) && !slices.ContainsFunc(rows[:len(rows)-1], sameKind) {
			commands = append(commands, "  "+string(player.Agent), words.Shell(player.Command...))
		}
	}
	p.heading("Agents")
	p.table([]string{"NAME", "AGENT", "MODEL", "MAY"}, rows)
	if r.Reviewer == nil && !r.Joining {
		p.linef("No model reviews the work before it lands; --reviewer AGENT has one do so.")
	}
	p.heading("Commands")
	for _, right := range rights {
		p.linef("  %s", right)
	}
	p.fields(commands...)
	check := cmp.Or(r.Local.Merge.Check, "none, so work lands unchecked")
	if r.Joining {
		check = cmp.Or(r.Local.Merge.Check, "none here; the lead's run checks the work before it lands")
	}
	p.fields("  setup", r.Local.Worktree.Setup, "  check", check)
	if r.Local.Done.Check != r.Local.Merge.Check {
		p.fields("  check at done", r.Local.Done.Check)
	}
	p.fields("  notify", r.Local.Notify.Command)
	p.origins(r)
	if cmp.Or(r.Local.Worktree.Setup, r.Local.Merge.Check, r.Local.Done.Check) != "" {
		p.linef("  Set-up and checks run the agents' code as you, unconfined.")
	}
}

// origins says where the commands come from that the user has not just typed.
func (p *page) origins(r *run.Proposal) {
	c := r.Commands
	tell := func(from run.Origin, how string) {
		switch {
		case c.CheckFrom == from && c.SetupFrom == from && c.Setup != "":
			p.linef("  The check and the set-up were %s; --check and --setup give others.", how)
		case c.CheckFrom == from:
			p.linef("  The check was %s; --check gives another.", how)
		case c.SetupFrom == from && c.Setup != "":
			p.linef("  The set-up was %s; --setup gives another.", how)
		}
	}
	tell(run.FromAnswers, "remembered from an earlier run")
	tell(run.FromProject, "found in "+words.Some(c.FoundIn))
	if c.CheckFrom == run.FromNowhere && !r.Joining {
		p.linef("  No tests were found in the project's manifests; --check COMMAND gives a check.")
	}
	if c.Untried {
		p.linef("  What was found has not been run. Once you agree, it is tried before any agent starts.")
	}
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
