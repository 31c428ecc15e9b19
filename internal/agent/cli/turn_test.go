package cli_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"teamctl/internal/agent/cli"
)

func TestTemplateResumesItsSessionAndKeepsThePromptAsText(t *testing.T) {
	agent := cli.Agent{
		Name:    "mine",
		Command: []string{"sh", "-c", `cat > "$0"`, "{session}"},
		Resume:  []string{"sh", "-c", `cat "$0"; echo " then $1"`, "{session}", "{prompt}"},
	}
	turn := cli.Turn{Dir: t.TempDir(), Prompt: "first"}
	answer, err := agent.Run(t.Context(), turn)
	if err != nil {
		t.Fatal(err)
	}
	turn.Session, turn.Prompt = answer.Session, "$(exit) {session}"
	if answer, err = agent.Run(t.Context(), turn); err != nil || answer.Text != "first then $(exit) {session}" ||
		answer.Session != turn.Session {
		t.Errorf("got %+v, %v", answer, err)
	}
}

func TestFailedTurnQuotesTheCommand(t *testing.T) {
	agent := cli.Agent{Name: "mine", Command: []string{"sh", "-c", "echo no key >&2; exit 7"}}
	_, err := agent.Run(t.Context(), cli.Turn{Dir: t.TempDir()})
	if err == nil || !strings.Contains(err.Error(), "exit status 7: no key") {
		t.Errorf("got %v", err)
	}
}

func TestAMentionInAPromptAttachesNoFile(t *testing.T) {
	bin := t.TempDir()
	t.Setenv("PATH", bin+string(os.PathListSeparator)+os.Getenv("PATH"))
	for cliName, want := range map[cli.Name]string{cli.Claude: "1 see @notes", cli.Gemini: ` see \@notes`} {
		script := "#!/bin/sh\necho \"$CLAUDE_CODE_DISABLE_ATTACHMENTS $(cat)\" > seen\n"
		if err := os.WriteFile(filepath.Join(bin, string(cliName)), []byte(script), 0o777); err != nil {
			t.Fatal(err)
		}
		dir := t.TempDir()
		_, _ = cli.Agent{Name: cliName}.Run(t.Context(), cli.Turn{Dir: dir, Prompt: "see @notes"}) // the stand-in gives no answer
		if seen, err := os.ReadFile(filepath.Join(dir, "seen")); !strings.HasPrefix(string(seen), want) {
			t.Errorf("%s saw %q (%v), want %q", cliName, seen, err, want)
		}
	}
}
