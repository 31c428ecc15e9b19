package hook

import (
	"context"
	"os"
	"path/filepath"

	"teamctl/internal/fail"
	"teamctl/internal/git"
	"teamctl/internal/safetext"
	"teamctl/internal/team"
	"teamctl/internal/team/clone"
	"teamctl/internal/team/guard"
)

// openHooked is Open for an agent's hooks. It returns no session where they are
// not to act.
func openHooked(ctx context.Context, opts team.Options) (*team.Session, error) {
	here, err := git.Discover(opts.Dir)
	if err != nil || !hooked(here, opts) {
		return nil, nil //nolint:nilerr // outside a repository there is no team
	}
	return team.OpenAt(ctx, opts, here)
}

// Hooked reports whether an agent's hooks act in the session's checkout. The
// lead's checkout is also where the user works alone, so there they act only
// for an agent that was started as a member.
func Hooked(s *team.Session) bool { return hooked(s.Here(), s.Options()) }

func hooked(here git.Checkout, opts team.Options) bool {
	teams, _ := clone.SeatedTeams(here)
	if len(teams) == 0 || opts.Agent != "" || opts.As != "" {
		return len(teams) > 0
	}
	seat, _ := clone.ReadSeat(here, teams[0])
	return seat != nil && !seat.Home
}

// CheckEdits refuses a change to files, given by absolute paths, that the
// caller may not change or that lie in another checkout of the repository.
// Files elsewhere are none of the team's business.
func CheckEdits(ctx context.Context, s *team.Session, paths []string) error {
	var own []string
	for _, path := range paths {
		target := git.RealPath(path)
		switch c, found := checkoutHolding(s, target); {
		case !found:
		case c.GitDir == s.Here().GitDir:
			relative, _ := filepath.Rel(c.Root, target)
			own = append(own, filepath.ToSlash(relative))
		default:
			return fail.WrongCheckout.Errorf("%s is in another checkout, %s", safetext.Line(path), c.Repo().Dir()).
				Hintf("edit only your own copy, below %s", s.Here().Root)
		}
	}
	_, refusal, err := guard.Check(ctx, s, own)
	return fail.First(err, refusal)
}

// checkoutHolding finds the repository's checkout that a path without links
// lies in, looking past folders that do not exist yet and past nested repositories.
func checkoutHolding(s *team.Session, path string) (git.Checkout, bool) {
	for path != filepath.Dir(path) {
		path = filepath.Dir(path)
		if path == s.Here().Root {
			return s.Here(), true
		}
		if _, err := os.Lstat(filepath.Join(path, ".git")); err != nil && path != s.Here().CommonDir {
			continue
		}
		if c, err := git.Discover(path); err == nil && c.CommonDir == s.Here().CommonDir {
			return c, true
		}
	}
	return git.Checkout{}, false
}
