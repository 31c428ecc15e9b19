package toolchain

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"
	"github.com/tidwall/gjson"
)

// languages are the programs that a project with no manifest may begin with.
var languages = []string{"go", "npm", "python3", "cargo"}

func known() []toolchain {
	list := func(names string) []string { return strings.Split(names, ", ") }
	python := list("pyproject.toml, setup.py, setup.cfg, requirements*.txt, Pipfile")
	return []toolchain{
		{list("go.mod, go.work"), list("go, gofmt, goimports, golangci-lint, staticcheck"), "go", askGo},
		{list("package.json"), list("npm, npx, node, tsc, eslint, prettier"), "npm", askNPM},
		{list("pnpm-lock.yaml, pnpm-workspace.yaml"), list("pnpm"), "pnpm", askPNPM},
		{list("yarn.lock"), list("yarn"), "yarn", askYarn},
		{list("bun.lock, bun.lockb"), list("bun, bunx"), "bun", askBun},
		{python, list("python, python3, pip, pip3, pytest, ruff, black, mypy, tox"), "python3", askPip},
		{python, list("uv, uvx"), "uv", askUV},
		{list("poetry.lock"), list("poetry"), "poetry", askPoetry},
		{list("Cargo.toml"), list("cargo, rustc, rustfmt"), "cargo", askCargo},
		{list(".pre-commit-config.yaml"), list("pre-commit"), "pre-commit", askPreCommit},
		{manifests: list("Makefile, GNUmakefile, makefile"), commands: list("make")},
		{manifests: list("justfile, Justfile"), commands: list("just")},
		{manifests: list("CMakeLists.txt"), commands: list("cmake, ctest")},
		{manifests: list("pom.xml"), commands: list("mvn, ./mvnw")},
		{manifests: list("build.gradle, build.gradle.kts"), commands: list("gradle, ./gradlew")},
		{manifests: list("Gemfile"), commands: list("bundle, ruby, rake")},
		{manifests: list("composer.json"), commands: list("composer, php")},
		{manifests: list("*.sln, *.csproj"), commands: list("dotnet")},
		{manifests: list("mix.exs"), commands: list("mix")},
		{manifests: list("Package.swift"), commands: list("swift")},
	}
}

// cache is the folder of a tool that keeps to the system's custom.
func (u User) cache(tool string) string {
	if runtime.GOOS == "darwin" {
		return u.inHome("Library", "Caches", tool)
	}
	return filepath.Join(cmp.Or(u.getenv("XDG_CACHE_HOME"), u.inHome(".cache")), tool)
}

func askGo(u User) Needs {
	env := gjson.Parse(u.output("go", "env", "-json", "GOCACHE", "GOMODCACHE", "GOPATH", "GOROOT", "GOPROXY", "GOSUMDB"))
	gopath, _, _ := strings.Cut(env.Get("GOPATH").Str, string(os.PathListSeparator))
	needs := Needs{
		Caches: []string{
			env.Get("GOCACHE").Str, env.Get("GOMODCACHE").Str, filepath.Join(gopath, "pkg", "sumdb"),
			cmp.Or(u.getenv("GOLANGCI_LINT_CACHE"), u.cache("golangci-lint")), u.cache("staticcheck"),
		},
		Sources: []string{env.Get("GOROOT").Str},
	}
	for _, proxy := range strings.FieldsFunc(env.Get("GOPROXY").Str, func(c rune) bool { return c == ',' || c == '|' }) {
		if proxy != "direct" && proxy != "off" {
			needs.Hosts = append(needs.Hosts, proxy)
		}
		if strings.Contains(proxy, "proxy.golang.org") { // which sends large modules from there
			needs.Hosts = append(needs.Hosts, "storage.googleapis.com")
		}
	}
	// The checksum database is NAME, NAME+KEY, or that and then its address.
	if sums := strings.Fields(env.Get("GOSUMDB").Str); len(sums) > 0 && sums[0] != "off" {
		name, _, _ := strings.Cut(sums[len(sums)-1], "+")
		needs.Hosts = append(needs.Hosts, name)
	}
	return needs
}

// registriesIn reads the settings of npm or pnpm: one registry, and one more for each scope.
func registriesIn(config gjson.Result) (hosts []string) {
	for key, value := range config.ForEach {
		if key.Str == "registry" || strings.HasSuffix(key.Str, ":registry") {
			hosts = append(hosts, value.Str)
		}
	}
	return hosts
}

func askNPM(u User) Needs {
	config := gjson.Parse(u.output("npm", "config", "list", "--json"))
	// This file both names the registry and signs in to it.
	credentials := []string{u.inHome(".npmrc")}
	return Needs{Caches: []string{config.Get("cache").Str, u.cache("node-gyp")}, Hosts: registriesIn(config), Credentials: credentials}
}

func askPNPM(u User) Needs {
	config := gjson.Parse(u.output("pnpm", "config", "list", "--json"))
	state := filepath.Join(cmp.Or(u.getenv("XDG_STATE_HOME"), u.inHome(".local", "state")), "pnpm")
	return Needs{
		Caches: []string{u.output("pnpm", "store", "path"), cmp.Or(config.Get("cache-dir").Str, u.cache("pnpm")), state},
		Hosts:  registriesIn(config),
	}
}

// askYarn serves Yarn 1 and its successors, which name their settings differently.
func askYarn(u User) Needs {
	registry := u.output("yarn", "config", "get", "npmRegistryServer")
	if !strings.Contains(registry, "://") {
		registry = u.output("yarn", "config", "get", "registry")
	}
	return Needs{Caches: []string{u.output("yarn", "cache", "dir"), u.inHome(".yarn", "berry")}, Hosts: []string{registry}}
}

func askBun(u User) Needs { return Needs{Caches: []string{u.output("bun", "pm", "cache")}} }

// pipSetting is a line of `pip config list`, which has the environment's last.
const pipSetting = `(?m)^[^=\n]+\.(index-url|extra-index-url|cache-dir)='(.*)'\r?$`

func askPip(u User) Needs {
	set := map[string]string{}
	for _, m := range regexp.MustCompile(pipSetting).FindAllStringSubmatch(u.output("python3", "-m", "pip", "config", "list"), -1) {
		set[m[1]] = strings.ReplaceAll(m[2], `\n`, " ")
	}
	return Needs{
		Caches: []string{cmp.Or(set["cache-dir"], u.cache("pip")), u.cache("black")},
		Hosts:  pythonIndexes(set["index-url"], set["extra-index-url"]),
	}
}

func pythonIndexes(first string, more ...string) []string {
	hosts := Hosts(append(more, cmp.Or(first, "pypi.org"))...)
	if slices.Contains(hosts, "pypi.org") {
		hosts = append(hosts, "files.pythonhosted.org")
	}
	return hosts
}

// uvIndexes is the part of uv's settings that names them.
type uvIndexes struct {
	IndexURL string `toml:"index-url"`
	Index    []struct {
		URL     string
		Default bool
	}
}

// uv has no command that prints its settings, so its files are read.
func askUV(u User) Needs {
	var project struct{ Tool struct{ UV uvIndexes } }
	var own, users uvIndexes
	_, _ = toml.DecodeFile(filepath.Join(u.Dir, "pyproject.toml"), &project) // each may be missing
	_, _ = toml.DecodeFile(filepath.Join(u.Dir, "uv.toml"), &own)
	_, _ = toml.DecodeFile(filepath.Join(cmp.Or(u.getenv("XDG_CONFIG_HOME"), u.inHome(".config")), "uv", "uv.toml"), &users)
	first, more := cmp.Or(u.getenv("UV_DEFAULT_INDEX"), u.getenv("UV_INDEX_URL")), []string{u.getenv("UV_EXTRA_INDEX_URL")}
	for _, settings := range []uvIndexes{own, project.Tool.UV, users} {
		first = cmp.Or(first, settings.IndexURL)
		for _, index := range settings.Index {
			more = append(more, index.URL)
			if index.Default {
				first = cmp.Or(first, index.URL)
			}
		}
	}
	return Needs{Caches: []string{u.output("uv", "cache", "dir")}, Hosts: pythonIndexes(first, more...)}
}

func askPoetry(u User) Needs {
	var project struct {
		Tool struct {
			Poetry struct{ Source []struct{ URL string } }
		}
	}
	_, _ = toml.DecodeFile(filepath.Join(u.Dir, "pyproject.toml"), &project) // without it, PyPI is the only source
	var sources []string
	for _, source := range project.Tool.Poetry.Source {
		sources = append(sources, source.URL)
	}
	return Needs{Caches: []string{u.output("poetry", "config", "cache-dir")}, Hosts: pythonIndexes("", sources...)}
}

// Only a nightly Cargo prints its settings, so its files are read.
func askCargo(u User) Needs {
	home := cmp.Or(u.getenv("CARGO_HOME"), u.inHome(".cargo"))
	var config struct {
		Source map[string]struct {
			Registry    string
			ReplaceWith string `toml:"replace-with"`
		}
		Registries map[string]struct{ Index string }
	}
	for _, folder := range []string{home, filepath.Join(u.Dir, ".cargo")} {
		_, _ = toml.DecodeFile(filepath.Join(folder, "config"), &config) // each may be missing
		_, _ = toml.DecodeFile(filepath.Join(folder, "config.toml"), &config)
	}
	// Not all of its home, which has programs on the user's PATH.
	needs := Needs{Caches: []string{filepath.Join(home, "registry"), filepath.Join(home, "git")}}
	if config.Source["crates-io"].ReplaceWith == "" {
		needs.Hosts = []string{"index.crates.io", "static.crates.io", "crates.io"}
	}
	for source := range maps.Values(config.Source) {
		needs.Hosts = append(needs.Hosts, source.Registry)
	}
	for registry := range maps.Values(config.Registries) {
		needs.Hosts = append(needs.Hosts, registry.Index)
		needs.Credentials = []string{filepath.Join(home, "credentials.toml")}
	}
	return needs
}

func askPreCommit(u User) Needs {
	usual := filepath.Join(cmp.Or(u.getenv("XDG_CACHE_HOME"), u.inHome(".cache")), "pre-commit")
	return Needs{Caches: []string{cmp.Or(u.getenv("PRE_COMMIT_HOME"), usual)}}
}
