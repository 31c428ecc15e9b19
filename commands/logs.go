package commands

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"teamctl/internal/agent/cli"
	"teamctl/internal/agent/supervise"
	"teamctl/internal/safetext"
	"teamctl/internal/team"
	"teamctl/internal/team/clone"
	"teamctl/internal/team/insight"
	"teamctl/internal/team/state"
	"teamctl/internal/ui/tint"
)

// agentLog is the result of logs.
type agentLog struct {
	Member state.MemberName `json:"name"`
	Steps  []cli.Step       `json:"steps"`
}

func (a *app) logsCommand() *cobra.Command {
	var follow, full bool
	var limit int
	cmd := &cobra.Command{
		Use:   "logs NAME",
		Short: "Show what a member's agent said and did",
		Long: `Show the latest steps of the agent that was started for NAME in this clone: its
words, its tool calls and the start of their results, and why it stopped. The
name reviewer gives those of run's reviewer.`,
		Example: `  teamctl logs alice
  teamctl logs alice --follow`,
		Args: cobra.ExactArgs(1),
	}
	cmd.RunE = a.withTeam(func(ctx context.Context, s *team.Session, args []string) error {
		run, err := insight.LastAgent(ctx, s, args[0])
		if err != nil {
			return err
		}
		if !follow {
			log := agentLog{Member: run.Member, Steps: []cli.Step{}}
			if err := supervise.ReadLog(ctx, run, limit, nil, func(steps []cli.Step) { log.Steps = steps }); err != nil {
				return err
			}
			if limit > 0 && len(log.Steps) == limit {
				a.notef("these are the latest %d; pass --limit 0 for all", limit)
			}
			return emit(a, log, func(p *page) { p.steps(log.Steps, full) })
		}
		a.quiet = true
		running := func() bool {
			now, _ := clone.AgentOf(s, run.Member)
			return now.Alive()
		}
		// A reader that has gone away ends the context, so failed writes need no other end.
		return supervise.ReadLog(whileRead(ctx, a.stdout), run, limit, running, func(steps []cli.Step) {
			for _, step := range steps {
				if a.json {
					_ = writeJSON(a.stdout, step, "")
				} else {
					_ = emit(a, step, func(p *page) { p.steps([]cli.Step{step}, full) })
				}
			}
		})
	})
	cmd.Flags().BoolVarP(&follow, "follow", "f", false, "go on printing until the agent ends; with --json, one document a line")
	cmd.Flags().BoolVar(&full, "full", false, "show prompts, calls, results and stack traces whole")
	cmd.Flags().VarP(count(&limit, 200), "limit", "n", "only the latest `N` steps; 0 for all")
	return cmd
}

// steps marks every line with where it comes from, so that an agent's words
// cannot pass for anything else.
func (p *page) steps(steps []cli.Step, full bool) {
	const mostLines, widest = 4, 200
	for _, step := range steps {
		if !full && step.Kind == cli.Printed && strings.HasPrefix(step.Text, "    at ") {
			continue // a frame of a stack trace
		}
		mark, colour, brief := "  ", tint.Faint, !full
		switch step.Kind {
		case cli.Said, cli.Printed:
			mark, colour, brief = "| ", tint.Plain, false
		case cli.Told:
			mark = "> "
		case cli.Did:
			mark, colour = "$ ", tint.Good
		case cli.Failed, cli.Cancelled:
			mark, colour, brief = "! ", tint.Bad, false
		case cli.Noted:
			mark, colour, brief = cli.NotePrefix, tint.Waiting, false
		}
		lines := strings.Split(strings.TrimRight(safetext.Block(step.Text), "\n"), "\n")
		if more := len(lines) - mostLines; brief && more > 1 {
			lines = append(lines[:mostLines], fmt.Sprintf("(%d more lines)", more))
		}
		for _, line := range lines {
			if brief && len(line) > widest {
				line = safetext.Excerpt(line, widest)
			}
			fmt.Fprintln(&p.out, p.paint(colour, mark+line))
		}
	}
}
