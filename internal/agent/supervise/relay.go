package supervise

import (
	"bytes"
	"context"
	"fmt"
	"os/exec"

	"teamctl/internal/agent/cli"
	"teamctl/internal/agent/relay"
	"teamctl/internal/git"
	"teamctl/internal/sys/proc"
	"teamctl/internal/team/clone"
)

// serveRelay answers the shell of a teammate that --allow has confined, until stop is called.
func (m *member) serveRelay(ctx context.Context, a *clone.Agent) (stop func(), err error) {
	here := m.s.Here()
	if grant(a, m.loop.Settings, here, m.binary).Rights != cli.Teammate || len(m.loop.Agent.Traits().CutOffShell) == 0 {
		return func() {}, nil
	}
	env := append(append(git.Environ(), m.s.MemberEnv()...), "PATH="+a.Path, m.port)
	return relay.For(here, m.s.Team(), a.Member).Serve(ctx, func(ctx context.Context, request []byte) relay.Reply {
		var stdout, stderr bytes.Buffer
		cmd := exec.CommandContext(ctx, m.binary, "hook", "relayed")
		cmd.Dir, cmd.Env = here.Root, env
		cmd.Stdin, cmd.Stdout, cmd.Stderr = bytes.NewReader(request), &stdout, &stderr
		err := proc.Run(cmd)
		status := cmd.ProcessState.ExitCode()
		if status < 0 {
			fmt.Fprintf(&stderr, "teamctl: outside the sandbox: %v\n", err)
			status = 1
		}
		return relay.Reply{Stdout: stdout.Bytes(), Stderr: stderr.Bytes(), Status: status}
	})
}
