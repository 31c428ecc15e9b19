package merge

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"teamctl/internal/safetext"
	"teamctl/internal/team/state"
	"teamctl/internal/words"
)

// account is what a pull request says of gathered work.
type account struct {
	title   string // the plan's, if it is a plan's
	heading string
	text    string // Markdown, with headings of the second level
}

// describe writes the account of some batches, and with forPlan of the plan that they are from.
func describe(v *state.View, batches []*batch, forPlan bool) (account, error) {
	a := account{heading: fmt.Sprintf("Work of team %s for %s", v.Charter.Name, markdownText(string(v.Charter.Base)))}
	tasks, described, err := describeTasks(v, batches)
	if err != nil || tasks == "" {
		return account{}, err
	}
	record, err := v.GateRecord()
	if err != nil {
		return account{}, err
	}
	looks := passedFlags(record, described)
	if forPlan {
		briefs, err := v.Briefs()
		if err != nil {
			return account{}, err
		}
		if len(briefs) > 0 {
			a.title = briefs[0].Name
			a.text = paragraph(briefs[0].Purpose)
		}
		missing, err := missingWork(v, record, batches)
		if err != nil {
			return account{}, err
		}
		looks = append(looks, missing...)
	}
	if wentUnchecked(v, batches) {
		looks = append(looks, "No check was run on this work.")
	}
	a.text += section("Needs a look", looks) + tasks + section("The reviewer's findings", findings(record, described, forPlan))
	return a, nil
}

func describeTasks(v *state.View, batches []*batch) (_ string, described []state.TaskID, err error) {
	var text strings.Builder
	for _, b := range batches {
		if b.Task == 0 {
			fmt.Fprintf(&text, "\n## %s\nBy %s.\n", markdownText(b.Subject), b.Author)
		}
		for _, id := range append([]state.TaskID{b.Task}, b.With...) {
			if id == 0 || slices.Contains(described, id) {
				continue
			}
			described = append(described, id)
			task, err := v.Task(id)
			if err != nil {
				return "", nil, err
			}
			text.WriteString(describeTask(task))
		}
	}
	return text.String(), described, nil
}

func describeTask(task *state.Task) string {
	if task.Status != state.Completed {
		return fmt.Sprintf("\nIt includes the first commits of task %d (%s), which is not finished.\n", task.ID, markdownText(task.Subject))
	}
	var text strings.Builder
	fmt.Fprintf(&text, "\n## Task %d: %s\nBy %s.\n\n", task.ID, markdownText(task.Subject), task.Owner)
	for line := range strings.Lines(safetext.ForCommit(strings.TrimSpace(task.Summary))) {
		text.WriteString("> " + markdownText(strings.TrimRight(line, "\r\n")) + "\n")
	}
	if len(task.Files) > 0 {
		text.WriteString("\nFiles: " + markdownText(words.Some(task.Files)) + "\n")
	}
	if task.Issue != "" {
		text.WriteString("\nCloses " + task.Issue + "\n")
	}
	return text.String()
}

func passedFlags(record *state.GateRecord, tasks []state.TaskID) (items []string) {
	for _, flag := range record.Flags {
		if flag.Status == state.FlagPassed && slices.Contains(tasks, flag.Task) {
			items = append(items, fmt.Sprintf("Task %d was flagged: %s", flag.Task, flag))
		}
	}
	return items
}

// missingWork names the plan's tasks that are neither among the batches nor on the base.
func missingWork(v *state.View, record *state.GateRecord, batches []*batch) (items []string, err error) {
	tasks, err := v.AllTasks()
	if err != nil {
		return nil, err
	}
	unlanded, err := state.Handovers.Open(v)
	here, elsewhere := tasksIn(batches), state.TasksOf(unlanded)
	for _, task := range tasks {
		waits := task.Open() || slices.Contains(elsewhere, task.ID)
		if waits && !task.Proposed() && !task.Mends && !slices.Contains(here, task.ID) {
			items = append(items, fmt.Sprintf("Task %d is not here yet: %s", task.ID, task.Subject))
		}
	}
	for _, task := range record.Unchanged {
		items = append(items, fmt.Sprintf("Task %d (%s) changed nothing, says its author: %s", task.ID, task.Subject, task.Reason))
	}
	return items, err
}

func wentUnchecked(v *state.View, batches []*batch) bool {
	return slices.ContainsFunc(batches, func(b *batch) bool {
		h, _ := state.Handovers.Get(v, b.own[0].ID) // of one that cannot be read nothing is said
		return h != nil && h.Landing != nil && h.Landing.Check == state.CheckNone
	})
}

// findings lists what the reviewer has said of some tasks, and with whole of the whole change.
func findings(record *state.GateRecord, tasks []state.TaskID, whole bool) (items []string) {
	for i, verdict := range record.Verdicts {
		of := fmt.Sprint("Task ", verdict.Task)
		if verdict.Whole {
			of = "The whole change"
		}
		if verdict.Whole && !whole || !verdict.Whole && !slices.Contains(tasks, verdict.Task) {
			continue
		}
		approvedSince := slices.ContainsFunc(record.Verdicts[i+1:], func(later state.WorkVerdict) bool {
			return later.Task == verdict.Task && later.Verdict == state.VerdictApprove
		})
		if approvedSince {
			of += ", since mended and approved"
		}
		for _, finding := range verdict.Findings {
			items = append(items, of+": "+finding)
		}
	}
	return items
}

func section(heading string, items []string) string {
	if len(items) == 0 {
		return ""
	}
	const longest = 600
	text := "\n## " + heading + "\n\n"
	for _, item := range items {
		text += "- " + markdownText(safetext.Excerpt(item, longest)) + "\n"
	}
	return text
}

func paragraph(text string) string {
	if text = strings.Join(strings.Fields(text), " "); text == "" {
		return ""
	}
	return "\n" + markdownText(text) + "\n"
}

// markdownText keeps one line of somebody's text from becoming markup, or a command to the host.
func markdownText(line string) string {
	var text strings.Builder
	for _, c := range safetext.ForCommit(safetext.Line(line)) {
		if strings.ContainsRune("\\`*_[]<>#&~|", c) {
			text.WriteByte('\\')
		}
		text.WriteRune(c)
	}
	return text.String()
}

// standalone is the account as a document of its own.
func (a account) standalone() string {
	if a.text == "" {
		return ""
	}
	return "# " + a.heading + "\n" + a.text
}

// In a pull request the account stands between two comments, so that it can be
// replaced and the rest left as people have edited it. The first has its digest.
const (
	partOpening = "<!-- teamctl "
	partClosing = "<!-- /teamctl -->"
	// mostInBody keeps a description within GitHub's 65,536 characters.
	mostInBody = 65000
)

func (a account) opening() string {
	return fmt.Sprintf("%s%.4x -->", partOpening, sha256.Sum256([]byte(a.text)))
}

// between puts the account between two other parts of a description.
func (a account) between(before, after string) string {
	text := a.text
	if strings.HasPrefix(before, "#") || strings.Contains(before, "\n#") {
		text = strings.ReplaceAll(text, "\n## ", "\n### ")
	}
	return before + a.opening() + "\n" + clip(text, max(0, mostInBody-len(before)-len(after))) + "\n" + partClosing + after
}

// fill returns a new description: the account in the section of a template that
// asks what has changed, or else before the template. Boxes are left for a person to tick.
func (a account) fill(template string) string {
	template = strings.ReplaceAll(strings.TrimPrefix(template, "\ufeff"), "\r\n", "\n")
	// Headings are looked for where comments and code are blanked out.
	visible := regexp.MustCompile("(?s)<!--.*?-->|```.*?```").ReplaceAllStringFunc(template, func(hidden string) string {
		return strings.Repeat(" ", len(hidden))
	})
	headings := regexp.MustCompile(`(?m)^(#{1,6} .*|\*\*.*\*\*:?) *$`).FindAllStringIndex(visible, -1)
	asksWhat := regexp.MustCompile(`\b(summary|descri|overview|what|why|purpose|motivation|changes)`)
	for i, heading := range headings {
		title := strings.ToLower(visible[heading[0]:heading[1]])
		if !asksWhat.MatchString(title) || strings.Contains(title, "type") {
			continue
		}
		end := len(template)
		if i+1 < len(headings) {
			end = headings[i+1][0]
		}
		return a.between(strings.TrimRight(template[:end], "\n")+"\n\n", "\n\n"+template[end:])
	}
	return a.between("", "\n\n"+template)
}

// update returns a description with today's account. Edits to the account stay
// until there is something new to say, and edits to the rest for good.
func (a account) update(body string) string {
	start, end := strings.Index(body, partOpening), strings.LastIndex(body, partClosing)
	switch {
	case strings.Contains(body, a.opening()):
		return body
	case start >= 0 && end > start:
		return a.between(body[:start], body[end+len(partClosing):])
	}
	// Someone has written it anew.
	for line := range strings.Lines(a.text) {
		if strings.HasPrefix(line, "## Task ") && !strings.Contains(body, strings.TrimSpace(line)) {
			return a.between(strings.TrimLeft(body+"\n\n", "\n"), "\n")
		}
	}
	return body
}

func clip(text string, most int) string {
	if len(text) <= most {
		return text
	}
	return strings.ToValidUTF8(text[:most], "") + "\n(cut short)\n"
}
