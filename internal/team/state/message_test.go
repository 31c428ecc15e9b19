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
