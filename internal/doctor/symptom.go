package doctor

import (
	"slices"
	"strings"

	"teamctl/internal/fail"
	"teamctl/internal/words"
)

// scenariosFor returns the scenarios that could explain a symptom, given as a
// scenario's name or in a few words.
func scenariosFor(symptom string) ([]Scenario, error) {
	text := strings.NewReplacer("_", "-", " ", "-", "'", "", "’", "").Replace(strings.ToLower(strings.TrimSpace(symptom)))
	if slices.Contains(Scenarios(), Scenario(text)) {
		return []Scenario{Scenario(text)}, nil
	}
	// The first row with a word that starts one of the symptom's words wins.
	for _, row := range []struct {
		words string
		fits  []Scenario
	}{
		{"broadcast spam nois", []Scenario{ExcessiveBroadcasts}},
		{"shut", []Scenario{ShutdownRejected, Unresponsive}},
		{"plan request approv", []Scenario{MissingRequestID, Unresponsive}},
		{"merg land base", []Scenario{RunKilled, SlowCheck, BrokenBase, FailedTask}},
		{"deadlock each-other circular cycle mutual", []Scenario{Deadlock}},
		{"hook guard", []Scenario{HooksDisplaced}},
		{"worktree checkout folder", []Scenario{WorktreeMissing}},
		{"tool path sandbox permission not-found send allow", []Scenario{MissingTool}},
		{"lock busy", []Scenario{StaleLock}},
		{"damage corrupt malformed", []Scenario{DamagedBus}},
		{"remote sync offline", []Scenario{RemoteTrouble}},
		{"edit owner violat", []Scenario{UnreportedEdits}},
		{"respon unrespon repl answer silen quiet idle ignor unread gone dead", []Scenario{Paused, WorktreeMissing, MissingTool, Unresponsive}},
		{"fail", []Scenario{BrokenBase, FailedTask}},
		{"file queue hold held", []Scenario{Deadlock, IdleHolder, FileWait}},
		{"stuck mov block wait progress hang hung slow", Scenarios()},
	} {
		if slices.ContainsFunc(strings.Fields(row.words), func(word string) bool { return strings.Contains("-"+text, "-"+word) }) {
			return row.fits, nil
		}
	}
	return nil, fail.UnknownSymptom.Errorf("the symptom %.60q fits no scenario", symptom).
		Hintf("name one of: %s; or run `teamctl doctor` for all of them", words.Join(Scenarios()))
}
