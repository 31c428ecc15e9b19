package branches

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"teamctl/internal/safetext"
	"teamctl/internal/team/state"
)

// lineLimit is commitlint's for each line of a message, in UTF-16 units.
const lineLimit = 100

// CommitMessage words the commit of a task's files so that commitlint's
// conventional rules accept it. The subject keeps its own type if it has one.
func CommitMessage(kind, subject, body string) string {
	subject, body = safetext.ForCommit(subject), safetext.ForCommit(body)
	what := subject
	if prefix, rest, found := strings.Cut(subject, ": "); found && len(prefix) < lineLimit/2 &&
		conventionalForm().MatchString(subject) && !strings.Contains(rest, "): ") {
		name := prefix[:strings.IndexAny(prefix+"(", "(!")]
		if slices.Contains(strings.Fields("build chore ci docs feat fix perf refactor revert style test"), strings.ToLower(name)) {
			kind, what = strings.ToLower(name)+prefix[len(name):], rest
		}
	}
	header, more := cutLine(kind+": "+uncapitalised(strings.Join(strings.Fields(what), " ")), lineLimit-1)
	header = strings.TrimRight(header, ". ")
	if more != "" {
		header, body = header+"…", subject+"\n\n"+body
	}
	if !strings.Contains(header, " ") {
		header += " work"
	}
	lines := []string{header, ""}
	for line := range strings.Lines(body) {
		for line, more = cutLine(strings.TrimRight(line, "\r\n"), lineLimit); more != ""; line, more = cutLine(more, lineLimit) {
			lines = append(lines, line)
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "\n")
}

const unfinished = "chore: keep the unfinished work of task "

// UnfinishedMessage words the commit that keeps the edits of a member who has lost its task.
func UnfinishedMessage(task state.TaskID) string {
	return fmt.Sprint(unfinished, task, "\n\nIt may be incomplete.")
}

// IsUnfinished reports whether a subject is that of such a commit, which says nothing of the finished work.
func IsUnfinished(subject string) bool { return strings.HasPrefix(subject, unfinished) }

// uncapitalised starts text with a small letter, without spoiling a name such as API.
func uncapitalised(text string) string {
	first, size := utf8.DecodeRuneInString(text)
	word, _, _ := strings.Cut(text[size:], " ")
	switch small := unicode.ToLower(first); {
	case !unicode.In(first, unicode.Lower, unicode.Upper, unicode.Title):
		return text
	case unicode.ToUpper(small) == small, small != first && strings.ContainsFunc(word, unicode.IsUpper):
		return "work on " + text
	default:
		return string(small) + text[size:]
	}
}

// cutLine ends a line within limit, at a space if there is one in its second half.
func cutLine(text string, limit int) (line, rest string) {
	for at, c := range text {
		limit -= utf16.RuneLen(c)
		if limit < 0 {
			if space := strings.LastIndexByte(text[:at+1], ' '); space > at/2 {
				return text[:space], text[space+1:]
			}
			return text[:at], text[at:]
		}
	}
	return text, ""
}
