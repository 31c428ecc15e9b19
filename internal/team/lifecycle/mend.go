package lifecycle

import (
	"context"
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"

	"teamctl/gitbus"
	"teamctl/internal/fail"
	"teamctl/internal/git"
	"teamctl/internal/team"
	"teamctl/internal/team/flow"
	"teamctl/internal/team/state"
	"teamctl/internal/team/state/queue"
	"teamctl/internal/team/template"
	"teamctl/internal/words"
)

// Store is a team's branch, opened without reading it, so that it can be
// checked and mended when no Session would open.
type Store struct{ s *team.Session }

// OpenStore opens the store of the team that opts point to.
func OpenStore(ctx context.Context, opts team.Options) (*Store, error) {
	here, err := git.Discover(opts.Dir)
	if err != nil {
		return nil, err
	}
	name, err := team.ChooseTeam(ctx, here, opts.Team)
	if err != nil {
		return nil, err
	}
	s, err := team.Connect(opts, here, name)
	return &Store{s}, err
}

// Close releases the store's files and processes.
func (st *Store) Close() { st.s.Close() }

// StoreHealth is what is wrong with a Store.
type StoreHealth struct {
	gitbus.Health
	Ref         git.Ref
	Malformed   []Malformed
	Remote      gitbus.RemoteState // zero for a team on one machine
	Undelivered []gitbus.Undelivered
}

// Malformed is a current record that cannot be read.
type Malformed struct {
	Path  string
	Cause error
}

// Check reads the whole store. It changes nothing that the team can see.
func (st *Store) Check(ctx context.Context) (*StoreHealth, error) {
	bus := st.s.Bus()
	health, err := bus.Check(ctx)
	h := &StoreHealth{Health: health, Ref: st.s.Team().Ref()}
	if err != nil || h.Damage != nil {
		return h, err
	}
	unreached := bus.Refresh(ctx, team.FreshFor)
	h.Remote, _ = bus.Remote()
	if unreached != nil {
		h.Remote.Problem = unreached
	}
	h.Undelivered = bus.Undelivered()
	snap, err := bus.Snapshot(ctx)
	if err == nil {
		h.Malformed, err = malformedIn(snap)
	}
	return h, err
}

// Repair removes stale locks and recovers all that is whole of a damaged branch.
func (st *Store) Repair(ctx context.Context) (gitbus.Recovery, error) { return st.s.Bus().Repair(ctx) }

// Mend puts each malformed record back to its last good version, and removes
// one that never had any. The malformed text stays in the branch's history.
func (st *Store) Mend(ctx context.Context) error {
	_, err := st.s.Bus().Update(ctx, func(tx *gitbus.Tx) error {
		bad, err := malformedIn(tx.Snapshot)
		for _, record := range bad {
			data, err := st.s.EmptyView(tx.Snapshot).LastSound(record.Path, func(data []byte) error { return checkRecord(record.Path, data) })
			if data == nil && err == nil {
				err = tx.Remove(record.Path)
			} else if err == nil {
				err = tx.Write(record.Path, data)
			}
			if err != nil {
				return err
			}
		}
		if len(bad) > 0 {
			tx.Describe("teamctl", "mend "+words.Count(len(bad), "malformed record"),
				gitbus.Trailer{Key: state.TrailerEvent, Value: string(state.EventMend)})
		}
		return err
	})
	return err
}

func malformedIn(snap *gitbus.Snapshot) (bad []Malformed, err error) {
	var walk func(at string) error
	walk = func(at string) error {
		data, err := snap.Read(at)
		if err == nil {
			if at == state.CharterPath {
				if err := state.NewerFormat(data); err != nil {
					return err
				}
			}
			if cause := checkRecord(at, data); cause != nil {
				bad = append(bad, Malformed{at, cause})
			}
			return nil
		}
		names, listErr := snap.List(at)
		if len(names) == 0 && !errors.Is(err, fs.ErrNotExist) {
			bad = append(bad, Malformed{at, state.Damaged(at, err)})
			return nil
		}
		for _, name := range names {
			if err := walk(path.Join(at, name)); err != nil {
				return err
			}
		}
		return listErr
	}
	top, err := snap.List("")
	for _, name := range slices.DeleteFunc(top, func(name string) bool { return name == "archive" }) {
		err = fail.First(err, walk(name))
	}
	return bad, err
}

// checkRecord decodes a current record by where it stands. A file that this
// version does not know is left alone.
func checkRecord(file string, data []byte) error {
	top, _, _ := strings.Cut(file, "/")
	switch id := state.MessageID(path.Base(file)); {
	case top == state.RecentMessages && id.Valid():
		_, err := state.DecodeMessage(id, file, data)
		return err
	case path.Ext(file) != ".toml":
		return nil
	case file == state.TallyPath:
		return decodes[state.Tally](file, data)
	}
	check := map[string]func(string, []byte) error{
		state.CharterPath: decodes[state.Charter], "inbox": decodes[state.Mailbox], "backlog": decodes[state.BacklogPage],
		"holdings": decodes[state.Holding],
		"shutdown": decodes[state.Shutdown], "counters": decodes[state.Counter], "broadcasts": decodes[state.Broadcasts],
		state.BlockersDir: decodes[state.Blocker], template.Dir: decodes[template.Template],
		state.Tasks.Dir: decodes[state.Task], state.Requests.Dir: decodes[state.Request],
		state.Handovers.Dir: decodes[state.Handover], state.Findings.Dir: decodes[state.Finding],
		state.Parkings.Dir: decodes[state.Parking], state.LandedPath: decodes[state.Landed],
		state.PausesPath: decodes[state.Pauses], state.ScratchDir: decodes[state.ScratchNote],
		queue.Path: decodes[queue.Record], state.DraftsDir: decodes[state.Draft], state.BriefsPath: decodes[state.Briefs],
		flow.ImportsDir:   decodes[flow.ImportRecord],
		state.ChangesPath: decodes[state.ChangeList],
	}[top]
	if check == nil {
		return nil
	}
	return check(file, data)
}

func decodes[T any, P state.Record[T]](file string, data []byte) error {
	_, err := state.Decode[T, P](file, data)
	return err
}
