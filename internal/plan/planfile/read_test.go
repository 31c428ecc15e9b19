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
		if files := task.Paths.String() + strings.Join(task.Owns, ", "); files != "" {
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
		{"checklist.md", "checklist Café orders 1",
			"Add the order table in `db/orders.sql`, as described in docs/design.md = db/orders.sql, docs/design.md\n" +
				"Write the store in store/orders.go and register it in `main.go` = store/orders.go\n" +
				"Serve orders from main.go <0 1>\nUpdate README.md <2>",
			[]string{"Prices are in cents", "A failed order leaves no row", "Under: Storage\nUse the existing pool.",
				"- [ ] List them", "checklist.md:32"}},
		{"tasks.md", "spec-kit Basket 2", `T002 Configure the linter in ruff.toml
T003 Add fixtures in tests/conftest.py = tests/conftest.py
T004 [US1] Contract test for POST /basket in tests/test_basket.py <0 1> = tests/test_basket.py
T005 [US1] Create the Item model in src/item.py <2> = src/item.py
T006 [US1] Create the Basket model in src/basket.py <2>
T007 [US1] Add totals in src/totals.py <2 3> = src/totals.py
T009 [US1] Add discounts in src/basket.py (depends on T002-T003) <0 1 3 4 5>
T010 Run quickstart.md validation <6>`, []string{"a customer collects items", "Every contract has a test"}},
		{"tasks.json", "task-master testdata 3", "Schema = db/schema.sql\nList <0>\nCreate <0 1>\nCafé API <0 1 2>\nClient <3>",
			[]string{"Page by 50.", "Test strategy:\nCall each route.", "A shop for one street.", "it is deferred", "it waits for task 5", "--tag"}},
		{"issues.jsonl", "beads testdata 2", "Prices\nPay at the café <0> = pay/card.go\nReceipt <0>\nCheckout <0 1 2>\nAnnounce <1 2>",
			[]string{"Acceptance criteria:\nA declined card keeps the basket."}},
		{"gh.json", "github gh 2", "Index\nSearch <0>\nCafé menu <0> = web/menu.tsx\nRelease <1 2>", []string{"GitHub issue #8"}},
		{"backlog", "backlog Shop 1", "Menu: the café's list = web/menu.ts\nForm <0>\nTake orders <0 1>",
			[]string{"Acceptance Criteria\n- [ ] #1 Sold-out items are grey"}},
	} {
		plan := mustRead(t, filepath.Join("testdata", c.file), Options{})
		if got := fmt.Sprint(plan.Format, " ", plan.Name, " ", plan.Finished); got != c.heading || sketch(plan) != c.tasks {
			t.Errorf("%s gave %s:\n%s\nwant %s:\n%s", c.file, got, sketch(plan), c.heading, c.tasks)
		}
		text := plan.Brief + strings.Join(plan.Notes, "\n") + fmt.Sprint(plan.LeftOut)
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

func TestAPathIsTakenOnlyWhereItIsWrittenInFull(t *testing.T) {
	files := []string{"README.md", "db/store.go", "web/package.json", "web/src/a.ts", "web/test/a.ts", "test/a.ts"}
	for _, c := range []struct{ plan, item, want string }{
		{"PLAN.md", "Login page in ui/login.tsx, and `app/[id]/(shop)/page.tsx:12`", "ui/login.tsx, app/[id]/(shop)/page.tsx"},
		{"PLAN.md", "Fix store.go and README.md", "README.md"},
		{"PLAN.md", "Add **pkg/__init__.py**, see [the notes](docs/a.md#top)", "pkg/__init__.py, docs/a.md"},
		{"PLAN.md", "It fails on `docs/note 2 - Draft.md` and in `go test a/b.go`", ""},
		{"PLAN.md", "Upgrade Node.js/React.js via https://example.com/x.js or example.com/y.js", ""},
		{"PLAN.md", "Fix ../a.go, /etc/a.conf, a/../b.go and .git/a.sh", ""},
		{"PLAN.md", "Add a/b.go\n  File ownership: api/, but never api/gen.go", "api/, !api/gen.go"},
		{"web/PLAN.md", "Edit src/a.ts, src/new.ts and db/store.go", "web/src/a.ts, web/src/new.ts, db/store.go"},
		{"web/PLAN.md", "Edit test/a.ts, lib/new.ts and README.md", ""},
	} {
		task := mustRead(t, written(t, "- [ ] "+c.item), Options{Files: files, Path: c.plan}).Tasks[0]
		if got := task.Paths.String() + strings.Join(task.Owns, ", "); got != c.want {
			t.Errorf("%q gave %q, want %q", c.item, got, c.want)
		}
	}
}

func TestAnExportMeansWhatItsToolMeans(t *testing.T) {
	bead := func(id, status, more string) string {
		return fmt.Sprintf(`{"id":%q,"title":%[1]q,"status":%q%s}`+"\n", id, status, more)
	}
	blockedBy := func(id string) string { return `,"dependencies":[{"depends_on_id":"` + id + `","type":"blocks"}]` }
	for _, c := range []struct{ text, tasks, leftOut string }{
		{`{"tasks": [{"id": "1", "title": "A", "dependencies": [2]}, {"id": 2, "title": "B"}]}`, "B\nA <0>", ""},
		{`{"tasks": [{"id": 1.0, "title": "A"}, {"id": 2, "title": "B", "dependencies": [1.0]}]}`, "A\nB <0>", ""},
		{`{"tasks": [{"id":1,"title":"A","status":"review"},{"id":2,"title":"B","dependencies":[1]},{"id":3,"title":"C","status":"in-progress"}]}`,
			"C", "A, B"},
		{`[{"title": "A"}, {"title": "B"}]`, "A\nB", ""},
		{`[{"number": 2, "title": "B", "body": "### Blocked by\n\n- #1"}, {"number": 1, "title": "A"}]`, "A\nB <0>", ""},
		{`[{"number": 2, "title": "B", "parent": {"number": 1}, "body": "after #1"}, {"number": 1, "title":"A"}]`, "A\nB", ""},
		{`[{"number":9,"title":"A","body":"Depends on #7"},{"number":10,"title":"B","body":"Blocked by #9"}]`, "", "A, B"},
		{"[]", "", ""},
		{bead("a", "open", blockedBy("")), "a", ""},
		{bead("a-1", "in_progress", "") + bead("a-1.1", "open", "") + bead("a-1.2", "open", blockedBy("a-1.1")),
			"a-1.1\na-1.2 <0>\na-1 <0 1>", ""},
		{bead("a-1", "open", "") + bead("a-1.1", "hooked", "") + bead("a-1.2", "open", ""), "a-1.2", "a-1, a-1.1"},
		{bead("a", "blocked", "") + bead("b", "in_progress", "") + bead("c", "in_qa", "") + bead("d", "open", blockedBy("b")), "", "a, b, c, d"},
	} {
		plan := mustRead(t, written(t, c.text), Options{})
		if sketch(plan) != c.tasks || leftOut(plan) != c.leftOut {
			t.Errorf("%.200s gave:\n%s\nand left out %q; want:\n%s\nand %q", c.text, sketch(plan), leftOut(plan), c.tasks, c.leftOut)
		}
	}
	if got := sketch(mustRead(t, "testdata/tasks.json", Options{Tag: "later"})); got != "Search" {
		t.Errorf("by tag: %s", got)
	}
}

func TestABeadsFolderWithoutAnExportNamesTheCommand(t *testing.T) {
	folder := filepath.Join(t.TempDir(), ".beads")
	if err := os.Mkdir(folder, 0o700); err != nil {
		t.Fatal(err)
	}
	if _, err := Read(folder, Options{}); err == nil || !strings.Contains(err.Error(), "bd export") {
		t.Errorf("got %v", err)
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
		`[{"number": 1}]`:                                                                                  "--json number,title",
		"Some thoughts.\n- and a list":                                                                     ": it has no tasks that are certain",
		"- [ ] A\n- [ ] caf\xe9":                                                                           ":2: this is not UTF-8",
		`{"tasks": [{"id": 1, "title": "A", "dependsOn": [2]}]}`:                                           "no known format",
		`{"title": "PRD", "stories": []}`:                                                                  "no known format",
		strings.Repeat("a\n", maxTextLines+2):                                                              "over the limit",
		" \n":                                                                                              "it is empty",
	} {
		if _, err := Read(written(t, text), Options{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.200q gave %v, want %q", text, err, want)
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
	if sketch(plan) != "Dragged to the top\nWritten by hand\nNext <1>" || len(plan.Notes) != 1 ||
		!strings.Contains(plan.Notes[0], "thoughts.md: passed over") {
		t.Errorf("got:\n%s\n%q", sketch(plan), plan.Notes)
	}
}
