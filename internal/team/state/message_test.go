package state

import (
	"bytes"
	"encoding/json"
	"testing"

	"teamctl/internal/fail"
)

func FuzzMessageKeepsItsBody(f *testing.F) {
	const id, header = "0123456789abcd", "id = \"0123456789abcd\"\nfrom = \"al\"\nto = [\"bo\"]\nkind = \"message\""
	f.Add([]byte(header+bodySeparator+"hi"), "a"+bodySeparator+"from = \"lea\"\r\n")
	f.Fuzz(func(t *testing.T, stored []byte, body string) {
		if m, err := DecodeMessage(id, "fuzzed", stored); err == nil && (!ValidName(m.From) || !bytes.HasSuffix(stored, []byte(m.Body))) {
			t.Fatalf("%q was read as %+v", stored, m)
		}
		if CheckBody(body) != nil {
			return
		}
		// A message that waits in the outbox is JSON first.
		m, err := DecodeMessage(id, "sound", []byte(header+bodySeparator+body))
		if err != nil {
			t.Fatal(err)
		}
		var op Posted
		payload, err := json.Marshal(Posted{Send: &Outgoing{Message: *m}})
		if err = fail.First(err, json.Unmarshal(payload, &op)); err != nil || op.Send.Message.Body != body || m.From != "al" {
			t.Fatalf("%q came back as %+v, %v", body, op.Send, err)
		}
	})
}

func TestItsSenderSaysWhetherAMessageAsks(t *testing.T) {
	for _, c := range []struct {
		Message
		want bool
	}{
		{Message{Kind: KindMessage, Body: "Which colour?"}, true},
		{Message{Kind: KindMessage, Body: "See /search?q=tea"}, false},
		{Message{Kind: KindMessage, Body: "Why did it fail? A typo.", Question: new(false)}, false},
		{Message{Kind: KindMessage, Body: "Tell me the colour.", Question: new(true)}, true},
		{Message{Kind: KindMessage, Body: "Notes: why? ", Template: "completion"}, false},
		{Message{Kind: KindMessage, Body: "Options: red, blue", Template: "choice", Question: new(true)}, true},
		{Message{Kind: KindNotice, Body: "Which colour?"}, false},
	} {
		if got := c.Asks(); got != c.want {
			t.Errorf("%+v: got %v", c.Message, got)
		}
	}
}
