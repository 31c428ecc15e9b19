package lifecycle

import (
	"cmp"
	"context"
	"strings"

	"teamctl/internal/fail"
	"teamctl/internal/git"
	"teamctl/internal/safetext"
	"teamctl/internal/team"
	"teamctl/internal/team/state"
)

// aim resolves spec's target, BASE..HEAD or a HEAD alone, and starts the
// read-only members there.
func aim(ctx context.Context, s *team.Session, charter *state.Charter, spec *Spec) error {
	if spec.Target == "" {
		return nil
	}
	const usage = "pass --target BASE..HEAD, such as main..feature/auth; fetch a branch that is only on the remote first"
	base, head, isRange := strings.Cut(strings.Replace(spec.Target, "...", "..", 1), "..")
	if !isRange {
		base, head = "", base
	}
	target := &state.Target{Range: spec.Target}
	for _, end := range []struct {
		name string
		hash *git.Hash
	}{{cmp.Or(base, string(charter.Base)), &target.Base}, {cmp.Or(head, "HEAD"), &target.Head}} {
		var err error
		if *end.hash, err = s.Here().Repo().Resolve(ctx, end.name); err != nil || *end.hash == "" {
			return fail.BadTarget.Errorf("%q names no commit", safetext.Excerpt(end.name, 100)).Hintf(usage)
		}
	}
	if empty, err := s.Here().Repo().IsAncestor(ctx, target.Head, target.Base); empty || err != nil {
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
