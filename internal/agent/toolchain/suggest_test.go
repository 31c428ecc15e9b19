package toolchain

import (
	"maps"
	"slices"
	"testing"
)

func TestWhatManifestsSuggest(t *testing.T) {
	type files = map[string]string
	const jest = `{"scripts": {"test": "jest"}}`
	for name, c := range map[string]struct {
		files        files
		setup, check string
	}{
		"nothing":          {files{"README.md": "", "Makefile": "all:\ntest := 1\n"}, "", ""},
		"go before make":   {files{"go.mod": "", "Makefile": "test:\n"}, "", "go test ./..."},
		"make, with CRLF":  {files{"Makefile": "all:\r\ncheck: all\r\n"}, "", "make check"},
		"npm, with a BOM":  {files{"package.json": "\ufeff" + jest, "package-lock.json": ""}, "npm ci", "npm test"},
		"npm with no lock": {files{"package.json": jest}, "npm install --no-package-lock", "npm test"},
		"npm init's script": {files{"package.json": `{"scripts": {"test": "echo \"Error: no test specified\""}}`, "package-lock.json": ""},
			"npm ci", ""},
		"a script that never ends": {
			files{"package.json": `{"scripts": {"test": "jest --watch", "test:ci": "jest"}}`, "pnpm-lock.yaml": ""},
			"pnpm install --frozen-lockfile", "pnpm run test:ci",
		},
		"Jest that only watches": {
			files{"package.json": `{"scripts": {"test": "jest --watchAll --silent"}}`, "package-lock.json": ""},
			"npm ci", "npm test -- --watchAll=false",
		},
		"the manager that is named": {
			files{"package.json": `{"packageManager": "yarn@4.1.0", "scripts": {"test": "x"}}`, "pnpm-lock.yaml": "", "yarn.lock": "\n__metadata:"},
			"yarn install --immutable", "yarn test",
		},
		"bun": {files{"package.json": jest, "bun.lock": ""}, "bun install --frozen-lockfile", "bun run test"},
		"uv": {
			files{"pyproject.toml": "pytest", "uv.lock": `name = "pytest"`}, "uv sync --frozen --all-extras", "uv run python -m pytest",
		},
		"poetry without pytest": {
			files{"pyproject.toml": "", "poetry.lock": "", "tests/test_a.py": ""},
			"poetry install --all-extras", "poetry run python -m unittest discover -s tests",
		},
		"pip": {
			files{"requirements.txt": "flask", "test_a.py": ""},
			"python3 -m venv .venv && .venv/bin/pip install -q -r requirements.txt pytest", ".venv/bin/python -m pytest",
		},
		"python without tests": {files{"requirements.txt": "sphinx"}, "", ""},
		"two languages":        {files{"Cargo.toml": "[workspace]", "go.mod": ""}, "", "go test ./... && cargo test --workspace"},
		"a wrapper":            {files{"build.gradle.kts": "", "gradlew": ""}, "", "./gradlew test"},
		"parts in folders": {
			files{"api/go.mod": "", "my web/package.json": jest, "my web/package-lock.json": "", "examples/go.mod": ""},
			"(cd './my web' && npm ci)", "(cd ./api && go test ./...) && (cd './my web' && npm test)",
		},
	} {
		got := Project{Files: slices.Sorted(maps.Keys(c.files)), Read: func(file string) string { return c.files[file] }}.Suggest()
		if got.Setup != c.setup || got.Check != c.check {
			t.Errorf("%s: set-up %q, check %q", name, got.Setup, got.Check)
		}
		for _, file := range got.From {
			if _, has := c.files[file]; !has {
				t.Errorf("%s: it cites %q", name, file)
			}
		}
	}
}
