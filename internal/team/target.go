package team

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"teamctl/internal/fail"
	"teamctl/internal/git"
	"teamctl/internal/safetext"
)

// Target is the work that a team was started to review, fixed at that moment.
type Target struct {
	Range string   `toml:"range"` // as it was typed
	Base  git.Hash `toml:"base"`
	Head  git.Hash `toml:"head"`
}

func (t *Target) validate() error {
	return want(t == nil || t.Base.Valid() && t.Head.Valid(), "target")
}

// String is empty for a team without a target.
func (t *Target) String() string {
	if t == nil {
		return ""
	}
	return fmt.Sprintf("%s (%s..%s)", safetext.Excerpt(t.Range, 100), t.Base.Short(), t.Head.Short())
}

// aim resolves spec's target, BASE..HEAD or a HEAD alone, and starts the
// read-only members there.
func (s *Session) aim(ctx context.Context, charter *Charter, spec *Spec) error {
	if spec.Target == "" {
		return nil
	}
	const usage = "pass --target BASE..HEAD, such as main..feature/auth; fetch a branch that is only on the remote first"
	base, head, isRange := strings.Cut(strings.Replace(spec.Target, "...", "..", 1), "..")
	if !isRange {
		base, head = "", base
	}
	target := &Target{Range: spec.Target}
	for _, end := range []struct {
		name string
		hash *git.Hash
	}{{cmp.Or(base, string(charter.Base)), &target.Base}, {cmp.Or(head, "HEAD"), &target.Head}} {
		var err error
		if *end.hash, err = s.here.Repo().Resolve(ctx, end.name); err != nil || *end.hash == "" {
			return fail.BadTarget.Errorf("%q names no commit", safetext.Excerpt(end.name, 100)).Hintf(usage)
		}
	}
	if empty, err := s.here.Repo().IsAncestor(ctx, target.Head, target.Base); empty || err != nil {
		return fail.First(err, fail.BadTarget.Errorf("%s has no commits to review", target).Hintf(usage))
	}
	for i, m := range spec.Members {
		if m.ReadOnly {
			spec.Members[i].Start, charter.Target = target.Head, target
		}
	}
	if charter.Target == nil {
		return fail.BadTarget.Errorf("the team has no read-only member to review %s", target).Hintf("add --preset review")
	}
	return nil
}

// reviews reports whether m's checkout is to stay at the work under review.
func (c *Charter) reviews(m *Member) bool {
	return m.ReadOnly && c.Target != nil && m.Start == c.Target.Head
}
