package echoback

import (
	"cmp"
	"context"

	"teamctl/internal/fail"
	"teamctl/internal/team"
	"teamctl/internal/team/flow"
	"teamctl/internal/team/insight"
	"teamctl/internal/team/state"
)

// claimFor claims for a member who cannot choose: the task assigned to it, or
// else the first that it can. To find none is no error.
func claimFor(ctx context.Context, s *team.Session) error {
	assigned, err := insight.Tasks(ctx, s, insight.TaskFilter{Status: state.Pending, Owner: string(s.Me())})
	if err != nil {
		return err
	}
	var id state.TaskID
	for _, task := range assigned {
		if len(task.BlockedBy) == 0 {
			id = cmp.Or(id, task.ID)
		}
	}
	if _, err = flow.Claim(ctx, s, id); fail.FilesHeld.Is(err) {
		_, err = flow.Claim(ctx, s, 0)
	}
	if err != nil && fail.Explain(err).Class == fail.Nothing {
		return nil
	}
	return err
}
