package planfile

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// sketch writes each task as "subject <after> files".
func sketch(plan *Plan) string {
	var lines []string
	for _, task := range plan.Tasks {
		line := task.Subject
		if len(task.After) > 0 {
			line += " <" + strings.Trim(fmt.Sprint(task.After), "[]") + ">"
		}
		if files := task.Writes.String() + strings.Join(task.Owns, ", "); files != "" {
			line += " = " + files
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "\n")
}

func written(t testing.TB, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "plan")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func mustRead(t testing.TB, path string, opts Options) *Plan {
	t.Helper()
	plan, err := Read(path, opts)
	if err != nil {
		t.Fatal(err)
	}
	return plan
}

func TestEachFormatKeepsItsOrderAndItsText(t *testing.T) {
	for _, c := range []struct {
		file, heading, tasks string
		carried              []string // in the descriptions, the brief or the notes
	}{
		{"checklist.md", "checklist Café orders 1", "Add the order table in `db/orders.sql`, as described in docs/design.md = db/orders.sql\n" +
			"Write the store in store/orders.go and register it in `main.go` = store/orders.go\n" +
			"List them <0 1>\nCreate one <0 1>\nServe orders from main.go <0 1 2 3>\nUpdate README.md <0 1> = README.md",
			[]string{"Prices are in cents", "A failed order leaves no row", "Under: Storage\nUse the existing pool.", "Part of: Serve orders", "checklist.md:32: taken as part of the brief"}},
		{"tasks.md", "spec-kit Basket 2", `T002 Configure the linter in ruff.toml = ruff.toml
T003 Add fixtures in tests/conftest.py = tests/conftest.py
T004 [US1] Contract test for POST /basket in tests/test_basket.py <0 1> = tests/test_basket.py
T005 [US1] Create the Item model in src/item.py <2> = src/item.py
T006 [US1] Create the Basket model in src/basket.py <2>
T007 [US1] Add totals in src/totals.py <2 3> = src/totals.py
T009 [US1] Add discounts in src/basket.py (depends on T002-T003) <0 1 3 4 5>
T010 Run quickstart.md validation <6>`, []string{"a customer collects items", "Every contract has a test"}},
		{"tasks.json", "task-master testdata 3", "Schema = db/schema.sql\nList <0>\nCreate <0 1>\nCafé API <0 1 2>\nClient <3>",
			[]string{"Page by 50.", "Test strategy:\nCall each route.", "A shop for one street.", "task 5 (deferred), task 6 (it waits for task 5)", "--tag"}},
		{"issues.jsonl", "beads testdata 2", "Prices\nPay at the café <0> = pay/card.go\nReceipt <0>\nCheckout <0 1 2>\nAnnounce <1 2>",
			[]string{"Acceptance criteria:\nA declined card keeps the basket."}},
		{"gh.json", "github gh 1", "Index\nSearch <0>\nCafé menu <0> = web/menu.tsx\nRelease <1 2>", []string{"GitHub issue #8", "not in the list: #2"}},
		{"backlog", "backlog Shop 1", "Menu: the café's list = web/menu.ts\nForm <0>\nTake orders <0 1>", []string{"Acceptance Criteria\n- [ ] #1 Sold-out items are grey"}},
	} {
		plan := mustRead(t, filepath.Join("testdata", c.file), Options{})
		if got := fmt.Sprint(plan.Format, " ", plan.Name, " ", plan.Finished); got != c.heading || sketch(plan) != c.tasks {
			t.Errorf("%s gave %s:\n%s\nwant %s:\n%s", c.file, got, sketch(plan), c.heading, c.tasks)
		}
		text := plan.Brief + strings.Join(plan.Notes, "\n")
		for _, task := range plan.Tasks {
			text += task.Description
		}
		for _, want := range c.carried {
			if !strings.Contains(text, want) {
				t.Errorf("%s lost %q:\n%s", c.file, want, text)
			}
		}
		if data, err := os.ReadFile(filepath.Join("testdata", c.file)); err == nil {
			windows := mustRead(t, written(t, "\ufeff"+strings.ReplaceAll(string(data), "\n", "\r\n")), Options{})
			if sketch(windows) != c.tasks || windows.Brief != plan.Brief {
				t.Errorf("%s as Windows saves it gave:\n%s", c.file, sketch(windows))
			}
		}
	}
}

func TestWaysToWriteAPlan(t *testing.T) {
	for text, want := range map[string]string{
		"* [ ] A\n+ [] B\n[ ] C\n-[ ] D\n- [X] E\n- [ ] ~~F~~\n- [x](link)":                                      "A\nB\nC\nD",
		"One\n===\n- [ ] A\n\nTwo\n---\n- [ ] B\n\n**Phase 3**\n- [ ] C":                                         "A\nB <0>\nC <1>",
		"# 1\n- [ ] A\n# 2\n- [x] B\n# 3\n# 4\n- [ ] C":                                                          "A\nC <0>",
		"- Backend\n\t- [ ] A\n\t- [ ] B":                                                                        "A\nB",
		"- [x] A\n  - [ ] B":                                                                                     "B",
		"## Acceptance criteria\n- [ ] A":                                                                        "A",
		"- [ ] 1. A (after 2)\n- [ ] 2. Retry after 1 second":                                                    "2. Retry after 1 second\n1. A (after 2) <0>",
		"- [ ] T001 A (depends on T003)\n- [ ] T002 B\n- [ ] T003 C\n- [ ] T004 D":                               "T002 B\nT003 C <0>\nT001 A (depends on T003) <1>\nT004 D <1 2>",
		"### T001 A\n**File**: `a.go`\n- [ ] works\n### T002 [P]: B\n### T003 [P] C\n### T004 [X] D":             "T001 A = a.go\nT002 B <0>\nT003 C <0>",
		"## Task 1: A\n- [ ] Step 1: test\n- [ ] Step 2: code\n## Task 2: B\n- [x] Step 1: test\n## Task 3: C":   "Task 1: A\nTask 3: C <0>",
		`{"tasks": [{"id": "1", "title": "A", "dependencies": [2]}, {"id": 2, "title": "B"}]}`:                   "B\nA <0>",
		`[{"title": "A"}, {"title": "B"}]`:                                                                       "A\nB",
		`[{"number": 2, "title": "B", "body": "### Blocked by\n\n- #1"}, {"number": 1, "title": "A"}]`:           "A\nB <0>",
		`[{"number": 2, "title": "B", "parent": {"number": 1}, "body": "after #1"}, {"number": 1, "title":"A"}]`: "A\nB",
		"- T001 [P] A\n- T002 [P] B\n- T003 C\n## Order\n- T001 and T002 first":                                  "T001 A\nT002 B\nT003 C <0 1>",
		"- [ ] T001-MIN A\n- [ ] Added by hand\n- [ ] SKIP: T002\n- [ ] T003 B\n\nCheck:\n- [ ] C":               "T001 A\nAdded by hand <0>\nT003 B <1>",
		"### T2-001: A\nDepends on: T2-002\n- [ ] works\n### T2-002: B":                                          "T2-002 B\nT2-001 A <0>",
		"### Task 1.1: A\n**Acceptance Criteria**:\n- [ ] a\n- [ ] b\n### TASK-2: B":                             "Task 1.1: A\nTASK-2: B <0>",
		"- [ ] A\n\nDone when:\n- [ ] it works\n\n- [ ] B":                                                       "A\nB",
		`{"id": "a", "title": "A", "dependencies": [{"depends_on_id": "", "type": "blocks"}]}`:                   "A",
		`{"tasks": [{"id": 1.0, "title": "A"}, {"id": 2, "title": "B", "dependencies": [1.0]}]}`:                 "A\nB <0>",
		"[]": "",
	} {
		if got := sketch(mustRead(t, written(t, text), Options{})); got != want {
			t.Errorf("%q gave:\n%s\nwant:\n%s", text, got, want)
		}
	}
	if got := sketch(mustRead(t, written(t, "- [ ] A\n- [ ] B\n  - [ ] C\n# H\n- [ ] D"), Options{Sequential: true})); got != "A\nC <0>\nB <1>\nD <2>" {
		t.Errorf("in sequence: %s", got)
	}
	if got := sketch(mustRead(t, "testdata/tasks.json", Options{Tag: "later"})); got != "Search" {
		t.Errorf("by tag: %s", got)
	}
}

func TestATaskGetsOnlyTheFilesThatItWrites(t *testing.T) {
	for item, want := range map[string]string{
		"Login page in web/login.tsx":                                         "web/login.tsx",
		"Create `a.go`, `b.go` and app/[id]/(shop)/page.tsx:12":               "a.go, b.go, app/[id]/(shop)/page.tsx",
		"Fix store.go and the Makefile":                                       "db/store.go, Makefile",
		"Fix util.go":                                                         "",
		"Implement a.go per docs/spec.md, following lib/x.go":                 "a.go",
		"Implement the API in docs/api.md":                                    "",
		"Add login (docs/design.md)":                                          "",
		"Add a.go (see docs/design.md) and b.go":                              "a.go, b.go",
		"Document the flags in docs/cli.md":                                   "docs/cli.md",
		"Read docs/a.md and write b.go":                                       "b.go",
		"Create A.swift with two cases in Tests/Commands/":                    "Tests/Commands/A.swift",
		"Write a.mjs, the equivalent of b.ts":                                 "a.mjs",
		"建立元件於web/Bar.vue（顯示進度）":                                              "web/Bar.vue",
		"根据docs/设计.md，更新 docs/用法.md":                                          "docs/用法.md",
		"bin/start.sh에서 권한 확인":                                                "bin/start.sh",
		"Add /db/a.sql and /Users/ann/shop/db/b.sql":                          "db/a.sql, db/b.sql",
		"Move the helpers from a.go to b.go":                                  "a.go, b.go",
		"Add the fields from a.json to b.ts":                                  "b.ts",
		"Add tests for a.py in test_a.py":                                     "test_a.py",
		"Handle not found errors in a.go, not in b.go":                        "a.go",
		"`docs/use.md`: explain the flags":                                    "docs/use.md",
		"Review a.go":                                                         "",
		"Add a.go; do not touch b.go":                                         "a.go",
		"Upgrade Node.js to v20.1, e.g. via https://example.com/x.js":         "",
		"Add user.name and read/write tests in tests/":                        "",
		"Fix ../a.go, /etc/a.conf and .git/a.sh":                              "",
		"Parser\n  **Files:**\n  - Modify: `p.go:3-9`\n  - Test: `p_test.go`": "p.go, p_test.go",
		"Add a.go\n  File ownership: api/, but never api/gen.go":              "api/, !api/gen.go",
	} {
		task := mustRead(t, written(t, "- [ ] "+item), Options{Files: []string{"Makefile", "a/util.go", "b/util.go", "db/store.go"}}).Tasks[0]
		if got := task.Writes.String() + strings.Join(task.Owns, ", "); got != want {
			t.Errorf("%q gave %q, want %q", item, got, want)
		}
	}
}

func TestFaultsNameTheirPlace(t *testing.T) {
	for text, want := range map[string]string{
		"- [ ] T001 A\n- [ ] T002 B (depends on T009)":                                                     `:2: T002 depends on "T009", which is not`,
		"\n- [ ] T001 A (depends on T002)\n- [ ] T002 B (depends on T001)":                                 ":2: these tasks would wait for each other, in a cycle: T001 → T002 → T001",
		"{\"tasks\": [\n{\"id\": 1, \"title\": \"A\",\n\"dependencies\": [\n7]}]}":                         `:4: task 1 depends on "7"`,
		"{\"tasks\": [\n{\"id\": 1, \"title\": \"A\", \"dependencies\": [1]}]}":                            ":2: these tasks would wait",
		"{\"tasks\": [\n{\"id\": 1}]}":                                                                     ":2: this task has no title",
		"{\"id\":\"a\",\"title\":\"A\"}\n{\"id\":\"b\",\"title\":\"B\",\"dependencies\":[{\"id\":\"z\"}]}": `:2: b depends on "z"`,
		"{\"id\":\"a\",\"title\":\"A\"}\n<<<<<<< HEAD\n":                                                   ":2: this is not valid JSON",
		"{\"tasks\": [\n{\"id\": 1":                                                                        ":2: this is not valid JSON",
		`{"name": "app"}`:                                                                                  ":1: this JSON is in no known format",
		`[{"number": 1}]`:                                                                                  "gh issue list --json number,title",
		"Some thoughts.\n- and a list":                                                                     ":1: it has no tasks in a known format",
		"- [ ] A\n- [ ] caf\xe9":                                                                           ":2: this is not UTF-8",
		" \n":                                                                                              "it is empty",
	} {
		if _, err := Read(written(t, text), Options{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %v, want %q", text, err, want)
		}
	}
}

func TestALongItemIsKeptWhole(t *testing.T) {
	item := strings.Repeat("très long ", 60) + "end"
	task := mustRead(t, written(t, "- [ ] "+item), Options{}).Tasks[0]
	if len([]rune(task.Subject)) > maxSubject || !strings.HasSuffix(task.Subject, "…") || task.Description != item {
		t.Errorf("got %q and %q", task.Subject, task.Description)
	}
}

func phases(sizes ...int) string {
	var b strings.Builder
	for phase, size := range sizes {
		fmt.Fprintf(&b, "## Phase %d\n", phase)
		for i := range size {
			fmt.Fprintf(&b, "- [ ] Add p%d/f%d.go\n", phase, i)
		}
	}
	return b.String()
}

func TestBigPhasesKeepTheirOrderWithinTheLimit(t *testing.T) {
	sizes := []int{MaxAfter, MaxAfter + 1, 700, 450, 1}
	tasks := mustRead(t, written(t, phases(sizes...)), Options{}).Tasks
	before := make([][]bool, len(tasks)) // all that each task waits for, however indirectly
	start := 0
	for _, size := range sizes {
		free := 0
		for i := start; i < start+size; i++ {
			before[i] = make([]bool, len(tasks))
			for _, at := range tasks[i].After {
				for j, waits := range before[at][:at] {
					before[i][j] = before[i][j] || waits
				}
				before[i][at] = true
			}
			if len(tasks[i].After) > MaxAfter || slices.Contains(before[i][:start], false) {
				t.Fatalf("task %d waits for %d others, or not for all of the earlier phases", i, len(tasks[i].After))
			}
			if !slices.Contains(before[i][start:], true) {
				free++
			}
		}
		if free < size-size/MaxAfter {
			t.Errorf("only %d of a phase of %d run side by side", free, size)
		}
		start += size
	}
}

func TestBacklogFilesWrittenByHand(t *testing.T) {
	folder := t.TempDir()
	for name, text := range map[string]string{
		"task-1 - Old.md":   "# Task: Old\n\n**Status:** Done\n",
		"task-2 - Bare.md":  "# Task 2: Written by hand\n\n## Status\n\nTo Do\n",
		"task-3 - Next.md":  "---\nid: task-3\ntitle: Next\ndependencies: [task-1, task-2]\n---\n",
		"task-4 - Moved.md": "---\nid: task-4\ntitle: Dragged to the top\nordinal: 500\n---\n",
		"thoughts.md":       "# Thoughts\n",
	} {
		if err := os.WriteFile(filepath.Join(folder, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	plan := mustRead(t, folder, Options{})
	if sketch(plan) != "Dragged to the top\nWritten by hand\nNext <1>" || len(plan.Notes) != 1 || !strings.Contains(plan.Notes[0], "thoughts.md: passed over") {
		t.Errorf("got:\n%s\n%q", sketch(plan), plan.Notes)
	}
}
