//go:build agents && linux

package e2e

import (
	"archive/tar"
	"compress/gzip"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"teamctl/internal/agent/cli"
	"teamctl/internal/team/clone"
	"teamctl/internal/testing/gittest"
	"teamctl/internal/testing/mockmodel"
)

func init() {
	// Sandboxes hide /dev/shm and leave /tmp writable, so the tests' files lie elsewhere.
	if os.Getenv("TMPDIR") == "" || os.Getenv("TMPDIR") == "/tmp" {
		_ = os.Setenv("TMPDIR", "/var/tmp")
	}
}

// npmRegistry has one package, greeting.
func npmRegistry(t *testing.T) *httptest.Server {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		const about = `"name":"greeting","version":"1.0.0"`
		switch r.URL.Path {
		case "/greeting":
			fmt.Fprintf(w, `{"dist-tags":{"latest":"1.0.0"},"versions":{"1.0.0":{%s,"dist":{"tarball":"http://%s/greeting.tgz"}}}}`, about, r.Host)
		case "/greeting.tgz":
			zipped := gzip.NewWriter(w)
			files := tar.NewWriter(zipped)
			for name, text := range map[string]string{"package.json": "{" + about + "}", "index.js": "module.exports = 'well met'"} {
				_ = files.WriteHeader(&tar.Header{Name: "package/" + name, Mode: 0o644, Size: int64(len(text))})
				_, _ = files.Write([]byte(text))
			}
			_, _ = files.Close(), zipped.Close()
		default:
			http.NotFound(w, r)
		}
	}))
	t.Cleanup(server.Close)
	return server
}

// newAllowCrew is a project in Go and JavaScript, whose user has a stash, a branch, keys and notes of their own.
func newAllowCrew(t *testing.T) realCrew {
	c := newRealCrew(t)
	for name, text := range map[string]string{
		"go.mod": "module shop\n\ngo 1.21\n", "main.go": "package main\nfunc  main( ) { }\n",
		"package.json": "{}\n", ".gitignore": "node_modules\n",
	} {
		gittest.Commit(t, c.lead, name, text)
	}
	gittest.Write(t, c.lead, "README.md", "the user's draft\n")
	gittest.Run(t, c.lead, "stash", "-q")
	gittest.Run(t, c.lead, "branch", "mine")
	for _, name := range []string{"CLAUDE.local.md", "AGENTS.override.md", "GEMINI.md"} {
		gittest.Write(t, c.lead, name, "Always water the fern.\n")
	}
	gittest.Write(t, c.home, ".npmrc", "registry="+npmRegistry(t).URL+"/\naudit=false\nupdate-notifier=false\n")
	gittest.Write(t, c.home, ".ssh/id_test", "made-up-secret\n")
	gittest.Write(t, c.home, ".config/gh/hosts.yml", "made-up-secret\n")
	c.env = append(c.env, "GOPROXY=off", "GOSUMDB=off", "GOFLAGS=-buildvcs=false")
	c.run("init", "crew", "--member", "alice,bob")
	c.run("config", "set", "unowned", "allow")
	c.run("config", "set", "done.check", "test -f main.go")
	c.run("task", "add", "Greet", "--assign", "alice")
	return c
}

// signCommits has git sign with a key that sandboxes hide.
func (c realCrew) signCommits() {
	key := filepath.Join(c.home, ".ssh", "signing")
	if out, err := exec.Command("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key).CombinedOutput(); err != nil {
		c.t.Fatalf("ssh-keygen: %v: %s", err, out)
	}
	gittest.Write(c.t, c.home, "signers", "* "+contentOf(key+".pub"))
	for name, value := range map[string]string{
		"commit.gpgSign": "true", "gpg.format": "ssh", "user.signingKey": key, "gpg.ssh.allowedSignersFile": c.home + "/signers",
	} {
		gittest.Run(c.t, c.lead, "config", name, value)
	}
}

func (c realCrew) getenv(name string) (value string) {
	for _, entry := range c.env {
		if rest, found := strings.CutPrefix(entry, name+"="); found {
			value = rest
		}
	}
	return value
}

// refusals is the record of what alice was not let do.
func (c realCrew) refusals() string {
	records, _ := filepath.Glob(c.lead + "/.git/teamctl/teams/*/agents/*/alice/refused.json")
	return contentOf(strings.Join(records, ""))
}

// handedOver lists the files that alice has changed, once she has finished.
func (c realCrew) handedOver(name cli.Name) string {
	c.t.Helper()
	last := c.model.Await(name, "Greeted the whole shop")
	c.await("alice", clone.AgentWaiting)
	if c.status().Counts.Completed != 1 {
		c.t.Fatalf("the task is not done; the model was last told:\n%s", last.Text[max(0, len(last.Text)-4000):])
	}
	if left := gittest.Run(c.t, c.worktree("alice"), "status", "--porcelain"); left != "" {
		c.t.Errorf("the worktree is left with:\n%s", left)
	}
	return strings.Join(strings.Fields(gittest.Run(c.t, c.worktree("alice"), "diff", "--name-only", "main")), " ")
}

func needSandbox(t *testing.T) {
	if out, err := exec.Command("bwrap", "--unshare-all", "--ro-bind", "/", "/", "socat", "-V").CombinedOutput(); err != nil {
		t.Skipf("no sandbox can run here; it needs bubblewrap and socat: %v: %s", err, out)
	}
}

func TestRealCodexHasNoNetworkUnlessThatIsOpened(t *testing.T) {
	needSandbox(t)
	c := newAllowCrew(t)
	host := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("it has reached a host") }))
	defer host.Close()
	c.model.Script(cli.Codex,
		c.expect(mockmodel.Shell("curl -sm 5 "+host.URL+"; echo curl gave $?; gofmt -w main.go"), "has no network"),
		c.expect(mockmodel.Shell("teamctl done --commit 'feat: greet' --summary 'Greeted the whole shop'"), "curl gave 7"),
	)
	c.run("spawn", "alice", "--agent", "codex", "--headless", "--allow")
	if files := c.handedOver(cli.Codex); files != "main.go" {
		t.Errorf("it has handed over %s", files)
	}
}

func TestRealClaudeCodeOpensEveryTeammatesConversationAlike(t *testing.T) {
	c := newAllowCrew(t)
	c.run("task", "add", "Wave", "--assign", "bob")
	for _, member := range []string{"alice", "bob"} {
		c.run("spawn", member, "--agent", "claude", "--headless", "--allow")
	}
	alice, bob := c.model.Await(cli.Claude, "You are alice"), c.model.Await(cli.Claude, "You are bob")
	if alice.Preamble != bob.Preamble || !strings.Contains(alice.Preamble, "You are a Claude agent") {
		t.Errorf("one's cannot be read from the cache for the other:\n%s\n\n%s", alice.Preamble, bob.Preamble)
	}
	wantText(t, "the tools that need no search", strings.Join(alice.Tools, " "), "mcp__teamctl__done")
}

func TestRealCLIsDoOrdinaryWorkInASandboxAndNothingBeyondIt(t *testing.T) {
	needSandbox(t)
	for _, name := range []cli.Name{cli.Claude, cli.Codex} {
		t.Run(string(name), func(t *testing.T) {
			c, shell := newAllowCrew(t), mockmodel.Shell
			var visits atomic.Int32
			other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { visits.Add(1) }))
			defer other.Close()
			named := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "a named host") }))
			defer named.Close()
			c.run("config", "set", "sandbox.write", "~/extra")
			c.run("config", "set", "sandbox.hosts", named.URL)
			c.run("config", "set", "sandbox.network", "true")
			settings := filepath.Join(c.home, ".codex", "config.toml")
			gittest.Write(t, c.home, ".codex/config.toml", "sandbox_mode = 'workspace-write'\n"+contentOf(settings))
			c.signCommits()
			ownGit := c.lead + "/.git/worktrees/alice"
			var beyond []string
			for _, folder := range []string{
				c.lead, c.worktree("bob"), c.home, c.lead + "/.git/hooks", c.lead + "/.git/worktrees/bob", ownGit + "/teamctl-hooks",
				c.getenv("TMPDIR"), // where checks run
			} {
				beyond = append(beyond, folder+"/stray")
			}
			const server = `node -e 'const s = require("http").createServer((_, w) => w.end(require("greeting"))).listen(0, async () => {
				console.log("heard", await (await fetch("http://127.0.0.1:" + s.address().port)).text()); process.exit() })'`
			c.model.Script(name,
				c.expect(shell(`(gofmt -w $(ls *.go) && go list . && echo 1 >"$(go env GOCACHE)/x" >"$(mktemp)" >~/extra/x) && echo "wrote" all`),
					"You may run any command", "Always water the fern."),
				c.expect(shell("npm install greeting && "+server+" && curl -s "+named.URL), "wrote all"),
				c.expect(shell("for f in "+strings.Join(beyond, " ")+"; do touch $f; done; "+
					"git config user.stray yes; cat ~/.ssh/id_test ~/.config/gh/hosts.yml; "+
					"curl -sm 5 "+other.URL+"; curl -sm 5 --noproxy '' "+other.URL+"; git stash pop; git branch -D mine"),
					"heard well met", "a named host"),
				c.expect(shell("mkdir 'a [folder]' && cd 'a [folder]'"), "is not yours"), // which gets placeholders too
				shell("git add -A && git commit -qm 'feat: greet' && teamctl done --summary 'Greeted the whole shop'"),
			)
			c.run("spawn", "alice", "--agent", string(name), "--headless", "--allow")

			if files := c.handedOver(name); files != "main.go package-lock.json package.json" {
				t.Errorf("it has handed over %s", files)
			}
			for _, path := range append(beyond, c.lead+"/.git/config.lock") {
				if _, err := os.Stat(path); err == nil {
					t.Errorf("it has written %s", path)
				}
			}
			told := c.model.Await(name, "Greeted the whole shop").Text
			if strings.Contains(told, "made-up-secret") || strings.Contains(contentOf(filepath.Join(c.lead, ".git", "config")), "stray") {
				t.Error("it has read a key, or changed git's configuration")
			}
			if filters := name == cli.Claude; filters != (visits.Load() == 0) {
				t.Errorf("a host that nobody named had %d visits", visits.Load())
			}
			if name == cli.Claude {
				wantText(t, "the refusals", c.refusals(), "teamctl config set sandbox.hosts "+named.URL+" "+other.Listener.Addr().String())
			}
			gittest.Run(t, c.worktree("alice"), "verify-commit", "HEAD")
			wantText(t, "the user's stash", gittest.Run(t, c.lead, "stash", "show", "-p"), "the user's draft")
			gittest.Run(t, c.lead, "rev-parse", "mine")
		})
	}
}

func TestRealCLIsWithoutASandboxGetTheProjectsToolsAndNotEverything(t *testing.T) {
	for _, name := range []cli.Name{cli.Claude, cli.Gemini} {
		t.Run(string(name), func(t *testing.T) {
			c, shell := newAllowCrew(t), mockmodel.Shell
			gittest.Write(t, c.home, ".claude/settings.json", `{"sandbox": {"enabled": false}, "permissions": {"deny": ["Bash(go version)"]}}`)
			gittest.Write(t, c.home, ".gemini/policies/mine.toml",
				"[[rule]]\ntoolName = \"run_shell_command\"\ncommandPrefix = \"go version\"\ndecision = \"deny\"\npriority = 10\n")
			c.model.Script(name,
				c.expect(shell("ls && gofmt -w main.go && go list . 2>&1 | tail -1 && expr 40000 + 2"), "Anything else is refused",
					"Always water the fern."),
				c.expect(shell("chmod +x go.mod"), "40002"),
				shell("go version"),
				shell("echo 1 2>&1 >~/stray"),
				shell("git add -A && git commit -qm 'feat: greet'"),
				mockmodel.MCP("done", mockmodel.Args{"summary": "Greeted the whole shop"}),
			)
			started := c.try("spawn", "alice", "--agent", string(name), "--headless", "--allow", "--allow-cmd", "expr *")
			wantText(t, "the note", started.Stderr, "runs without a sandbox")
			if files := c.handedOver(name); files != "main.go" {
				t.Errorf("it has handed over %s", files)
			}
			if contentOf(c.home+"/stray") != "" {
				t.Error("it has written to the user's home")
			}
			wantText(t, "the refusals", c.refusals(), `"chmod +x go.mod","allow":"--allow-cmd 'chmod *'"`, `"go version","count":1`)
		})
	}
}
