package toolchain

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"teamctl/internal/testing/gittest"
)

func TestCommandsFollowTheManifests(t *testing.T) {
	root := t.TempDir()
	for _, file := range []string{"go.mod", "apps/web/package.json", "node_modules/x/Makefile", "a/b/c/Cargo.toml"} {
		gittest.Write(t, root, file, "")
	}
	got := Commands(root)
	for command, want := range map[string]bool{"gofmt": true, "npm": true, "make": false, "cargo": false, "pnpm": false} {
		if slices.Contains(got, command) != want {
			t.Errorf("%s in %q: want %v", command, got, want)
		}
	}
}

func TestHostsAreReadAsPeopleTypeThem(t *testing.T) {
	got := Hosts("Example.test, https://me:secret@npm.test:8443/a/", "*.cdn.test", "sparse+https://crates.test/",
		"file:///mods", "http://localhost", "")
	if want := []string{"*.cdn.test", "crates.test", "example.test", "localhost:80", "npm.test:8443"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestEachToolIsAskedForTheUsersOwnSettings(t *testing.T) {
	for _, c := range []struct {
		program, manifest, file, settings, cache string
	}{
		{"go", "go.mod", "goenv", "GOPROXY=https://mirror.test,direct\nGOSUMDB=off\n", "go/pkg/mod"},
		{"npm", "package.json", ".npmrc", "registry=https://mirror.test/\n", ".npm"},
		{"python3", "setup.py", "pip.conf", "[global]\nindex-url = https://mirror.test/simple\ncache-dir = $HOME/wheels\n", "wheels"},
		{"cargo", "Cargo.toml", ".cargo/config.toml",
			"source.crates-io.replace-with = 'm'\nsource.m.registry = 'sparse+https://mirror.test/'", ".cargo/registry"},
	} {
		t.Run(c.program, func(t *testing.T) {
			t.Parallel()
			if _, err := exec.LookPath(c.program); err != nil || c.program == "python3" && exec.Command("python3", "-c", "import pip").Run() != nil {
				t.Skip("it is not installed")
			}
			home, root := t.TempDir(), t.TempDir()
			gittest.Write(t, root, c.manifest, "")
			gittest.Write(t, home, c.file, os.Expand(c.settings, func(string) string { return home }))
			gittest.Write(t, home, ".netrc", "machine mirror.test login me password made-up\n")
			gittest.Write(t, home, "go/telemetry/mode", "off") // or Go leaves a process writing there
			env := []string{"TEST_TELEMETRY_DIR=" + home + "/go/telemetry", "PATH=" + os.Getenv("PATH"), "HOME=" + home}
			env = append(env, "GOENV="+home+"/goenv", "PIP_CONFIG_FILE="+home+"/pip.conf")
			got := User{Dir: t.TempDir(), Home: home, Env: env}.Needs(root)
			signsIn := slices.Contains(got.Credentials, filepath.Join(home, ".netrc"))
			if !slices.Contains(got.Hosts, "mirror.test") || !slices.Contains(got.Caches, filepath.Join(home, c.cache)) || !signsIn {
				t.Errorf("got %+v", got)
			}
		})
	}
}

func TestACacheNeverOpensTheHomeOrTheCheckout(t *testing.T) {
	u := User{Dir: "/home/me/app", Home: "/home/me"}
	got := u.folders([]string{"/", "/home/me", "/home/me/app", "/home/me/app/.npm", "off", "", "/home/me/.npm"})
	if !slices.Equal(got, []string{"/home/me/.npm"}) {
		t.Errorf("got %q", got)
	}
}
