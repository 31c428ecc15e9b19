package commands

import (
	"context"
	"strings"

	"github.com/charmbracelet/x/ansi"
	"github.com/spf13/cobra"

	"teamctl/internal/fail"
	"teamctl/internal/safetext"
	"teamctl/internal/team"
	"teamctl/internal/team/insight"
	"teamctl/internal/team/state"
	"teamctl/internal/ui/taskgraph"
	"teamctl/internal/ui/tint"
	"teamctl/internal/words"
)

func (a *app) taskGraphCommand() *cobra.Command {
	var filter insight.TaskFilter
	var format string
	cmd := &cobra.Command{
		Use:   "graph",
		Short: "Draw which tasks wait for which",
		Long: `Draw a line down from each task to those that come after it. Where more than 16
lines would run side by side, only the table is printed. --json gives "tasks",
each after those it depends on, and "edges" with "from" and "to".`,
		Example: `  teamctl task graph --open
  teamctl task graph --format mermaid
  teamctl task graph --format dot | dot -Tsvg > tasks.svg`,
		Args: cobra.NoArgs,
		RunE: a.withTeam(func(ctx context.Context, s *team.Session, _ []string) error {
			draw, known := map[string]func(*page, taskgraph.Graph){
				"text":    (*page).graph,
				"mermaid": func(p *page, g taskgraph.Graph) { p.out.WriteString(g.Mermaid()) },
				"dot":     func(p *page, g taskgraph.Graph) { p.out.WriteString(g.DOT()) },
			}[strings.ToLower(format)]
			if !known {
				return fail.Usage.Errorf("there is no format %q", format).Hintf("pass --format text, mermaid or dot")
			}
			tasks, err := insight.Tasks(ctx, s, filter)
			if err != nil {
				return err
			}
			graph := taskgraph.New(tasks)
			return emit(a, graph, func(p *page) { draw(p, graph) })
		}),
	}
	cmd.Flags().StringVar(&format, "format", "text", "the `FORMAT`: text, mermaid or dot")
	cmd.Flags().BoolVar(&filter.Open, "open", false, "only pending tasks and those in progress")
	return cmd
}

// graph writes a table with the rails down its left side.
func (p *page) graph(g taskgraph.Graph) {
	p.graphOr(g, "`teamctl task graph --open` or `--format dot`")
}

// graphOr names what to try instead if the graph cannot be drawn.
func (p *page) graphOr(g taskgraph.Graph, instead string) {
	if len(g.Tasks) == 0 {
		p.tasks(nil)
		return
	}
	rails, drawn := g.Rails()
	rows, width := make([][]string, len(g.Tasks)), 0
	for i, task := range g.Tasks {
		rows[i] = []string{number(task.ID), taskgraph.MarkOf(task).State, meantFor(task), numbers(task.After), safetext.Excerpt(task.Subject, 60)}
		width = max(width, ansi.StringWidth(rails[i].Left+rails[i].Right))
	}
	table := page{painter: p.painter}
	table.table([]string{"ID", "STATE", "OWNER", "AFTER", "SUBJECT"}, rows)
	lines := strings.SplitAfter(table.out.String(), "\n")
	p.out.WriteString(strings.Repeat(" ", width+3) + lines[0])
	for i, rail := range rails {
		if rail.Above != "" {
			p.out.WriteString(p.paint(tint.Faint, rail.Above) + "\n")
		}
		mark := taskgraph.MarkOf(g.Tasks[i])
		p.out.WriteString(p.paint(tint.Faint, rail.Left) + p.paint(mark.Tint, mark.Glyph) + p.paint(tint.Faint, rail.Right))
		p.out.WriteString(strings.Repeat(" ", width+2-ansi.StringWidth(rail.Left+rail.Right)) + lines[i+1])
	}
	if !drawn {
		p.linef("Too many dependencies cross to draw here; try %s.", instead)
	}
}

// numbers writes each run in a long list as "4-90", so that a big phase keeps a row short.
func numbers(ids []state.TaskID) string {
	const short = 8
	if len(ids) <= short {
		return words.Join(ids)
	}
	var runs []string
	for len(ids) > 0 {
		run, n := number(ids[0]), 1
		for n < len(ids) && ids[n] == ids[n-1]+1 {
			n++
		}
		if n > 1 {
			run += "-" + number(ids[n-1])
		}
		runs, ids = append(runs, run), ids[n:]
	}
	return words.Some(runs)
}
