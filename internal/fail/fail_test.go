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
	now, seen := map[string]bool{}, map[Code]bool{}
	for _, c := range Causes() {
		if seen[c.Code] || c.Meaning == "" {
			t.Errorf("%s stands twice, or has no meaning", c.Code)
		}
		seen[c.Code] = true
		now[fmt.Sprintf("%s %d", c.Code, c.Class)] = true
	}
	for pair := range strings.Lines(string(released)) {
		pair = strings.TrimSpace(pair)
		if !now[pair] {
			t.Errorf("the released code and exit status %q are gone", pair)
		}
	}
}
