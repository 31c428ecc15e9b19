package commands

import (
	"context"

	"github.com/spf13/cobra"

	"teamctl/internal/team"
	"teamctl/internal/ui/board"
)

func (a *app) boardCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "board",
		Short: "Watch and lead the team in a live view",
		Long: `Show what is waiting for the lead, the members, the tasks, who holds which files
and the feed, live. From it you can answer a plan, send a message, read a
teammate's diff and request a shutdown; press ? for the keys. It marks nothing
read. Without a terminal, or with --json, it prints the status once.

A teammate is silent when it holds a task, waits for nobody, and has not run
teamctl for stale_after; only members of this clone can be. It is waiting when a
request of its own awaits your answer, or it is in the queue for a file.

The five panes need 64 columns and 15 lines; a smaller terminal shows one at a
time. The feed and the mail go back 200 entries, and teamctl log has the rest.
A member's diff is cut at 512 KiB of uncommitted changes, 50 new files and 512 KiB
of commits. For a member in another clone it shows what was pushed or handed over.`,
		Example: `  teamctl board`,
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, args []string) error {
			if a.json || !isTerminal(a.stdin) || !isTerminal(a.stdout) {
				return a.statusCommand().RunE(cmd, args)
			}
			return a.run(a.runBoard)(cmd, args)
		},
	}
}

func (a *app) runBoard(ctx context.Context, _ []string) error {
	// The board's watch polls the remote, so no keystroke has to wait for it.
	a.offline = true
	opts, err := a.options()
	if err != nil {
		return err
	}
	notes := board.NewNotes()
	opts.Notify = notes.Add
	if a.session, err = team.Open(ctx, opts); err != nil {
		return err
	}
	return board.Run(ctx, a.session, notes, a.stdin, a.stdout)
}
