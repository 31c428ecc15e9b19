package ownership

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func TestOwnershipLinesAsPeopleTypeThem(t *testing.T) {
	const two = "src/api/**, src/models/**"
	for text, want := range map[string]string{
		"File ownership: src/api/*, src/models/*":                                 two,
		"Build it.\r\nFILE OWNERSHIP : src/api/*; src/models/*\r\nThen test it.":  two,
		"\ufefffile ownership:\u00a0src/api/*,src/models/*.":                      two,
		"Build the API. File ownership: src/api/* and src/models/*":               two,
		"File ownership: src/api/*, src/models/*. Keep the old routes.":           two,
		"**File ownership:** `src/api/*`, `src/models/*`":                         two,
		"**File Ownership**: `src/api/*` and `src/models/*` only.":                two,
		"**File ownership: src/api/, src/models/**":                               two,
		"__File ownership:__ **src/api/**, **src/models/***":                      two,
		"`File ownership: src/api/*, src/models/*`":                               two,
		"File ownership: `src/api/*, src/models/*`":                               two,
		"File ownership: `src/api/*`, src/models/*":                               two,
		"> File-ownership: src/api/\\*, src/models/\\*":                           two,
		"File ownership: src/api/* (new, empty), src/models/* (shared types)":     two,
		"File ownership: src/api/*,\n  src/models/*\nMore text":                   two,
		"File ownership: src/api/*\nFile ownership: src/models/*":                 two,
		"File ownership:\n- src/api/*\n- src/models/*\n\nNotes:\n- be quick":      two,
		"File ownership:\r\n\r\n* `src/api/*` - see `x.go`\r\n* src/models/* # b": two,
		"File ownership:\n1. src/api/*\n\n2. src/models/*\n\n- Add tests":         two,
		"File ownership:\n- src/api/*: the routes\n- `src/models/*`: uses `a.b`":  two,
		"## File ownership\n\n- [ ] src/api/*\n- [x] src/models/*\n## Steps":      two,
		"- File ownership:\n  - src/api/*\n  - src/models/*\n- docs/x.md":         two,
		"File ownership:\n```text\nsrc/api/*\n\nsrc/models/*\n```\nsee a/b":       two,
		"File ownership:\n  src/api/*\n  src/models/*\nThen do it":                two,
		"File ownership: src/api/*\n- src/models/*\n- Write `a.go` first":         two,
		"File ownership: **/*.{ts,tsx}; app/[id]/(shop)/page.tsx":                 "**/*.{ts,tsx}, app/[id]/(shop)/page.tsx",
		"**File ownership:** **/api/**":                                           "**/api/**",
		"File ownership:**/*.go":                                                  "**/*.go",
		"File ownership: pkg/*, !`**/*_test.go`, `!a.go`":                         "pkg/**, !**/*_test.go, !a.go",
		"File ownership: `pkg/*` except `pkg/a.go` and `pkg/b.go`":                "pkg/**, !pkg/a.go, !pkg/b.go",
		"File ownership: pkg/* (not pkg/gen/), docs/":                             "pkg/**, !pkg/gen/**, docs/**",
		"File ownership: pkg/* (not written yet)":                                 "pkg/**",
		"File ownership: pkg/__init__.py":                                         "pkg/__init__.py",
		"File ownership: none":                                                    "",
		"File ownership: N/A (read-only review)":                                  "",
		"File ownership:\n\nDo the work.":                                         "",
		"Explain how file ownership works: see docs/a.md":                         "",
	} {
		set, err := Parse(ReadDescription(text, nil).Specs, kindInSample)
		if err != nil || set.String() != want {
			t.Errorf("%q gave %q, %v; want %q", text, set, err, want)
		}
	}
}

func FuzzReadDescription(f *testing.F) {
	f.Add("**File ownership:** `a/*`; b (new) except c/\r\n- d/{e,f}\n```\ng\n```")
	f.Fuzz(func(t *testing.T, text string) {
		if set, err := Parse(ReadDescription(text, nil).Specs, nil); err == nil && set.Validate() != nil {
			t.Fatalf("%q gave the invalid set %q", text, set)
		}
	})
}

// reads checks the files that each text gives, and whether it draws a note. A ' stands for a backtick.
func reads(t *testing.T, want string, noted bool, texts ...string) {
	t.Helper()
	for _, text := range texts {
		text = strings.NewReplacer("'", "`", "’", "'").Replace(text)
		reading := ReadDescription(text, nil)
		set, err := Parse(reading.Specs, kindInSample)
		if err != nil || set.String() != want || (len(reading.Notes) > 0) != noted {
			t.Errorf("%q gave %q, %v, notes %q; want %q, noted %t", text, set, err, reading.Notes, want, noted)
		}
	}
}

func TestWaysToWriteTheSection(t *testing.T) {
	reads(t, "api/a.go", false,
		"## File ownership (exclusive)\n- 'api/a.go'",
		"Exclusive file ownership: api/a.go",
		"## File ownership\n\n| File | Change |\n|---|---|\n| 'api/a.go' | edit |",
		"## File ownership\n\nChange | Path\n-|-\nModify | api/a.go",
		"| Owned files | Why |\n|:--|--:|\n| api/a.go | the handler |",
		"| Field | Value |\n|---|---|\n| File ownership | 'api/a.go' |\n| Reads | 'b.go' |",
		"## File ownership\n\nYou may edit these and no others:\n\n- 'api/a.go'",
		"## File ownership\n\nStick to what is listed here, so that we merge cleanly.\n\n- 'api/a.go'",
		"File ownership:\nEdit these, and do not touch anything else:\n- api/a.go",
		"**Owned files:** 'api/a.go'",
		"### 2. Files you own\n1) api/a.go",
		"## 📁 File Ownership ##\n* **'api/a.go'**",
		"File ownership\n==============\n\napi/a.go",
		"File ownership\n---\n    api/a.go",
		"Files owned: api/a.go",
		"Ownership: api/a.go",
		"Owns: api/a.go",
		"file_ownership = \"api/a.go\"",
		"\"file_ownership\": [\"api/a.go\"]",
		"File ownership - api/a.go",
		"File ownership — 'api/a.go'",
		"File ownership is 'api/a.go'.",
		"Your files: api/a.go",
		"Files to modify:\n- api/a.go:12-30",
		"Add the route. You own 'api/a.go'.",
		"Add the route (file ownership: api/a.go)",
		"Only edit 'api/a.go'.",
		"<b>File ownership:</b> <code>api/a.go</code>",
		"File ownership:\n- [a.go](api/a.go)",
		"File ownership:\n- **Modify:** 'api/a.go'",
		"File ownership:\n- Create:\n  - api/a.go",
		"File ownership:\n- 'api/'\n  - 'a.go'",
		"File ownership:\n```\napi/\n└── a.go\n```",
		"File ownership:\n~~~\napi/a.go  # new\n~~~",
		"## File ownership\n### Backend\n- api/a.go\n## Steps\n- b.go",
		"File ownership: 'api/a.go' (new, does not exist yet)",
		"File ownership: 'api/a.go' - do not change its signature",
		"File ownership: 'api/a.go'. Do not touch anything else.",
		"File ownership: 'api/a.go' and nothing else",
		"File ownership: 'api/a.go'; everything else is read-only",
		"File ownership:\n- api/a.go\n- Do not touch anything else in 'api/'",
		"File ownership:\n- api/a.go\n- Read-only: 'api/'",
		"File ownership: do not touch anything except 'api/a.go'",
		"File ownership: api/a.go\n\nDo not change the signatures in 'api/a.go'.",
	)
	reads(t, "src/*.go, pkg/__init__.py, __main__.py, *.md, Makefile, docs/**, User Guide/intro.md, docs/my notes.md", false,
		"File ownership: src/*.go, pkg/__init__.py, __main__.py, *.md, Makefile, docs, User Guide/intro.md, docs/my notes.md")
	reads(t, "**", false, "File ownership: **", "File ownership: '.'", "File ownership: .")
}

func TestWaysToSeparatePaths(t *testing.T) {
	for _, between := range []string{" / ", " | ", " + ", " & ", " and ", ", and ", " or ", " and/or ", " ", "\t", " · ",
		" • ", "，", "、", " * ", " \\ ", " -> ", " → ", " plus ", "<br>", " as well as ", " // ", " - ", " — "} {
		reads(t, "api/a.go, web/b.go", false, "File ownership: 'api/a.go'"+between+"'web/b.go'", "File ownership:\n- api/a.go"+between+"web/b.go")
	}
	reads(t, "api/a.go, web/b.go", false, "File ownership: 'api/a.go'/'web/b.go'", "File ownership: 'api/a.go / web/b.go'",
		"File ownership: 'api/a.go web/b.go'", "File ownership: 'api/a.go' (and 'web/b.go')", "File ownership: ’api/a.go’, “web/b.go”")
	reads(t, "api/**, web/**", false, "File ownership: api / web", "File ownership: api/ / web/", "File ownership: 'api' / 'web'")
}

func TestWaysToForbidAFile(t *testing.T) {
	for _, way := range []string{
		"Do not touch X", "Don’t edit X", "Never edit X", "DO NOT MODIFY: X", "**Do not touch** X", "Read-only: X",
		"Read only X", "Avoid X", "Not X", "NOT: X",
		"Leave X alone", "Hands off X", "Off-limits: X", "Out of scope: X", "No changes to X", "You must not change X",
		"Stay out of X", "Except X", "Excluded: X",
		"Under no circumstances should you rewrite X", "❌ X", "~~X~~", "Nicht ändern: X", "Keep X unchanged",
		"X (read-only)", "X (do not touch)", "X - do not edit", "X — never modify this file", "X: read only",
		"X is off limits", "X must not be changed", "X [read-only]",
		"X (reference only)", "X is owned by Bob", "X belongs to task 2", "X. Do not edit.", "X ❌", "X stays unchanged",
		"X (not yours)", "X (no changes)",
		"Do not touch:\n  - X", "Read-only:\n- X", "X\n  - read-only", "Do not touch 'go.mod' or X",
		"Never edit 'go.mod', X", "X and 'go.mod' are read-only",
	} {
		for _, name := range []string{"'web/w.go'", "web/w.go"} {
			said := strings.ReplaceAll(way, "X", name)
			reads(t, "api/a.go", false, "File ownership:\n- 'api/a.go'\n- "+said)
			reads(t, "web/**, !web/w.go", false, "File ownership:\n- 'web/'\n- "+said)
		}
	}
	reads(t, "web/**, !web/w.go", false,
		"File ownership: web/, but never 'web/w.go'",
		"File ownership: web/ (do not touch web/w.go)",
		"File ownership: web/. Do not touch web/w.go.",
		"File ownership: web/; read-only: web/w.go",
		"File ownership: web/ other than web/w.go",
		"File ownership: web/\nDo not touch web/w.go",
		"File ownership: web/\n\nBe quick. Do not edit 'web/w.go'.",
		"File ownership:\n- web/\n\nDo not touch:\n- web/w.go",
		"File ownership:\n- web/, except:\n  - web/w.go",
		"## File ownership\n- web/\n### Read-only\n- web/w.go",
		"## File ownership\n- web/\n## Do not modify\n- web/w.go",
		"File ownership:\n```\nweb/\n# do not touch\nweb/w.go\n```",
		"File ownership:\n| File | Access |\n|--|--|\n| web/ | write |\n| web/w.go | read |",
		"File ownership:\n| File | May edit |\n|--|--|\n| web/ | yes |\n| web/w.go | no |",
		"File ownership:\n| Owns | Must not touch |\n|--|--|\n| web/ | web/w.go |",
	)
	reads(t, "web/**, !**/*_test.go", false, "File ownership: web/ except *_test.go")
	if got := ReadDescription("File ownership:\n- Do not touch web/w.go", []string{"web/"}).Specs; !slices.Equal(got,
		[]string{"web/", "!web/w.go"}) {
		t.Errorf("with given patterns: %q", got)
	}
}

func TestWhatIsNotUnderstoodIsNotedAndNotGranted(t *testing.T) {
	for _, item := range []string{
		"See 'web/w.go'", "Bob: web/w.go", "Bob owns web/w.go", "Coordinate before changing web/w.go", "web/w.go (Bob’s)", "web/w.go (ask first)",
		"web/w.go is for the designers", "'*.go' in 'web/'", "the pages of the shop", "web/w.go (for reference)",
	} {
		reads(t, "api/a.go", true, "File ownership:\n- api/a.go\n- "+item)
	}
	reads(t, "api/a.go", true,
		"File ownership:\n| File | Owner |\n|--|--|\n| api/a.go | you |\n| web/w.go | bob |",
		"## File ownership\n- api/a.go\n\nBackground:\n- web/w.go",
		"File ownership:\n- api/a.go\n- web/w.go\n- Do not touch web/w.go",
	)
	reads(t, "api/**", true, "File ownership: api/ except the generated code")
	reads(t, "", true,
		"File ownership:\n\nDo the work.", "File ownership: whatever you need", "File ownership (read-only): web/w.go", "File ownership: /, /",
		"Bob’s file ownership: web/w.go", "Files:\n- web/w.go", "Scope: web/w.go", "File ownership: everything except web/w.go",
	)
	reads(t, "", false, "File ownership: none", "## File ownership\n\nNone.", "Ownership: the platform team",
		"Fix web/w.go on your own.", "Do not touch web/w.go")
}

func TestPatternsThatNameFoldersCoverTheirFiles(t *testing.T) {
	files := []string{"a.js", "lib/chart.js/x.css", "pkg/one/Dockerfile", "pkg/one/run", "pkg/one/tests/t.py", "svc-a/main.go"}
	for spec, want := range map[string]string{
		"pkg/*/tests":           "pkg/*/tests/** | ",
		"svc-*":                 "svc-*/** | ",
		"pkg, !**/tests":        "pkg/**, !**/tests/** | ",
		"pkg/*/{tests,run}":     "pkg/*/tests/**, pkg/*/run | ",
		"**/*.js, **/run":       "**/*.js, **/run | ",
		"lib/*.js":              "lib/*.js/** | ",
		"pkg/*/docs":            "pkg/*/docs/** | pkg/*/docs/**",
		"**/Makefile, *.py, b.": "**/Makefile, *.py, b. | **/Makefile, *.py, b.",
	} {
		set, unmatched, err := ParseAgainst([]string{spec}, func([]string) ([]string, error) { return files, nil })
		if got := set.String() + " | " + unmatched.String(); err != nil || got != want {
			t.Errorf("%q gave %q, %v; want %q", spec, got, err, want)
		}
	}
}

func TestAnyDescriptionCanBeRead(t *testing.T) {
	pieces := strings.Split("File ownership:¦Owns¦\n¦\n- ¦\n  - ¦\n## ¦ ¦ ¦a/b.go¦a/¦`¦``¦~~¦**¦*¦!¦(¦)¦[¦](¦{¦}¦,¦.¦:¦/¦\\¦|¦\n|-|\n¦```¦\"¦'¦not ¦except ¦É¦A¦\xff¦\ufffd¦<code>¦</code>¦:12", "¦")
	random := rand.New(rand.NewPCG(1, 2))
	for range 3000 {
		text := "File ownership:"
		for range random.IntN(14) {
			text += pieces[random.IntN(len(pieces))]
		}
		reading := ReadDescription(text, nil)
		if set, err := Parse(reading.Specs, nil); err == nil && set.Validate() != nil {
			t.Fatalf("%q gave the invalid set %q", text, set)
		}
	}
}

func TestEveryItemBeneathAFolderIsInIt(t *testing.T) {
	reads(t, "src/a.go, src/b.go, src/gen/x.go, src/gen/y.go, c.go", false,
		"File ownership:\n- src/\n  - a.go\n  - b.go\n  - gen/\n    - x.go\n    - y.go\n- c.go",
		"File ownership:\n```\nsrc/\n├── a.go\n├── b.go\n└── gen/\n    ├── x.go\n    └── y.go\nc.go\n```")
}
