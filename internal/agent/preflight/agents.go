package preflight

import (
	"context"
	"os"
	"path/filepath"
	"slices"

	"teamctl/internal/agent/cli"
	"teamctl/internal/team/checkout"
	"teamctl/internal/words"
)

func (j Job) agents(context.Context) (warnings []Warning, err error) {
	root, err := checkout.DefaultPath(j, j.Member)
	if err != nil {
		return nil, err
	}
	home, _ := os.UserHomeDir() // without one there are no settings of the user's to read
	place := cli.Workplace{Root: root, Main: filepath.Dir(j.Checkout.CommonDir), CommonDir: j.Checkout.CommonDir, Home: home}
	var unallowed []cli.Name
	all := slices.Concat(j.Agents, j.Readers)
	for i, agent := range all {
		if err := cli.RequireInstalled(agent); err != nil {
			return nil, err
		}
		if agent.Custom() || slices.ContainsFunc(all[:i], func(a cli.Agent) bool { return a.Name == agent.Name }) {
			continue
		}
		if obstacle := cli.For(agent.Name).SignIn(home); obstacle != nil {
			warnings = append(warnings, Warning{Kind: SignedOut, Message: obstacle.What, Hint: obstacle.Step})
		}
		if obstacle := cli.For(agent.Name).Distrust(place); obstacle != nil {
			warnings = append(warnings, Warning{Kind: Untrusted, Message: obstacle.What, Hint: obstacle.Step})
		}
		if i < len(j.Agents) && !j.Allow && len(agent.Args) == 0 {
			unallowed = append(unallowed, agent.Name)
		}
	}
	for _, lack := range j.Lacks {
		warnings = append(warnings, Warning{Kind: NoSandbox, Message: lack.What, Hint: lack.Step})
	}
	if len(unallowed) > 0 {
		warnings = append(warnings, Warning{
			Kind: NotAllowed, Message: "nobody is there to let " + words.Join(unallowed) + " edit and commit",
			Hint: "pass --allow, unless the CLI's own settings allow that",
		})
	}
	return warnings, nil
}
