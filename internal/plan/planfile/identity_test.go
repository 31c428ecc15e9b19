package planfile

import (
	"slices"
	"strings"
	"testing"
)

// newIn lists the subjects of the tasks that none of the known items stands for.
func newIn(plan *Plan, known []Known) string {
	var subjects []string
	for i, at := range plan.Recognise(known) {
		if at < 0 {
			subjects = append(subjects, plan.Tasks[i].Subject)
		}
	}
	return strings.Join(subjects, ", ")
}

func TestAnItemIsKnownByMoreThanItsTitle(t *testing.T) {
	const users, orders = "## Users\n- [ ] API\n- [ ] Test\n", "## Orders\n- [ ] Cart\n- [ ] Test\n"
	tick := func(text string) string { return strings.ReplaceAll(text, "[ ]", "[x]") }
	for name, c := range map[string]struct {
		before, now          string
		whenOpen, whenClosed string // what is new
	}{
		"unchanged":                  {users + orders, users + orders, "", ""},
		"ticked, with a new section": {users, tick(users) + orders, "Cart, Test", "Cart, Test"},
		"a new section above":        {users, orders + users, "Cart, Test", "Cart, Test"},
		"a section replaced":         {users, orders, "Cart, Test", "Cart, Test"},
		"a heading reworded":         {users, strings.Replace(users, "Users", "Accounts", 1), "", ""},
		"the plan retitled":          {"# A\n## X\n- [ ] P\n## Y\n- [ ] Q", "# B\n## X\n- [ ] P\n## Y\n- [ ] Q", "", ""},
		"an item moved":              {users, "## Users\n- [ ] API\n## Next\n- [ ] Test", "", "Test"},
		"a twin above a ticked one":  {"- [ ] Test", "- [ ] Test\n- [x] Test\n\n  In a.go", "Test", "Test"},
		"a twin ticked from before":  {"- [x] Test\n- [ ] Test", "- [x] Test\n- [ ] Test", "", ""},
		"other details":              {"- [ ] Test\n\n  For users", "- [ ] Test\n\n  For orders", "", "Test"},
		"details wrapped anew":       {"- [ ] Test\n\n  For all users", "- [ ] Test\n\n  For **all**\n  users", "", ""},
		"a list written anew":        {"- [ ] API\n- [ ] Test", "- [ ] Cart\n- [ ] Test", "Cart", "Cart, Test"},
		"renumbered":                 {"- [ ] T001 A\n- [ ] T002 B", "- [ ] T001 C\n- [ ] T002 A\n- [ ] T003 B", "T001 C", "T001 C"},
		"an ID with other words":     {"- [ ] T001 A\n- [ ] T002 B\n- [ ] T003 C", "- [ ] T001 A\n- [ ] T002 B\n- [ ] T003 D", "", "T003 D"},
		"an issue retitled":          {`[{"number":1,"title":"A"}]`, `[{"number":1,"title":"B"},{"number":2,"title":"A"}]`, "A", "A"},
	} {
		for closed, want := range map[bool]string{false: c.whenOpen, true: c.whenClosed} {
			var known []Known
			for _, task := range mustRead(t, written(t, c.before), Options{}).Tasks {
				known = append(known, Known{task.Identity, closed})
			}
			if got := newIn(mustRead(t, written(t, c.now), Options{}), known); got != want {
				t.Errorf("%s, closed %v: the new ones are %q, want %q", name, closed, got, want)
			}
		}
	}
}

func TestWhatWasStoredByItsSubjectAloneIsRecognised(t *testing.T) {
	for _, c := range []struct {
		subjects  []string
		now, want string
	}{
		{[]string{"API", "Test"}, "## Users\n- [ ] API\n- [ ] Test\n## Orders\n- [ ] Cart", "Cart"},
		{[]string{"API", "Test"}, "## Users\n- [x] API\n- [x] Test\n## Orders\n- [ ] Test", "Test"},
		{[]string{"T001 [US1] API", "1. Set up"}, "- [ ] T001 [P] [US1] API\n- [ ] T002 Cart", "T002 Cart"},
		{[]string{"a", "b"}, "## Task 1: A\n- [ ] a\n- [ ] b\n## Task 2: B\n- [ ] c", "Task 2: B"},
		{[]string{"T001 Test it", "T002 Do it"}, "## Tests first\n- [ ] T001 Test it\n## Code\n- [ ] T002 Do it", ""},
		{[]string{"Menu"}, `[{"number":1,"title":"Menu"},{"number":2,"title":"Cart"}]`, "Cart"},
	} {
		var known []Known
		for subject := range slices.Values(c.subjects) {
			known = append(known, Known{IdentityOfSubject(subject), true})
		}
		if got := newIn(mustRead(t, written(t, c.now), Options{}), known); got != c.want {
			t.Errorf("%q: the new ones are %q, want %q", c.now, got, c.want)
		}
	}
}
