package insight

import "testing"

func TestDoubtsAreTheSentencesThatHedge(t *testing.T) {
	for summary, want := range map[string]string{
		"": "",
		"Added remove. Doubts: IDs get reused. So do names.":    "Doubts: IDs get reused. So do names.",
		"It might be slow.\n**Doubt:**\n- = makes a formula":    "It might be slow. **Doubt:** - = makes a formula",
		"Added remove. Doubt: none.":                            "",
		"Added remove. Caveat: none of it is cached":            "Caveat: none of it is cached",
		"Done. Some, e.g. Excel, might differ.":                 "Some, e.g. Excel, might differ.",
		"Added the logger in log.go. All tests pass.":           "",
		"Added a todo list. Guests cannot edit it.":             "",
		"Added log.go. I couldn’t test rotation. It compiles.":  "I couldn’t test rotation.",
		"Done\n- the export is stubbed\n- TODO: paging\n- docs": "- the export is stubbed - TODO: paging",
		"Not sure that v1.2 is right":                           "Not sure that v1.2 is right",
	} {
		if got := Doubts(summary); got != want {
			t.Errorf("%q: got %q, want %q", summary, got, want)
		}
	}
}
