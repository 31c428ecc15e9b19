package state

import (
	"slices"
	"strings"
	"testing"

	"teamctl/internal/git"
)

func TestFootprintMeetsFilesThatCouldConflict(t *testing.T) {
	footprint := FootprintOf([]string{"api/users.go", "docs"})
	for file, want := range map[string]bool{
		"api/users.go": true, "api": true, "docs/a/index.md": true, "api/users.go/x": true,
		"api/orders.go": false, "docs.md": false, "users.go": false,
	} {
		if footprint.Meets(file) != want {
			t.Errorf("%s meets it: %t", file, !want)
		}
	}
}

func TestRivalryIsOutdatedOnlyByALiveRivalThatItLacks(t *testing.T) {
	handOver := func(t *Txn, file string, followUps ...TaskID) *Handover {
		h := &Handover{ID: Handovers.Next(t), Member: "bob", Cause: EventDone, Commit: git.Hash(strings.Repeat("a", 40)),
			Files: []string{file}, FollowUps: followUps}
		Handovers.Put(t, h)
		return h
	}
	followUp := &Task{ID: 1, Status: Pending}
	for name, c := range map[string]struct {
		meanwhile func(*Txn)
		want      bool
	}{
		"nothing":                   {func(*Txn) {}, false},
		"work on another file":      {func(t *Txn) { handOver(t, "other") }, false},
		"work on the file":          {func(t *Txn) { handOver(t, "list") }, true},
		"work that has also landed": {func(t *Txn) { Handovers.Close(t, handOver(t, "list")) }, true},
		"work that is sent back":    {func(t *Txn) { handOver(t, "list", followUp.ID) }, false},
		"work that is given up": {func(t *Txn) {
			h := handOver(t, "list")
			h.Task, h.Cause = followUp.ID, EventRelease
			Handovers.Put(t, h)
		}, false},
		"the end of a follow-up": {func(t *Txn) { Tasks.Close(t, followUp) }, true},
	} {
		m := newMemory(t, "ann", "bob")
		var work []*Handover
		m.must("bob", func(t *Txn) error {
			Tasks.Put(t, followUp)
			work = []*Handover{handOver(t, "list"), handOver(t, "other"), handOver(t, "list", followUp.ID)}
			return nil
		})
		rivals, err := m.view().RivalsAmong(work, FootprintOf([]string{"list"}))
		if err != nil || !slices.Equal(rivals.Live, work[:1]) || !slices.Equal(rivals.SentBack, work[2:]) {
			t.Fatalf("the rivals are %+v: %v", rivals, err)
		}
		m.must("bob", func(t *Txn) error { c.meanwhile(t); return nil })
		if got, err := rivals.Outdated(m.view()); got != c.want || err != nil {
			t.Errorf("after %s it is outdated: %t, %v", name, got, err)
		}
	}
}
