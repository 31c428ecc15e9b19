package planfile

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf8"
)

// FuzzRead holds that any text gives faults with a place, or tasks that can be stored in their order.
func FuzzRead(f *testing.F) {
	for _, name := range []string{"checklist.md", "tasks.md", "tasks.json", "issues.jsonl", "gh.json"} {
		data, err := os.ReadFile(filepath.Join("testdata", name))
		if err != nil {
			f.Fatal(err)
		}
		f.Add(string(data), false)
	}
	f.Add("- [ ] T001 [P] A (after T002)\n  - [ ] T002 B\n### T003 C\nT001-T002 blocks T003", true)
	f.Fuzz(func(t *testing.T, text string, sequential bool) {
		plan, err := Read("-", Options{Stdin: strings.NewReader(text), Sequential: sequential})
		if faults, ok := errors.AsType[Faults](err); ok && faults[0].Place.File != "" || errors.Is(err, ErrTeamFile) {
			return
		}
		if err != nil {
			t.Fatal(err)
		}
		keys := map[string]bool{}
		for i, task := range plan.Tasks {
			if size := utf8.RuneCountInString(task.Subject); size == 0 || size > maxSubject || keys[task.Key] ||
				!utf8.ValidString(task.Subject+task.Description+plan.Brief) {
				t.Fatalf("task %d is %+v", i, task)
			}
			keys[task.Key] = true
			for _, at := range task.After {
				if at >= i || len(task.After) > MaxAfter {
					t.Fatalf("task %d waits for %v", i, task.After)
				}
			}
		}
	})
}

// FuzzFields holds that the fields of any Backlog.md task are read with their lines.
func FuzzFields(f *testing.F) {
	f.Add("id: task-1\ntitle: >-\n  It's\n  long\ndependencies:\n  - 'a'\n  - [\"b\", c] # d")
	f.Fuzz(func(t *testing.T, text string) {
		fields, _ := readYAML(text, Place{})
		for name, field := range fields {
			if field.line < 1 || field.line > strings.Count(text, "\n")+strings.Count(text, "\r")+1 {
				t.Fatalf("%s is at line %d", name, field.line)
			}
		}
	})
}
