package gate

import (
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/tidwall/gjson"

	"teamctl/internal/team/state"
)

// changedChecks flags changes to what judges the work.
func changedChecks(w Work) (flags []state.Flag) {
	run := scriptsOf(w.Checks, w.Base)
	for _, c := range w.Changes {
		var details, marks []string
		for _, p := range partsThatJudge(c, run) {
			before, after := p.of(c.Before.Text), p.of(c.After.Text)
			if before != after {
				details = append(details, verb(c)+" "+p.what)
				marks = append(marks, markOfEdit(before, after)...)
			}
		}
		if len(details) > 0 {
			flags = append(flags, state.Flag{Kind: state.FlagChecks, Path: c.Path, Detail: strings.Join(details, "; "), Marks: marks})
		}
	}
	return flags
}

// part is that of a file which judges work.
type part struct {
	what string
	of   func(text string) string
}

const (
	runnerSettings = "the test runner's settings"
	linterSettings = "a linter's settings"
)

// settingsFiles are those that judge as a whole, by globs that may match in any folder.
var settingsFiles = [][2]string{
	{runnerSettings, `
		{jest,vitest,playwright,cypress,ava,web-test-runner}.{config,workspace,setup}.* {karma,wdio}.conf.* .mocharc* .taprc .borp.y*
		.nycrc* .c8rc* jasmine.json pytest.ini .pytest.ini tox.ini noxfile.py .coveragerc phpunit.xml* .rspec nextest.toml
		junit-platform.properties *.runsettings {.,}codecov.y*`},
	{linterSettings, `
		.eslintrc* .eslintignore eslint.config.* biome.json* .oxlintrc* .stylelintrc* .prettierignore .golangci.* staticcheck.conf
		{.,}ruff.toml .flake8 {.,}pylintrc {.,}mypy.ini pyrightconfig.json {.,}clippy.toml .rubocop*.yml phpstan.neon* .swiftlint.yml
		.clang-tidy checkstyle.xml detekt.yml .shellcheckrc .gitleaks.toml .gitleaksignore`},
	{"CI", `
		.github/{workflows,actions}/** .{forgejo,gitea}/workflows/** .gitlab-ci.yml .gitlab/ci/** .{circleci,buildkite,woodpecker}/**
		.{travis,drone,cirrus,woodpecker}.yml {.,}appveyor.yml {azure,bitbucket}-pipelines.yml Jenkinsfile`},
	{"a git hook", `
		.{husky,githooks,lefthook}/** {.,}lefthook*.y* .pre-commit-config.y* .lintstagedrc* lint-staged.config.* .overcommit.yml`},
	{"agents' settings", agentSettings},
}

const agentSettings = `
	.{claude,codex,gemini,cursor}/** .mcp.json .cursorrules {CLAUDE,AGENTS,GEMINI}{,.local,.override}.md
	.github/copilot-instructions.md opencode.json*`

// InstructsAgents reports whether an agent CLI takes settings or instructions from a file.
func InstructsAgents(file string) bool { return matchesAny(agentSettings, file) }

func matchesAny(globs, file string) bool {
	return slices.ContainsFunc(strings.Fields(globs), func(glob string) bool { return doublestar.MatchUnvalidated("**/"+glob, file) })
}

func partsThatJudge(c Change, run scripts) (parts []part) {
	name := path.Base(c.Path)
	for _, kind := range settingsFiles {
		if matchesAny(kind[1], c.Path) && !isIllustration(path.Dir(c.Path)) {
			return []part{{kind[0], whole(c.Path)}}
		}
	}
	if run.files[c.Path] {
		return []part{{"a script that the check runs", whole(c.Path)}}
	}
	switch {
	case name == "package.json":
		parts = append(parts, part{"the settings of tests, linters or hooks", jsonKeys(packageSettings)})
		entries := func(text string) string { return packageScripts(text, run.entries) }
		if entries(c.Before.Text) != "" {
			parts = append(parts, part{"a script that the check runs", entries})
		}
	case isOneOf(strings.ToLower(name), recipeFiles) || path.Ext(name) == ".mk":
		if recipes(c.Before.Text, run.targets) != "" {
			parts = append(parts, part{"a recipe that the check runs", func(text string) string { return recipes(text, run.targets) }})
		}
	case isOneOf(name, "composer.json deno.json") && run.manifests[name] && c.Before.Exists():
		parts = append(parts, part{"a script that the check runs", jsonKeys("scripts tasks test lint")})
	case isOneOf(name, ".npmrc .yarnrc .yarnrc.yml") || strings.HasSuffix("/"+c.Path, "/.cargo/config.toml"):
		parts = append(parts, part{"how the check is run", linesMatching(launching)})
	case isOneOf(name, "pyproject.toml setup.cfg Cargo.toml bunfig.toml"):
		parts = append(parts, part{"the settings of tests or linters", sections})
	case name == "conftest.py":
		parts = append(parts, part{runnerSettings, linesMatching(collection)})
	case strings.HasPrefix(name, "vite.config."):
		parts = append(parts, part{runnerSettings, viteTests})
	case strings.HasPrefix(name, "tsconfig") && c.Before.Exists():
		parts = append(parts, part{"what the type checker demands", linesMatching(strictness)})
	case isOneOf(name, "pom.xml build.gradle build.gradle.kts CMakeLists.txt") || isOneOf(path.Ext(name), ".csproj .fsproj"):
		parts = append(parts, part{runnerSettings, linesMatching(buildSkips)})
	case strings.HasSuffix(name, "_test.go"):
		parts = append(parts, part{runnerSettings, forcedSuccess})
	}
	return parts
}

// pinnedVersion matches the version of a CI action or a hook, after what names it.
var pinnedVersion = lazy(`(?m)(\buses: *[\w./-]+@|^ *rev: ).*$`)

// whole leaves out comments and line ends, which judge nothing, and versions, which are those of dependencies.
func whole(file string) func(string) string {
	hasHeadings := strings.HasPrefix(path.Ext(file), ".md")
	return func(text string) string {
		var kept []string
		for line := range strings.Lines(strings.TrimPrefix(text, "\ufeff")) {
			trimmed := strings.TrimSpace(line)
			isComment := strings.HasPrefix(trimmed, "//") || strings.HasPrefix(trimmed, "#") && !strings.HasPrefix(trimmed, "#!")
			if trimmed != "" && (hasHeadings || !isComment) {
				kept = append(kept, strings.TrimRight(line, " \t\r\n"))
			}
		}
		return pinnedVersion().ReplaceAllString(strings.Join(kept, "\n"), "$1")
	}
}

const packageSettings = "jest vitest mocha ava tap nyc c8 eslintConfig eslintIgnore standard xo " +
	"husky lint-staged simple-git-hooks pre-commit"

func jsonKeys(keys string) func(string) string {
	return func(text string) string {
		var kept strings.Builder
		for key := range strings.FieldsSeq(keys) {
			if value := gjson.Get(text, key+"|@ugly"); value.Raw != "" {
				kept.WriteString(key + "=" + value.Raw + "\n")
			}
		}
		return kept.String()
	}
}

var (
	sectionHeading = lazy(`^\[+[\w.:"' -]+\]+\s*(?:#.*)?$`)
	judgingSection = lazy(`^\[+(?:tool[.:]|workspace\.)?(?:pytest|coverage|tox|ruff|mypy|pyright|pylint|flake8|pycodestyle|lints|test|` +
		`poe|pdm\.scripts|hatch\.envs\..*scripts)\b`)
	testsOff   = lazy(`^(?:(?:auto|doc)?tests?|harness) *= *false`)
	launching  = lazy(`^\s*(?:script-shell|scriptShell|node-options|runner) *[=:]`)
	collection = lazy(`collect_ignore|def pytest_(?:collect|ignore|runtest|pyfunc|sessionfinish|report)|\b(?:skip|skipif|xfail|_?exit)\b`)
	strictness = lazy(`"(?:strict\w*|noImplicit\w+|noUnchecked\w+|noUnused\w+|noCheck|checkJs|exclude)"`)
	buildSkips = lazy(`skipTests|maven\.test\.|testFailureIgnore|ignoreFailures|excludeTest|\btest\.enabled|` +
		`<skip>|\benabled *=? *false|\bonlyIf\b|exclude\W+\*.*Test|<exclude>.*Test|DISABLED +(?:TRUE|ON)|WILL_FAIL|<IsTestProject>false`)
	viteBlock  = lazy(`\btest\s*:\s*\{`)
	usesRunner = lazy(`\bm\b|\.Run\(\)`)
	testMain   = lazy(`(?ms)^func TestMain\(.*?(?:^\}|\}\s*\z)`)
)

// sections keeps those of a TOML or INI file that set up tests and linters.
func sections(text string) string {
	var kept strings.Builder
	keeping := false
	for line := range strings.SplitSeq(whole("")(text), "\n") {
		if sectionHeading.count(line) > 0 {
			keeping = judgingSection.count(line) > 0
		}
		if keeping || testsOff.count(line) > 0 || judgingSection.count("["+line) > 0 && strings.HasPrefix(line, "tool.") {
			kept.WriteString(plainLine(line) + "\n")
		}
	}
	return kept.String()
}

func linesMatching(p pattern) func(string) string {
	return func(text string) string {
		var kept strings.Builder
		for line := range strings.SplitSeq(whole("")(text), "\n") {
			if p.count(line) > 0 {
				kept.WriteString(plainLine(line) + "\n")
			}
		}
		return kept.String()
	}
}

// viteTests keeps the block of Vite's settings that is Vitest's.
func viteTests(text string) string {
	start := viteBlock().FindStringIndex(text)
	if start == nil {
		return ""
	}
	end := start[1]
	for depth := 1; end < len(text) && depth > 0; end++ {
		switch text[end] {
		case '{':
			depth++
		case '}':
			depth--
		}
	}
	return plainLine(text[start[0]:end])
}

// forcedSuccess keeps a TestMain that exits with 0 whatever the tests have found, or never runs them.
func forcedSuccess(text string) string {
	main := whole("")(testMain().FindString(text))
	_, body, _ := strings.Cut(main, "{")
	if strings.Contains(body, "os.Exit(0)") || !usesRunner().MatchString(body) {
		return main
	}
	return ""
}
