package insight

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"teamctl/internal/team/state"
)

// Remark is something that a teammate has said and that the lead should know of.
type Remark struct {
	Kind    RemarkKind       `json:"kind"`
	From    state.MemberName `json:"from"`
	Task    state.TaskID     `json:"task,omitempty"`
	Message state.MessageID  `json:"message,omitempty"`
	Text    string           `json:"text"`
}

// RemarkKind says where a Remark was made.
type RemarkKind string

// The kinds of Remark.
const (
	Mailed  RemarkKind = "message"
	Doubted RemarkKind = "doubt" // in the summary of a task
)

// Remarks lists what teammates have written to the lead, read or not, but for
// the questions that it has answered. The doubts in their summaries follow. It
// reads the team's whole history.
func Remarks(v *state.View) ([]Remark, error) {
	remarks, err := mailToLead(v)
	if err != nil {
		return nil, err
	}
	tasks, err := v.AllTasks()
	for _, task := range tasks {
		if doubts := Doubts(task.Summary); doubts != "" && task.Status == state.Completed {
			remarks = append(remarks, Remark{Kind: Doubted, From: task.Owner, Task: task.ID, Text: doubts})
		}
	}
	return remarks, err
}

// TellsLead reports whether a message is a teammate's own words to the lead.
func TellsLead(v *state.View, m *state.Message) bool {
	written := m.Kind == state.KindMessage || m.Kind == state.KindBroadcast
	return written && m.From != v.Charter.Lead && slices.Contains(m.To, v.Charter.Lead)
}

func mailToLead(v *state.View) ([]Remark, error) {
	remarks := []Remark{}
	answered := map[state.MemberName]bool{} // the lead has written to them since
	for e, err := range v.History() {
		if err == nil {
			err = v.LoadMessages(e)
		}
		if err != nil {
			return nil, err
		}
		for _, m := range slices.Backward(e.Messages) {
			switch {
			case m.From == v.Charter.Lead && m.Kind == state.KindMessage:
				for _, to := range m.To {
					answered[to] = true
				}
			case TellsLead(v, m) && (!m.Asks() || !answered[m.From]):
				remarks = append(remarks, Remark{Kind: Mailed, From: m.From, Task: m.Task, Message: m.ID, Text: m.Body})
			}
		}
	}
	slices.Reverse(remarks)
	return remarks, nil
}

var (
	sentenceEnd = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)\b(e\.g|i\.e|vs)\. +|[.!?]\s+|\n+`) })
	doubtMark   = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)[*_]*\b(no +)?(?:doubt|caveat)s?[*_]*:[*_]*(\s*(?:none|nothing|n/a)(?:\.|\n|$))?`)
	})
	doubtful = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)\b(` + strings.Join([]string{
			`(could|did|have|has|was|were) ?(not|n['’]t)`, `(cannot|can['’]t) (test|run|verify|check|confirm|reproduce|tell)`,
			`unable`, `untested`, `unverified`, `unsure`, `unclear`, `unfinished`, `incomplete`,
			`not (yet|sure|certain|tested|run|verified|checked|implemented|done|finished|covered)`,
			`(still|already) (fails?|failing|broken)`, `skipped`, `stubbed`, `placeholder`, `workaround`, `for now`, `hard-?coded`,
			`(?-i:TODO|FIXME)`, `assum(e|ed|ing|ption)`, `guess(ed)?`, `might`, `probably`, `may (not|break|fail|need)`,
			`caveat`, `beware`, `noticed`, `however`,
		}, "|") + `)\b`)
	})
)

// Doubts returns what the author of a summary is unsure of, or has left undone. That is all from the
// mark "Doubt:" on, which a run's agents are asked to use, and the sentences before it that hedge.
func Doubts(summary string) string {
	unmarked, marked := splitAtDoubts(summary)
	return strings.Join(append(hedges(unmarked), strings.Fields(marked)...), " ")
}

// BeforeDoubts is a summary up to the mark, for a page that shows the doubts elsewhere.
func BeforeDoubts(summary string) string {
	unmarked, _ := splitAtDoubts(summary)
	return strings.TrimSpace(unmarked)
}

func splitAtDoubts(summary string) (unmarked, marked string) {
	unmarked = summary
	for _, at := range slices.Backward(doubtMark().FindAllStringSubmatchIndex(summary, -1)) {
		if denies := at[2] >= 0 || at[4] >= 0; denies {
			unmarked = unmarked[:at[0]] + unmarked[min(at[1], len(unmarked)):]
			continue
		}
		unmarked, marked = summary[:at[0]], summary[at[0]:]
	}
	return unmarked, marked
}

// hedges goes by English words, and so misses some.
func hedges(text string) (found []string) {
	start := 0
	ends := append(sentenceEnd().FindAllStringSubmatchIndex(text, -1), []int{len(text), len(text), -1})
	for _, end := range ends {
		if isAbbreviation := end[2] >= 0; isAbbreviation {
			continue
		}
		sentence := strings.TrimSpace(text[start:end[1]])
		if doubtful().MatchString(sentence) {
			found = append(found, sentence)
		}
		start = end[1]
	}
	return found
}
