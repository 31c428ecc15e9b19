package lifecycle

import (
	"bytes"
	"testing"

	"teamctl/internal/fail"
	"teamctl/internal/team/state"
	"teamctl/internal/team/template"
)

// survives checks that any bytes are either refused as malformed, or a record
// that can be written and read back the same.
func survives[T any, P state.Record[T]](t *testing.T, data []byte) {
	value, err := state.Decode[T, P]("fuzzed", data)
	if err != nil {
		if !fail.DamagedRecord.Is(err) {
			t.Fatalf("%T: %v", value, err)
		}
		return
	}
	first, err := state.Encode((*T)(value))
	if err != nil {
		t.Fatalf("%T cannot be written: %v", value, err)
	}
	again, err := state.Decode[T, P]("rewritten", first)
	if err != nil {
		t.Fatalf("%v\n%s", err, first)
	}
	if second, err := state.Encode((*T)(again)); err != nil || !bytes.Equal(first, second) {
		t.Fatalf("%T changed from\n%s\nto\n%s%v", value, first, second, err)
	}
}

func FuzzRecords(f *testing.F) {
	const commit, at = `"0123456789012345678901234567890123456789"`, "2026-01-02T03:04:05Z"
	charter, err := state.Encode(&state.Charter{
		Format: state.Format, ID: "id", Name: "shop", Lead: "lea", Base: "main", Policy: state.DefaultPolicy(),
		Members: map[state.MemberName]*state.Member{"lea": {Type: "lead", Clone: "c", Branch: "b"}},
	})
	if err != nil {
		f.Fatal(err)
	}
	for _, seed := range []string{
		string(charter),
		"format = 1\nmembers = {a = {}}",
		"id = 1\nsubject = \"s\"\nstatus = \"pending\"\nowns = [\"a/**\", \"!a/{b,c}\"]\nafter = [2]\ncreated_by = \"lea\"\ncreated_at = " +
			at + "\n[[notes]]\nby = \"lea\"\ntext = \"\\u001b\"",
		"id = 1\nmember = \"al\"\ncause = \"done\"\ncommit = " +
			commit + "\nfiles = [\"a\"]\n[[grants]]\npatterns = [\"a/**\"]\nexcept = [[\"a/b\"]]",
		"id = \"plan-1\"\nkind = \"plan\"\nstatus = \"open\"\nfrom = \"al\"\nto = \"lea\"\nbody = '''\nx'''",
		"count = 1\nnext_page = 2\nunread = [\"0123456789abcd\"]\nlast = 3\ntask = 1\nhanded = " + commit,
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, check := range []func(*testing.T, []byte){
			survives[state.Charter], survives[state.Task], survives[state.Handover], survives[state.Holding],
			survives[state.Request], survives[state.Shutdown],
			survives[state.Mailbox], survives[state.BacklogPage], survives[state.Counter], survives[state.Tally],
			survives[state.Finding], survives[state.Blocker], survives[template.Template], survives[state.Target],
		} {
			check(t, data)
		}
	})
}
