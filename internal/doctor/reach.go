package doctor

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"teamctl/internal/agent/cli"
	"teamctl/internal/team/insight"
	"teamctl/internal/words"
)

// examineReach looks for what would keep a member's agent from using teamctl.
func (e *exam) examineReach(m *insight.Vitals) {
	if m.Name == e.session.Me() && e.examineOwnShell(m) || m.Seat == nil || m.Founder {
		return
	}
	c := m.Seat.Checkout
	home, _ := os.UserHomeDir() // without one there are no settings of the user's to read
	place := cli.Workplace{Root: c.Root, Main: filepath.Dir(c.CommonDir), CommonDir: c.CommonDir, Home: home}
	served := m.Agent != nil && m.Agent.Allow && cli.IsBuiltin(m.Agent.CLI)
	for _, cliName := range cli.Builtin() {
		// What a spawned agent is allowed on its command line is in no file.
		if m.Agent != nil && (m.Agent.CLI != cliName || m.Agent.Allow) {
			continue
		}
		reach := cli.For(cliName).Reach(place)
		served = served || reach.Server
		f := newFinding(MissingTool, m.Name, "%s's agent (%s) has no way to use teamctl", m.Name, cliName)
		switch {
		case reach.Server:
			continue
		case reach.Shell != nil:
			f.cite(reach.Shell.File, "%s", reach.Shell.Text)
		case reach.Path != nil && !onPath(reach.Path.Text):
			f.cite(reach.Path.File, "it sets PATH to %s, which has no teamctl", reach.Path.Text)
		default:
			continue
		}
		if reach.NoServer != nil {
			if *reach.NoServer != (cli.Setting{File: f.Evidence[0].Source, Text: f.Evidence[0].Fact}) {
				f.cite(reach.NoServer.File, "%s", reach.NoServer.Text)
			}
			e.report(f.prescribe("Change that setting, which is yours to decide. Or leave the agent without tools, and act for it by echo-back.",
				"teamctl", "echo", "prompt", string(m.Name)))
		} else {
			e.report(f.prescribe("Give it teamctl's MCP server, which needs no shell and runs outside the sandbox, then restart the agent.",
				"teamctl", "-C", m.Worktree, "setup", string(cliName)))
		}
		return
	}
	switch {
	case served:
	case m.Agent != nil:
		if running(m) && m.Agent.Path != "" && !onPath(m.Agent.Path) {
			e.reportPath(m, "it was spawned with "+m.Agent.Path)
		}
	case e.asked && m.Life == "" && !onPath(os.Getenv("PATH")):
		e.reportPath(m, "it has never run teamctl, which is not on the PATH that this shell hands on")
	}
}

// examineOwnShell tries what the caller's own commands need, and reports whether that failed.
func (e *exam) examineOwnShell(m *insight.Vitals) bool {
	if agent := e.Team.Agent != "" || e.asked && !m.Founder; agent && !onPath(os.Getenv("PATH")) {
		e.reportPath(m, "no folder on it has teamctl")
		return true
	}
	gitDir := e.session.Here().CommonDir
	probe, err := os.CreateTemp(gitDir, "teamctl-probe-")
	if err == nil {
		_, _ = probe.Close(), os.Remove(probe.Name())
		return false
	}
	e.report(newFinding(MissingTool, m.Name, "%s can read the team but cannot send, because the git directory cannot be written", m.Name).
		cite(gitDir, "%v", err).
		prescribe("If this is an agent's sandbox, give it the MCP server from outside the sandbox, naming its CLI: claude, codex or gemini.",
			"teamctl", "-C", e.session.Here().Root, "setup", "CLI"))
	return true
}

func (e *exam) reportPath(m *insight.Vitals, fact string) {
	f := newFinding(MissingTool, m.Name, "teamctl is not on the PATH of %s's agent", m.Name).cite("PATH", "%s", fact)
	f.Advice, f.Fix = "Put it there in the shell that starts the agent, then restart the agent.",
		words.Command(`export PATH=%s:"$PATH"`, filepath.Dir(e.Team.Binary))
	e.report(f)
}

func onPath(path string) bool {
	return slices.ContainsFunc(filepath.SplitList(os.ExpandEnv(path)), func(dir string) bool {
		_, err := exec.LookPath(filepath.Join(dir, "teamctl"))
		return filepath.IsAbs(dir) && err == nil
	})
}
