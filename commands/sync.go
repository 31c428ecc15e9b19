package commands

import (
	"context"

	"github.com/spf13/cobra"

	"teamctl/internal/fail"
	"teamctl/internal/team"
	"teamctl/internal/team/lifecycle"
	"teamctl/internal/words"
)

func (a *app) syncCommand() *cobra.Command {
	var keep, lead string
	cmd := &cobra.Command{
		Use:   "sync",
		Short: "Deliver the queue and catch up with the remote",
		Long: `Deliver queued messages, fetch, and say what became of any decision whose answer
was lost. If the team was deleted elsewhere, or a member of this clone removed,
clean up here, keeping all work.

In a signed team it fails on a forgery and names it. --keep local takes that off
the remote, and keeps every commit before it.`,
		Example: `  teamctl sync
  teamctl sync --keep local`,
		Args: cobra.NoArgs,
		RunE: a.run(func(ctx context.Context, _ []string) error {
			opts, err := a.options()
			if err == nil {
				opts.Lead, err = optionalFingerprint(lead)
			}
			if err == nil && opts.Lead != "" && opts.Agent != "" {
				err = fail.PersonOnly.Errorf("an agent may not vouch for a key").Hintf("ask a person to run it in their own terminal")
			}
			if err == nil {
				a.session, err = team.Open(ctx, opts)
			}
			if err != nil {
				return err
			}
			s := a.session
			synced, err := lifecycle.Sync(ctx, s, lifecycle.Keep(keep))
			if err != nil {
				return err
			}
			if synced.Remote == nil {
				return emit(a, synced, func(p *page) { p.noRemote(ctx, s) })
			}
			if err := emit(a, synced, func(p *page) { p.synced(synced) }); err != nil {
				return err
			}
			return lifecycle.Acknowledge(s, synced.Remote.Outcomes)
		}),
	}
	cmd.Flags().StringVar(&keep, "keep", "", "after the remote's branch was rewritten, deleted or forged, the `SIDE` to carry on with: local or remote")
	cmd.Flags().StringVar(&lead, "lead", "", "trust the key with this `FINGERPRINT` as the lead's, after the lead has replaced a lost one")
	return cmd
}

func (p *page) synced(s *lifecycle.Synced) {
	p.linef("In step with %s.", s.Remote.Name)
	if s.Delivered > 0 {
		p.linef("Delivered %s.", words.Count(s.Delivered, "queued message"))
	}
	if s.Returned > 0 {
		p.linef("Returned %s to the sender's inbox, undeliverable.", words.Count(s.Returned, "queued message"))
	}
	if s.Kept != "" {
		p.linef("The other history is kept: git log %s", s.Kept)
	}
	p.leftovers(s.Remote)
	for _, r := range s.Removed {
		p.heading(string(r.Member) + " was taken off the team in another clone, so this one has cleaned up.")
		p.cleanup(r.Deletion, "its hooks")
	}
	if s.Deletion != nil {
		p.heading("The team was deleted in another clone, so this one has cleaned up.")
		p.deletion(s.Deletion)
	}
}
