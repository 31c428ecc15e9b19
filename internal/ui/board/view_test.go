package board

import (
	"flag"
	"os"
	"strings"
	"testing"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"
	"pgregory.net/rapid"

	"teamctl/internal/team"
	"teamctl/internal/team/insight"
	"teamctl/internal/team/state"
	"teamctl/internal/team/state/queue"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	os.Exit(m.Run())
}

func crew(text string) *insight.Overview {
	return &insight.Overview{
		Status: &insight.Status{
			Team: "shop", Lead: "lead", Base: "main", Counts: insight.TaskCounts{InProgress: 1},
			Members: []*insight.MemberInfo{{Name: "lead", Lead: true}, {Name: "alice", Task: 1, Holds: text}},
			Tasks:   []*state.Task{{ID: 1, Subject: text, Status: state.InProgress, Owner: "alice", Description: text}},
		},
		Mail: []*state.Message{{ID: "first", From: "alice", Kind: state.KindMessage, Body: text}},
		Feed: []*state.Entry{{Author: state.MemberName(text), Subject: text}},
	}
}

func TestAnyTextStaysInsideAnyScreen(t *testing.T) {
	keys := []tea.Key{{Code: tea.KeyTab}, {Code: tea.KeyEnter}, {Code: tea.KeyEscape}, {Code: tea.KeyPgDown}, {Code: tea.KeyBackspace}}
	for _, c := range "z/?G" {
		keys = append(keys, tea.Key{Code: c, Text: string(c)})
	}
	pieces := []string{"word ", "幅", "\n", "\t", "\x1b[2J", "\x1b]0;x\a", "\u202e", "👩‍💻", "हिन्दी", "e\u0301", strings.Repeat("x", 90)}
	rapid.Check(t, func(rt *rapid.T) {
		text := strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 20).Draw(rt, "text"), "")
		size := tea.WindowSizeMsg{Width: rapid.IntRange(leastWidth, 140).Draw(rt, "width"),
			Height: rapid.IntRange(leastHeight, 40).Draw(rt, "height")}
		m := newModel(t.Context(), &team.Session{}, crew(text))
		m.Update(size)
		for _, key := range rapid.SliceOfN(rapid.SampledFrom(keys), 1, 8).Draw(rt, "keys") {
			m.Update(tea.KeyPressMsg(key))
			m.Update(tea.PasteMsg{Content: text})
			content := m.View().Content
			lines := strings.Split(content, "\n")
			if len(lines) != size.Height || strings.Contains(content, "\x1b[2J") || strings.ContainsAny(content, "\a\t\u202e") {
				rt.Fatalf("%d lines:\n%q", len(lines), content)
			}
			for _, line := range lines {
				if width := ansi.StringWidthWc(line); width != size.Width {
					rt.Fatalf("%d wide: %q", width, line)
				}
			}
		}
	})
}

func TestReaderLosesNoTextInWrapping(t *testing.T) {
	for _, word := range []string{"word ", "幅", "हिन्दी ", "हिन्दी", "a-b"} {
		r := &reader{}
		r.quote("", strings.Repeat(word, 100), nil)
		shown := strings.Join(r.draw(40, 40, false), "")
		if kept := strings.Join(strings.FieldsFunc(ansi.Strip(shown), func(c rune) bool { return c == '│' || c == ' ' }),
			""); !strings.Contains(kept, strings.Repeat(strings.TrimSpace(word), 100)) {
			t.Errorf("%q is shown as %s", word, kept)
		}
	}
}

func TestCommandCanBeAllowedOnlyOnceItsEndIsInView(t *testing.T) {
	o := crew("hello")
	o.Requests = []*state.Request{{ID: "bash-1", Kind: state.BashRequest, From: "alice", Body: "ls" + strings.Repeat("\n", 50) + "rm -r src"}}
	m := newModel(t.Context(), &team.Session{}, o)
	m.Update(tea.WindowSizeMsg{Width: 80, Height: 24})
	for _, key := range []rune{tea.KeyHome, tea.KeyEnter, tea.KeyEnd} {
		m.Update(tea.KeyPressMsg{Code: key})
		if shown := m.View().Content; strings.Contains(shown, "approve") != (key == tea.KeyEnd) {
			t.Fatalf("after %s:\n%s", tea.Key{Code: key}, shown)
		}
	}
}

func TestSelectionStaysOnItsRowWhenOthersArrive(t *testing.T) {
	m := newModel(t.Context(), &team.Session{}, crew("hello"))
	later := crew("hello")
	later.Requests = []*state.Request{{ID: "plan-1", Kind: state.PlanRequest, From: "alice", Task: 1}}
	m.Update(reading{overview: later})
	if got := m.target(); got.replyTo != "first" || len(m.panes[waitingPane].rows) != 2 {
		t.Fatalf("the selection is on %+v", got)
	}
}

func TestTaskThatWaitsForAFileIsNotShownAsWorking(t *testing.T) {
	o := crew("hello")
	o.Waits = []queue.Wait{{Member: "alice", Task: 1, Files: "NEWS", Holder: "bob"}}
	o.Unlanded, o.Awaited = 1, []state.TaskID{1}
	m := newModel(t.Context(), &team.Session{}, o)
	m.Update(tea.WindowSizeMsg{Width: 140, Height: 40})
	if shown := ansi.Strip(m.View().Content); !strings.Contains(shown, "1 blocked") ||
		strings.Contains(shown, "working") || strings.Contains(shown, "teamctl merge") {
		t.Fatal(shown)
	}
}
