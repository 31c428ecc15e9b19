package preflight

import (
	"context"

	"teamctl/internal/fail"
	"teamctl/internal/team/branches"
	"teamctl/internal/team/merge"
)

// host tries what a pull request needs.
func (j Job) host(ctx context.Context) ([]Warning, error) {
	if j.Proposes == "" {
		return nil, nil
	}
	if err := branches.RequireBasePushed(ctx, j.Checkout, j.Settings, j.Proposes); err != nil {
		return nil, err
	}
	err := merge.TryHost(ctx, j.Checkout, j.Proposes)
	if !fail.HostFailed.Is(err) {
		return nil, err
	}
	refusal := fail.Explain(err)
	return []Warning{fatal(NoPullRequest, fail.HostFailed, refusal.Message, refusal.Hint)}, nil
}
