package planned

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"teamctl/internal/plan/planfile"
)

const design = `# Export
Prices are in cents.

## Writer
Use semicolons.
- [ ] Quote __all__ commas
- [ ] Write tests

## Button
- [x] Draw it
- [ ] Wire it up

## Rollout
- [ ] Announce it

## Done
- [x] Choose a format
  CSV won.
`

func task(id string, lines Lines, after ...string) Task {
	return Task{ID: id, Title: "Add the " + id, Do: "Do it.", Criteria: []string{"It works"}, Lines: lines, After: after}
}

func firstAnswer() *Plan {
	return &Plan{
		Title: "Export", Purpose: "Sellers get a file.", Shared: "func Export(w io.Writer) error", Brief: "1-2",
		Tasks:   []Task{task("button", "9-11", "writer"), task("writer", "4-7")},
		LeftOut: []Omission{{What: "The announcement", Kind: ForAPerson, Why: "it is posted in chat", Lines: "13-14"}},
	}
}

func accept(r *Reading, answer *Plan) (*Plan, error) {
	data, _ := json.Marshal(answer)
	return r.Accept(string(data))
}

func mustAccept(t *testing.T, r *Reading, answer *Plan) *Plan {
	t.Helper()
	plan, err := accept(r, answer)
	if err != nil {
		t.Fatal(err)
	}
	return plan
}

func tasklist(t *testing.T, plan *Plan, s *Source) *planfile.Plan {
	t.Helper()
	list, err := plan.Tasklist(s, planfile.Options{Path: "docs/PLAN.md"})
	if err != nil {
		t.Fatal(err)
	}
	return list
}

func TestATaskGetsItsLinesWordForWord(t *testing.T) {
	s := NewSource("PLAN.md", design)
	list := tasklist(t, mustAccept(t, FirstReading(s), firstAnswer()), s)
	want := "Do it.\n\nAcceptance criteria:\n- It works\n\nThe plan's own words:\n## Writer\nUse semicolons.\n- [ ] Quote __all__ commas\n- [ ] Write tests"
	if list.Tasks[0].Description != want || !slices.Equal(list.Tasks[1].After, []int{0}) {
		t.Errorf("the tasks are %+v", list.Tasks)
	}
	for _, want := range []string{"docs/PLAN.md", "func Export(w io.Writer) error", "Prices are in cents.",
		"no agent to do:\n- The announcement"} {
		if !strings.Contains(list.Brief, want) {
			t.Errorf("the brief lacks %q:\n%s", want, list.Brief)
		}
	}
	omitted := []planfile.Omission{{Subject: "The announcement", Place: "PLAN.md:13", Why: "for a person: it is posted in chat"}}
	if !slices.Equal(list.LeftOut, omitted) || strings.Contains(list.Brief, "CSV won") {
		t.Errorf("left out: %+v; the brief:\n%s", list.LeftOut, list.Brief)
	}
}

func TestAnAnswerIsCheckedLikeAnyInput(t *testing.T) {
	for want, spoil := range map[string]func(*Plan){
		"the open checkbox on line 7":       func(p *Plan) { p.Tasks[1].Lines = "4-6" },
		"the open checkbox on line 14":      func(p *Plan) { p.LeftOut = nil },
		"the section that starts on line 1": func(p *Plan) { p.Brief = "1" },
		"is beyond the source":              func(p *Plan) { p.Tasks[0].Lines = "9-90" },
		"is no line and no range":           func(p *Plan) { p.Brief = "the top" },
		"which is no task's id":             func(p *Plan) { p.Tasks[0].After = []string{"reader"} },
		"in a cycle":                        func(p *Plan) { p.Tasks[1].After = []string{"button"} },
		"two tasks have the id":             func(p *Plan) { p.Tasks[0].ID = "writer" },
		"has no title":                      func(p *Plan) { p.Tasks[0].Title = " " },
		"has no acceptance criteria":        func(p *Plan) { p.Tasks[0].Criteria = []string{""} },
		"names no lines":                    func(p *Plan) { p.Tasks = append(p.Tasks, task("rewrite", "")) },
		"has an open checkbox":              func(p *Plan) { p.LeftOut[0].Kind = NoWork },
		"which is not one of":               func(p *Plan) { p.LeftOut[0].Kind = "dull" },
	} {
		answer := firstAnswer()
		spoil(answer)
		if _, err := accept(FirstReading(NewSource("PLAN.md", design)), answer); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	if _, err := FirstReading(NewSource("PLAN.md", design)).Accept("Which format?"); err == nil {
		t.Error("prose was accepted")
	}
}

func TestNoWordIsLost(t *testing.T) {
	s := NewSource("PLAN.md", design)
	answer := firstAnswer()
	answer.Tasks[1].Lines = "6-7"
	if list := tasklist(t, mustAccept(t, FirstReading(s), answer), s); !strings.Contains(list.Brief, "Use semicolons.") {
		t.Errorf("a line that was passed over is not in the brief:\n%s", list.Brief)
	}
	prose := NewSource("notes.txt", "Add an export.\n\nAnd mend the login.\n")
	if _, err := accept(FirstReading(prose), &Plan{Title: "T", Tasks: []Task{task("export", "1")}}); err == nil {
		t.Error("a paragraph of a text without headings may go unplanned")
	}
}

func TestTheFileIsReadBackWithItsEdits(t *testing.T) {
	s := NewSource("PLAN.md", design)
	plan := mustAccept(t, FirstReading(s), firstAnswer())
	plan.Tasks[1].Do, plan.Tasks[1].After = "Say \"\"\"a\\b\"\"\"\nand '''c'''", []string{}
	data, err := plan.File(s)
	if err != nil {
		t.Fatal(err)
	}
	back, err := ParseFile(string(data))
	if err != nil || !reflect.DeepEqual(back, plan) {
		t.Fatalf("%v: %+v from\n%s", err, back, data)
	}
	back.Tasks = back.Tasks[1:]
	if list := tasklist(t, back, s); len(list.LeftOut) != 2 || list.LeftOut[1].Subject != "Wire it up" {
		t.Errorf("a deleted task is not accounted for: %+v", list.LeftOut)
	}
	for text, want := range map[string]string{"title = 'a'\n[[task]]\nafer = []": `line 3: unknown key "task.afer"`, "\ntitle = ": "line 2"} {
		if _, err := ParseFile(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %v", text, err)
		}
	}
}

func TestOnlyWhatHasChangedIsPlannedAgain(t *testing.T) {
	before := NewSource("PLAN.md", design)
	earlier := mustAccept(t, FirstReading(before), firstAnswer())
	edit := func(old, now string) string { return strings.Replace(design, old, now, 1) }
	for name, c := range map[string]struct{ text, kept, asked string }{
		"blank lines and spacing": {"\n\n" + edit("Use semi", "Use  semi"), "button 11-13, writer 6-9", ""},
		"a task ticked":           {edit("[ ] Wire", "[x] Wire"), "button 9-11 ticked, writer 4-7", ""},
		"one of its boxes ticked": {edit("[ ] Quote", "[x] Quote"), "button 9-11, writer 4-7", ""},
		"a task deleted":          {edit("## Writer\nUse semicolons.\n- [ ] Quote __all__ commas\n- [ ] Write tests\n\n", ""), "button 4-6", ""},
		"a line reworded":         {edit("semicolons", "tabs"), "button 9-11", "4-7"},
		"a line put in":           {edit("- [ ] Write", "- [ ] Add a header\n- [ ] Write"), "button 10-12", "4-8"},
		"a box unticked":          {edit("[x] Draw", "[ ] Draw"), "writer 4-7", "9-11"},
		"the same words again":    {design + "\n## Import\n- [ ] Write tests\n", "button 9-11, writer 4-7", "20-21"},
		"another plan":            {"# Login\n- [ ] Write tests\n", "", "1-2"},
	} {
		now := NewSource("PLAN.md", c.text)
		r := Reread(earlier, before, now)
		var kept []string
		if r.IsPartial() {
			for _, task := range r.kept.Tasks {
				kept = append(kept, fmt.Sprint(task.ID, " ", task.Lines, map[bool]string{true: " ticked"}[task.Ticked]))
			}
		}
		if strings.Join(kept, ", ") != c.kept || string(r.askedLines()) != c.asked || r.NeedsPlanner() != (c.asked != "") {
			t.Errorf("%s: it keeps %q, and asks about %q", name, kept, r.askedLines())
		}
		if !r.NeedsPlanner() {
			if err := r.Kept().Check(now); err != nil {
				t.Errorf("%s: %v", name, err)
			}
		}
	}
}

func TestTasksThatStandAreKnownAgainAndWaitForNewOnes(t *testing.T) {
	before := NewSource("PLAN.md", design)
	earlier := mustAccept(t, FirstReading(before), firstAnswer())
	var done []planfile.Known
	for _, task := range tasklist(t, earlier, before).Tasks {
		done = append(done, planfile.Known{Identity: task.Identity, Closed: true})
	}
	now := NewSource("PLAN.md", strings.Replace(design, "## Writer", "## Icons\n- [ ] Draw them\n\n## Writer", 1))
	r := Reread(earlier, before, now)
	if prompt := r.Prompt(Setting{}); !strings.Contains(prompt, "Plan only these lines: 4-5\n") ||
		!strings.Contains(prompt, "\n5|- [ ] Draw them\n") {
		t.Errorf("the prompt is:\n%s", prompt)
	}
	if _, err := accept(r, &Plan{}); err == nil {
		t.Error("an answer that passes over the new lines was accepted")
	}
	icons := task("icons", "4-5")
	icons.Before = []string{"button"}
	list := tasklist(t, mustAccept(t, r, &Plan{Tasks: []Task{icons}}), now)
	if got := list.Recognise(done); !slices.Equal(got, []int{0, -1, 1}) || !slices.Equal(list.Tasks[2].After, []int{0, 1}) {
		t.Errorf("known as %v: %+v", got, list.Tasks)
	}
	if !strings.Contains(list.Brief, "func Export") {
		t.Errorf("what the tasks share is lost:\n%s", list.Brief)
	}
}
