package commands

import (
	"context"
	"strings"
	"time"

	"github.com/spf13/cobra"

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
			messages, err := mail.Inbox(ctx, s, o.limit)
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
			waiting, cancel = context.WithTimeout(ctx, timeout)
			defer cancel()
		}
		messages, err := mail.Wait(waiting, s, o.limit)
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
		Short: "Show a message, a request or a task",
		Example: `  teamctl show plan-1
  teamctl show ID --raw > notes.txt`,
		Args: cobra.ExactArgs(1),
		RunE: a.withTeam(func(ctx context.Context, s *team.Session, args []string) error {
			if id, err := state.ParseTaskID(args[0]); err == nil {
				return a.showTask(ctx, s, id)
			}
			if strings.Contains(args[0], "-") {
				return a.showRequest(ctx, s, args[0])
			}
			id, err := state.ParseMessageID(args[0])
			if err != nil {
				return err
			}
			m, err := mail.Message(ctx, s, id)
			if err != nil {
				return err
			}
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
