package merge

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"teamctl/internal/safetext"
	"teamctl/internal/team/insight"
	"teamctl/internal/team/state"
	"teamctl/internal/words"
)

// account is what a pull request says of gathered work.
type account struct {
	title   string // the plan's, if it is a plan's
	heading string
	text    string // Markdown, with headings of the second level
}

// describe writes the account of some batches.
func (m *merger) describe(v *state.View, batches []*batch) (account, error) {
	part := teamPart{v: v}
	for _, b := range batches {
		if b.Task == 0 {
			part.loose = append(part.loose, b.own[0])
		}
		for _, id := range append([]state.TaskID{b.Task}, b.With...) {
			part.include(id)
		}
		h, _ := state.Handovers.Get(v, b.own[0].ID) // of one that cannot be read nothing is said
		part.noteCheck(h)
	}
	a := account{heading: headingOf(v)}
	sections := sections{check: m.checker.Command}
	err := sections.add(part)
	if sections.tasks != "" {
		a.text = sections.String()
	}
	return a, err
}

func headingOf(v *state.View) string {
	return fmt.Sprintf("Work of team %s for %s", v.Charter.Name, markdownText(string(v.Charter.Base)))
}

func (p *teamPart) noteCheck(h *state.Handover) {
	if h != nil && h.Landing != nil {
		p.unchecked = p.unchecked || h.Landing.Check == state.CheckNone
		p.passed = p.passed || h.Landing.Check == state.CheckPassed
	}
}

// teamPart is what one team has on a branch.
type teamPart struct {
	v         *state.View
	numbers   map[state.TaskID]state.TaskID // in the account of a plan, which may span several teams
	tasks     []state.TaskID
	loose     []*state.Handover // work without a task
	unchecked bool
	passed    bool // some of it has passed the check
	whole     bool // the reviewer's words on the whole change belong here
}

func (p *teamPart) include(id state.TaskID) {
	if id != 0 && !slices.Contains(p.tasks, id) {
		p.tasks = append(p.tasks, id)
	}
}

func (p *teamPart) name(id state.TaskID) string {
	return fmt.Sprint("Task ", cmp.Or(p.numbers[id], id))
}

// byline names an author in a team that is led by hand. The names of a run's agents mean nothing to a reader.
func (p *teamPart) byline(author state.MemberName) string {
	if p.numbers != nil || p.v.Charter.Linear() {
		return ""
	}
	return fmt.Sprintf("By %s.\n", author)
}

// sections are the parts of an account. All but the tasks are lists of plain text.
type sections struct {
	looks, findings, takenBack []string
	tasks                      string
	check                      string // the command
	passed                     bool   // the latest work has passed it
}

func (s *sections) String() string {
	var checks []string
	if s.passed && s.check != "" {
		checks = []string{"Passed: " + safetext.WithoutSecrets(s.check, s.check, nil)}
	}
	return section("Needs a look", s.looks) + s.tasks + section("Taken back", s.takenBack) +
		section("The check", checks) + section("The reviewer's findings", s.findings)
}

func (s *sections) add(p teamPart) error {
	record, err := p.v.GateRecord()
	if err != nil {
		return err
	}
	for _, h := range p.loose {
		s.tasks += fmt.Sprintf("\n## %s\n%s", markdownText(subjectOf(h)), p.byline(h.Member))
	}
	for _, id := range p.tasks {
		task, err := p.v.Task(id)
		if err != nil {
			return err
		}
		s.tasks += p.describeTask(task)
		if doubts := insight.Doubts(task.Summary); doubts != "" {
			s.looks = append(s.looks, fmt.Sprintf("%s, in its author's words: %s", p.name(id), doubts))
		}
	}
	for _, flag := range record.Flags {
		if flag.Status == state.FlagPassed && slices.Contains(p.tasks, flag.Task) {
			s.looks = append(s.looks, fmt.Sprintf("%s was flagged: %s", p.name(flag.Task), flag))
		}
	}
	s.passed = (s.passed || p.passed) && !p.unchecked
	const unchecked = "No check was run on this work."
	if p.unchecked && !slices.Contains(s.looks, unchecked) {
		s.looks = append(s.looks, unchecked)
	}
	s.findings = append(s.findings, p.findings(record)...)
	return nil
}

func (p *teamPart) describeTask(task *state.Task) string {
	if task.Status != state.Completed {
		return fmt.Sprintf("\nIt includes the first commits of task %d (%s), which is not finished.\n", task.ID, markdownText(task.Subject))
	}
	var text strings.Builder
	fmt.Fprintf(&text, "\n## %s: %s\n%s\n", p.name(task.ID), markdownText(task.Subject), p.byline(task.Owner))
	for line := range strings.Lines(safetext.ForCommit(strings.TrimSpace(task.Summary))) {
		text.WriteString("> " + markdownText(strings.TrimRight(line, "\r\n")) + "\n")
	}
	_, feedback := task.Asked()
	text.WriteString(paragraph(feedbackSentence(feedback)))
	if len(task.Files) > 0 {
		text.WriteString("\nFiles: " + markdownText(words.Some(task.Files)) + "\n")
	}
	if task.Issue != "" {
		text.WriteString("\nCloses " + task.Issue + "\n")
	}
	return text.String()
}

// findings lists what the reviewer has said. An approval without a finding is said once for all.
func (p *teamPart) findings(record *state.GateRecord) (items []string) {
	var approved []string
	for i, verdict := range record.Verdicts {
		of := p.name(verdict.Task)
		if verdict.Whole {
			of = "The whole change"
		}
		if verdict.Whole && !p.whole || !verdict.Whole && !slices.Contains(p.tasks, verdict.Task) {
			continue
		}
		if verdict.Verdict == state.VerdictApprove && !slices.Contains(approved, strings.ToLower(of)) {
			approved = append(approved, strings.ToLower(of))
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
	if len(approved) > 0 {
		items = append(items, "Approved: "+strings.Join(approved, ", ")+".")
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
	text = strings.Join(strings.Fields(text), " ")
	if text == "" {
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
