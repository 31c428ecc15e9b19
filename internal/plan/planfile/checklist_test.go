package planfile

import (
	"errors"
	"strings"
	"testing"
)

func leftOut(plan *Plan) string {
	var subjects []string
	for _, o := range plan.LeftOut {
		subjects = append(subjects, o.Subject)
	}
	return strings.Join(subjects, ", ")
}

// markdownOf spells a short plan on one line: "|" ends a line, and "'" is a backtick.
func markdownOf(short string) string {
	return strings.NewReplacer("|", "\n", "'", "`", "¦", "|").Replace(short)
}

func TestTheRulesReadWhatIsCertain(t *testing.T) {
	for _, c := range []struct{ name, text, tasks, leftOut string }{
		{"boxes as typed", "* [ ] A|+ [] B|[ ] C|-[ ] D|- [X] E|- [ ] ~~F~~|• [ ] G|☐ H||[x](link)", "A|B|C|D|G|H", ""},
		{"headings run in order", "One|===|- [ ] A||Two|---|- [ ] B|**Phase 3**|- [ ] C", "A|B <0>|C <1>", ""},
		{"a finished heading passes the order on", "# a|- [ ] A|# b|- [x] B|# c|# d|- [ ] C", "A|C <0>", ""},
		{"boxes under a plain item", "- Backend|\t- [ ] A|\t- [ ] B", "A|B", ""},
		{"boxes under numbered items", "1. Backend|   - [ ] A|2. Pages|   - [ ] B", "A|B <0>", ""},
		{"a list straight after a tag", "<details>|- [ ] A|- [ ] B|</details>", "A|B", ""},
		{"front matter and comments", "---|title: x|---|<!--|- [ ] No|-->|- [ ] A <!-- id: 1 -->", "A", ""},
		{"a fence on an item's line", "- [ ] A|  - '''|    - [ ] No|    '''|- [ ] B", "A|B", ""},

		{"numbered items", "- [ ] 1. A|- [ ] 2. B|## More|1. [ ] C|2. [ ] D", "1. A|2. B <0>|C <1>|D <2>", ""},
		{"steps stay in their item", "- [ ] A|  - [ ] a|- [ ] B", "A|B <0>", ""},
		{"steps indented too little", "1. [ ] A|  - [ ] a|  - [ ] b|2. [ ] B", "A|B <0>", ""},
		{"criteria are no steps", "- [ ] A|  - Done when:|    - [ ] a|- [ ] B", "A|B", ""},
		{"dotted numbers nest", "- [ ] 1. A|- [ ] 1.1 a|- [ ] 1.2 b||- [ ] 2. B (depends on 1.2)", "1. A|2. B (depends on 1.2) <0>", ""},
		{"1.1 is a step of 1.0", "- [ ] 1.0 A|- [ ] 1.1 a|- [ ] 1.10 b|- [ ] 2.0 B", "1.0 A|2.0 B <0>", ""},
		{"advice is no work", "## Now|- [ ] A|## Conventions|- Add a test for each change", "A", ""},
		{"a table sums up", "- [ ] A||¦ Task ¦ Status ¦|¦-¦-¦|¦ A ¦ todo ¦|¦ B ¦ done ¦", "A", ""},
		{"an optional phase is put off", "## Phase 1|- [ ] A|## Phase 2 (optional, future)|- [ ] B", "A", "Phase 2 (optional, future)"},
		{"a ticked item with an open step", "- [x] A|  - [ ] a|- [x] B|  - [ ]* b", "A", ""},
		{"an item is named by its words", "- [ ] Use it (depends on \"Add the API\")|- [ ] Add the API|- [ ] C (after lunch)",
			"Add the API|Use it (depends on \"Add the API\") <0>|C (after lunch)", ""},
		{"a later item is named", "- [ ] 1. A (after 2)|- [ ] 2. Retry after 1 second", "2. Retry after 1 second|1. A (after 2) <0>", ""},

		{"task headings", "## Task 1: A|- [ ] test|- [ ] code|## Task 2: B|- [x] test|## **Task 3**: C", "Task 1: A|Task 3: C <0>", ""},
		{"step headings and checks", "# P|## Context|x|## Step 1: A|## Step 2: B|## Verification|- [ ] a",
			"Step 1: A|Step 2: B <0>", `1 check under "Verification"`},
		{"stories", "### US-001: A|**Acceptance Criteria:**|- [ ] a|### US-002: B|- [ ] a", "US-001: A|US-002: B <0>", ""},
		{"dotted headings", "## Task 1: A|## Task 1.1: a|## Task 2: B", "Task 1: A|Task 2: B <0>", ""},
		{"phases with and without lists", "## Phase 1|- [ ] A|- [ ] B|## Phase 2: C|Do it.|## Phase 3: D ✅", "A|B|Phase 2: C <0 1>", ""},
		{"a phase whose boxes only check it", "## Phase 1: A|### Tasks|1. Do it|### Tests|- [ ] It works", "Phase 1: A", ""},
		{"a stated status", "## Stage 1: A|**Status**: Complete|## Stage 2: B|**Status**: In Progress", "Stage 2: B", ""},
		{"a blocked task holds up the next", "## Task 1: A|Status: blocked|## Task 2: B", "", "Task 1: A, Task 2: B"},
		{"numbered headings", "# P|## Changes|### 1. A|### 2. B|## Risks|### 1. None", "1. A|2. B <0>", ""},
		{"chapters are no tasks", "# P|## 1. Overview|x|## 2. Parts|x|## 3. Plan|### Phase 1: A", "Phase 1: A", ""},
		{"a box repeats a heading", "## Progress|- [x] Milestone 1: A|- [ ] Milestone 2|## Work|### Milestone 1: A|### Milestone 2: B",
			"Milestone 2: B", ""},
		{"a box repeats a plain heading", "- [ ] Add it|- [ ] Use it|## Add it|x|## Use it|y", "Add it|Use it <0>", ""},
		{"a remark names a later one", "## Task 1: A|This goes after Task 2 lands.|## Task 2: B", "Task 1: A|Task 2: B <0>", ""},
		{"a heading names a later one", "## Task 1: A|Depends on: Task 2|## Task 2: B", "Task 2: B|Task 1: A <0>", ""},

		{"not for now", "## Now|- [ ] A|## 🔮 Future work|- [ ] B|## Out of scope for v1|- [ ] C|## Next|- [ ] D", "A|D <0>", "B, C"},
		{"a label puts off", "- [ ] A||**Open questions:**||- [ ] B||- [ ] C", "A", "B, C"},
		{"a phase is put off", "## Phase 1: A|## Phase 2: B (deferred)|## Phase 3: C", "Phase 1: A|Phase 3: C <0>", "Phase 2: B (deferred)"},
		{"an item is put off", "- [ ] A (deferred)|- [-] B|- [ ]* C|- [ ] D", "D", "A (deferred), B, C"},
		{"Kiro's begun task", "- [-] 1. A|  - _Requirements: 1.1_", "1. A", ""},
		{"checks between tasks", "- [ ] A||Done when:|- [ ] it works||- [ ] B", "A|B", `1 check under "Done when"`},

		{"IDs", "- [ ] T001 A (depends on T003)|- [ ] T002 B|- [ ] T003 C|- [ ] T004 D",
			"T002 B|T003 C <0>|T001 A (depends on T003) <1>|T004 D <1 2>", ""},
		{"IDs as headings", "### T001 A|- [ ] works|### T002 [P]: B|### T003 [P] C|### T004 [X] D", "T001 A|T002 B <0>|T003 C <0>", ""},
		{"IDs without boxes", "- T001 [P] A|- T002 [P] B|- T003 C|## Order|- T001 and T002 first", "T001 A|T002 B|T003 C <0 1>", ""},
		{"IDs and others", "- [ ] T001-MIN A|- [ ] By hand|- [ ] SKIP: T002|- [ ] T003 B|## Review|- [ ] C",
			"T001 A|By hand <0>|T003 B <1>", `1 check under "Review"`},
		{"tests for a story", "## Phase 3: Tea|### Tests for User Story 1|- [ ] T001 [P] a|### Code|- [ ] T002 b|- [ ] T003 c|## Phase 4|- [ ] T004 d",
			"T001–T003 Tea|T004 d <0>", ""},
		{"a phase of failing tests", "## Phase 2: Tests First (TDD)|- [x] T001 a|## Phase 3: Core|- [ ] T002 b|- [ ] T003 c",
			"T001–T003 Core", ""},
		{"a failing test in a list", "- [ ] Write a failing test|- [ ] Fix it|## Then|- [ ] Fix the failing tests|- [ ] Z",
			"Write a failing test, and what makes that pass|Fix the failing tests <0>|Z <0>", ""},
	} {
		plan, err := Read(written(t, markdownOf(c.text)), Options{})
		if err != nil {
			t.Errorf("%s: %v", c.name, err)
		} else if got := sketch(plan); got != markdownOf(c.tasks) || leftOut(plan) != c.leftOut {
			t.Errorf("%s gave:\n%s\nand left out %q", c.name, got, leftOut(plan))
		}
	}
}

func TestTheRulesRefuseWhatIsInDoubt(t *testing.T) {
	for text, want := range map[string]string{
		"## Acceptance criteria|- [ ] A":                          ": it has no tasks that are certain",
		"# D|## 1. Background|x|## 2. The cache|y":                ": it has no tasks that are certain",
		"## Step 1: A|## Also|- [ ] B":                            ":3: the tasks seem to be headings",
		"## Phase 1: A|x|## Next steps|- [ ] B":                   ":4: the tasks seem to be headings",
		"# D|## Design|x|## Rollout|- [ ] Announce it":            ":5: the only checkboxes are under",
		"## Steps|1. Do it|## Before we start|- [ ] Ask":          ":2: the list under",
		"## Step 1: A|## Update the docs|x":                       ":2: \"Update the docs\" seems to be work",
		"## Parts|### 1. Cache|x|## Order|- [ ] Add it":           ":2: \"1. Cache\" may be a task",
		"## Work|### Phase 1: A|## Getting started|### Step 1: B": ":4: \"Step 1: B\" is of another series",
		"## API|- [ ] A|## Pages|- Add the form|- Fix the menu":   ":3: the text under \"Pages\"",
		"- [ ] A||¦ Task ¦ Status ¦|¦-¦-¦|¦ B ¦ todo ¦":           ":3: this table seems to list work",
		"## Step 1: A|## Documentation|Update the README.":        ":2: the text under",
		"- [ ] A|## Icebox|- [ ] B":                               ":3: \"Icebox\" may mean",
		"- [ ] A|- B|- [ ] C":                                     ":2: this item has no checkbox",
		"- [ ] A|## Deferred loading|- [ ] B":                     ":3: \"Deferred loading\" may mean",
		"- [ ] A|- [!] B":                                         ":2: tools differ on what [!] means",
		"- [ ] A||'''|code|- [ ] B":                               ":5: this is inside a code block",
		"- [ ] A|  '''go|code|  '''|- [ ] B":                      ":5: this is inside a code block",
		"- [ ] A||<!-- x|- [ ] B":                                 ":4: this is inside a code block or a comment",
		"- [ ] A|## B|    - [ ] C":                                ":3: this checkbox is no item",
		"- [ ] A|## B|¦ C ¦ [ ] ¦":                                ":3: this checkbox is in a table",
		"## Step 1: A|##Step 2: B":                                ":2: this is no heading",
		"- [ ] T001 A|## Bugs|- [ ] B":                            ":3: this checkbox has no ID",
		"---|todos:|  - id: a|---|- [ ] A":                        ":1: its front matter lists work",
		"## Phase 1|- [ ] T001 A|## Phase 2|Write the importer.":  ":3: \"Phase 2\" seems to be work",
	} {
		_, err := Read(written(t, markdownOf(text)), Options{})
		faults, _ := errors.AsType[Faults](err)
		if len(faults) == 0 || !faults[0].InDoubt || !strings.Contains(faults.Error(), want) {
			t.Errorf("%q gave %v, want %q", text, err, want)
		}
	}
}

func TestATaskCarriesItsOwnText(t *testing.T) {
	text := "# Shop|In cents.|## Progress|- [ ] Step 1|  Soon.|## Work|Mind 'a_b_c'.|### Step 1: A|Edit __init__.py.|- [ ] It works"
	plan := mustRead(t, written(t, markdownOf(text)), Options{Path: "docs/PLAN.md"})
	for _, want := range []string{"Edit __init__.py.\n- [ ] It works", "Soon.", "Under: Work\nMind `a_b_c`."} {
		if !strings.Contains(plan.Tasks[0].Description, want) {
			t.Errorf("it lacks %q:\n%s", want, plan.Tasks[0].Description)
		}
	}
	if plan.Purpose != "In cents." {
		t.Errorf("the purpose is %q", plan.Purpose)
	}
	if !strings.Contains(plan.Brief, "docs/PLAN.md") || !strings.Contains(plan.Brief, "In cents.") ||
		strings.Contains(plan.Brief, "It works") {
		t.Errorf("the brief is:\n%s", plan.Brief)
	}
}

func TestSequentialPutsAllInOneLine(t *testing.T) {
	if got := sketch(mustRead(t, written(t, "- [ ] A\n- [ ] B\n# H\n- [ ] D"), Options{Sequential: true})); got != "A\nB <0>\nD <1>" {
		t.Errorf("got %s", got)
	}
}
