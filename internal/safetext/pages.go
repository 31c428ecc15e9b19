package safetext

import "unicode/utf8"

// Pages cuts text between characters into pages that take about size bytes once
// each of their lines is framed.
func Pages(text string, size int) []string {
	var pages []string
	start, used := 0, 0
	for i, c := range text {
		if used >= size {
			pages, start, used = append(pages, text[start:i]), i, 0
		}
		used += utf8.RuneLen(c)
		if c == '\n' {
			used += len("| ")
		}
	}
	return append(pages, text[start:])
}
