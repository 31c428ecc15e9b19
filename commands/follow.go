package commands

import (
	"context"

	"teamctl/internal/team"
	"teamctl/internal/team/insight"
	"teamctl/internal/team/state"
)

// followLog prints the log and then each new entry, until Ctrl-C or the team's
// deletion. With --json each entry is a document of its own, on one line.
func (a *app) followLog(ctx context.Context, s *team.Session, filter insight.LogFilter, full bool) error {
	a.quiet = true
	for entry, err := range insight.Follow(whileRead(ctx, a.stdout), s, filter) {
		switch {
		case err != nil:
		case a.json:
			err = writeJSON(a.stdout, entry, "")
		default:
			err = emit(a, entry, func(p *page) { p.log([]*state.Entry{entry}, full) })
		}
		if err != nil {
			return err
		}
	}
	return ctx.Err()
}
