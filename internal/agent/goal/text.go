package goal

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"teamctl/internal/plan/planfile"
	"teamctl/internal/safetext"
)

const instructions = `Study the repository in this folder, then write the plan by which a team of coding agents will reach the goal below. Change nothing. Nobody can answer a question, so decide, and state what you assume.

Answer with the plan alone, in Markdown of this form:

# A title of two to four words

What every teammate must know: the design, and the names and interfaces on which several tasks rely.

## A phase

- [ ] One task, with the paths of the files that it is to write
  Indented lines with its details, and how to tell that it is done.

Tasks under one heading are done at the same time, by agents that do not see each other's work. A heading starts when the one before it is finished.
An agent is given only the opening text and its own task, and each task lands by itself, so it must leave the repository working and bring its own tests.
Use as few tasks as the goal needs, give tasks of one phase different files where you can, and use checkboxes for tasks only.
`

func (r Request) prompt() string {
	prompt := instructions
	if r.Size > 0 {
		prompt += fmt.Sprintf("The number of agents is at most %d.\n", r.Size)
	}
	if check := r.Settings.Merge.Check; check != "" {
		prompt += "This must pass after each task: " + safetext.WithoutSecrets(check, check, nil) + "\n"
	}
	return prompt + "\nThe goal: " + r.Text + "\n"
}

// planIn takes the plan out of an answer, and adds the goal to its brief.
func (r Request) planIn(answer string) (string, error) {
	lines := unwrapped(strings.Split(strings.ReplaceAll(answer, "\r\n", "\n"), "\n"))
	title := "# " + safetext.Excerpt(r.Text, 40)
	if at := slices.IndexFunc(lines, isTitle); at >= 0 && !slices.ContainsFunc(lines[:at], isTaskOrFence) {
		title, lines = lines[at], lines[at+1:] // what comes before is addressed to the reader
	}
	text := fmt.Sprintf("%s\n\nThe goal: %s\n\n%s\n", title, r.Text, strings.TrimSpace(strings.Join(lines, "\n")))
	plan, err := planfile.Read("-", planfile.Options{Stdin: strings.NewReader(text)})
	if faults, ok := errors.AsType[planfile.Faults](err); ok {
		return "", errors.New(safetext.Excerpt(strings.ReplaceAll(faults.Error(), "standard input", "the plan"), 1000))
	}
	if err == nil && len(plan.Tasks) == 0 {
		err = errors.New("the plan has no open task")
	}
	return text, err
}

func isTitle(line string) bool { return strings.HasPrefix(line, "# ") }
func isFence(line string) bool { return strings.HasPrefix(line, "```") }
func isTask(line string) bool  { return strings.Contains(line, "[ ]") }

func isTaskOrFence(line string) bool { return isTask(line) || isFence(line) }

// unwrapped takes off a code fence that has the whole plan in it.
func unwrapped(lines []string) []string {
	first, last := slices.IndexFunc(lines, isFence), len(lines)-1
	for last > first && !isFence(lines[last]) {
		last--
	}
	outside := func(line string) bool { return isTask(line) || isTitle(line) }
	if first < 0 || first == last || slices.ContainsFunc(slices.Concat(lines[:first], lines[last+1:]), outside) {
		return lines
	}
	return lines[first+1 : last]
}
