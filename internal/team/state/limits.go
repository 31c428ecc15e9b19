package state

import (
	"encoding/json"
	"strings"
	"unicode"
	"unicode/utf8"

	"teamctl/internal/fail"
)

// Limits on what users bring. Anything past them is refused before it is stored.
const (
	MaxNameLength    = 48
	MaxMembers       = 200
	MaxBodyBytes     = 1 << 20
	MaxSubjectLength = 200
	MaxKeyBytes      = 256
	MaxDependencies  = 200
)

// CheckText accepts plain text of at most MaxBodyBytes; what names it in errors.
func CheckText(what, text string) error {
	switch {
	case len(text) > MaxBodyBytes:
		return fail.TooLarge.Errorf("the %s is larger than the limit of 1 MiB", what).Hintf("commit it as a file and send the path")
	case !utf8.ValidString(text) || strings.ContainsRune(text, 0):
		return fail.NotText.Errorf("the %s is not UTF-8 text", what).Hintf("save it as UTF-8, or commit it as a file and send the path")
	}
	return nil
}

// TrimText drops the space and the byte order mark around text.
func TrimText(text string) string {
	return strings.TrimFunc(text, func(c rune) bool { return unicode.IsSpace(c) || c == '\ufeff' })
}

// RequireText is CheckText for text that may not be empty; usage is the
// command that supplies it.
func RequireText(what, text, usage string) error {
	if TrimText(text) == "" {
		return fail.EmptyText.Errorf("the %s is empty", what).Hintf("run `%s`", usage)
	}
	return CheckText(what, text)
}

// CheckBody accepts a message that a teammate can read as prose.
func CheckBody(body string) error {
	if err := RequireText("message", body, `teamctl send NAME "TEXT"`); err != nil {
		return err
	}
	if text := TrimText(body); strings.ContainsRune("{[", rune(text[0])) && json.Valid([]byte(text)) {
		return fail.JSONBody.Errorf("the message is only JSON, and messages are plain text").
			Hintf("say it in a sentence; to report a finished task run `teamctl done --summary TEXT`")
	}
	return nil
}

// CheckSubject accepts one short line as a task's subject.
func CheckSubject(subject string) error {
	if err := RequireText("subject", subject, `teamctl task add "SUBJECT"`); err != nil {
		return err
	}
	if utf8.RuneCountInString(subject) > MaxSubjectLength || strings.ContainsFunc(subject, unicode.IsControl) {
		return fail.BadSubject.Errorf("a subject is one line of at most %d characters, with no control codes", MaxSubjectLength).
			Hintf(`keep the subject short, and put the rest in --description "TEXT"`)
	}
	return nil
}
