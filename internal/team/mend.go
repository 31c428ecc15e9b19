package team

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
	"teamctl/internal/words"
)

// EventMend is malformed records being put back to their last good version.
const EventMend Event = "mend"

// Store is a team's branch, opened without reading it, so that it can be
// checked and mended when no Session would open.
type Store struct{ s *Session }

// OpenStore opens the store of the team that opts point to.
func OpenStore(ctx context.Context, opts Options) (*Store, error) {
	here, err := git.Discover(opts.Dir)
	if err != nil {
		return nil, err
	}
	name, err := chooseTeam(ctx, here, opts.Team)
	if err != nil {
		return nil, err
	}
	s, err := connect(opts, here, name)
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
	bus := st.s.bus
	health, err := bus.Check(ctx)
	h := &StoreHealth{Health: health, Ref: st.s.team.Ref()}
	if err != nil || h.Damage != nil {
		return h, err
	}
	unreached := bus.Refresh(ctx, freshFor)
	if h.Remote, _ = bus.Remote(); unreached != nil {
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
func (st *Store) Repair(ctx context.Context) (gitbus.Recovery, error) { return st.s.bus.Repair(ctx) }

// Mend puts each malformed record back to its last good version, and removes
// one that never had any. The malformed text stays in the branch's history.
func (st *Store) Mend(ctx context.Context) error {
	_, err := st.s.bus.Update(ctx, func(tx *gitbus.Tx) error {
		bad, err := malformedIn(tx.Snapshot)
		for _, record := range bad {
			data, err := st.s.emptyView(tx.Snapshot).lastSound(record.Path, func(data []byte) error { return checkRecord(record.Path, data) })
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
			tx.Describe("teamctl", "mend "+words.Count(len(bad), "malformed record"), gitbus.Trailer{Key: trailerEvent, Value: string(EventMend)})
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
			if at == charterPath {
				if err := newerFormat(data); err != nil {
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
			bad = append(bad, Malformed{at, damaged(at, err)})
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
	switch id := MessageID(path.Base(file)); {
	case top == recentMessages && id.valid():
		_, err := decodeMessage(id, file, data)
		return err
	case path.Ext(file) != ".toml":
		return nil
	case file == tallyPath:
		return decodes[tally](file, data)
	}
	check := map[string]func(string, []byte) error{
		charterPath: decodes[Charter], "inbox": decodes[mailbox], "backlog": decodes[page], "holdings": decodes[holding],
		"shutdown": decodes[Shutdown], "counters": decodes[counter], "broadcasts": decodes[Broadcasts],
		blockersDir: decodes[Blocker], templatesDir: decodes[Template],
		tasks.dir: decodes[Task], requests.dir: decodes[Request], handovers.dir: decodes[handover], findings.dir: decodes[Finding],
		parkings.dir: decodes[parking], landedPath: decodes[landed], pausesPath: decodes[pauses], scratchDir: decodes[ScratchNote],
	}[top]
	if check == nil {
		return nil
	}
	return check(file, data)
}

func decodes[T any, P record[T]](file string, data []byte) error {
	_, _, err := decode[T, P](file, data)
	return err
}
