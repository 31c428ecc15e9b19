package cli

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/tidwall/gjson"

	"teamctl/internal/agent/allowlist"
	"teamctl/internal/agent/toolchain"
	"teamctl/internal/agentspec"
	"teamctl/internal/git"
	"teamctl/internal/team/clone"
	"teamctl/internal/team/fence"
	"teamctl/internal/words"
)

// Consent is what --allow lets a teammate do unasked: any command inside its CLI's
// own sandbox, or where none can run, a list of commands. It is never everything.
type Consent struct {
	Checkout git.Checkout // the agent's; before it has one, the user's
	Checks   []string     // the user's own, as shell scripts
	Commands []string     // of --allow-cmd
	agentspec.Sandbox
}

// NewConsent is the consent for an agent that works in c.
func NewConsent(c git.Checkout, local clone.Local, commands []string) Consent {
	return Consent{Checkout: c, Checks: []string{local.Done.Check, local.Merge.Check}, Commands: commands, Sandbox: local.Sandbox}
}

// Confinement is what a Consent comes to with one CLI, on this machine and with the user's settings.
type Confinement struct {
	Listed bool   // it may run only a list of commands
	May    string // for the user; it goes on from "NAME may"
	Told   string // for the agent, in a line
	// Lack, if set, is what keeps it from ordinary work or from a sandbox.
	Lack *Obstacle
}

// Confinement says what a teammate with this consent may do.
func (a Agent) Confinement(c Consent) Confinement {
	return a.kind().Confine(a, Turn{Dir: c.Checkout.Root, Rights: Teammate, Consent: c})
}

var (
	// These include whatever a hint tells an agent to run, in no wider a form than that.
	gitCommands = []string{
		"git add", "git commit", "git diff", "git log", "git mv", "git rm", "git show", "git status",
		"git branch", "git fetch", "git merge", "git pull", "git rebase", "git switch", "git stash",
		"git am --abort", "git cherry-pick --abort", "git revert --abort",
		"git reset --soft", "git reset --mixed", "git restore --staged", "git restore --source",
		"git blame", "git grep", "git ls-files", "git rev-parse",
	}
	readingCommands = strings.Fields("cat cd cut diff echo find grep head ls mkdir pwd rg sort stat tail test tr true uniq wc which")
)

// commands are the shell commands that a turn may run without a sandbox, by their first words.
func (t Turn) commands() []string {
	if t.Rights == Lead {
		return []string{"teamctl"}
	}
	commands := slices.Concat([]string{"teamctl"}, gitCommands, readingCommands, t.projectCommands())
	for _, check := range t.Consent.Checks {
		commands = append(commands, allowlist.Parts(check)...)
	}
	return commands
}

// projectCommands are the project's tools, and what the user has added.
func (t Turn) projectCommands() []string {
	commands := toolchain.Commands(t.Dir)
	for _, entry := range t.Consent.Commands {
		commands = append(commands, allowlist.Prefix(entry))
	}
	return commands
}

// listed is the confinement of a CLI without a sandbox. The checks stay unnamed, since one may hold a token.
func (t Turn) listed(lack *Obstacle) Confinement {
	tools := strings.Join(append(t.projectCommands(), "the checks"), ", ")
	return Confinement{
		Listed: true, Lack: lack,
		May: "edit its worktree and use teamctl, and with no sandbox run " + tools + ", git and commands that only read",
		Told: "You may run " + tools + ", teamctl, everyday git, and " + strings.Join(readingCommands, " ") +
			". Anything else is refused, and so is $(...).",
	}
}

// noSandbox is the Lack of a CLI that is left with the list.
func noSandbox(name Name, why, remedy string) *Obstacle {
	step := "allow more with --allow-cmd, as in --allow-cmd 'make *'"
	if remedy != "" {
		step = remedy + "; or " + step
	}
	return &Obstacle{What: fmt.Sprintf("%s runs without a sandbox, so it may run only a list of commands: %s", name, why), Step: step}
}

// unconfined is the confinement of a CLI whose user has allowed everything.
var unconfined = Confinement{May: "run any command with no sandbox, as your own settings for it say"}

// onlyReading is the confinement of a CLI whose user has given it a mode that changes nothing.
func onlyReading(a Agent, mode, option, better string) Confinement {
	a.Args = without(a.Args, []string{option})
	return Confinement{May: "only read, as your own settings for it say", Lack: &Obstacle{
		What: fmt.Sprintf("%s can change no file, since your settings give it %s", a.Name, mode),
		Step: "run `" + a.withArgs(option, better) + "`",
	}}
}

// withArgs is the command that adds to the user's arguments for an agent.
func (a Agent) withArgs(more ...string) string {
	return words.Shell(slices.Concat([]string{"teamctl", "config", "set", "agents." + string(a.Name) + ".args", "--"}, a.Args, more)...)
}

// refusalOf reads the input of a call that a CLI has refused.
func refusalOf(tool string, input gjson.Result) Refusal {
	path := cmp.Or(input.Get("file_path").Str, input.Get("notebook_path").Str, input.Get("dir_path").Str, input.Get("path").Str)
	if command := input.Get("command").Str; command != "" {
		return Refusal{Tool: tool, Command: command}
	}
	return Refusal{Tool: tool, Path: path}
}

// allowing is the flag or setting that would have let a turn do what was refused, or "".
func (a Agent) allowing(t Turn, r Refusal) string {
	switch {
	case t.Rights == OwnSettings:
		return "--allow"
	case t.Rights != Teammate:
		return ""
	case r.Host != "":
		return words.Shell(slices.Concat([]string{"teamctl", "config", "set", "sandbox.hosts"}, t.Consent.Hosts, []string{r.Host})...)
	case r.Command == "" && r.Path == "" && a.Traits().AllowsTool != "":
		return a.withArgs(a.Traits().AllowsTool, r.Tool)
	case !a.kind().Confine(a, t).Listed:
		return "" // a rule of the user's or the CLI's own has refused it
	}
	var flags []string
	for _, missing := range allowlist.Missing(r.Command, t.commands()) {
		flags = append(flags, "--allow-cmd", missing+" *")
	}
	return words.Shell(flags...)
}

// bounds are the paths and hosts of a sandbox, besides the worktree and a temporary folder.
type bounds struct {
	write    []string
	readOnly []string // within the git directory
	sources  []string // other code to read
	hidden   []string
	hosts    []string
}

// storedCredentials lie below the user's home.
var storedCredentials = strings.Fields(`.ssh .gnupg .aws .azure .config/gcloud .kube .docker/config.json .terraform.d .vault-token
	.netrc .git-credentials .config/git/credentials .config/gh .config/glab-cli .config/hub .pgpass .password-store .local/share/keyrings
	.npmrc .pypirc .cargo/credentials.toml .cargo/credentials .gem/credentials
	.claude/.credentials.json .codex/auth.json .gemini/oauth_creds.json .gemini/.env`)

// bounds asks the project's tools. Only paths that exist are hidden or kept read-only,
// since a sandbox would put a placeholder at any other.
func (t Turn) bounds() bounds {
	c, home := t.Consent.Checkout, t.home()
	users := filepath.Dir(c.CommonDir)
	needs := toolchain.User{Dir: users, Home: home, Env: t.Env}.Needs(t.Dir)
	b := bounds{write: needs.Caches, sources: needs.Sources, hosts: toolchain.Hosts(slices.Concat(needs.Hosts, t.Consent.Hosts)...)}
	for _, folder := range t.Consent.Write {
		if below, inHome := strings.CutPrefix(folder, "~"); inHome {
			folder = filepath.Join(home, below)
		} else if !filepath.IsAbs(folder) {
			folder = filepath.Join(users, folder)
		}
		b.write = append(b.write, filepath.Clean(folder))
	}
	for _, name := range storedCredentials {
		if path := filepath.Join(home, name); present(path) && !slices.Contains(needs.Credentials, path) {
			b.hidden = append(b.hidden, path)
		}
	}
	b.readOnly = protected(c)
	return b
}

// protected lists what must not be written in the git directory, though a commit needs the
// rest. Each is the user's checkout, or names or vouches for a command that runs unconfined.
func protected(c git.Checkout) []string {
	paths := globIn(c.CommonDir, "config", "hooks", "modules", "teamctl/config.toml", "teamctl/answers.toml", "teamctl/checks",
		"teamctl/teams/*/settings.toml", "teamctl/teams/*/ended/settings.toml", "teamctl/teams/*/run.toml")
	paths = append(paths, globIn(c.GitDir, "config.worktree", "teamctl-hooks")...)
	paths = append(paths, globIn(fence.Folder(c), "*/bin", "*/libexec", "*/hooks", "*/.zshenv")...)
	if c.GitDir != c.CommonDir {
		paths = append(paths, globIn(c.CommonDir, "index", "HEAD", "config.worktree", "teamctl-hooks")...)
	}
	return paths
}

// bubblewrapFault says why bubblewrap, which is installed, cannot make a sandbox here, or is nil.
var bubblewrapFault = sync.OnceValue(func() *Obstacle {
	out, err := exec.Command("bwrap", "--unshare-all", "--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc", "true").CombinedOutput()
	if err == nil {
		return nil
	}
	return &Obstacle{
		What: "bubblewrap fails here (" + strings.TrimSpace(string(out)) + ")",
		Step: "let bwrap make user namespaces, which a container or AppArmor may forbid",
	}
})

// lacking says which of some Debian packages' programs Linux lacks, and how to install them. It is nil if none.
func lacking(packageOf map[string]string) *Obstacle {
	var missing []string
	for program, pkg := range packageOf {
		if _, err := exec.LookPath(program); err != nil {
			missing = append(missing, pkg)
		}
	}
	if len(missing) == 0 || runtime.GOOS != "linux" {
		return nil
	}
	slices.Sort(missing)
	install := []string{"apt-get", "install"}
	for _, other := range [][]string{{"dnf", "install"}, {"zypper", "install"}, {"pacman", "-S"}, {"apk", "add"}} {
		if _, err := exec.LookPath(other[0]); err == nil && !present("/usr/bin/apt-get") {
			install = other
		}
	}
	if os.Geteuid() != 0 {
		install = append([]string{"sudo"}, install...)
	}
	return &Obstacle{What: "it needs " + strings.Join(missing, " and "), Step: "run `" + words.Shell(append(install, missing...)...) + "`"}
}
