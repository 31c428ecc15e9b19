//go:build unix

package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"teamctl/internal/team/recap"
	"teamctl/internal/testing/clitest"
)

func TestRunInTheBackgroundIsFollowedPausedAndCarriedOn(t *testing.T) {
	t.Parallel()
	p := newPlanned(t, "One")
	p.run("config", "set", "agents.script.command", "--", "sh", "-c", machineAgent, "script", "lead")
	t.Cleanup(func() { p.try("pause") })
	args := []string{"run", "PLAN.md", "--agent", "script", "--detach", "--deadline", "5m"}

	// The terminal is gone once this has ended.
	started := onTerminal(t, p.lead, append(p.env, "NO_COLOR=1"), args...)
	started.answer("Go ahead?", "y\r")
	wantText(t, "the start", started.end(0), "goes on in the background")
	p.awaitWork("lead", nil)

	watching := onTerminal(t, p.lead, append(p.env, "NO_COLOR=1"), args...)
	watching.answer("0 of 1 landed, 1 in progress", "\x03")
	wantText(t, "the progress", watching.end(130), "agent-1 starts", "task 1", "the run goes on")

	paused := onTerminal(t, p.lead, append(p.env, "NO_COLOR=1"), args...)
	paused.answer("0 of 1 landed", "")
	p.run("pause")
	wantText(t, "the summary", paused.end(6), "the team was paused")

	args = append(args, "--yes", "--json")
	wantText(t, "the second start", p.try(args...).Stdout, `"detached": true`)
	watching = onTerminal(t, p.lead, append(p.env, "NO_COLOR=1"), args...)
	watching.answer("agent-1 starts", "")
	if err := os.WriteFile(filepath.Join(p.home, "go"), nil, 0o666); err != nil {
		t.Fatal(err)
	}
	wantText(t, "the summary as JSON", watching.end(0), `"stopped_by": "done"`)
}

func TestRunWhoseReaderHasGoneLandsAllAndSaysNothingOfIt(t *testing.T) {
	t.Parallel()
	p := newPlanned(t, "Plain")
	reader, writer, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	reader.Close()
	defer writer.Close()
	var stderr strings.Builder
	cmd := clitest.Command(p.lead, runArgs("PLAN.md")...)
	cmd.Env, cmd.Stdout, cmd.Stderr = p.env, writer, &stderr
	if err := cmd.Run(); err != nil || strings.Contains(stderr.String(), "pipe") {
		t.Errorf("%v:\n%s", err, &stderr)
	}
	p.wantList("main", "Plain")
	p.carry(recap.Done, 1, 0, "PLAN.md")
}
