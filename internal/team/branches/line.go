package branches

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"time"

	"teamctl/internal/fail"
	"teamctl/internal/team/clone"
	"teamctl/internal/team/state"
	"teamctl/internal/words"
)

// When many members clash in one file and all settle at once, only the first to
// finish gains anything, and the last settles as often as there are members. So
// they stand in a line, and settle one after another:
//
//   - An agent takes a place when done first finds a clash. It waits inside that
//     command, which costs no step of a model. Work that merges cleanly passes.
//   - Anyone takes a place when work that was settled once clashes again. While
//     that is settled, no other work on its files is handed over from this clone.
//
// The line is kept in the clone and only saves effort: losing it loses no work.

// place is a member's place in the line.
type place struct {
	Member state.MemberName `toml:"member"`
	Task   state.TaskID     `toml:"task"`
	Files  []string         `toml:"files"`
	Joined time.Time        `toml:"joined"`
	Seen   time.Time        `toml:"seen"`
	Agent  bool             `toml:"agent,omitempty"`  // it counts only while its agent is at work
	Served bool             `toml:"served,omitempty"` // it has stopped waiting, and is settling
	Again  bool             `toml:"again,omitempty"`  // its work has been settled before
}

// placeLasts is how long a place counts after its member's last done or pull.
const placeLasts = 5 * time.Minute

// Line is the caller's view of the line for settling.
type Line struct {
	s Session
	v *state.View
}

// LineOf returns it. In a team that shares no files it is always empty.
func LineOf(s Session, v *state.View) *Line { return &Line{s: s, v: v} }

// View is the team as it was when the last wait ended.
func (l *Line) View() *state.View { return l.v }

func (l *Line) path(name state.MemberName) string {
	return filepath.Join(l.s.StateDir(), "settling", string(name))
}

// read returns the caller's place, or nil, and everyone else's.
func (l *Line) read() (mine *place, others []*place) {
	if !l.v.Charter.Shares() {
		return nil, nil
	}
	entries, _ := os.ReadDir(l.path("")) // most teams never have a line
	for _, entry := range entries {
		p := &place{}
		data, _ := os.ReadFile(l.path(state.MemberName(entry.Name()))) // its member may have just left
		if _, err := state.ParseTOML(data, p); err != nil || string(p.Member) != entry.Name() {
			continue
		}
		if p.Member != l.s.Me() {
			others = append(others, p)
		} else if l.holdsTask(p) {
			mine = p
		}
	}
	return mine, others
}

func (l *Line) holdsTask(p *place) bool {
	held, err := l.v.Holding(p.Member)
	return err == nil && held.Task == p.Task
}

// counts reports whether a place's member is still at it.
func (l *Line) counts(p *place) bool {
	if time.Since(p.Seen).Abs() > placeLasts || !l.holdsTask(p) {
		return false
	}
	agent, _ := clone.AgentOf(l.s, p.Member) // one whose record cannot be read holds nobody up
	return !p.Agent || agent.Working()
}

// behind reports whether mine must wait for another place that counts. Without a place mine has only Files.
func (mine *place) behind(other *place) bool {
	switch {
	case !slices.ContainsFunc(other.Files, state.FootprintOf(mine.Files).Meets):
		return false
	case other.Served && other.Again:
		// Two that have both come this far have met in further files since.
		return !mine.Served || !mine.Again || other.Joined.Before(mine.Joined)
	case mine.Served || mine.Joined.IsZero():
		return false
	}
	return other.Served || other.Joined.Before(mine.Joined)
}

// ahead lists the members for whom a place must wait.
func (l *Line) ahead(mine *place, others []*place) (names []state.MemberName) {
	for _, other := range others {
		if mine.behind(other) && l.counts(other) {
			names = append(names, other.Member)
		}
	}
	return names
}

// Holds reports whether the work may not be handed over just now. It takes no lock and runs no git.
func (l *Line) Holds(w *Work) bool {
	mine, others := l.read()
	if mine == nil {
		mine = &place{Files: w.Files}
	}
	return len(l.ahead(mine, others)) > 0
}

// Join gives the caller a place for work that clashes, if it is to have one, and waits for its turn.
func (l *Line) Join(ctx context.Context, w *Work, clashing []string) error {
	held, err := l.v.Holding(l.s.Me())
	if err != nil {
		return err
	}
	mine, _ := l.read()
	if mine == nil {
		mine = &place{Member: l.s.Me(), Task: held.Task, Joined: time.Now(), Agent: l.callerIsAgent()}
	}
	mine.Files = slices.Compact(slices.Sorted(slices.Values(slices.Concat(w.Files, w.Settled, clashing))))
	mine.Again = len(w.settlements) > 0
	if !mine.Agent && !mine.Again {
		return nil
	}
	return l.await(ctx, mine)
}

// Await waits until the caller may go on. Files are those that it would hand over.
func (l *Line) Await(ctx context.Context, files []string) error {
	mine, others := l.read()
	if mine == nil && len(others) == 0 {
		return nil
	}
	if mine == nil {
		mine = &place{Files: files}
	}
	return l.await(ctx, mine)
}

// Leave gives up the caller's place, if it has one.
func (l *Line) Leave() { _ = os.Remove(l.path(l.s.Me())) }

func (l *Line) callerIsAgent() bool {
	agent, _ := clone.AgentOf(l.s, l.s.Me()) // its supervisor reports a record that cannot be read
	return l.s.Options().Agent != "" && agent.Working()
}

// patience stays below the two minutes that Claude Code gives a shell command. A script is not kept waiting.
func (l *Line) patience() time.Duration {
	if l.callerIsAgent() || l.s.Options().Terminal {
		return 100 * time.Second
	}
	return 3 * time.Second
}

func (l *Line) await(ctx context.Context, mine *place) error {
	const pause = 200 * time.Millisecond
	deadline := time.Now().Add(l.patience())
	for said := false; ; said = true {
		ahead, err := l.advance(ctx, mine)
		if len(ahead) == 0 || err != nil {
			return err
		}
		if time.Now().After(deadline) {
			return fail.Settling.Errorf("a clash in the same files is being settled, and before you in that line: %s", words.Join(ahead)).
				Hintf("nothing was changed; run this again, which goes on waiting")
		}
		if !said {
			l.s.Notef("waiting for %s to settle a clash in the same files", words.Join(ahead))
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return ctx.Err()
		}
		if l.v, err = l.s.ReadLocal(ctx); err != nil {
			return err
		}
	}
}

// advance returns who is ahead of a place. If nobody is, the place is served.
func (l *Line) advance(ctx context.Context, mine *place) (ahead []state.MemberName, err error) {
	unlock, err := clone.Lock(filepath.Join(l.s.StateDir(), "settling.lock")).Take(ctx, time.Minute)
	defer unlock()
	if err != nil {
		return nil, err
	}
	_, others := l.read()
	ahead = l.ahead(mine, others)
	if mine.Joined.IsZero() || len(ahead) > 0 && time.Since(mine.Seen) < time.Minute {
		return ahead, nil
	}
	if len(ahead) == 0 {
		// Whoever was passed over must not come back as served.
		for _, other := range others {
			if mine.behind(other) {
				_ = os.Remove(l.path(other.Member)) // its member may have just left
			}
		}
		mine.Served = true
	}
	mine.Seen = time.Now()
	data, err := state.Encode(mine)
	if err != nil {
		return nil, err
	}
	return ahead, clone.WriteFile(l.path(mine.Member), data)
}
