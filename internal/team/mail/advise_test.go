package mail

import (
	"strings"
	"testing"

	"teamctl/internal/fail"
)

func TestOnlyACriticalMatterForEveryoneIsBroadcast(t *testing.T) {
	for _, intent := range []Intent{IntentUpdate, IntentQuestion, IntentIntegration, IntentBlocker, IntentSharedChange, IntentShutdown} {
		for _, audience := range [][]string{{"bob"}, {"bob", "carol"}, {"all"}} {
			for _, urgency := range []Urgency{Normal, Urgent} {
				want, command := TypeDirect, "teamctl send "
				if intent == IntentShutdown {
					want, command = TypeShutdown, "teamctl shutdown request "
				} else if audience[0] == "all" && urgency == Urgent && (intent == IntentBlocker || intent == IntentSharedChange) {
					want, command = TypeBroadcast, "teamctl broadcast --because "+string(intent)
				}
				got, err := Advise(Situation{intent, audience, urgency})
				if err != nil || got.Type != want || !strings.HasPrefix(got.Command, command) || got.Reason == "" {
					t.Errorf("%s, %s, %s: %+v, %v", intent, audience, urgency, got, err)
				}
			}
		}
	}
	if _, err := Advise(Situation{Intent: "gossip"}); !fail.BadSituation.Is(err) {
		t.Errorf("an unknown intent gave %v", err)
	}
}
