package commands

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"teamctl/internal/ops"
	"teamctl/internal/sys/awake"
	"teamctl/internal/team"
	"teamctl/internal/team/insight"
	"teamctl/internal/team/mail"
	"teamctl/internal/team/state"
)

// readOptions are the flags that inbox and wait share.
type readOptions struct {
	peek  bool
	limit int
}

func (o *readOptions) bind(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&o.peek, "peek", false, "leave the messages unread")
	cmd.Flags().VarP(count(&o.limit, 0), "limit", "n", "only the oldest `N`")
}

// showMail marks messages read only once they have been written out.
func (a *app) showMail(ctx context.Context, s *team.Session, messages []*state.Message, o readOptions) error {
	err := emit(a, messages, func(p *page) {
		for _, m := range messages {
			p.message(m)
		}
		if len(messages) == 0 {
			p.linef("No unread messages.")
		}
	})
	if err != nil || o.peek {
		return err
	}
	return mail.MarkRead(ctx, s, messages)
}

func (a *app) inboxCommand() *cobra.Command {
	var o readOptions
	cmd := &cobra.Command{
		Use:   "inbox",
		Short: "Read your unread messages",
		Example: `  teamctl inbox
  teamctl inbox --peek --limit 10`,
		Args: cobra.NoArgs,
		RunE: a.withTeam(func(ctx context.Context, s *team.Session, _ []string) error {
			messages, err := ops.Inbox().Run(ctx, a.caller(), ops.InboxInput{Limit: o.limit})
			if err != nil {
				return err
			}
			a.quiet = len(messages) == 0
			return a.showMail(ctx, s, messages, o)
		}),
	}
	o.bind(cmd)
	return cmd
}

func (a *app) waitCommand() *cobra.Command {
	var o readOptions
	var timeout time.Duration
	cmd := &cobra.Command{
		Use:     "wait",
		Short:   "Sleep until there is mail, then read it",
		Example: `  teamctl wait --timeout 5m`,
		Args:    cobra.NoArgs,
	}
	cmd.RunE = a.withTeam(func(ctx context.Context, s *team.Session, _ []string) error {
		waiting := ctx
		if cmd.Flags().Changed("timeout") {
			var cancel context.CancelFunc
			waiting, cancel = awake.WithTimeout(ctx, timeout)
			defer cancel()
		}
		messages, err := ops.Wait().Run(waiting, a.caller(), ops.WaitInput{Limit: o.limit})
		if err != nil {
			return err
		}
		return a.showMail(ctx, s, messages, o)
	})
	o.bind(cmd)
	cmd.Flags().Var(durationFlag{&timeout}, "timeout", "exit 4 after `DURATION`, such as 30s (default no limit)")
	return cmd
}

func (a *app) showCommand() *cobra.Command {
	var raw, peek bool
	cmd := &cobra.Command{
		Use:   "show ID",
		Short: "Show a message, a request, a task or the brief",
		Example: `  teamctl show plan-1
  teamctl show ID --raw > notes.txt`,
		Args: cobra.ExactArgs(1),
		RunE: a.withTeam(func(ctx context.Context, s *team.Session, args []string) error {
			found, err := ops.Show().Run(ctx, a.caller(), ops.ShowInput{ID: args[0]})
			switch {
			case err != nil:
				return err
			case found.Task != nil:
				return emit(a, found.Task, func(p *page) { p.task(found.Task) })
			case found.Briefs != nil:
				return emit(a, found.Briefs, func(p *page) { p.briefs(found.Briefs) })
			case found.Request != nil:
				return emit(a, found.Request, func(p *page) { p.request(found.Request) })
			}
			m := found.Message
			err = emit(a, m, func(p *page) {
				if raw && !isTerminal(a.stdout) {
					p.out.WriteString(m.Body)
				} else {
					p.message(m)
				}
			})
			if err != nil || peek {
				return err
			}
			return mail.MarkRead(ctx, s, []*state.Message{m})
		}),
	}
	cmd.Flags().BoolVar(&raw, "raw", false, "into a file or pipe, write a message's body alone, byte for byte")
	cmd.Flags().BoolVar(&peek, "peek", false, "leave a message unread")
	return cmd
}

func (a *app) idleCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "idle",
		Short:   "Say that you have nothing to do until a message comes",
		Long:    `Show as idle until the next message. It sends no mail and completes no task.`,
		Example: `  teamctl idle && teamctl wait`,
		Args:    cobra.NoArgs,
		RunE: a.withTeam(func(ctx context.Context, s *team.Session, _ []string) error {
			if err := mail.Idle(ctx, s); err != nil {
				return err
			}
			me, err := insight.Member(ctx, s, "")
			if err != nil {
				return err
			}
			return emit(a, me, func(p *page) {
				p.linef("%s is idle until a message comes; sleep with `teamctl wait`.", me.Name)
				if me.Task != 0 {
					p.linef("Task %d is still yours. Idle does not mean done: finish it with `teamctl done --summary TEXT`.", me.Task)
				}
			})
		}),
	}
}
