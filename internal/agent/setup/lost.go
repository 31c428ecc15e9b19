package setup

import (
	"bytes"
	"context"

	"teamctl/internal/agent/cli"
	"teamctl/internal/git"
)

// Lost returns the first file that has lost all of its entries since Install,
// or "". Git writes a tracked file without them whenever it changes it.
func (s Setup) Lost(ctx context.Context) string {
	for _, file := range cli.For(s.CLI).Traits().Files {
		e, err := locate(ctx, s.Checkout, file)
		if err != nil || e.before == nil && e.committed != nil {
			continue // Install would refuse it
		}
		with, err := file.Add(e.before, e.committed, cli.Program{Path: "teamctl", Word: "teamctl"})
		if err != nil || bytes.Equal(with, e.before) {
			continue
		}
		if without, _ := file.Strip(e.before, e.committed); e.before == nil || bytes.Equal(without, e.before) {
			return e.fullPath()
		}
	}
	return ""
}

// Restore installs again whatever a checkout has lost.
func Restore(ctx context.Context, c git.Checkout, binary string) error {
	for _, cliName := range Installed(c) {
		if s := (Setup{CLI: cliName, Checkout: c, Binary: binary}); s.Lost(ctx) != "" {
			if _, err := s.Install(ctx); err != nil {
				return err
			}
		}
	}
	return nil
}
