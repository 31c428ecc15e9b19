package commands

import (
	"cmp"
	"context"
	"os"
	"time"

	"github.com/spf13/cobra"

	"teamctl/gitbus"
	"teamctl/internal/fail"
	"teamctl/internal/git"
	"teamctl/internal/team"
	"teamctl/internal/team/remote"
	"teamctl/internal/team/state"
	"teamctl/internal/words"
)

func (a *app) remoteCommand() *cobra.Command {
	return noun("remote", "Share the team through a git remote", a.remoteSetCommand(), a.remoteShowCommand(),
		a.remoteDropCommand(), a.remoteUnsetCommand(),
		a.remoteKeysCommand(), a.remoteAdmitCommand(), a.remoteRevokeCommand(), a.remoteRekeyCommand(), a.remoteVerifyCommand())
}

func (a *app) remoteSetCommand() *cobra.Command {
	var ref string
	var signed bool
	cmd := &cobra.Command{
		Use:   "set REMOTE",
		Short: "Publish the team on a git remote",
		Long: `Publish the team on one of the repository's git remotes. From then on a decision
counts only once the remote has it, and other clones can join. Whoever can push
to the remote can write as any member, unless the team is --signed: then only
the clones that the lead admits can write, each as its own members.

The team is a branch there, and pushes to a branch may start CI and deployments.
With --ref refs/teamctl/TEAM it is none.`,
		Example: `  teamctl remote set origin
  teamctl remote set origin --signed
  teamctl remote set origin --ref refs/teamctl/shop`,
		Args: cobra.ExactArgs(1),
		RunE: a.withTeam(func(ctx context.Context, s *team.Session, args []string) error {
			r, err := remote.Set(ctx, s, args[0], git.Ref(ref), signed)
			if err != nil {
				return err
			}
			return emit(a, r, func(p *page) {
				p.linef("Team %s is on %s, at %s.", s.Team(), r.Name, r.Ref)
				flags := s.Team().JoinFlags(r.Ref)
				if r.Lead != "" {
					p.linef("It is signed. Keep a copy of the lead's key, %s", s.Notary().KeyFile)
					flags += words.Command(" --lead %s", r.Lead)
				}
				p.linef("In another clone, run: teamctl join %s NAME%s", s.Team(), flags)
			})
		}),
	}
	cmd.Flags().StringVar(&ref, "ref", "", "its full `REF` there; refs/teamctl/TEAM keeps it out of the branch list (default refs/heads/teamctl/TEAM)")
	cmd.Flags().BoolVar(&signed, "signed", false, "count only commits by clones that the lead admits; this cannot be undone")
	return cmd
}

type shownRemote struct {
	Remote *remote.Status `json:"remote"`
}

func (a *app) remoteShowCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "show",
		Short:   "Show the remote and the queue, without contacting it",
		Example: `  teamctl remote show`,
		Args:    cobra.NoArgs,
		RunE: a.withTeam(func(ctx context.Context, s *team.Session, _ []string) error {
			r, err := remote.ReadStatus(ctx, s)
			if err != nil {
				return err
			}
			if r == nil {
				return emit(a, shownRemote{}, func(p *page) { p.noRemote(ctx, s) })
			}
			return emit(a, shownRemote{r}, func(p *page) { p.remote(r, s.Now()) })
		}),
	}
}

type droppedMail struct {
	Dropped []remote.Dropped `json:"dropped"`
}

func (a *app) remoteDropCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "drop ID...",
		Short: "Drop a queued message that the remote refused, keeping its text",
		Long: `Give up on a queued message that the server will not take, as when it finds a
secret in it. The text is kept in a file of this clone. Until then the message
holds nothing up, and each sync offers it to the server again.`,
		Example: `  teamctl remote drop nk1cyztxq8bcas`,
		Args:    cobra.MinimumNArgs(1),
		RunE: a.withTeam(func(ctx context.Context, s *team.Session, args []string) error {
			var ids []state.OpID
			for _, arg := range args {
				ids = append(ids, state.OpID(arg))
			}
			dropped, err := remote.Drop(ctx, s, ids)
			if err != nil {
				return err
			}
			return emit(a, droppedMail{dropped}, func(p *page) {
				for _, d := range dropped {
					p.linef("Dropped %s. Its text is kept in %s", d.Refusal, d.File)
				}
			})
		}),
	}
}

func (a *app) remoteUnsetCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "unset",
		Short: "Carry on in this clone alone",
		Long: `Stop using the remote, for instance because it is gone for good. Queued messages
are delivered in this clone. The remote's copy is left as it is.`,
		Example: `  teamctl remote unset`,
		Args:    cobra.NoArgs,
		RunE: a.withTeam(func(ctx context.Context, s *team.Session, _ []string) error {
			if err := remote.Unset(ctx, s); err != nil {
				return err
			}
			return emit(a, shownRemote{}, func(p *page) { p.noRemote(ctx, s) })
		}),
	}
}

func (p *page) noRemote(ctx context.Context, s *team.Session) {
	p.linef("The team has no remote and lives in this clone alone. To share it: %s",
		words.Command("teamctl remote set %s", s.UsualRemote(ctx)))
}

// mostQueueLines keeps a long queue to part of a screen.
const mostQueueLines = 10

func (p *page) remote(r *remote.Status, now time.Time) {
	p.linef("%s, at %s; last contact %s", r.Name, r.Ref, cmp.Or(ago(now, r.LastContact), "unknown"))
	if r.Lead != "" {
		p.linef("Signed; the lead's key is %s", r.Lead)
	}
	if r.Problem != "" {
		p.block(r.Problem)
	}
	if len(r.Queue) > 0 {
		p.linef("%s queued until the next contact, or `teamctl sync`:", words.Count(len(r.Queue), "operation"))
	}
	for _, e := range r.Queue[:min(len(r.Queue), mostQueueLines)] {
		p.linef("  %s: %s", e.Author, e.Subject)
	}
	if more := len(r.Queue) - mostQueueLines; more > 0 {
		p.linef("  and %d more", more)
	}
	p.leftovers(r)
}

// leftovers writes what earlier faults have left to be told.
func (p *page) leftovers(r *remote.Status) {
	for _, o := range r.Outcomes {
		verdict := "is still unknown; do not repeat it"
		switch o.Verdict {
		case gitbus.Applied:
			verdict = "took effect"
		case gitbus.Void:
			verdict = "did not take effect and never will; run it again if you still mean it"
		}
		p.linef("%s's unanswered %q %s.", o.Author, o.Subject, verdict)
	}
	for _, refusal := range r.Refused {
		p.linef("The remote refused %s. `teamctl remote drop %s` drops it and keeps its text.", refusal, refusal.ID)
		p.block(refusal.Reason)
	}
	p.parcels(r.Undelivered)
}

func (p *page) parcels(parcels []remote.Parcel) {
	for _, parcel := range parcels {
		p.linef("A queued message could not be delivered. Remove %s once you no longer need it.", parcel.File)
		if parcel.Message != nil {
			p.quote(parcel.Message.Title(), parcel.Message.Body)
		}
	}
}

// remotePatience is how long the user lets the remote stay silent, or zero.
func remotePatience() (time.Duration, error) {
	const name = "TEAMCTL_REMOTE_TIMEOUT"
	text := os.Getenv(name)
	if text == "" {
		return 0, nil
	}
	patience, err := time.ParseDuration(text)
	if err != nil || patience <= 0 || patience > 24*time.Hour {
		return 0, fail.BadDuration.Errorf("%s is %q, which is no time between zero and a day", name, text).
			Hintf("set it to a number with a unit, such as 45s")
	}
	return patience, nil
}
