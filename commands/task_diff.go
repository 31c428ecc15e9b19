package commands

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"teamctl/internal/git"
	"teamctl/internal/ops"
	"teamctl/internal/safetext"
	"teamctl/internal/team/branches"
	"teamctl/internal/ui/tint"
	"teamctl/internal/words"
)

func (a *app) taskDiffCommand() *cobra.Command {
	return serve(a, ops.TaskDiff(), &cobra.Command{
		Use:   "diff ID [PATH...]",
		Short: "Show what a task has changed, and nothing else",
		Long: `Show what a task's own commits change, whether it is in progress, completed or
landed. The base, the work that it was built on, its follow-ups and its author's
other tasks are left out. Into a pipe or a file it writes a patch that git applies.`,
		Example: `  teamctl task diff 3
  teamctl task diff 3 --stat
  teamctl task diff 3 src/api`,
		Args: cobra.MinimumNArgs(1),
	}, func(p *page, in ops.TaskDiffInput, d *branches.TaskDiff) {
		switch {
		case len(d.Files) == 0 && !in.Stat:
			fmt.Fprintf(a.stderr, "Task %d has no committed changes to show.\n", d.Task)
		case in.Stat:
			p.diffStat(d.Files)
		case isTerminal(a.stdout):
			p.patch(d.Patch)
		default:
			p.out.WriteString(d.Patch)
		}
	})
}

// patch writes a diff for a person to read.
func (p *page) patch(text string) {
	for line := range strings.Lines(safetext.Block(text)) {
		p.out.WriteString(p.paint(tint.OfPatch(line), strings.TrimSuffix(line, "\n")) + "\n")
	}
}

func (p *page) diffStat(files []git.FileStat) {
	var rows [][]string
	added, deleted := 0, 0
	for _, file := range files {
		row := []string{file.Path, fmt.Sprintf("+%d -%d", file.Added, file.Deleted)}
		if file.From != "" {
			row[0] = file.From + " => " + file.Path
		}
		if file.Binary {
			row[1] = "binary"
		}
		rows, added, deleted = append(rows, row), added+file.Added, deleted+file.Deleted
	}
	p.table(nil, rows)
	p.linef("%s changed, %s(+), %s(-)", words.Count(len(files), "file"), words.Count(added, "insertion"), words.Count(deleted, "deletion"))
}

// underReview writes the changes that a reviewer is given with its task.
func (p *page) underReview(diffs []*branches.TaskDiff) {
	for _, d := range diffs {
		if d.Patch != "" {
			p.quote(fmt.Sprintf("changes of task %d", d.Task), d.Patch)
		}
		if d.Cut {
			p.diffStat(d.Files)
			p.linef("That is not all of task %d; read the rest with `teamctl task diff %[1]d`.", d.Task)
		}
	}
}
