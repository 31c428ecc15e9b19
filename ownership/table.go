package ownership

import (
	"slices"
	"strings"
)

func isTable(lines []line) bool {
	return len(lines) > 1 && strings.Contains(lines[0].raw, "|") && strings.Contains(lines[1].raw, "|") &&
		markdown().divider.MatchString(lines[1].raw)
}

func cellsOf(l line) []string {
	cells := strings.Split(strings.TrimSuffix(strings.TrimPrefix(l.value, "|"), "|"), "|")
	for i := range cells {
		cells[i] = strings.TrimSpace(cells[i])
	}
	return cells
}

// plainWords reads a cell in which no word is a path.
func plainWords(cell string) []string {
	return wordsOf(tokensOf("- " + cell))
}

// table reads a table and returns how many lines it has. A column's heading
// says what its paths are, and the other cells of a row are remarks on them.
func (r *reader) table(lines []line, base sense) int {
	var heads []string
	for _, cell := range cellsOf(lines[0]) {
		heads = append(heads, strings.TrimPrefix(phrase(plainWords(cell)), "- "))
	}
	n := 2
	for ; n < len(lines) && strings.Contains(lines[n].raw, "|") && !r.full(); n++ {
		r.add(lines[n].raw, row(heads, cellsOf(lines[n]), base))
	}
	return n
}

func row(heads, cells []string, base sense) []mention {
	var found []mention
	verdict, listed := granted, false
	for i, cell := range cells[:min(len(cells), len(heads))] {
		head, tokens, words := strings.Fields(heads[i]), tokensOf(cell), plainWords(cell)
		has := func(list string) bool {
			return slices.ContainsFunc(head, func(w string) bool { return among(w, list) })
		}
		holdsFiles := has("file files path paths pattern patterns glob folder directory owns owned")
		answer := strings.ToLower(strings.Trim(cell, "*_` "))
		yes := among(answer, "yes y x true ✅ ✓ ✔")
		switch column := leadSense(head, base); {
		case markdown().none.MatchString(cell) && len(found) > 0 && !has("access permission permissions mode change changes action") ||
			cell == "":
		case column >= excepted && hasPath(tokens):
			found = append(found, mentionsIn(tokens, column)...)
		case column >= excepted && column != base:
			if yes {
				verdict = forbidden
			}
		case has("owner who agent member teammate assignee") && !hasPath(tokens):
			if !among(strings.Join(words[1:], "-"), "you me mine yours self this-task this") {
				verdict = max(verdict, unclear)
			}
		case holdsFiles && !yes && answer != "no" && slices.ContainsFunc(tokens, func(t token) bool { return t.isPath }),
			!listed && hasPath(tokens):
			if listed || holdsFiles || slices.ContainsFunc(head, func(w string) bool { return among(w, citing) }) {
				found = append(found, mentionsIn(tokens, column)...)
			} else {
				found = append(found, mentionsIn(tokens, base)...)
			}
			listed = true
		case answer == "none":
			verdict = forbidden
		default:
			verdict = max(verdict, tailSense(words))
			if hasPath(tokens) { // "all but gen/"
				found = append(found, slices.DeleteFunc(mentionsIn(tokens, granted), func(m mention) bool { return m.sense < excepted })...)
			}
		}
	}
	for i := range found {
		found[i].sense = max(found[i].sense, verdict)
	}
	return found
}
