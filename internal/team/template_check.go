package team

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"teamctl/internal/fail"
	"teamctl/internal/safetext"
	"teamctl/internal/words"
)

// given reads "key=value" settings. A key that is set twice gets two lines.
func (tp Template) given(settings []string) (fill values, faults []string) {
	fill = values{}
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
			fill[field.Key] = trimText(fill[field.Key] + "\n" + value)
		}
	}
	return fill, faults
}

// complete adds what the team knows to what was given, and refuses the result
// with all that is missing or wrong in it.
func (tp Template) complete(fill, known values, faults []string) error {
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
	refusal := fail.IncompleteTemplate.Errorf("the %s message is not complete, and was not sent:\n  %s", tp.Name, strings.Join(faults, "\n  "))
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
	return regexp.MustCompile(`^(<[^<>=/]+>|\{\{[^{}]*\}\}|\{[\w |-]+\}|\[[A-Za-z][\w |/-]*\]|(?i:tbd|todo|fixme|xxx+|placeholder|fill (?:me )?in)\.?|\.{3,}|…|\?+)$` +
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

// checkFilled checks text that a command puts into a template's field. Being
// free prose, it is refused only if it is nothing but a placeholder.
func checkFilled(what, text string) error {
	if all := trimText(text); all != "" && len(all) <= maxSubjectLength && strings.ContainsAny(all[:1], "<{[") && placeholderIn(all) == all {
		return fail.IncompleteTemplate.Errorf("the %s is still the placeholder %s", what, safetext.Line(all)).Hintf("run it again with that filled in")
	}
	return checkText(what, text)
}

func checkCount(value string) string {
	if n, err := strconv.Atoi(value); err != nil || n < 0 {
		return "must be a count"
	}
	return ""
}

func checkEvidence(value string) string {
	if _, found := placeIn(value); !found {
		return "must name a place as file:line"
	}
	return ""
}
