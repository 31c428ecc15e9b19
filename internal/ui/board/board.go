// Package board is the live view of a team in a terminal. It shows what a
// Session reads and passes the lead's decisions to it. It holds no rule of its
// own, and never marks mail read.
package board

import (
	"cmp"
	"context"
	"os"
	"sync"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"

	"teamctl/internal/team"
	"teamctl/internal/team/announce"
	"teamctl/internal/team/insight"
	"teamctl/internal/ui/tint"
)

const (
	recent = 200 // how many operations, and how many unread messages, are shown

	// A sign of life makes no commit, so the team is also read now and then.
	heartbeat = 5 * time.Second
	// On a busy team, this much passes between two readings.
	breath = 100 * time.Millisecond
)

// Notes carries a session's notes to the board's last line, since printing them
// would tear the screen.
type Notes chan string

// NewNotes makes an empty Notes.
func NewNotes() Notes { return make(Notes, 1) }

// Add is for team.Options.Notify. A note that finds another waiting is dropped.
func (n Notes) Add(note string) {
	select {
	case n <- note:
	default:
	}
}

// Run shows the board until the user quits, ctx ends or the team is deleted.
func Run(ctx context.Context, s *team.Session, notes Notes, in, out *os.File) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	changed, err := s.Watch(ctx)
	if err != nil {
		return err
	}
	first, err := insight.ReadOverview(ctx, s, recent)
	if err != nil {
		return err
	}
	profile := colorprofile.ANSI
	if !tint.Wanted() {
		profile = colorprofile.ASCII
	}
	m := newModel(ctx, s, first)
	program := tea.NewProgram(m, tea.WithContext(ctx), tea.WithInput(in), tea.WithOutput(out),
		tea.WithColorProfile(profile), tea.WithoutSignalHandler(), tea.WithFPS(30), tea.WithFilter(byCodePoint))
	var watching sync.WaitGroup
	watching.Go(func() { watch(ctx, s, changed, notes, program.Send) })
	_, err = program.Run()
	err = cmp.Or(m.fatal, ctx.Err(), err)
	// The caller closes the session, so nothing may still be using it.
	stop()
	watching.Wait()
	m.working.Lock()
	return err
}

// reading is the team as it has just been read, or why it could not be.
type reading struct {
	overview *insight.Overview
	err      error
}

func watch(ctx context.Context, s *team.Session, changed <-chan struct{}, notes Notes, send func(tea.Msg)) {
	lastNote := "" // a damaged record is noted at every reading
	for {
		select {
		case <-ctx.Done():
			return
		case note := <-notes:
			if note != lastNote {
				lastNote = note
				send(notice{note, tint.Waiting})
			}
			continue
		case <-changed:
		case <-time.After(heartbeat):
		}
		announce.News(ctx, s)
		overview, err := insight.ReadOverview(ctx, s, recent)
		send(reading{overview, err})
		select {
		case <-ctx.Done():
		case <-time.After(breath):
		}
	}
}
