package toolchain

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"teamctl/internal/words"
)

// Project is the files of one commit. A new worktree has no others, so an ignored lock file must not count.
type Project struct {
	Files []string // paths with slashes
	Read  func(file string) string
}

// Suggestion is how a project is usually prepared and tested. Either command may be empty.
type Suggestion struct {
	Setup, Check string
	From         []string // the files that say so
	Programs     []string // that the check needs on PATH
}

// mostParts bounds the folders that are tested one by one, in a project whose root has no tests.
const mostParts = 8

// Suggest reads a project's manifests and lock files. It runs nothing.
func (p Project) Suggest() Suggestion {
	s := p.suggestHere()
	if s.Check != "" {
		return s
	}
	if runner := p.taskRunner(); runner.Check != "" {
		return s.and(runner)
	}
	var parts []Suggestion
	for _, folder := range p.folders() {
		if part := p.within(folder).suggestHere(); part.Check != "" {
			parts = append(parts, part.in(folder))
		}
	}
	if len(parts) > mostParts {
		return s // a collection of examples, or too much to guess at
	}
	for _, part := range parts {
		s = s.and(part)
	}
	return s
}

func (p Project) suggestHere() (s Suggestion) {
	for _, language := range []func() Suggestion{p.golang, p.node, p.python, p.others} {
		s = s.and(language())
	}
	return s
}

func (s Suggestion) and(other Suggestion) Suggestion {
	both := func(a, b string) string {
		if a == "" || b == "" {
			return a + b
		}
		return a + " && " + b
	}
	return Suggestion{
		Setup: both(s.Setup, other.Setup), Check: both(s.Check, other.Check),
		From: slices.Concat(s.From, other.From), Programs: slices.Concat(s.Programs, other.Programs),
	}
}

func (s Suggestion) in(folder string) Suggestion {
	there := func(command string) string {
		if command == "" {
			return ""
		}
		return "(" + words.Shell("cd", "./"+folder) + " && " + command + ")"
	}
	moved := Suggestion{Setup: there(s.Setup), Check: there(s.Check), Programs: s.Programs}
	for _, file := range s.From {
		moved.From = append(moved.From, folder+"/"+file)
	}
	return moved
}

// folders lists those at the root that may hold a part of the product.
func (p Project) folders() (folders []string) {
	aside := []string{"node_modules", "vendor", "third_party", "testdata", "example", "examples", "samples", "docs"}
	for _, file := range p.Files {
		folder, _, nested := strings.Cut(file, "/")
		if nested && folder[0] != '.' && !slices.Contains(aside, folder) {
			folders = append(folders, folder)
		}
	}
	slices.Sort(folders)
	return slices.Compact(folders)
}

func (p Project) within(folder string) Project {
	part := Project{Read: func(file string) string { return p.Read(folder + "/" + file) }}
	for _, file := range p.Files {
		if rest, inside := strings.CutPrefix(file, folder+"/"); inside {
			part.Files = append(part.Files, rest)
		}
	}
	return part
}

// first returns a file that matches the earliest pattern that any does, or "".
func (p Project) first(patterns ...string) string {
	for _, pattern := range patterns {
		for _, file := range p.Files {
			if matched, _ := path.Match(pattern, file); matched { // the patterns are valid
				return file
			}
		}
	}
	return ""
}

func (p Project) has(patterns ...string) bool { return p.first(patterns...) != "" }

// present keeps those of the files that the project has.
func (p Project) present(files ...string) []string {
	return slices.DeleteFunc(files, func(file string) bool { return !slices.Contains(p.Files, file) })
}

func (p Project) text(file string) string {
	if !slices.Contains(p.Files, file) {
		return ""
	}
	return strings.TrimPrefix(p.Read(file), "\ufeff")
}

func (p Project) golang() Suggestion {
	s := Suggestion{Check: "go test ./...", From: p.present("go.work", "go.mod"), Programs: []string{"go"}}
	switch {
	case p.has("go.work"): // there, ./... stops at the edge of a module
		s.Check = "go test $(go list -m -f '{{.Path}}/...')"
	case !p.has("go.mod"):
		return Suggestion{}
	}
	return s
}

func (p Project) node() Suggestion {
	if !p.has("package.json") {
		return Suggestion{}
	}
	manifest := gjson.Parse(p.text("package.json"))
	manager, lock := p.nodeManager(manifest)
	s := Suggestion{From: p.present("package.json", lock), Programs: []string{manager}}

	// Installing must not change a lock file, since that would count as somebody's work.
	switch {
	case manager == "npm" && lock != "":
		s.Setup = "npm ci"
	case manager == "npm":
		s.Setup = "npm install --no-package-lock"
	case manager == "yarn" && (p.has(".yarnrc.yml") || strings.Contains(p.text(lock), "\n__metadata:")):
		s.Setup = "yarn install --immutable"
	case lock != "":
		s.Setup = manager + " install --frozen-lockfile"
	case manager == "bun":
		s.Setup = "bun install --no-save"
	default:
		s.Setup = manager + " install --no-lockfile"
	}

	scripts := manifest.Get("scripts").Map()
	ends := func(name string) bool { // npm init writes a script that only fails
		script := scripts[name].Str
		return script != "" && !strings.Contains(script, "no test specified") && !regexp.MustCompile(`--watch(All)?(\s|$)`).MatchString(script)
	}
	jestWatch := regexp.MustCompile(`\bjest\b[^&|;]* (--watch(?:All)?)(?: [^&|;]*)?$`).FindStringSubmatch(scripts["test"].Str)
	switch {
	case ends("test") && manager == "bun": // `bun test` is a runner of its own
		s.Check = "bun run test"
	case ends("test") && regexp.MustCompile(`(react-scripts|craco) test`).MatchString(scripts["test"].Str): // which watches elsewhere
		s.Check = "CI=true " + manager + " test"
	case ends("test"):
		s.Check = manager + " test"
	case ends("test:ci"):
		s.Check = manager + " run test:ci"
	case jestWatch != nil && manager == "npm": // Jest goes by the last value of a flag
		s.Check = "npm test -- " + jestWatch[1] + "=false"
	case jestWatch != nil:
		s.Check = manager + " run test " + jestWatch[1] + "=false"
	case ends("check"):
		s.Check = manager + " run check"
	}
	return s
}

// nodeManager returns the program that installs the packages, and its lock file if there is one.
func (p Project) nodeManager(manifest gjson.Result) (manager, lock string) {
	locks := map[string][]string{
		"pnpm": {"pnpm-lock.yaml"}, "yarn": {"yarn.lock"}, "bun": {"bun.lock", "bun.lockb"},
		"npm": {"npm-shrinkwrap.json", "package-lock.json"},
	}
	named, _, _ := strings.Cut(manifest.Get("packageManager").Str, "@")
	if locks[named] != nil {
		return named, p.first(locks[named]...)
	}
	for _, manager := range []string{"pnpm", "yarn", "bun", "npm"} {
		if p.has(locks[manager]...) {
			return manager, p.first(locks[manager]...)
		}
	}
	return "npm", ""
}

func (p Project) python() Suggestion {
	lists := p.present("requirements.txt", "requirements-dev.txt", "requirements_dev.txt", "dev-requirements.txt", "requirements-test.txt")
	manifests := slices.Concat(p.present("pyproject.toml", "setup.py", "setup.cfg", "Pipfile", "pytest.ini", "tox.ini"), lists)
	tests := slices.DeleteFunc(slices.Clone(p.Files), func(file string) bool {
		name, isPython := strings.CutSuffix(path.Base(file), ".py")
		return !isPython || !strings.HasPrefix(name, "test_") && !strings.HasSuffix(name, "_test") && name != "tests"
	})
	var said string
	for _, file := range manifests {
		said += p.text(file)
	}
	namesPytest := strings.Contains(said, "pytest")
	if len(manifests) == 0 || len(tests) == 0 && !namesPytest {
		return Suggestion{}
	}
	// pytest runs unittest's cases too, but Django's only with a plug-in.
	test, runner := "-m pytest", []string{"pytest"}
	if p.has("manage.py") && !namesPytest {
		test, runner = "manage.py test", nil
	}
	managed := func(lock, program, install string) Suggestion {
		if len(runner) > 0 && !strings.Contains(p.text(lock), `"pytest"`) {
			test = "-m unittest discover -s " + words.Shell(path.Dir(cmp.Or(append(tests, ".")...)))
		}
		return Suggestion{program + " " + install, program + " run python " + test, []string{manifests[0], lock}, []string{program}}
	}
	switch {
	case p.has("uv.lock"):
		return managed("uv.lock", "uv", "sync --frozen --all-extras")
	case p.has("poetry.lock"):
		return managed("poetry.lock", "poetry", "install --all-extras")
	case p.has("Pipfile.lock"):
		return managed("Pipfile.lock", "pipenv", "sync --dev")
	}

	// Each worktree gets an environment of its own. In the user's, an editable install would be of the user's checkout.
	var wanted []string
	for _, list := range lists {
		wanted = append(wanted, "-r", list)
	}
	if p.has("setup.py") || regexp.MustCompile(`(?m)^\[(project|build-system)\]`).MatchString(p.text("pyproject.toml")) {
		wanted = append(wanted, "-e", ".[test,tests,dev]") // pip passes over an extra that there is not
	}
	s := Suggestion{Check: "python3 " + test, From: manifests, Programs: []string{"python3"}}
	if len(wanted) > 0 {
		s.Setup = "python3 -m venv .venv && .venv/bin/pip install -q " + words.Shell(append(wanted, runner...)...)
		s.Check = ".venv/bin/python " + test
	}
	return s
}

// others covers the languages whose manifest alone says what to run.
func (p Project) others() (s Suggestion) {
	wrapped := func(wrapper, program string) string {
		if p.has(wrapper) {
			return "./" + wrapper
		}
		return program
	}
	add := func(applies bool, manifest, setup, check string) {
		if !applies || manifest == "" {
			return
		}
		found := Suggestion{Setup: setup, Check: check, From: []string{manifest}}
		if program, _, _ := strings.Cut(check, " "); !strings.Contains(program, "/") {
			found.Programs = []string{program}
		}
		s = s.and(found)
	}
	cargo := "cargo test"
	if strings.Contains(p.text("Cargo.toml"), "[workspace]") {
		cargo += " --workspace"
	}
	add(true, p.first("Cargo.toml"), "", cargo)
	add(true, p.first("pom.xml"), "", wrapped("mvnw", "mvn")+" -B test")
	add(!p.has("pom.xml"), p.first("build.gradle", "build.gradle.kts", "settings.gradle*"), "", wrapped("gradlew", "gradle")+" test")
	add(p.has(".rspec", "spec/*.rb"), p.first("Gemfile"), "bundle install", "bundle exec rspec")
	add(!p.has(".rspec", "spec/*.rb") && p.has("Rakefile"), p.first("Gemfile"), "bundle install", "bundle exec rake test")
	add(gjson.Get(p.text("composer.json"), "scripts.test").Exists(), p.first("composer.json"), "composer install", "composer test")
	add(true, p.first("*.sln", "*.slnx", "*.csproj"), "", "dotnet test")
	add(true, p.first("mix.exs"), "mix deps.get", "mix test")
	add(true, p.first("Package.swift"), "", "swift test")
	add(!p.has("package.json"), p.first("deno.json", "deno.jsonc"), "", "deno test")
	return s
}

// taskRunner is the last resort, since a target may do anything besides testing.
func (p Project) taskRunner() Suggestion {
	for _, runner := range [][2]string{{"make", p.first("GNUmakefile", "makefile", "Makefile")}, {"just", p.first("justfile", "Justfile")}} {
		program, file := runner[0], runner[1]
		for _, target := range []string{"test", "check"} {
			if regexp.MustCompile(`(?m)^` + target + ` *:([^=]|$)`).MatchString(p.text(file)) {
				return Suggestion{Check: program + " " + target, From: []string{file}, Programs: []string{program}}
			}
		}
	}
	return Suggestion{}
}
