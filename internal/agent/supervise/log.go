package supervise

import (
	"context"
	"fmt"
	"io"

	"teamctl/internal/agent/cli"
	"teamctl/internal/safetext"
	"teamctl/internal/sys/logfile"
	"teamctl/internal/team/clone"
)

// ReadLog gives show the latest steps of an agent's log, or all with a limit of
// zero. Unless running is nil it then gives it those that follow, for as long as
// the agent runs.
func ReadLog(ctx context.Context, agent *clone.Agent, limit int, running func() bool, show func([]cli.Step)) error {
	steps := []cli.Step{}
	lines := &cli.Lines{To: cli.EachLine(func(line []byte) {
		for _, step := range cli.Steps(line) {
			if last := len(steps) - 1; last >= 0 && step.Partial && steps[last].Partial {
				steps[last].Text += step.Text
			} else if steps = append(steps, step); limit > 0 && len(steps) > limit {
				steps = steps[1:]
			}
		}
	})}
	var more func() bool
	if running != nil {
		more = func() bool {
			// A message that is still arriving waits for its end.
			if whole := len(steps); whole > 0 {
				if steps[whole-1].Partial {
					whole--
				}
				show(steps[:whole])
				steps, limit = steps[whole:], 0
			}
			return running()
		}
	}
	if err := logfile.Copy(ctx, lines, agent.Log, more); err != nil {
		return err
	}
	err := lines.Flush()
	show(steps)
	return err
}

// readable shows the lines of a log on a screen as the text of their steps.
func readable(screen io.Writer) io.Writer {
	return cli.EachLine(func(line []byte) {
		for _, step := range cli.Steps(line) {
			fmt.Fprintln(screen, safetext.Block(step.Text))
		}
	})
}
