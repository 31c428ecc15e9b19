package merge

import (
	"fmt"
	"slices"
	"strings"

	"teamctl/internal/safetext"
	"teamctl/internal/team/state"
	"teamctl/internal/words"
)

// describe writes the gathered work as Markdown for a pull request.
func (m *merger) describe(batches []*batch) (string, error) {
	var text strings.Builder
	described := map[state.TaskID]bool{0: true}
	for _, landing := range batches {
		if landing.Task == 0 {
			fmt.Fprintf(&text, "\n## %s\nBy %s.\n", markdownText(landing.Subject), landing.Author)
		}
		for _, id := range slices.DeleteFunc(append([]state.TaskID{landing.Task}, landing.With...), func(id state.TaskID) bool { return described[id] }) {
			described[id] = true
			task, err := m.v.Task(id)
			if err != nil {
				return "", err
			}
			if task.Status != state.Completed {
				fmt.Fprintf(&text, "\nIt includes the first commits of task %d (%s), which is not finished.\n", id, markdownText(task.Subject))
				continue
			}
			fmt.Fprintf(&text, "\n## Task %d: %s\nBy %s.\n\n", id, markdownText(task.Subject), task.Owner)
			for line := range strings.Lines(strings.TrimSpace(task.Summary)) {
				text.WriteString("> " + markdownText(strings.TrimRight(line, "\r\n")) + "\n")
			}
			if len(task.Files) > 0 {
				text.WriteString("\nFiles: " + markdownText(words.Some(task.Files)) + "\n")
			}
		}
	}
	if text.Len() == 0 {
		return "", nil
	}
	return fmt.Sprintf("# Work of team %s for %s\n%s", m.s.Team(), markdownText(string(m.v.Charter.Base)), &text), nil
}

// markdownText keeps one line of a teammate's text from becoming markup.
func markdownText(line string) string {
	var text strings.Builder
	for _, c := range safetext.Line(line) {
		if strings.ContainsRune("\\`*_[]<>#&~|", c) {
			text.WriteByte('\\')
		}
		text.WriteRune(c)
	}
	return text.String()
}
