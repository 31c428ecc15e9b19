package ownership

import (
	"fmt"
	"runtime"
	"strings"
	"testing"
)

func kindInSample(path string) Kind {
	switch path {
	case "src", "src/api", ".github", "lib.d":
		return Folder
	case "Makefile", "Notes on the old parser.md":
		return File
	}
	return Absent
}

func mustParse(t testing.TB, spec string) Set {
	t.Helper()
	set, err := Parse([]string{spec}, kindInSample)
	if err != nil {
		t.Fatalf("Parse(%q): %v", spec, err)
	}
	return set
}

func TestParseNormalises(t *testing.T) {
	for spec, want := range map[string]string{
		"":                            "",
		"src/api/*":                   "src/api/**",
		"src/api/":                    "src/api/**",
		"./src/api":                   "src/api/**",
		"src/api/**/":                 "src/api/**",
		"src//api/./**/*":             "src/api/**",
		"/src/**":                     "src/**",
		"/*.go":                       "*.go",
		".":                           "**",
		"*":                           "**",
		"src/*/":                      "src/*/**",
		"src/**.go":                   "src/*.go",
		"Makefile":                    "Makefile",
		"ops/Dockerfile, LICENSE":     "ops/Dockerfile, LICENSE",
		"ui/UserProfile, Dockerfile/": "ui/UserProfile/**, Dockerfile/**",
		".vscode, .env":               ".vscode/**, .env",
		".github, lib.d":              ".github/**, lib.d/**",
		"new/folder":                  "new/folder/**",
		"new.d/folder":                "new.d/folder/**",
		"new/file.go; .env":           "new/file.go, .env",
		"a.go\r\nb.go\n\n,a.go,":      "a.go, b.go",
		"app/[id]/page.tsx":           "app/[id]/page.tsx",
		`app/\[id\]/page.tsx`:         "app/[id]/page.tsx",
		"pkg/**, ! **/*_test.go":      "pkg/**, !**/*_test.go",
		"src, !src/api":               "src/**, !src/api/**",
		"src/**/*.{ts,tsx}, b.go":     "src/**/*.{ts,tsx}, b.go",
		"src/{a,b}/*":                 "src/{a,b}/**",
		"src/{api,models}":            "src/api/**, src/models/**",
		"{docs/,README.md}":           "docs/**, README.md",
		"*.{ts, tsx}":                 "*.{ts,tsx}",
		"`src/*`, \"a.go\", “b.go”":   "src/**, a.go, b.go",
		"\ufeff\u00a0a.go\u200b":      "a.go",
		"User Guide/intro.md":         "User Guide/intro.md",
		"Notes on the old parser.md":  "Notes on the old parser.md",
		`v1.x\ notes.md`:              "v1.x notes.md",
		`data/a\,b.csv, \!urgent.txt`: `data/a\,b.csv, \!urgent.txt`,
		"./!urgent.txt":               `\!urgent.txt`,
	} {
		if got := mustParse(t, spec).String(); got != want {
			t.Errorf("Parse(%q) = %q, want %q", spec, got, want)
		}
	}
}

func TestParseNamesTheCause(t *testing.T) {
	for spec, want := range map[string]string{
		"../other/*":                  `".." is not allowed`,
		"src/{a,..}/x":                `".." is not allowed`,
		"/etc/passwd":                 "absolute path",
		"~/app/src":                   "absolute path",
		"C:/app/src":                  "absolute path",
		".git/hooks/*":                ".git",
		"sub/.GIT/config":             ".git",
		`src\api\*`:                   "write src/api/*",
		`src\*`:                       "write src/*",
		"src/{a,b":                    "not closed",
		"src/a}":                      "has no {",
		"a\x1b[2Jb":                   "U+001B",
		"a\u202eb":                    "U+202E",
		"!":                           "empty",
		"{,a}":                        "empty",
		"!**/*_test.go":               "only excludes",
		"src/* docs/*":                "separate patterns with commas",
		"a.go b.go":                   "separate patterns with commas",
		"all the files of the parser": "prose",
		"api and web":                 "several patterns",
		"api + web/w.txt":             "several patterns",
		"a.go|b.go":                   "several patterns",
		"a.go、b.go":                   "several patterns",
		"`a.go`/`b.go`":               "several patterns",
		"src/*, not src/gen":          "prose",
	} {
		_, err := Parse([]string{spec}, kindInSample)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Parse(%q) = %v, want an error with %q", spec, err, want)
		} else if strings.ContainsAny(err.Error(), "\x1b\u202e") {
			t.Errorf("the error for %q repeats the control code", spec)
		}
	}
}

func numbered(format string, n int) string {
	items := make([]string, n)
	for i := range items {
		items[i] = fmt.Sprintf(format, i)
	}
	return strings.Join(items, ",")
}

func allocated(f func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	f()
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}

func TestLimits(t *testing.T) {
	for _, c := range []struct{ within, past, want string }{
		{numbered("f%d.go", maxPatterns), numbered("f%d.go", 200_000), "more than 1000 patterns"},
		{strings.Repeat("a", maxLength-3) + ".go", strings.Repeat("a", 1<<20), "longer than 1024"},
		{strings.Repeat("a*", maxWildcards), strings.Repeat("a*", maxWildcards+1), "more than 32 wildcards"},
		{strings.Repeat("{a,b}", 8) + ".go", strings.Repeat("{a,b}", 60), "more than 256 alternatives"},
		{numbered("%d"+strings.Repeat("{a,b}", 8)+".go", 16), numbered("%d"+strings.Repeat("{a,b}", 8)+".go", 1000),
			"more than 4096 alternatives"},
		{"{{a,b},c}.go", strings.Repeat("{a,b}", 8) + strings.Repeat("{", 400) + strings.Repeat("}", 400), "more than 64 pairs of braces"},
	} {
		mustParse(t, c.within)
		var err error
		used := allocated(func() { _, err = Parse([]string{c.past}, nil) })
		if err == nil || !strings.Contains(err.Error(), c.want) || len(err.Error()) > 300 {
			t.Errorf("got %.400v, want a short error with %q", err, c.want)
		}
		if used > 100<<20 {
			t.Errorf("refusing with %q allocated %d MB", c.want, used>>20)
		}
	}
}

func TestValidateRefusesWhatParseNeverStores(t *testing.T) {
	for _, p := range []Pattern{"", "!", "/abs", "a//b", "a/../b", `a/\.\./b`, "{a,.git}/x", "a\nb", "{", `a\`} {
		if (Set{"ok/**", p}).Validate() == nil {
			t.Errorf("Validate accepted %q", p)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{"src/api/*, !**/*_test.go", "{a,b/{c,}}/?", `a\,b;[id]/**.go`, "/src/./x/", "!`a`"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, spec string) {
		set, err := Parse([]string{spec}, kindInSample)
		if err != nil {
			return
		}
		if err := set.Validate(); err != nil {
			t.Fatalf("Parse(%q) gave %q, which is invalid: %v", spec, set, err)
		}
		region := Of(set)
		if path, found, _ := region.Example(); found && !region.Match(path) {
			t.Fatalf("%q does not match its own example %q", set, path)
		}
	})
}
