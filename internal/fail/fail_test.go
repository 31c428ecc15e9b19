package fail

import (
	"fmt"
	"os"
	"strings"
	"testing"
)

func TestEveryReleasedCodeKeepsItsExitStatus(t *testing.T) {
	released, err := os.ReadFile("../../testdata/released/codes.txt")
	if err != nil || len(released) == 0 {
		t.Fatalf("no released codes: %v", err)
	}
	now := map[string]bool{}
	for _, c := range Causes() {
		pair := fmt.Sprintf("%s %d", c.Code, c.Class)
		if now[pair] || c.Meaning == "" {
			t.Errorf("%s stands twice, or has no meaning", pair)
		}
		now[pair] = true
	}
	for pair := range strings.Lines(string(released)) {
		if pair = strings.TrimSpace(pair); !now[pair] {
			t.Errorf("the released code and exit status %q are gone", pair)
		}
	}
}
