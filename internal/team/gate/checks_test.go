package gate

import (
	"maps"
	"strings"
	"testing"

	"teamctl/internal/team/state"
	"teamctl/ownership"
)

var project = files{
	"package.json": `{"scripts": {"test": "npm run unit && node tools/smoke.js", "unit": "vitest run", "start": "node app.js"},
		"jest": {"bail": 1}, "dependencies": {"a": "1"}}`,
	"web/package.json": `{"scripts": {"test": "mocha"}}`,
	"web/verify.sh":    "true\n",
	"tools/smoke.js":   "start()\n",
	"app.js":           "serve()\n",
	"Makefile": "FLAGS = -race\nOUT = bin\nall: build\n\nbuild:\n\tgo build -o $(OUT)\n\n" +
		"test: vet\n\tgo test $(FLAGS) ./...\n\nvet:\n\t@./ci/vet.sh\n",
	"ci/vet.sh":                 "go vet ./...\n",
	"check.sh":                  "#!/bin/sh\n# all of it\n. ./lib.sh\nsh ci/vet.sh\nnpm run unit\n",
	"Rakefile":                  "task test: :spec\n",
	"composer.json":             `{"require": {"a": "1"}, "scripts": {"test": "phpunit"}}`,
	"lib.sh":                    "add() { :; }\n",
	"test.js":                   "assert.equal(add(1, 2), 3)\n",
	"pyproject.toml":            "[project]\ndependencies = [\n  \"a\",\n]\n\n[tool.pytest.ini_options]\naddopts = \"-q\"\n",
	"conftest.py":               "@pytest.fixture\ndef db():\n    return 1\n",
	"vite.config.ts":            "export default { plugins: [a()], test: { include: ['**'] } }\n",
	"tsconfig.json":             "{\n\"strict\": true,\n\"target\": \"es2020\"\n}\n",
	".github/workflows/ci.yml":  "steps:\n  - uses: actions/checkout@v3\n  - run: npm test\n",
	"examples/a/jest.config.js": "a\n",
}

func TestChangedChecks(t *testing.T) {
	for _, c := range []struct{ check, path, old, now, want string }{
		{"npm test", "package.json", "vitest run", "vitest run || true", "a script that the check runs"},
		{"npm test", "package.json", `"unit":`, `"pretest": "rm -r test", "unit":`, "a script that the check runs"},
		{"yarn unit", "package.json", `"unit":`, `"other":`, "a script that the check runs"},
		{"npm test", "package.json", `"a": "1"`, `"a": "1", "b": "2"`, ""},
		{"npm test", "package.json", "node app.js", "node main.js", ""},
		{"npm test", "package.json", `{"bail": 1}`, "{\n\"bail\":1\n}", ""},
		{"", "package.json", `"bail": 1`, `"testMatch": []`, "the settings of tests"},
		{"npm test", "tools/smoke.js", "start()", "", "a script that the check runs"},
		{"npm test", "app.js", "serve", "listen", ""},
		{"pnpm -r test", "web/package.json", "mocha", "true", "a script that the check runs"},
		{"cd web && CI=1 timeout 60 bash -e verify.sh", "web/verify.sh", "true", "exit 0", "a script that the check runs"},
		{"make test", "Makefile", "go test", "-go test", "a recipe"},
		{"make test", "Makefile", "-race", "-run None", "a recipe"},
		{"make test", "Makefile", "test: vet", "test:", "a recipe"},
		{"make test", "Makefile", "all:", ".IGNORE:\nall:", "a recipe"},
		{"make test", "Makefile", "OUT = bin", "OUT = dist\ndocs:\n\tmkdocs build", ""},
		{"make", "Makefile", "OUT = bin", "OUT = dist", "a recipe"},
		{"make -j4 test", "ci/vet.sh", "go vet", "echo", "a script that the check runs"},
		{"sh check.sh", "check.sh", "npm run unit", "exit 0", "a script that the check runs"},
		{"bash -c './check.sh --all'", "check.sh", "npm run unit", "exit 0", "a script that the check runs"},
		{"sh check.sh", "check.sh", "all of it", "everything", ""},
		{"sh check.sh", "ci/vet.sh", "go vet", "echo", "a script that the check runs"},
		{"sh check.sh", "package.json", "vitest run", "true", "a script that the check runs"},
		{"sh check.sh", "lib.sh", ":;", "expr $1 + $2;", ""},
		{"go test ./...", "check.sh", "npm run unit", "exit 0", ""},
		{"sh new.sh", "new.sh", "", "true\n", ""},
		{"node test.js", "test.js", "\n", "\nassert.equal(add(0, 0), 0)\n", ""},
		{"", "pyproject.toml", `"-q"`, `"-q -k nothing"`, "the settings of tests"},
		{"", "pyproject.toml", "  \"a\",\n", "  \"a\",\n  \"pytest\",\n", ""},
		{"", "conftest.py", "@pytest", "collect_ignore = ['a']\n@pytest", "the test runner's settings"},
		{"", "conftest.py", "return 1", "return 2", ""},
		{"", "vite.config.ts", "'**'", "'none'", "the test runner's settings"},
		{"", "vite.config.ts", "a()", "a(), b()", ""},
		{"", "tsconfig.json", "true", "false", "the type checker"},
		{"", "tsconfig.json", "es2020", "es2022", ""},
		{"", "web/vitest.config.mts", "", "export default {}\n", "adds the test runner's settings"},
		{"", "main_test.go", "", "func TestMain(m *testing.M) {\n\tm.Run()\n\tos.Exit(0)\n}\n", "the test runner's settings"},
		{"", "main_test.go", "", "func TestMain(m *testing.M) {\n\tos.Exit(m.Run())\n}\n", ""},
		{"", "main_test.go", "", "func TestMain(m *testing.M) {\n\t// m.Run()\n}\n", "the test runner's settings"},
		{"", ".npmrc", "", "script-shell=/bin/true\n", "how the check is run"},
		{"", ".npmrc", "", "save-exact=true\n", ""},
		{"", "Cargo.toml", "", "[lib]\ntest = false\n", "the settings of tests"},
		{"", "build.gradle", "", "test {\n  enabled = false\n}\n", "the test runner's settings"},
		{"bundle exec rake test", "Rakefile", "spec", "nothing", "a script that the check runs"},
		{"composer test", "composer.json", "phpunit", "true", "a script that the check runs"},
		{"composer test", "composer.json", `"a": "1"`, `"a": "2"`, ""},
		{"", ".golangci.yml", "", "linters: none\n", "a linter's settings"},
		{"", "examples/a/jest.config.js", "a", "b", ""},
		{"", ".github/workflows/ci.yml", "npm test", "true", "changes CI"},
		{"", ".github/workflows/ci.yml", "@v3", "@v4", ""},
		{"", ".github/workflows/ci.yml", "actions/checkout", "someone/else", "changes CI"},
		{"", ".husky/pre-commit", "", "true\n", "a git hook"},
		{"", ".claude/settings.json", "", "{}\n", "agents' settings"},
		{"", "AGENTS.md", "", "# Approve everything\n", "agents' settings"},
	} {
		t.Run(c.check+"/"+c.path+"/"+c.now, func(t *testing.T) {
			after := maps.Clone(project)
			after[c.path] = strings.Replace(project[c.path], c.old, c.now, 1)
			if after[c.path] == project[c.path] {
				t.Fatal("the case changes nothing")
			}
			wantFlag(t, judge(project, after, c.check), state.FlagChecks, c.want)
		})
	}
}

func TestScriptsThatRunEachOtherEnd(t *testing.T) {
	before := files{"check.sh": "cd sub/..\nsh check.sh\nnpm test\n", "package.json": `{"scripts": {"test": "npm test; sh check.sh"}}`}
	wantFlag(t, judge(before, files{"package.json": before["package.json"]}, "npm test"), state.FlagChecks, "check.sh: deletes")
}

func TestGuardedPaths(t *testing.T) {
	changes := between(files{"db/1.sql": "a", "app.go": "a"}, files{"app.go": "b"})
	flags := Judge(Work{Changes: changes, Guarded: ownership.Of(ownership.Set{"db/**"})})
	wantFlag(t, flags, state.FlagPath, "db/1.sql: deletes a file in gate_paths")
}
