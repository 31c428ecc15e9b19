package commands

import (
	"context"

	"github.com/spf13/cobra"

	"teamctl/internal/ops"
	"teamctl/internal/safetext"
	"teamctl/internal/team"
	"teamctl/internal/team/insight"
	"teamctl/internal/team/mail"
	"teamctl/internal/words"
)

func (a *app) sendCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "send NAME[,NAME] [TEXT]",
		Short: "Send a message",
		Long: `Send a plain-text message of up to 1 MiB. It is kept byte for byte, and stays
unread until it has been shown. Give text with backticks or $ by --file, so
that the shell leaves it alone. On a terminal, with no text, it opens $EDITOR.

A question to the lead is passed on to the person, and in a run its sender's task
waits for the answer. A question mark makes a message one, unless --question or
--question=false says otherwise.

If a recipient is unknown or has shut down, nothing is sent. An empty text, or one
that is only a JSON object or array, is refused. Each sender has its own keys: a
second send with the same --key returns the first one's ID.`,
		Example: `  teamctl send bob "The user model is in src/models/user.go"
  git diff | teamctl send bob,carol --file -
  teamctl send alice "Yes, use UUIDs" --reply-to ID`,
		Args: cobra.RangeArgs(1, 2),
	}
	return serve(a, ops.Send(), cmd, func(p *page, _ ops.SendInput, r *mail.Receipt) {
		p.receipt(r, words.Join(r.To))
	}, func(_ context.Context, in *ops.SendInput) error { return a.orEdit(cmd, in.Template == "", &in.Body) })
}

func (a *app) broadcastCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "broadcast --because blocker|shared-change [TEXT]",
		Short: "Send a message to everyone",
		Long: `Interrupt every active member. It is for a blocker or a shared change that affects them all.

A teammate may broadcast broadcasts_per_hour times in any hour; the lead has no
limit. Of the templates, only blocker, integration and those that were added with
--broadcast can be sent this way.`,
		Example: `  teamctl broadcast --because shared-change "User.id is now a UUID"`,
		Args:    cobra.MaximumNArgs(1),
	}
	return serve(a, ops.Broadcast(), cmd, func(p *page, _ ops.BroadcastInput, r *mail.Receipt) {
		p.receipt(r, words.Count(r.Recipients, "member")+" ("+words.Join(r.To)+")")
	}, func(_ context.Context, in *ops.BroadcastInput) error {
		return a.orEdit(cmd, in.Template == "", &in.Body)
	})
}

func (p *page) receipt(r *mail.Receipt, to string) {
	switch {
	case r.Duplicate:
		p.linef("Sent nothing: this key already sent %s to %s.", r.ID, to)
	case r.Queued:
		p.linef("Queued %s for %s: the remote is out of reach. It goes at the next contact, or with `teamctl sync`.", r.ID, to)
	default:
		p.linef("Sent %s to %s.", r.ID, to)
	}
}

func (a *app) sentCommand() *cobra.Command {
	var limit int
	cmd := &cobra.Command{
		Use:     "sent",
		Short:   "Show who has read your messages",
		Example: `  teamctl sent --limit 5`,
		Args:    cobra.NoArgs,
		RunE: a.withTeam(func(ctx context.Context, s *team.Session, _ []string) error {
			sent, err := insight.Sent(ctx, s, limit)
			if err != nil {
				return err
			}
			return emit(a, sent, func(p *page) {
				if len(sent) == 0 {
					p.linef("You have sent no messages.")
					return
				}
				rows := make([][]string, len(sent))
				for i, d := range sent {
					when := ago(s.Now(), d.SentAt)
					if d.Queued {
						when = "queued"
					}
					rows[i] = []string{string(d.ID), when, string(d.Kind), words.Join(d.ReadBy), words.Join(d.UnreadBy), safetext.Excerpt(d.Body, 50)}
				}
				p.table([]string{"ID", "SENT", "KIND", "READ BY", "UNREAD BY", "TEXT"}, rows)
			})
		}),
	}
	cmd.Flags().VarP(count(&limit, 20), "limit", "n", "only the latest `N`; 0 for all")
	return cmd
}
