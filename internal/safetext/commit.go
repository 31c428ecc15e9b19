package safetext

import (
	"regexp"
	"sync"
)

// hostCommands are the words on which code hosts and CI services act when they
// find them in a commit message or a pull request, each with a wording that reads
// the same and does nothing.
var hostCommands = sync.OnceValue(func() []rewording {
	const (
		closes    = `clos(?:e[sd]?|ing)|fix(?:e[sd]|ing)?|resolv(?:e[sd]?|ing)|implement(?:s|ed|ing)?`
		reference = `(?:[\w.-]+/)*[\w.-]*#\d+|gh-\d+|https?://\S+/(?:issues|pull|work_items)/\d+`
		services  = `[\w -]{0,20}`
	)
	return []rewording{
		{regexp.MustCompile(`(^|[^A-Za-z0-9])@([A-Za-z0-9_])`), "${1}＠${2}"},
		{regexp.MustCompile(`(?i)\[(` + services + `skip` + services + `|\s*no[ _-]ci\s*)\]`), "($1)"},
		{regexp.MustCompile(`(?i)\*\*\*NO_CI\*\*\*`), "(no CI)"},
		{regexp.MustCompile(`(?i)\bskip-checks(\s*:)`), "skip checks$1"},
		{regexp.MustCompile(`(?i)\b((?:` + closes + `)\s*:?\s*(?:issues?\s+)?)(` + reference + `)`), "$1(see $2)"},
	}
})

type rewording struct {
	command *regexp.Regexp
	inert   string
}

// ForCommit readies anybody's words for a commit message or a pull request: there
// they mention no account, skip no CI and close no issue.
func ForCommit(text string) string {
	for _, r := range hostCommands() {
		// One match may overlap the next, as in "@_@name".
		for r.command.MatchString(text) {
			text = r.command.ReplaceAllString(text, r.inert)
		}
	}
	return text
}
