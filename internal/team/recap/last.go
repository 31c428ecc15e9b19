package recap

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"teamctl/internal/git"
	"teamctl/internal/safetext"
	"teamctl/internal/team"
	"teamctl/internal/team/clone"
	"teamctl/internal/team/state"
)

// lastRunPath is the file with the lasting name of the team that ran last in this clone.
func lastRunPath(c git.Checkout) string {
	return filepath.Join(filepath.Dir(clone.LocalPath(c)), "last-run")
}

func summaryPath(s *team.Session) string { return filepath.Join(s.StateDir(), clone.RunSummary) }

// BeginRun makes the session's team the last to have run. Its earlier summary
// goes, so that a run that is killed is not reviewed with another's ending.
func BeginRun(ctx context.Context, s *team.Session) error {
	v, err := s.ReadLocalAny(ctx)
	if err != nil {
		return err
	}
	if err := os.Remove(summaryPath(s)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return clone.WriteFile(lastRunPath(s.Here()), []byte(v.Charter.LastingName()+"\n"))
}

// Save keeps the summary in the clone, for what only its run knew.
func (summary *Summary) Save(s *team.Session) error {
	data, err := safetext.JSON(summary, "  ")
	if err != nil {
		return err
	}
	return clone.WriteFile(summaryPath(s), data)
}

// savedSummary returns nil if the team's last run has not ended, or it has had none in this clone.
func savedSummary(s *team.Session, charter *state.Charter) (*Summary, error) {
	data, err := os.ReadFile(summaryPath(s))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	summary := &Summary{}
	if err == nil {
		err = json.Unmarshal(data, summary)
	}
	if err != nil || summary.LastingName != charter.LastingName() {
		return nil, err
	}
	return summary, nil
}

// Earlier lists the finished teams that had the session's team's name before it, the last first.
func Earlier(ctx context.Context, s *team.Session) (names []state.Name) {
	views, done, _ := team.ReadFinished(ctx, s.Here()) // it only adds to a message
	defer done()
	own, err := s.ReadLocalAny(ctx)
	if err != nil {
		return nil
	}
	for _, v := range views {
		if name := v.Charter.LastingName(); v.Charter.ID != own.Charter.ID && s.Team().MayLastAs(name) {
			names = append(names, name)
		}
	}
	return names
}

// Open opens the team that opts names, or else the one that ran last in this
// clone. Where none has, or that one has been cleaned away, it is team.Open.
func Open(ctx context.Context, opts team.Options) (*team.Session, error) {
	here, err := git.Discover(opts.Dir)
	if err != nil || opts.Team != "" {
		return team.Open(ctx, opts)
	}
	if name, err := os.ReadFile(lastRunPath(here)); err == nil {
		last := opts
		last.Team = strings.TrimSpace(string(name))
		if s, err := team.Open(ctx, last); err == nil {
			return s, nil
		}
	}
	return team.Open(ctx, opts)
}
