package cli

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/BurntSushi/toml"

	"teamctl/internal/git"
	"teamctl/internal/testing/gittest"
	"teamctl/internal/testing/hints"
)

// What is left to a person publishes, undoes landed work, or changes the repository's own set-up.
func TestConsentCoversEveryGitCommandThatAHintGivesAnAgent(t *testing.T) {
	forAPerson := []string{"-C", "check-ref-format", "lfs", "ls-remote", "push", "remote", "revert", "worktree"}
	for _, hint := range hints.Below(t, "../../team", "../../fail", "../../ops", "../../../worktree", "../hook", "../supervise") {
		for command := range strings.SplitSeq(strings.Join(hint.Argv, " "), " && ") {
			command = strings.Replace(command, "git 7 --abort", "git cherry-pick --abort", 1)
			words := strings.Fields(command)
			covered := slices.ContainsFunc(Turn{}.commands(), func(allowed string) bool { return strings.HasPrefix(command+" ", allowed+" ") })
			if len(words) > 1 && words[0] == "git" && !covered && !slices.Contains(forAPerson, words[1]) {
				t.Errorf("%s: --allow does not cover %s", hint.Where, command)
			}
		}
	}
}

func TestConsentCoversTheChecks(t *testing.T) {
	turn := teammateWith(t, ".claude/settings.json", noClaudeSandbox)
	turn.Consent.Checks = []string{"", `go vet ./... && grep -q "a\.b" notes`}
	var policy struct {
		Rule []struct{ CommandPrefix []string }
	}
	if _, err := toml.Decode(gemini{}.policy(turn), &policy); err != nil {
		t.Fatal(err)
	}
	for _, check := range []string{"go vet ./...", `grep -q "a\.b" notes`} {
		listed := policy.Rule[len(policy.Rule)-1].CommandPrefix
		if !slices.Contains(listed, check) || !slices.Contains(Agent{Name: Claude}.Preview(turn, false), "Bash("+check+" *)") {
			t.Errorf("%s is not allowed", check)
		}
	}
	if slices.Contains(turn.commands(), "") {
		t.Error("a check that is unset allows everything")
	}
}

func TestASandboxCannotChangeWhatALaterRunOrUndoWouldDo(t *testing.T) {
	c := teammateWith(t, ".claude/settings.json", "{}").Consent.Checkout
	for _, name := range []string{"answers.toml", "teams/shop/run.toml", "teams/shop/ended/settings.toml"} {
		gittest.Write(t, c.CommonDir, "teamctl/"+name, "")
		if !slices.Contains(protected(c), filepath.Join(c.CommonDir, "teamctl", name)) {
			t.Errorf("%s can be written", name)
		}
	}
}

const noClaudeSandbox = `{"sandbox": {"enabled": false}}`

// teammateWith is a turn in a project with a Makefile, whose user has one file of settings.
func teammateWith(t *testing.T, file, text string) Turn {
	home, root := t.TempDir(), t.TempDir()
	gittest.Write(t, home, file, text)
	gittest.Write(t, root, "Makefile", "")
	c := git.Checkout{Root: root, GitDir: filepath.Join(root, ".git"), CommonDir: filepath.Join(root, ".git")}
	return Turn{Dir: root, Env: []string{"HOME=" + home}, Rights: Teammate, Consent: Consent{Checkout: c}}
}

func TestTheUsersOwnSettingsWin(t *testing.T) {
	const claude, codex, gemini = ".claude/settings.json", ".codex/config.toml", ".gemini/settings.json"
	for _, row := range []struct {
		agent            Name
		args, file, text string
		may, has, lacks  string
	}{
		{Claude, "", claude, "\ufeff" + noClaudeSandbox, "with no sandbox run make", "Bash(make *)", `"Bash"`},
		{Claude, "", claude, `{"permissions": {"defaultMode": "auto"}}`, "", "Edit(./**)", "--permission-mode"},
		{Claude, "", claude, `{"permissions": {"defaultMode": "plan"}}`, "only read", "", "--permission-mode"},
		{Claude, "--dangerously-skip-permissions", claude, noClaudeSandbox, "any command with no sandbox", "", "--permission-mode"},
		{Codex, "", codex, "", "sandbox.network true", "network={enabled=false}", "--sandbox"},
		{Codex, "", codex, "[sandbox_workspace_write]\nwritable_roots = ['/data']", "hides", `"/data"="write"`, "--sandbox"},
		{Codex, "-c sandbox_workspace_write.network_access=true", codex, "", "all of the network", "network={enabled=true}", "--sandbox"},
		{Codex, "", codex, `sandbox_mode = "read-only"`, "only read", "", "permissions.teamctl"},
		{Codex, "", codex, `default_permissions = "mine"`, "profile mine", "--add-dir", "permissions.teamctl"},
		{Codex, "-s danger-full-access", codex, "", "no sandbox", "", "--sandbox"},
		{Codex, "--approve-for-me", codex, "", "in a sandbox", "--add-dir", "approval_policy"},
		{Gemini, "", gemini, `{"policyPaths": ["/rules"]}`, "with no sandbox run make", "auto_edit --policy /rules", "--yolo"},
		{Gemini, "", gemini, `{"general": {"defaultApprovalMode": "plan"}}`, "only read", "", "--approval-mode"},
		{Gemini, "--yolo", gemini, "{}", "any command", "", "--approval-mode"},
	} {
		agent, turn := Agent{Name: row.agent, Args: strings.Fields(row.args)}, teammateWith(t, row.file, row.text)
		may, line := agent.kind().Confine(agent, turn).May, strings.Join(agent.Preview(turn, false), " ")
		if !strings.Contains(may, row.may) || !strings.Contains(line, row.has) || strings.Contains(line, row.lacks) {
			t.Errorf("with %s %s, %s may %s, and runs as\n%s", row.args, row.text, row.agent, may, line)
		}
	}
}

func TestARefusalNamesWhatWouldAllowIt(t *testing.T) {
	agent, turn := Agent{Name: Claude, Args: []string{"--effort", "low"}}, teammateWith(t, ".claude/settings.json", noClaudeSandbox)
	turn.Consent.Hosts = []string{"a.example"}
	for refusal, want := range map[Refusal]string{
		{Tool: "Bash", Command: "make all && chmod +x a | git tag v1"}: "--allow-cmd 'chmod *' --allow-cmd 'git tag *'",
		{Tool: "Bash", Command: "make all"}:                            "", // a rule of the user's
		{Tool: "Read", Path: "/home/me/.ssh/key"}:                      "",
		{Tool: "network", Host: "b.example"}:                           "teamctl config set sandbox.hosts a.example b.example",
		{Tool: "WebSearch"}:                                            "teamctl config set agents.claude.args -- --effort low --allowedTools WebSearch",
	} {
		if got := agent.allowing(turn, refusal); got != want {
			t.Errorf("%s needs %q", refusal.What(), got)
		}
	}
	if got := agent.allowing(Turn{}, Refusal{Tool: "Bash", Command: "make"}); got != "--allow" {
		t.Errorf("an agent with no rights needs %q", got)
	}
}
