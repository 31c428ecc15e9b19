// Package editor lets a person write text in $VISUAL or $EDITOR. It knows nothing
// of what the text is for.
package editor

import (
	"cmp"
	"errors"
	"os"
	"os/exec"
	"os/signal"
	"strings"

	"teamctl/internal/sys/proc"
)

// Chosen is the user's editor as a shell command, or "" if they have set none.
func Chosen() string { return strings.TrimSpace(cmp.Or(os.Getenv("VISUAL"), os.Getenv("EDITOR"))) }

// Draft is the path of a file that only its writer can read. Keep it until its
// text is stored elsewhere.
type Draft string

// NewDraft makes a draft that starts with text.
func NewDraft(text string) (Draft, error) {
	file, err := os.CreateTemp("", "teamctl-*.md")
	if err != nil {
		return "", err
	}
	_, err = file.WriteString(text)
	return Draft(file.Name()), errors.Join(err, file.Close())
}

// Command opens the draft in the editor, through the shell as git does, so that
// the variable can hold arguments. From then on this process ignores
// interrupts, and so does that shell, because in Emacs and ed they are ordinary
// editing keys.
func (d Draft) Command() *exec.Cmd {
	signal.Ignore(os.Interrupt)
	cmd := exec.Command("sh", "-c", Chosen()+` "$@"`, "editor", string(d))
	proc.Locate(cmd)
	return cmd
}

// Text is what the draft holds now, without an editor's byte order mark.
func (d Draft) Text() (string, error) {
	data, err := os.ReadFile(string(d))
	return strings.TrimPrefix(string(data), "\ufeff"), err
}

// Discard removes the draft.
func (d Draft) Discard() { _ = os.Remove(string(d)) }
