package team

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
	maxSubjectLength = 200
	maxKeyBytes      = 256
	maxDependencies  = 200
)

// checkText accepts plain text of at most MaxBodyBytes; what names it in errors.
func checkText(what, text string) error {
	switch {
	case len(text) > MaxBodyBytes:
		return fail.TooLarge.Errorf("the %s is larger than the limit of 1 MiB", what).Hintf("commit it as a file and send the path")
	case !utf8.ValidString(text) || strings.ContainsRune(text, 0):
		return fail.NotText.Errorf("the %s is not UTF-8 text", what).Hintf("save it as UTF-8, or commit it as a file and send the path")
	}
	return nil
}

// trimText drops the space and the byte order mark around text.
func trimText(text string) string {
	return strings.TrimFunc(text, func(c rune) bool { return unicode.IsSpace(c) || c == '\ufeff' })
}

// requireText is checkText for text that may not be empty; usage is the
// command that supplies it.
func requireText(what, text, usage string) error {
	if trimText(text) == "" {
		return fail.EmptyText.Errorf("the %s is empty", what).Hintf("run `%s`", usage)
	}
	return checkText(what, text)
}

// checkBody accepts a message that a teammate can read as prose.
func checkBody(body string) error {
	if err := requireText("message", body, `teamctl send NAME "TEXT"`); err != nil {
		return err
	}
	if text := trimText(body); strings.ContainsRune("{[", rune(text[0])) && json.Valid([]byte(text)) {
		return fail.JSONBody.Errorf("the message is only JSON, and messages are plain text").
			Hintf("say it in a sentence; to report a finished task run `teamctl done --summary TEXT`")
	}
	return nil
}

func checkSubject(subject string) error {
	if err := requireText("subject", subject, `teamctl task add "SUBJECT"`); err != nil {
		return err
	}
	if utf8.RuneCountInString(subject) > maxSubjectLength || strings.ContainsFunc(subject, unicode.IsControl) {
		return fail.BadSubject.Errorf("a subject is one line of at most %d characters, with no control codes", maxSubjectLength).
			Hintf("put the rest in --description")
	}
	return nil
}

// checkSummary refuses a summary made only of words that any task could end with.
func checkSummary(summary string) error {
	const usage = `teamctl done --summary "WHAT CHANGED, and what others need to know"`
	if err := fail.First(requireText("summary", summary, usage), checkFilled("summary", summary)); err != nil {
		return err
	}
	const filler = " a all am and complete completed did done everything finished fixed good have i implemented is it its lgtm m n na now ok okay ready s success successfully summary task tbd the this todo ve was wip with work works yes "
	for word := range strings.FieldsFuncSeq(strings.ToLower(summary), func(c rune) bool { return !unicode.IsLetter(c) }) {
		if !strings.Contains(filler, " "+word+" ") {
			return nil
		}
	}
	return fail.VagueSummary.Errorf("the summary does not say what was done").Hintf("run `%s`", usage)
}
