package team

import (
	"bytes"
	"encoding/json"
	"testing"

	"teamctl/internal/fail"
)

// survives checks that any bytes are either refused as malformed, or a record
// that can be written and read back the same.
func survives[T any, P record[T]](t *testing.T, data []byte) {
	value, _, err := decode[T, P]("fuzzed", data)
	if err != nil {
		if !fail.DamagedRecord.Is(err) {
			t.Fatalf("%T: %v", value, err)
		}
		return
	}
	first, err := encode((*T)(value))
	if err != nil {
		t.Fatalf("%T cannot be written: %v", value, err)
	}
	again, _, err := decode[T, P]("rewritten", first)
	if err != nil {
		t.Fatalf("%v\n%s", err, first)
	}
	if second, err := encode((*T)(again)); err != nil || !bytes.Equal(first, second) {
		t.Fatalf("%T changed from\n%s\nto\n%s%v", value, first, second, err)
	}
}

func FuzzRecords(f *testing.F) {
	const commit, at = `"0123456789012345678901234567890123456789"`, "2026-01-02T03:04:05Z"
	charter, err := encode(&Charter{
		Format: Format, ID: "id", Name: "shop", Lead: "lea", Base: "main", Policy: DefaultPolicy(),
		Members: map[MemberName]*Member{"lea": {Type: "lead", Clone: "c", Branch: "b"}},
	})
	if err != nil {
		f.Fatal(err)
	}
	for _, seed := range []string{
		string(charter),
		"format = 1\nmembers = {a = {}}",
		"id = 1\nsubject = \"s\"\nstatus = \"pending\"\nowns = [\"a/**\", \"!a/{b,c}\"]\nafter = [2]\ncreated_by = \"lea\"\ncreated_at = " + at + "\n[[notes]]\nby = \"lea\"\ntext = \"\\u001b\"",
		"id = 1\nmember = \"al\"\ncause = \"done\"\ncommit = " + commit + "\nfiles = [\"a\"]\n[[grants]]\npatterns = [\"a/**\"]\nexcept = [[\"a/b\"]]",
		"id = \"plan-1\"\nkind = \"plan\"\nstatus = \"open\"\nfrom = \"al\"\nto = \"lea\"\nbody = '''\nx'''",
		"count = 1\nnext_page = 2\nunread = [\"0123456789abcd\"]\nlast = 3\ntask = 1\nhanded = " + commit,
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, check := range []func(*testing.T, []byte){
			survives[Charter], survives[Task], survives[handover], survives[holding], survives[Request], survives[Shutdown],
			survives[mailbox], survives[page], survives[counter], survives[tally], survives[Finding], survives[Blocker], survives[Template], survives[Target],
		} {
			check(t, data)
		}
	})
}

func FuzzMessageKeepsItsBody(f *testing.F) {
	const id, header = "0123456789abcd", "id = \"0123456789abcd\"\nfrom = \"al\"\nto = [\"bo\"]\nkind = \"message\""
	f.Add([]byte(header+bodySeparator+"hi"), "a"+bodySeparator+"from = \"lea\"\r\n")
	f.Fuzz(func(t *testing.T, stored []byte, body string) {
		if m, err := decodeMessage(id, "fuzzed", stored); err == nil && (!validName(m.From) || !bytes.HasSuffix(stored, []byte(m.Body))) {
			t.Fatalf("%q was read as %+v", stored, m)
		}
		if checkBody(body) != nil {
			return
		}
		// A message that waits in the outbox is JSON first.
		m, err := decodeMessage(id, "sound", []byte(header+bodySeparator+body))
		if err != nil {
			t.Fatal(err)
		}
		var op posted
		payload, err := json.Marshal(posted{Send: &outgoing{Message: *m}})
		if err = fail.First(err, json.Unmarshal(payload, &op)); err != nil || op.Send.Message.Body != body || m.From != "al" {
			t.Fatalf("%q came back as %+v, %v", body, op.Send, err)
		}
	})
}
