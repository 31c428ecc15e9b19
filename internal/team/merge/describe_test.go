package merge

import (
	"strings"
	"testing"

	"teamctl/internal/git"
)

func TestAnAccountGoesWhereTheTemplateAsksWhatChanged(t *testing.T) {
	a := account{text: "\n## Task 1: Cart\n"}
	for template, want := range map[string][2]string{
		"":                      {"", "\n\n"},
		"Thanks!\n- [ ] Tested": {"", "\n\nThanks!\n- [ ] Tested"},
		"\ufeff## Type of changes\r\n- [ ] Fix\r\n## Description\r\n<!--\r\n# Say why\r\n-->\r\n## Tests\r\n": {
			"## Type of changes\n- [ ] Fix\n## Description\n<!--\n# Say why\n-->\n\n", "\n\n## Tests\n",
		},
	} {
		before, rest, _ := strings.Cut(a.fill(template), partOpening)
		if _, after, _ := strings.Cut(rest, partClosing); before != want[0] || after != want[1] {
			t.Errorf("in %q it stands between %q and %q", template, before, after)
		}
	}
}

func TestPeoplesEditsToADescriptionStay(t *testing.T) {
	first, second := account{text: "\n## Task 1: Cart\n"}, account{text: "\n## Task 1: Cart\n\n## Task 2: Till\n"}
	edited := strings.NewReplacer("[ ]", "[x]", "Cart", "Basket").Replace(first.fill("## Summary\n## Checks\n- [ ] Tested"))
	if got := first.update(edited); got != edited {
		t.Errorf("with nothing new it became %q", got)
	}
	if got := second.update(edited); !strings.Contains(got, "[x]") || !strings.Contains(got, "Till") || strings.Contains(got, "Basket") {
		t.Errorf("with a new task it became %q", got)
	}
	if got := second.update("In my own words"); !strings.HasPrefix(got, "In my own words") || !strings.Contains(got, "Till") {
		t.Errorf("written anew it became %q", got)
	}
}

func TestARevertThatIsRevertedTakesNothingBack(t *testing.T) {
	hash := func(c string) git.Hash { return git.Hash(strings.Repeat(c, 40)) }
	revert := func(commit, of string) git.Message {
		return git.Message{Commit: hash(commit), Body: "This reverts commit " + string(hash(of)) + "."}
	}
	standing := standingCommits([]git.Message{{Commit: hash("a")}, {Commit: hash("b")}, revert("c", "a"), revert("d", "b"), revert("e", "d")})
	if standing[hash("a")] || !standing[hash("b")] {
		t.Errorf("standing: %v", standing)
	}
}
