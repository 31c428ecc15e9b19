package checkout

import "testing"

func TestSetupGoesByManifestsAndWhatItNames(t *testing.T) {
	const command = "npm ci && (cd api; ./bin/prepare --from=seed.sql) && make deps"
	for file, want := range map[string]bool{
		"package.json": true, "web/package-lock.json": true, "Cargo.lock": true, "requirements/dev.txt": true, ".python-version": true,
		"api/bin/prepare": true, "api/seed.sql": true, "Makefile": true,
		"api/handler.go": false, "src/lock.ts": false, "README.md": false, "unprepare": false, "justfile": false,
	} {
		if got := isSetupInput(command, file); got != want {
			t.Errorf("%s: %v", file, got)
		}
	}
}
