package team

import (
	"strings"
	"testing"
	"time"

	"teamctl/internal/fail"
	"teamctl/internal/words"
)

func TestPlaceholdersAreToldFromCode(t *testing.T) {
	for _, value := range []string{
		"<what stops you>", "<File:Line>", "{task-id}", "{{ name }}", "[describe it]", "TBD", "todo", "...", "???",
		"Blocked on <teammate> since noon", "See task #{task-id}.", "Fix <FILE NAME>, then `run`",
	} {
		if placeholderIn(value) == "" {
			t.Errorf("%q passed", value)
		}
	}
	for _, value := range []string{
		"list(): List<User>", "GET /users/{id}", "func Nop() {}", "Use <Button> here", "{ name, age }", "a < b and c > d",
		"Remove the TODO in main.go", "app/[id]/page.tsx", "`<div>`", "It returns `{id}` only", "none", "<a href=x>",
	} {
		if left := placeholderIn(value); left != "" {
			t.Errorf("%q was refused for %q", value, left)
		}
	}
	for _, tp := range BuiltinTemplates() {
		for _, f := range tp.Fields {
			if _, fault := f.accept("<" + f.Wanted() + ">"); !strings.Contains(fault, "placeholder") {
				t.Errorf("the placeholder that hints give for %s.%s would be sent", tp.Name, f.Key)
			}
		}
	}
}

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

func TestPlacesAsToolsPrintThem(t *testing.T) {
	for text, want := range map[string]string{
		"src/a.go:12": "src/a.go:12", "./src/a.go:12:5": "src/a.go:12", "a.go:3-9": "a.go:3-9", "a.go#L3-L9": "a.go:3-9", "my docs/a.md:1": "my docs/a.md:1",
		"a.go": "", "a.go:0": "", "a.go:9-3": "", ":12": "", "12:30": "",
	} {
		if got, ok := ParsePlace(text); ok != (want != "") || ok && got.String() != want {
			t.Errorf("ParsePlace(%q) = %v, %v", text, got, ok)
		}
	}
}

func TestSpan(t *testing.T) {
	for d, want := range map[time.Duration]string{
		700 * time.Millisecond: "700ms", 45 * time.Second: "45s", time.Minute: "1m", 10*time.Minute + 9*time.Second: "10m", time.Hour: "1h", 65 * time.Minute: "1h5m",
	} {
		if got := words.Span(d); got != want {
			t.Errorf("words.Span(%v) = %q, want %q", d, got, want)
		}
	}
}
