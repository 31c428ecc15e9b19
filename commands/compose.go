package commands

import (
	"context"
	"os"
	"strings"

	"teamctl/internal/fail"
	"teamctl/internal/ui/editor"
)

// compose is text for a body that the command cannot do without. If none was
// given, a person at a terminal writes it in their editor.
func (a *app) compose(ctx context.Context, in textInput, arg string) (string, error) {
	if arg != "" || in.file != "" || !a.canEdit() {
		return a.text(ctx, in, arg)
	}
	return a.edit("")
}

// canEdit is false for an agent, which may have a terminal but would hang in an editor.
func (a *app) canEdit() bool {
	return editor.Chosen() != "" && !a.json && os.Getenv("TEAMCTL_MEMBER") == "" && isTerminal(a.stdin) && isTerminal(a.stdout)
}

// edit returns text as the user leaves it in their editor.
func (a *app) edit(text string) (string, error) {
	if !a.canEdit() {
		return "", fail.NoEditor.Errorf("editing needs a terminal, and VISUAL or EDITOR set").Hintf("give the text with --file instead")
	}
	var err error
	if a.edited, err = editor.NewDraft(text); err != nil {
		return "", err
	}
	cmd := a.edited.Command()
	cmd.Stdin, cmd.Stdout, cmd.Stderr = a.stdin, a.stdout, a.stderr
	if err := cmd.Run(); err != nil {
		return "", fail.EditorFailed.Errorf("the editor (%s) failed, so nothing was changed: %v", editor.Chosen(), err).
			Hintf("check VISUAL and EDITOR, or give the text on the command line")
	}
	return a.edited.Text()
}

// settleDraft keeps what was typed in the editor if the command did not store it.
func (a *app) settleDraft(stored bool) {
	if a.edited == "" {
		return
	}
	if text, _ := a.edited.Text(); stored || strings.TrimSpace(text) == "" {
		a.edited.Discard()
		return
	}
	a.notef("your text is kept in %s", a.edited)
}
