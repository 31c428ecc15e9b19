package authority

import (
	"bytes"
	"fmt"
	"maps"
	"testing"

	"teamctl/internal/team/state"
)

func TestAnyCloneMovesATeamToTheFormatAndNoneMovesItBack(t *testing.T) {
	current := fmt.Appendf(nil, "format = %d", state.Format)
	inFormat2 := func(f files) files {
		f = maps.Clone(f)
		f[state.CharterPath] = bytes.Replace(f[state.CharterPath], current, []byte("format = 2"), 1)
		return f
	}
	send := func(t *state.Txn) error {
		t.Tell("bob", state.Message{Kind: state.KindMessage, Body: "Hello"})
		t.Describe(state.EventSend, "send")
		return nil
	}
	atWork := crew(t)
	stopped := atWork.after(t, "lea", func(t *state.Txn) {
		t.EditCharter(func(c *state.Charter) { c.Members["ann"].Stopped = true })
	})
	for name, start := range map[string]files{"at work": atWork, "shut down": stopped} {
		old := inFormat2(start)
		moved := old.after(t, "ann", func(t *state.Txn) { t.Fail(t.Run(send)) })
		if !bytes.Contains(moved[state.CharterPath], current) {
			t.Fatalf("%s: the first write left the format as it was", name)
		}
		if err := old.judge(key("ann"), "ann", moved); err != nil {
			t.Errorf("%s: the move does not count: %v", name, err)
		}
		if start.judge(key("ann"), "ann", old) == nil {
			t.Errorf("%s: a teammate moved the team back", name)
		}
	}
}
