package merge

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"teamctl/internal/git"
	"teamctl/internal/safetext"
	"teamctl/internal/team/branches"
	"teamctl/internal/team/state"
)

// conventionalTypes are those of Conventional Commits, the weightiest first.
var conventionalTypes = strings.Fields("feat fix perf refactor revert build ci docs test style chore")

var subjectForms = sync.OnceValue(func() (forms struct{ conventional, prefixed, filler *regexp.Regexp }) {
	forms.conventional = regexp.MustCompile(`(?i)^(` + strings.Join(conventionalTypes, "|") + `)(\([^()]+\))?(!?): +`)
	// An area, a tag, a ticket or an emoji's code.
	forms.prefixed = regexp.MustCompile(`^([\w./,-]+: |\[[^\]]+\]:? |[A-Z][A-Z0-9]+-\d+ |:\w+: )+`)
	forms.filler = regexp.MustCompile(`(?i)^(\[?wip\b|work in progress|(fixup|squash|amend)!|(te?mp|checkpoint)\s*(:|commit|$)|\S*$)`)
	return forms
})

// convention is how a repository words its subjects.
type convention struct {
	known        bool // it has enough history to tell
	conventional bool
	capitalised  bool
}

// conventionOf reads it from recent subjects.
func conventionOf(subjects []string) convention {
	const fewest = 3
	var conventional, capitalised int
	for _, subject := range subjects {
		if subjectForms().conventional.MatchString(subject) {
			conventional++
		}
		if first, _ := utf8.DecodeRuneInString(withoutPrefix(subject)); unicode.IsUpper(first) {
			capitalised++
		}
	}
	mostly := func(count int) bool { return count > 0 && 2*count >= len(subjects) }
	return convention{
		known:        len(subjects) >= fewest || mostly(conventional),
		conventional: mostly(conventional),
		capitalised:  mostly(capitalised),
	}
}

func withoutPrefix(subject string) string {
	if prefix := subjectForms().conventional.FindString(subject); prefix != "" {
		return subject[len(prefix):]
	}
	return subject[len(subjectForms().prefixed.FindString(subject)):]
}

// isFiller reports whether a subject says nothing of the change, as "wip" does.
func isFiller(subject string) bool {
	return subjectForms().filler.MatchString(subject) || subjectForms().filler.MatchString(withoutPrefix(subject))
}

// subject words the one commit that stands for some others. Their authors were asked
// to follow the convention, so a single subject is kept. Several give only their prefix
// to the title of the work.
func (c convention) subject(title string, own []string) string {
	telling := slices.DeleteFunc(slices.Clone(own), isFiller)
	text := title
	if len(telling) == 1 {
		text = telling[0]
	}
	kind := weightiestKind(own)
	if c.conventional || !c.known && kind != "" {
		if len(telling) == 1 && subjectForms().conventional.MatchString(text) {
			return text
		}
		subject, _, _ := strings.Cut(branches.CommitMessage(cmp.Or(kind, "feat"), text, ""), "\n")
		return subject
	}
	if c.known {
		text = subjectForms().conventional.ReplaceAllString(text, "")
	}
	if len(telling) > 0 && !subjectForms().conventional.MatchString(telling[0]) {
		if len(telling) == 1 {
			return text
		}
		if prefix := subjectForms().prefixed.FindString(telling[0]); !strings.HasPrefix(text, prefix) {
			return prefix + c.cased(text)
		}
	}
	return c.cased(text)
}

// cased gives a text the usual first letter, without spoiling a name such as API or iOS.
func (c convention) cased(text string) string {
	first, size := utf8.DecodeRuneInString(text)
	word, _, _ := strings.Cut(text[size:], " ")
	switch {
	case !c.known || text == "" || strings.ContainsFunc(word, func(c rune) bool { return !unicode.IsLower(c) }):
		return text
	case c.capitalised:
		return string(unicode.ToUpper(first)) + text[size:]
	}
	return string(unicode.ToLower(first)) + text[size:]
}

// weightiestKind returns a type and scope such as "feat(api)!", or "" if no subject has one.
func weightiestKind(subjects []string) (kind string) {
	// Filler counts only where there is nothing else.
	if telling := slices.DeleteFunc(slices.Clone(subjects), isFiller); len(telling) > 0 {
		subjects = telling
	}
	rank, breaks := len(conventionalTypes), ""
	for _, subject := range subjects {
		parts := subjectForms().conventional.FindStringSubmatch(subject)
		if parts == nil {
			continue
		}
		breaks = cmp.Or(breaks, parts[3])
		if at := slices.Index(conventionalTypes, strings.ToLower(parts[1])); at < rank {
			rank, kind = at, conventionalTypes[at]+parts[2]
		}
	}
	return kind + breaks
}

// squash is what the one commit of a batch is made from.
type squash struct {
	team    state.Name
	title   string
	tasks   []*state.Task // that it completes, the batch's own first
	notes   []string      // the summaries of work without a task
	leading []git.Message // the commits of the first task
	all     []git.Message // and of its follow-ups, and what comes along
}

// message says what and why, closes the tasks' own issues, and ends in the authors' trailers and ours.
func (s squash) message(c convention) string {
	isUnfinished := func(commit git.Message) bool { return branches.IsUnfinished(commit.Subject) }
	s.leading, s.all = slices.DeleteFunc(slices.Clone(s.leading), isUnfinished), slices.DeleteFunc(slices.Clone(s.all), isUnfinished)
	var subjects []string
	for _, commit := range s.leading {
		subjects = append(subjects, commit.Subject)
	}
	subject := safetext.Line(c.subject(strings.Join(strings.Fields(s.title), " "), subjects))
	paragraphs := []string{subject}
	for _, text := range s.story(subject) {
		text = wrap(strings.TrimSpace(safetext.Block(text)))
		if text != "" && !slices.Contains(paragraphs, text) {
			paragraphs = append(paragraphs, text)
		}
	}
	// Tools find a task's commit by its trailer, so nobody else may write one.
	prose := strings.ReplaceAll(strings.Join(paragraphs, "\n\n"), branches.TaskTrailer+":", branches.TaskTrailer)
	paragraphs = []string{safetext.ForCommit(prose)}
	for _, task := range s.tasks {
		if task.Issue != "" {
			paragraphs = append(paragraphs, "Closes "+task.Issue)
		}
	}
	if trailers := s.trailers(); len(trailers) > 0 {
		paragraphs = append(paragraphs, strings.Join(trailers, "\n"))
	}
	return strings.Join(paragraphs, "\n\n")
}

// wrap breaks long lines at spaces. It leaves alone those that are indented, as code is.
func wrap(text string) string {
	const width = 72
	var wrapped strings.Builder
	for line := range strings.Lines(text) {
		for len(line) > width+1 && line[0] != ' ' && line[0] != '\t' {
			at := strings.LastIndexByte(line[:width+1], ' ')
			if at < 0 {
				at = strings.IndexByte(line, ' ')
			}
			if at < 0 {
				break
			}
			wrapped.WriteString(line[:at] + "\n")
			line = strings.TrimLeft(line[at:], " ")
		}
		wrapped.WriteString(line)
	}
	return wrapped.String()
}

// story lists the texts for the body: what was asked, what was done, and the reasons that the commits give.
func (s squash) story(subject string) (texts []string) {
	const fewestWords = 5 // less is a heading or a label, and gives no reason
	if !strings.Contains(strings.ToLower(subject), strings.ToLower(strings.TrimRight(s.title, ". "))) {
		texts = append(texts, s.title)
	}
	var reasons []string
	for _, commit := range s.all {
		if commit.Body != "" {
			reasons = append(reasons, commit.Body)
		}
	}
	for i, task := range s.tasks {
		asked, feedback := task.Asked()
		switch {
		case i == 0 && (len(reasons) == 0 || len(feedback) > 0) && !task.Mends:
			asked, _, _ = strings.Cut(strings.TrimSpace(asked), "\n\n")
			if len(strings.Fields(asked)) >= fewestWords {
				texts = append(texts, safetext.Excerpt(asked, 400))
			}
		case i > 0 && !task.Mends:
			texts = append(texts, "Also: "+task.Subject)
		}
		texts = append(texts, feedbackSentence(feedback), task.Summary)
	}
	return slices.Concat(texts, s.notes, reasons)
}

// feedbackSentence tells a reader who never saw a task's earlier attempts what was said of them. It is empty if there were none.
func feedbackSentence(feedback []string) string {
	if len(feedback) == 0 {
		return ""
	}
	return "It follows this feedback on an earlier version: " + safetext.Excerpt(strings.Join(feedback, " / "), 600)
}

// RevertMessage words the commit that takes back one with this subject. The reason may be empty.
// Its second paragraph is git's own, which changelog tools know.
func RevertMessage(policy state.Policy, subject string, commit git.Hash, reason string) string {
	message := `Revert "` + subject + `"`
	if policy.ConventionalCommits == state.Require || subjectForms().conventional.MatchString(subject) {
		message = "revert: " + subject
	}
	message += fmt.Sprintf("\n\nThis reverts commit %s.", commit)
	if reason != "" {
		reason = strings.Join(strings.Fields(safetext.Block(reason)), " ")
		message += "\n\n" + wrap("It is to be done again, with this feedback: "+reason)
	}
	return safetext.ForCommit(strings.ReplaceAll(message, branches.TaskTrailer+":", branches.TaskTrailer))
}

func (s squash) trailers() (trailers []string) {
	for _, commit := range s.all {
		for _, trailer := range commit.Trailers {
			inert := safetext.ForCommit(safetext.Line(trailer))
			key, _, _ := strings.Cut(inert, ":")
			// One key with a space would keep git from reading any of them.
			isTheirs := !strings.HasPrefix(strings.ToLower(key), "teamctl-") && !strings.Contains(key, " ")
			// Gerrit refuses a commit with two of these.
			repeats := func(kept string) bool { return kept == inert || key == "Change-Id" && strings.HasPrefix(kept, key+":") }
			if isTheirs && !slices.ContainsFunc(trailers, repeats) {
				trailers = append(trailers, inert)
			}
		}
	}
	for _, task := range s.tasks {
		// A follow-up that lands with its task is a part of it.
		if !slices.ContainsFunc(s.tasks, func(other *state.Task) bool { return other.ID == task.Follows }) {
			trailers = append(trailers, fmt.Sprintf("%s: %s", branches.TaskTrailer, branches.TaskName(s.team, task.ID)))
		}
	}
	return trailers
}
