package commands

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"teamctl/internal/git"
	"teamctl/internal/team"
	"teamctl/internal/team/remote"
	"teamctl/internal/team/state"
	"teamctl/internal/words"
)

type allowedSigners struct {
	Lines []string `json:"allowed_signers"`
}

func (a *app) remoteKeysCommand() *cobra.Command {
	var forGit bool
	cmd := &cobra.Command{
		Use:   "keys",
		Short: "Show this clone's key, and those of a signed team",
		Long: `Show the fingerprint of this clone's key, which is made if there is none, and the
keys that the lead has admitted.`,
		Example: `  teamctl remote keys
  teamctl remote keys --allowed-signers > ../signers
  git -c gpg.ssh.allowedSignersFile=../signers verify-commit teamctl/shop`,
		Args: cobra.NoArgs,
		RunE: a.withTeam(func(ctx context.Context, s *team.Session, _ []string) error {
			if forGit {
				lines, err := remote.AllowedSigners(ctx, s)
				if err != nil {
					return err
				}
				return emit(a, allowedSigners{lines}, func(p *page) { p.block(strings.Join(lines, "\n")) })
			}
			ring, err := remote.Keys(ctx, s)
			if err != nil {
				return err
			}
			return emit(a, ring, func(p *page) { p.keyring(ring) })
		}),
	}
	cmd.Flags().BoolVar(&forGit, "allowed-signers", false, "print the admitted keys as a file for git verify-commit")
	return cmd
}

func (p *page) keyring(ring *remote.Keyring) {
	p.fields("This clone's key", string(ring.Mine), "Its file", ring.File, "The lead's key", string(ring.Lead))
	if !ring.Signed {
		p.linef("The team is not signed.")
		return
	}
	var rows [][]string
	for _, key := range ring.Keys {
		rows = append(rows, []string{string(key.Fingerprint), standing(key)})
	}
	p.heading("Keys")
	p.table([]string{"FINGERPRINT", "STANDING"}, rows)
	if len(ring.Waiting) > 0 {
		p.linef("Without an admitted key: %s", words.Join(ring.Waiting))
	}
}

// standing says what a key may do.
func standing(key remote.ListedKey) string {
	if key.Revoked {
		return "revoked"
	}
	var parts []string
	for _, part := range []struct {
		verb  string
		names []state.MemberName
	}{{"signs as ", key.Members}, {"may join as ", key.Joins}, {"may take over ", key.TakesOver}} {
		if len(part.names) > 0 {
			parts = append(parts, part.verb+words.Join(part.names))
		}
	}
	if key.JoinsAny {
		parts = append(parts, "may join under one new name")
	}
	if len(parts) == 0 {
		return "has no member"
	}
	return strings.Join(parts, "; ")
}

func (a *app) remoteAdmitCommand() *cobra.Command {
	var takeover bool
	cmd := &cobra.Command{
		Use:   "admit FINGERPRINT [NAME...]",
		Short: "Let a clone into a signed team",
		Long: `Let the clone with this key join as each NAME, or with none under one name of its
choice. If NAME is a member whose clone has no key, the key becomes that clone's.
A refused join prints the command; take it only from someone you know.`,
		Example: `  teamctl remote admit SHA256:mVPwvezndPv/ARoIadVY98vAC0g+P/5633yTC4d/wXE dana
  teamctl remote admit SHA256:mVPwvezndPv/ARoIadVY98vAC0g+P/5633yTC4d/wXE alice --takeover`,
		Args: cobra.MinimumNArgs(1),
		RunE: a.withTeam(func(ctx context.Context, s *team.Session, args []string) error {
			key, err := remote.Admit(ctx, s, args[0], args[1:], takeover)
			if err != nil {
				return err
			}
			return emit(a, key, func(p *page) { p.linef("Admitted %s, which %s.", key.Fingerprint, standing(*key)) })
		}),
	}
	cmd.Flags().BoolVar(&takeover, "takeover", false, "let that clone take the members over from theirs")
	return cmd
}

func (a *app) remoteRevokeCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "revoke FINGERPRINT|NAME",
		Short: "Shut a clone out of a signed team",
		Long: `Revoke a key for good, or that of a member's clone. What it signed before still
counts. The clone can read for as long as the host lets it fetch.`,
		Example: `  teamctl remote revoke dana`,
		Args:    cobra.ExactArgs(1),
		RunE: a.withTeam(func(ctx context.Context, s *team.Session, args []string) error {
			key, err := remote.Revoke(ctx, s, args[0])
			if err != nil {
				return err
			}
			return emit(a, key, func(p *page) { p.linef("Revoked %s.", key.Fingerprint) })
		}),
	}
}

type newLeadKey struct {
	Lead state.Fingerprint `json:"lead"`
}

func (a *app) remoteRekeyCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "rekey",
		Short: "Replace the lead's lost key with this clone's",
		Long: `Revoke the lead's key, and make this clone the lead's. Run it in the lead's clone,
or in a new one after its join has been refused. Anybody could do so, and every
other clone takes it for a forgery until a person runs sync --lead there with the
new fingerprint.`,
		Example: `  teamctl remote rekey`,
		Args:    cobra.NoArgs,
		RunE: a.withTeam(func(ctx context.Context, s *team.Session, _ []string) error {
			key, err := remote.Rekey(ctx, s)
			if err != nil {
				return err
			}
			c, err := s.Charter(ctx)
			if err != nil {
				return err
			}
			return emit(a, newLeadKey{key}, func(p *page) {
				p.linef("The lead's key is %s.", key)
				if s.Seat() == nil {
					p.linef("Take the lead's seat here with: %s", words.Command("teamctl join %s %s --takeover", s.Team(), c.Lead))
				}
				p.linef("Tell each other clone's user, not through the team, to run: %s", words.Command("teamctl sync --lead %s", key))
			})
		}),
	}
}

type verifiedRefs struct {
	Verified []remote.Verified `json:"verified"`
}

func (a *app) remoteVerifyCommand() *cobra.Command {
	var lead string
	var refs []string
	cmd := &cobra.Command{
		Use:   "verify [REVISION | OLD..NEW]",
		Short: "Check a signed team's history, in CI or on the server",
		Long: `Make the check that every clone makes of what it fetches, in any repository that
has the commits. With no argument it is a pre-receive hook: it reads the refs from
standard input, and also refuses to rewind or delete a signed team's branch.
Without --lead it trusts the key with which signing was switched on.`,
		Example: `  teamctl remote verify origin/teamctl/shop --lead SHA256:mVPwvezndPv/ARoIadVY98vAC0g+P/5633yTC4d/wXE
  printf '#!/bin/sh\nexec teamctl remote verify\n' > hooks/pre-receive`,
		Args: cobra.MaximumNArgs(1),
		RunE: a.run(func(ctx context.Context, args []string) (err error) {
			gate := remote.Gate{Dir: a.dir}
			if gate.Lead, err = optionalFingerprint(lead); err != nil {
				return err
			}
			for _, ref := range refs {
				gate.Refs = append(gate.Refs, git.Ref(ref))
			}
			if len(args) == 0 && !isTerminal(a.stdin) {
				passed, err := gate.Push(ctx, a.stdin)
				if err != nil {
					return err
				}
				return emit(a, verifiedRefs{passed}, func(*page) {})
			}
			passed, err := gate.Range(ctx, append(args, "HEAD")[0])
			if err != nil {
				return err
			}
			return emit(a, verifiedRefs{[]remote.Verified{*passed}}, func(p *page) {
				p.linef("No forgery up to %s. The lead's key is %s.", passed.Commit.Short(), passed.Lead)
			})
		}),
	}
	cmd.Flags().StringVar(&lead, "lead", "", "the `FINGERPRINT` of the lead's key")
	cmd.Flags().StringArrayVar(&refs, "ref", nil, "a full `REF` that holds a team, if it is in neither usual place")
	return cmd
}

func optionalFingerprint(text string) (state.Fingerprint, error) {
	if text == "" {
		return "", nil
	}
	return state.ParseFingerprint(text)
}
