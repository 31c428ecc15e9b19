package cli

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"

	"teamctl/internal/git"
	"teamctl/internal/team/fence"
)

// Each of these options chooses a sandbox, and Codex takes only one.
var (
	codexSandboxOptions  = []string{"--sandbox", "-s"}
	codexSandboxSwitches = []string{"--full-auto", "--approve-for-me", "--yolo", "--dangerously-bypass-approvals-and-sandbox"}
)

// codexChoices is what the user's own settings and arguments say of the sandbox. They win.
type codexChoices struct {
	Mode     string `toml:"sandbox_mode"`
	Profile  string `toml:"default_permissions"`
	Approval any    `toml:"approval_policy"`
	Reviewer string `toml:"approvals_reviewer"`
	Write    struct {
		Network *bool    `toml:"network_access"`
		Roots   []string `toml:"writable_roots"`
	} `toml:"sandbox_workspace_write"`
	Environment *struct{} `toml:"shell_environment_policy"`

	byOption bool // an argument chooses the sandbox, and Codex then takes no profile
}

func readCodexChoices(a Agent, t Turn) (user codexChoices) {
	dir := cmp.Or(t.getenv("CODEX_HOME"), filepath.Join(t.home(), ".codex"))
	profile := valueOf(a.Args, "--profile", "-p") + ".config.toml"
	for _, file := range []string{filepath.Join(dir, "config.toml"), filepath.Join(dir, profile),
		filepath.Join(t.Dir, ".codex", "config.toml")} {
		_, _ = toml.DecodeFile(file, &user) // most are missing
	}
	for _, setting := range valuesOf(a.Args, "--config", "-c") {
		if _, err := toml.Decode(setting, &user); err != nil { // then the value is text without its quotes
			key, value, _ := strings.Cut(setting, "=")
			_, _ = toml.Decode(key+"="+string(marshal(value)), &user)
		}
	}
	user.Mode = cmp.Or(valueOf(a.Args, codexSandboxOptions...), user.Mode)
	user.byOption = has(a.Args, slices.Concat(codexSandboxOptions, codexSandboxSwitches)...)
	switch {
	case has(a.Args, "--yolo", "--dangerously-bypass-approvals-and-sandbox"):
		user.Mode, user.Approval = "danger-full-access", "never"
	case has(a.Args, codexSandboxSwitches...):
		user.Mode, user.Approval = "workspace-write", "on-request"
	}
	return user
}

// hasChosen reports whether the user has set the sandbox up in a way that a profile of teamctl's cannot carry on.
func (u codexChoices) hasChosen() bool { return u.byOption || u.Profile != "" }

func (u codexChoices) network(t Turn) bool {
	if u.Write.Network != nil {
		return *u.Write.Network
	}
	return t.Consent.Network
}

func (codex) Confine(a Agent, t Turn) Confinement {
	user := readCodexChoices(a, t)
	switch {
	case user.Mode == "danger-full-access":
		return unconfined
	case user.Mode == "read-only":
		a.Args = without(a.Args, codexSandboxOptions)
		return onlyReading(a, "the sandbox read-only", "--sandbox", "workspace-write")
	case user.Profile != "" && user.Mode == "":
		return Confinement{May: "run any command under your own permission profile " + user.Profile}
	}
	confined := Confinement{
		May:  "run any command in a sandbox, which writes only its worktree, a temporary folder and the tools' caches",
		Told: "You may run any command but rm -f, in a sandbox: it writes only your worktree, $TMPDIR and the tools' caches",
	}
	if !user.hasChosen() {
		confined.May += ", hides stored credentials"
	}
	if user.network(t) {
		confined.May, confined.Told = confined.May+", and reaches all of the network", confined.Told+"."
	} else {
		confined.May += ", and has no network, so it can neither install a package nor start a server; " +
			"`teamctl config set sandbox.network true` opens all of it"
		confined.Told += ", and has no network, not even a port. If a task needs that, tell the lead."
	}
	// It prefers the system's bubblewrap to its own, and without a sandbox runs nothing.
	if _, err := exec.LookPath("bwrap"); err == nil && runtime.GOOS == "linux" && bubblewrapFault() != nil {
		confined.Lack = &Obstacle{What: "codex may be unable to run any command, since " + bubblewrapFault().What, Step: bubblewrapFault().Step}
	}
	return confined
}

// teammate adds to a command what lets a teammate work.
func (codex) teammate(command *Command, a Agent, t Turn) {
	user := readCodexChoices(a, t)
	set := func(setting string) { command.Args = append(command.Args, "-c", setting) }
	if user.Approval == nil && user.Reviewer == "" && !t.terminal {
		set(`approval_policy="never"`) // or its model asks to leave the sandbox, and nobody answers
	}
	if user.Mode == "danger-full-access" || user.Mode == "read-only" {
		return
	}
	b, c := t.bounds(), t.Consent.Checkout
	command.Folders = b.write
	if !user.hasChosen() {
		// All of the system's temporary folder would include the worktrees for checks, which run unconfined.
		temporary := filepath.Join(os.TempDir(), "teamctl-agent-"+rand.Text()[:10])
		command.Folders, command.Tidy = append(command.Folders, temporary), func(context.Context) { _ = os.RemoveAll(temporary) }
		b.write = slices.Concat(command.Folders, user.Write.Roots)
		set("shell_environment_policy.set.TMPDIR=" + string(marshal(temporary)))
		set(`default_permissions="teamctl"`)
		set("permissions.teamctl=" + codexProfile(b, c, user.network(t)))
		return
	}
	for _, folder := range append([]string{c.CommonDir, c.GitDir}, b.write...) {
		command.Args = append(command.Args, "--add-dir", folder)
	}
	if user.network(t) {
		set("sandbox_workspace_write.network_access=true")
	}
}

// codexProfile is the sandbox workspace-write as a TOML table, in the only form that can also hide and protect paths.
func codexProfile(b bounds, c git.Checkout, network bool) string {
	access := map[string]string{":slash_tmp": "read", ":tmpdir": "read"}
	others := filepath.Join(c.CommonDir, "worktrees")
	if present(others) {
		b.readOnly = append(b.readOnly, others)
	}
	for right, paths := range map[string][]string{"write": append(b.write, c.CommonDir, c.GitDir), "read": b.readOnly} {
		for _, path := range paths {
			access[path] = right
		}
	}
	for _, path := range b.hidden {
		access[path] = "deny"
	}
	var entries []string
	for path, right := range access {
		entries = append(entries, string(marshal(path))+"="+string(marshal(right)))
	}
	slices.Sort(entries)
	return fmt.Sprintf(`{extends=":workspace",filesystem={%s},network={enabled=%t}}`, strings.Join(entries, ","), network)
}

// keepFence lets teamctl's variables, and those of the agent's git wrapper, through, if the user's settings filter its shell's environment.
func (codex) keepFence(command *Command, a Agent, t Turn) {
	if readCodexChoices(a, t).Environment == nil {
		return
	}
	for _, name := range append(fence.Variables(), "TEAMCTL_MEMBER", "TEAMCTL_TEAM", "TEAMCTL_PORT") {
		if value := t.getenv(name); value != "" {
			command.Args = append(command.Args, "-c", "shell_environment_policy.set."+name+"="+string(marshal(value)))
		}
	}
}
