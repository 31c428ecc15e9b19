package state

import (
	"strings"

	"teamctl/internal/words"
	"teamctl/ownership"
)

// typedPattern spells a pattern so that a command reads it back as it is, and
// not as an option, a list or prose. If no spelling does, it gives a placeholder.
func typedPattern(p ownership.Pattern) string {
	escaped := strings.NewReplacer(" ", `\ `, "`", "\\`", "|", `\|`, "，", `\，`, "、", `\、`, "；", `\；`).Replace(string(p))
	for _, text := range []string{string(p), "./" + string(p), "./" + escaped, "{" + escaped + "}"} {
		// A name without a dot may be read as a folder, which still covers the file.
		read, err := ownership.Parse([]string{text}, nil)
		if err == nil && text[0] != '-' && len(read) == 1 && (read[0] == p || read[0] == p+"/**") {
			return text
		}
	}
	return "GLOB"
}

// TypedSet is typedPattern for a set, as one argument.
func TypedSet(set ownership.Set) string {
	texts := make([]string, len(set))
	for i, p := range set {
		body, excludes := strings.CutPrefix(string(p), "!")
		texts[i] = typedPattern(ownership.Pattern(body))
		if excludes {
			texts[i] = "!" + texts[i]
		}
	}
	return words.Join(texts)
}
