package state

import (
	"fmt"
	"regexp"
	"strings"
	"sync"

	"teamctl/internal/git"
	"teamctl/internal/safetext"
)

// A task that is done again is a new task with the same subject. Its description
// opens with the feedback on each earlier attempt, the latest first.

var attemptOpening = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^An earlier attempt[^:\n]* this feedback: ((?s).*?)\n\nDo the task again\.[^\n]*\n*`)
})

// DescribeAgain returns the description with which the task is done once more. The commit is empty if it changed nothing.
func (t *Task) DescribeAgain(feedback string, attempt git.Hash) string {
	opening := "An earlier attempt changed nothing, and got this feedback: "
	if attempt != "" {
		opening = fmt.Sprintf("An earlier attempt, commit %s, was taken back with this feedback: ", attempt.Short())
	}
	order := "Do the task again. Where the lead's feedback differs from what follows, it holds. " +
		"Your summary and commit message are for readers who never saw that attempt: " +
		"describe the whole change against the base, with every doubt that still holds."
	if t.Summary != "" {
		order += " Its summary was: " + safetext.Excerpt(strings.Join(strings.Fields(t.Summary), " "), 1000)
	}
	return strings.TrimSpace(opening + strings.TrimSpace(feedback) + "\n\n" + order + "\n\n" + t.Description)
}

// Asked takes the description apart into what was first asked, and the feedback on earlier attempts, the oldest first.
func (t *Task) Asked() (first string, feedback []string) {
	first = t.Description
	for {
		found := attemptOpening().FindStringSubmatch(first)
		if found == nil {
			return first, feedback
		}
		first = first[len(found[0]):]
		feedback = append([]string{strings.Join(strings.Fields(found[1]), " ")}, feedback...)
	}
}

// IsRepeat reports whether the task has been done before, and taken back with feedback.
func (t *Task) IsRepeat() bool { return attemptOpening().MatchString(t.Description) }
