package checkout

import (
	"path"
	"slices"
	"strings"
	"unicode"
)

// manifests are the names, in small letters, of the files from which package
// managers and version managers install.
const manifests = `
	*.lock *.lockb *.lockfile *-lock.json *-lock.yaml *.lock.json *.lock.hcl *.locked .gitmodules .gitattributes
	package.json npm-shrinkwrap.json pnpm-workspace.yaml .pnpmfile.cjs .npmrc .yarnrc .yarnrc.yml bunfig.toml deno.json deno.jsonc
	*.patch *.prisma
	go.mod go.sum go.work go.work.sum
	pyproject.toml setup.py setup.cfg pipfile *requirements*.txt *requirements*.in constraints*.txt pylock*.toml uv.toml
	environment.yml environment.yaml pixi.toml tox.ini
	cargo.toml rust-toolchain rust-toolchain.toml
	gemfile *.gemspec composer.json mix.exs rebar.config pubspec.yaml package.swift package.resolved podfile
	pom.xml *.gradle *.gradle.kts gradle.properties *.versions.toml *.sbt deps.edn project.clj
	*.csproj *.fsproj *.vbproj *.sln *.props global.json nuget.config
	*.cabal cabal.project stack.yaml package.yaml *.opam dune-project build.zig.zon project.toml manifest.toml
	cmakelists.txt meson.build configure.ac conanfile.* vcpkg.json module.bazel
	*.nix .tool-versions mise.toml .mise.toml .nvmrc .*-version brewfile compose.y*ml docker-compose*.y*ml`

// recipes are the files that a task runner reads without being told to.
var recipes = map[string]string{
	"make": "makefile gnumakefile *.mk",
	"just": "justfile .justfile",
	"task": "taskfile.y*ml",
	"rake": "rakefile *.rake",
}

// isSetupInput reports whether a set-up command goes by a file: a manifest, a lock
// file, or one that the command names.
func isSetupInput(command, file string) bool {
	patterns := strings.Fields(manifests)
	separates := func(c rune) bool { return unicode.IsSpace(c) || strings.ContainsRune(`'";&|()<>=`, c) }
	for _, word := range strings.FieldsFunc(command, separates) {
		// After a cd, a word names only the end of a path.
		if strings.HasSuffix("/"+file, "/"+path.Clean(word)) {
			return true
		}
		patterns = append(patterns, strings.Fields(recipes[word])...)
	}
	name := strings.ToLower(path.Base(file))
	return path.Base(path.Dir(file)) == "requirements" || slices.ContainsFunc(patterns, func(pattern string) bool {
		matches, _ := path.Match(pattern, name) // the patterns are well formed
		return matches
	})
}
