package team

import (
	"context"
	"os"
	"path/filepath"

	"teamctl/internal/fail"
	"teamctl/internal/git"
	"teamctl/internal/safetext"
)

// OpenHooked is Open for an agent's hooks. It returns no session where they are
// not to act.
func OpenHooked(ctx context.Context, opts Options) (*Session, error) {
	here, err := git.Discover(opts.Dir)
	if err != nil || !hooked(here, opts) {
		return nil, nil //nolint:nilerr // outside a repository there is no team
	}
	return openAt(ctx, opts, here)
}

// Hooked reports whether an agent's hooks act in the session's checkout. The
// lead's checkout is also where the user works alone, so there they act only
// for an agent that was started as a member.
func (s *Session) Hooked() bool { return hooked(s.here, s.opts) }

func hooked(here git.Checkout, opts Options) bool {
	teams, _ := seatedTeams(here)
	if len(teams) == 0 || opts.Agent != "" || opts.As != "" {
		return len(teams) > 0
	}
	seat, _ := readSeat(here, teams[0])
	return seat != nil && !seat.Home
}

// CheckEdits refuses a change to files, given by absolute paths, that the
// caller may not change or that lie in another checkout of the repository.
// Files elsewhere are none of the team's business.
func (s *Session) CheckEdits(ctx context.Context, paths []string) error {
	var own []string
	for _, path := range paths {
		target := git.RealPath(path)
		switch c, found := s.checkoutHolding(target); {
		case !found:
		case c.GitDir == s.here.GitDir:
			relative, _ := filepath.Rel(c.Root, target)
			own = append(own, filepath.ToSlash(relative))
		default:
			return fail.WrongCheckout.Errorf("%s is in another checkout, %s", safetext.Line(path), c.Repo().Dir()).
				Hintf("edit only your own copy, below %s", s.here.Root)
		}
	}
	_, refusal, err := s.Check(ctx, own)
	return fail.First(err, refusal)
}

// checkoutHolding finds the repository's checkout that a path without links
// lies in, looking past folders that do not exist yet and past nested repositories.
func (s *Session) checkoutHolding(path string) (git.Checkout, bool) {
	for path != filepath.Dir(path) {
		if path = filepath.Dir(path); path == s.here.Root {
			return s.here, true
		}
		if _, err := os.Lstat(filepath.Join(path, ".git")); err != nil && path != s.here.CommonDir {
			continue
		}
		if c, err := git.Discover(path); err == nil && c.CommonDir == s.here.CommonDir {
			return c, true
		}
	}
	return git.Checkout{}, false
}
