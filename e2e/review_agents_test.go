//go:build agents && unix

package e2e

import (
	"slices"
	"strings"
	"testing"

	"teamctl/internal/agent/cli"
	"teamctl/internal/testing/gittest"
	"teamctl/internal/testing/mockmodel"
)

const stubWriter = `task=$(teamctl claim) || exit 0
case $task in *'is a stub'*) echo green >tea.txt ;; *) echo TODO >tea.txt; echo 'in a pot' >serving.txt ;; esac
git add -A && git commit -m 'feat: add tea' && teamctl done -m 'There is tea'`

func TestRealCLIsReviewInOneConversationAndOneStep(t *testing.T) {
	for _, reviewer := range []string{"claude", "codex", "gemini", "over-acp"} {
		t.Run(reviewer, func(t *testing.T) {
			cliName := cli.Name(strings.Replace(reviewer, "over-acp", "gemini", 1))
			mockmodel.Require(t, cliName)
			model := mockmodel.Start(t)
			c := newCrew(t, model.Env(t.TempDir()))
			c.run("config", "set", "agents.writer.command", "--", "sh", "-c", stubWriter)
			c.run("config", "set", "agents.over-acp.acp", "--", "gemini", "--acp")
			gittest.Write(t, c.lead, "PLAN.md", "# Tea shop\n- [ ] Add green tea\n")
			model.Script(cliName,
				mockmodel.Answer(mockmodel.Args{"verdict": "changes", "findings": []string{"tea.txt:1 is a stub"}}),
				mockmodel.Answer(mockmodel.Args{"verdict": "approve", "findings": []string{}}),
			)
			out := c.run("run", "PLAN.md", "--agent", "writer", "--reviewer", reviewer, "--deadline", "4m", "--as-written", "--yes")
			wantText(t, "the run", out, "the reviewer sends back task 1: tea.txt:1 is a stub", "1 task landed on main")

			// One task leaves nothing for a final reading.
			asked := model.Requests(cliName)
			if len(asked) != 2 {
				t.Fatalf("it made %d requests", len(asked))
			}
			last := asked[1]
			for _, once := range []string{"You review work", "+in a pot", "+green"} {
				if n := strings.Count(last.Text, once); n != 1 {
					t.Errorf("the conversation has %q %d times", once, n)
				}
			}
			hasSchema := last.Schema || slices.Contains(last.Tools, "StructuredOutput")
			if !hasSchema && cliName != cli.Gemini {
				t.Errorf("it was given no schema, and the tools %q", last.Tools)
			}
			t.Logf("tools: %q", last.Tools)
		})
	}
}
