//go:build unix

package preflight_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"teamctl/internal/agent/cli"
	"teamctl/internal/agent/preflight"
	"teamctl/internal/fail"
	"teamctl/internal/git"
	"teamctl/internal/team/checkout"
	"teamctl/internal/team/state"
	"teamctl/internal/testing/gittest"
	"teamctl/internal/words"
)

func TestMain(m *testing.M) { os.Exit(gittest.Main(m)) }

func newJob(t *testing.T) (job preflight.Job, dir string) {
	t.Helper()
	dir = gittest.Repo(t)
	base := gittest.Commit(t, dir, "src/shop.go", "package shop\n")
	here, err := git.Discover(dir)
	if err != nil {
		t.Fatal(err)
	}
	prospect := checkout.Prospect{Name: "shop", Checkout: here, Note: func(string) {}}
	return preflight.Job{Prospect: prospect, Base: git.Hash(base), Lands: "main", Member: "alice", Allow: true}, dir
}

// want checks that there is one warning for each text, which says it.
func want(t *testing.T, job preflight.Job, texts ...string) []preflight.Warning {
	t.Helper()
	warnings, err := job.Look(t.Context())
	if err != nil || len(warnings) != len(texts) {
		t.Fatalf("got %+v, %v; want %q", warnings, err, texts)
	}
	for i, w := range warnings {
		if all := strings.Join([]string{string(w.Kind), w.Message, w.Hint, w.Output}, "; "); !strings.Contains(all, texts[i]) {
			t.Errorf("%q lacks %q", all, texts[i])
		}
	}
	return warnings
}

func TestACLIThatIsMissingSignedOutOrUntrusting(t *testing.T) {
	job, dir := newJob(t)
	home, bin := t.TempDir(), t.TempDir()
	for _, entry := range os.Environ() {
		for _, maker := range []string{"ANTHROPIC_", "CLAUDE_", "CODEX_", "GEMINI_", "GOOGLE_", "CLOUD_SHELL"} {
			if name, _, _ := strings.Cut(entry, "="); strings.HasPrefix(name, maker) {
				t.Setenv(name, "")
			}
		}
	}
	t.Setenv("HOME", home)
	t.Setenv("PATH", bin+":"+os.Getenv("PATH"))
	for _, cliName := range cli.Builtin() {
		if err := os.WriteFile(filepath.Join(bin, string(cliName)), nil, 0o777); err != nil {
			t.Fatal(err)
		}
		job.Agents = append(job.Agents, cli.Agent{Name: cliName}, cli.Agent{Name: cliName})
	}
	job.Allow = false
	want(t, job, "claude auth login", "codex login", "codex -C", "GEMINI_API_KEY", "GEMINI_CLI_TRUST_WORKSPACE=true",
		"let claude, codex, gemini edit")
	if granted, _ := os.ReadDir(home); len(granted) > 0 {
		t.Errorf("it wrote %v", granted)
	}

	job.Allow = true
	t.Setenv("ANTHROPIC_API_KEY", "made-up")
	t.Setenv("GEMINI_API_KEY", "made-up")
	gittest.Write(t, home, ".codex/auth.json", "{}")
	gittest.Write(t, home, ".codex/config.toml", `[hooks.state."`+job.Checkout.Root+`/.codex/hooks.json:stop:0:0"]`)
	gittest.Write(t, home, ".gemini/trustedFolders.json", `{"`+dir+`": "TRUST_FOLDER"}`)
	want(t, job, "gemini does not trust "+job.Checkout.Root+".shop")
	gittest.Write(t, home, ".gemini/trustedFolders.json", `{"`+dir+`": "TRUST_PARENT"}`)
	want(t, job)

	job.Agents = append(job.Agents, cli.Agent{Name: "mine", Command: []string{"no-such-program"}})
	if _, err := job.Look(t.Context()); !fail.AgentMissing.Is(err) {
		t.Errorf("got %v", err)
	}
}

func TestGitWithoutAnIdentity(t *testing.T) {
	job, dir := newJob(t)
	job.Tasks = []*state.Task{{}}
	t.Setenv("GIT_COMMITTER_EMAIL", "")
	os.Unsetenv("GIT_COMMITTER_EMAIL")
	gittest.Run(t, dir, "config", "user.useConfigOnly", "true")
	wantRefusal(t, want(t, job, "git config user.email"), true)
	gittest.Run(t, dir, "config", "user.email", "me@example.invalid")
	want(t, job)
}

func wantRefusal(t *testing.T, warnings []preflight.Warning, refused bool) {
	t.Helper()
	if err := preflight.Refusal(warnings); (err != nil) != refused {
		t.Errorf("the refusal of %+v is %v", warnings, err)
	}
}

func writeScript(t *testing.T, path, text string) {
	t.Helper()
	if err := fail.First(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, []byte("#!/bin/sh\n"+text), 0o777)); err != nil {
		t.Fatal(err)
	}
}

func TestASignerThatFailsIsRefused(t *testing.T) {
	job, dir := newJob(t)
	signer := filepath.Join(t.TempDir(), "signer")
	writeScript(t, signer, "echo the key is locked >&2; exit 2")
	gittest.Run(t, dir, "config", "gpg.program", signer)
	want(t, job)
	gittest.Run(t, dir, "config", "commit.gpgsign", "true")
	wantRefusal(t, want(t, job, "no_signature"), true)
}

func TestOnlyAHookThatRefusesEveryCommitIsRefused(t *testing.T) {
	job, dir := newJob(t)
	job.Tasks = []*state.Task{{}}
	before := gittest.Run(t, dir, "for-each-ref")
	hooks := filepath.Join(dir, ".git", "hooks")

	writeScript(t, filepath.Join(hooks, "commit-msg"), "echo name a ticket; exit 1")
	wantRefusal(t, want(t, job, "name a ticket"), false)
	writeScript(t, filepath.Join(hooks, "commit-msg"), "true")
	writeScript(t, filepath.Join(hooks, "pre-commit"), "echo no text files; ! git diff --cached --name-only | grep txt")
	wantRefusal(t, want(t, job, "no text files"), false)

	writeScript(t, filepath.Join(hooks, "pre-commit"), "cat installed")
	wantRefusal(t, want(t, job, "--setup"), true)
	job.Settings.Merge.Check = "false"
	wantRefusal(t, want(t, job, "check_fails", "hook_fails"), false)
	job.Settings.Merge.Check, job.Settings.Worktree.Setup = "", "touch installed"
	want(t, job)

	writeScript(t, filepath.Join(hooks, "pre-commit"), "exec sleep 60")
	job.Settings.Merge.Timeout = 100 * time.Millisecond
	wantRefusal(t, want(t, job, "still in your hooks"), false)
	if after := gittest.Run(t, dir, "for-each-ref"); after != before {
		t.Errorf("the refs were\n%s\nand are\n%s", before, after)
	}
}

func TestTheCheckIsTriedInAFreshWorktree(t *testing.T) {
	job, dir := newJob(t)
	gittest.Write(t, dir, ".env", "only here\n")
	job.Settings.Merge.Check, job.Settings.Done.Check = "cat .env", "cat .env"
	want(t, job, "No such file")
	job.Settings.Worktree.Setup = "touch .env"
	want(t, job)
	job.Settings.Done.Check, job.Settings.Merge.Timeout = "exit 3", time.Minute
	want(t, job, "status 3")
	job.Settings.Worktree.Setup = "exit 1"
	if _, err := job.Look(t.Context()); !fail.SetupFailed.Is(err) {
		t.Errorf("got %v", err)
	}
	if list := gittest.Run(t, dir, "worktree", "list"); strings.Contains(list, "scratch") {
		t.Errorf("left behind:\n%s", list)
	}
}

func TestOnlyChangesThatCanBlockLandingAreNamed(t *testing.T) {
	job, dir := newJob(t)
	job.Tasks = []*state.Task{{Subject: "Add the cart in cart.go, and notes on it"}}
	gittest.Write(t, dir, "PLAN.md", "- [ ] Add the cart\n")
	gittest.Write(t, dir, "notes", "mine\n")
	want(t, job)

	gittest.Write(t, dir, "src/shop.go", "package mine\n")
	gittest.Write(t, dir, "my src/cart.go", "package mine\n")
	job.Lands = "review"
	want(t, job)
	job.Lands = "main"
	for _, part := range words.Parse(want(t, job, ": src/shop.go, my src/cart.go;")[0].Hint) {
		if len(part.Argv) > 0 {
			if out, err := exec.Command(part.Argv[0], part.Argv[1:]...).CombinedOutput(); err != nil {
				t.Fatalf("%v: %s", part.Argv, out)
			}
		}
	}
	want(t, job)

	gittest.Run(t, dir, "bisect", "start")
	want(t, job, "a git bisect is unfinished")
}

func TestAPullRequestNeedsGHAndTheBaseOnARemote(t *testing.T) {
	job, dir := newJob(t)
	job.Proposes = "main"
	bin, bare := t.TempDir(), t.TempDir()
	t.Setenv("PATH", bin+":"+os.Getenv("PATH"))
	ghDoes := func(script string) {
		if err := os.WriteFile(filepath.Join(bin, "gh"), []byte("#!/bin/sh\n"+script), 0o777); err != nil {
			t.Fatal(err)
		}
	}
	gittest.Run(t, bare, "init", "-q", "--bare")
	gittest.Run(t, dir, "remote", "add", "origin", bare)

	ghDoes("echo signed out >&2; exit 4")
	if preflight.Refusal(want(t, job, "signed out")) == nil {
		t.Error("the run is not refused")
	}
	ghDoes("echo []")
	want(t, job, "no remote has the branch main")
	gittest.Run(t, dir, "push", "-q", "origin", "main")
	want(t, job)
}
