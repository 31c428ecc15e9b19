package echoback

import (
	"strings"
	"testing"

	"teamctl/internal/testing/hints"
)

func TestEveryHintIsAStepThatAWorkerCanTake(t *testing.T) {
	for _, c := range hints.Below(t, "../../team", "../../fail") {
		step := asAction(c.Part)
		if strings.HasSuffix(step, "relay this to the lead)") || strings.HasPrefix(step, "no action") {
			continue
		}
		if _, err := Parse(step); err != nil {
			t.Errorf("%s: %s becomes %s: %v", c.Where, c.Text, step, err)
		}
	}
}
