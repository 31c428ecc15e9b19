//go:build unix

package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"teamctl/internal/testing/clitest"
	"teamctl/internal/testing/gitserver"
	"teamctl/internal/testing/gittest"
)

func TestWithoutATerminalOnlyACIJobSignsInThroughAskpass(t *testing.T) {
	t.Parallel()
	lead, host := clitest.Team(t, "alice"), gitserver.HTTP(t)
	host.Connect(t, lead)
	gittest.Run(t, lead, "push", "-q", "origin", "main")
	clitest.Run(t, lead, "remote", "set", "origin")
	gittest.Run(t, lead, "remote", "set-url", "origin", strings.Replace(host.URL, "/app.git", "/private/app.git", 1))
	askpass := filepath.Join(t.TempDir(), "token")
	if err := os.WriteFile(askpass, []byte("#!/bin/sh\necho "+gitserver.Password+"\n"), 0o777); err != nil {
		t.Fatal(err)
	}
	gittest.Run(t, lead, "config", "core.askPass", askpass)

	if r := shell(lead, "CI= teamctl sync"); r.Code == 0 || !strings.Contains(r.Stderr, "credential helper") {
		t.Errorf("outside CI: %+v", r)
	}
	if r := shell(lead, "CI=true teamctl task add API"); r.Code != 0 {
		t.Errorf("in CI: %+v", r)
	}
}
