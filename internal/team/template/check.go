package template

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"

	"teamctl/internal/fail"
	"teamctl/internal/safetext"
	"teamctl/internal/team/state"
	"teamctl/internal/words"
)

// CheckSummary refuses a summary made only of words that any task could end with.
func CheckSummary(summary string) error {
	const usage = `teamctl done --summary "WHAT CHANGED, and what others need to know"`
	if err := fail.First(state.RequireText("summary", summary, usage), CheckFilled("summary", summary)); err != nil {
		return err
	}
	const filler = " a all am and complete completed did done everything finished fixed good have i implemented is it its lgtm m n na " +
		"now ok okay ready s success successfully summary task tbd the this todo ve was wip with work works yes "
	for word := range strings.FieldsFuncSeq(strings.ToLower(summary), func(c rune) bool { return !unicode.IsLetter(c) }) {
		if !strings.Contains(filler, " "+word+" ") {
			return nil
		}
	}
	return fail.VagueSummary.Errorf("the summary does not say what was done").Hintf("run `%s`", usage)
}

// Given reads "key=value" settings. A key that is set twice gets two lines.
func (tp Template) Given(settings []string) (fill Values, faults []string) {
	fill = Values{}
	for _, setting := range settings {
		key, value, hasValue := strings.Cut(setting, "=")
		field, known := tp.field(key)
		switch {
		case !hasValue:
			faults = append(faults, fmt.Sprintf("%q is not KEY=VALUE", safetext.Excerpt(setting, 40)))
		case !known:
			var keys []string
			for _, f := range tp.Fields {
				keys = append(keys, f.Key)
			}
			faults = append(faults, fmt.Sprintf("%q is not a field; the fields are %s", safetext.Excerpt(key, 40), words.Join(keys)))
		default:
			fill[field.Key] = state.TrimText(fill[field.Key] + "\n" + value)
		}
	}
	return fill, faults
}

// Complete adds what the team knows to what was given, and refuses the result
// with all that is missing or wrong in it.
func (tp Template) Complete(fill, known Values, faults []string) error {
	var flags []string
	for _, f := range tp.Fields {
		fault := ""
		if fill[f.Key] != "" {
			fill[f.Key], fault = f.accept(fill[f.Key])
		} else if fill[f.Key] = known[f.Key]; fill[f.Key] == "" && !f.Optional {
			fault = "is missing (" + f.Wanted() + ")"
		}
		if fault != "" {
			faults, flags = append(faults, f.Key+" "+fault), append(flags, f.flag())
		}
	}
	if len(faults) == 0 {
		return nil
	}
	refusal := fail.IncompleteTemplate.Errorf("the %s message is not complete, and was not sent:\n  %s",
		tp.Name, strings.Join(faults, "\n  "))
	if len(flags) == 0 {
		return refusal.Hintf("see its fields with `teamctl templates %s`", tp.Name)
	}
	return refusal.Hintf("run it again with these filled in: %s", strings.Join(flags, " "))
}

// accept returns a typed value as it is to be shown, or what is wrong with it.
func (f Field) accept(value string) (accepted, fault string) {
	if left := placeholderIn(value); left != "" {
		return "", fmt.Sprintf("still holds the placeholder %s (if that is code, put it in backticks)", safetext.Excerpt(left, 60))
	}
	if len(f.Choices) > 0 {
		at := slices.IndexFunc(f.Choices, func(choice string) bool { return strings.EqualFold(choice, value) })
		if at < 0 {
			return "", "must be one of: " + words.Join(f.Choices)
		}
		return f.Choices[at], ""
	}
	if f.check != nil {
		fault = f.check(value)
	}
	return value, fault
}

// placeholders matches a whole value that only stands in for one, or a
// bracketed word that stands alone. List<T>, /users/{id} and <Button> are code.
var placeholders = sync.OnceValue(func() *regexp.Regexp {
	const words = `(?:[a-z][a-z0-9 _|-]+|[A-Z][A-Z0-9 _|-]+)`
	return regexp.MustCompile(
		`^(<[^<>=/]+>|\{\{[^{}]*\}\}|\{[\w |-]+\}|\[[A-Za-z][\w |/-]*\]|(?i:tbd|todo|fixme|xxx+|placeholder|fill (?:me )?in)\.?|\.{3,}|…|\?+)$` +
			`|(?:^|[\s(#"])(<` + words + `>|\{` + words + `\}|\{\{ ?[\w.-]+ ?\}\})(?:$|[\s).,;:"])`)
})

// placeholderIn returns the first placeholder that is not in backticks, or "".
func placeholderIn(value string) string {
	parts := strings.Split(value, "`")
	for i := 1; i < len(parts); i += 2 {
		parts[i] = "code"
	}
	if match := placeholders().FindStringSubmatch(strings.Join(parts, "")); match != nil {
		return match[1] + match[2]
	}
	return ""
}

// CheckFilled checks text that a command puts into a template's field. Being
// free prose, it is refused only if it is nothing but a placeholder.
func CheckFilled(what, text string) error {
	if all := state.TrimText(text); all != "" && len(all) <= state.MaxSubjectLength &&
		strings.ContainsAny(all[:1], "<{[") && placeholderIn(all) == all {
		return fail.IncompleteTemplate.Errorf("the %s is still the placeholder %s", what, safetext.Line(all)).
			Hintf("run it again with that filled in")
	}
	return state.CheckText(what, text)
}

func checkCount(value string) string {
	if n, err := strconv.Atoi(value); err != nil || n < 0 {
		return "must be a count"
	}
	return ""
}

func checkEvidence(value string) string {
	if _, found := state.PlaceIn(value); !found {
		return "must name a place as file:line"
	}
	return ""
}
