package planned

import (
	"fmt"
	"strings"
	"testing"
)

func TestTheSurveyOfALargeRepositoryIsSmallAndHasTheDocumentsThatAreCited(t *testing.T) {
	survey := Survey{Wanted: []string{"pkg/999/deep/a.go", "go.sum", "spec.md"}}
	for n := range 5000 {
		survey.Files = append(survey.Files, fmt.Sprintf("pkg/%d/deep/a.go", n), fmt.Sprintf("pkg/%d/deep/b.go", n))
	}
	survey.Read = func(file string, _ int) (string, bool) { return "```\ntext of " + file, true }
	var b strings.Builder
	survey.write(&b)
	for _, want := range []string{"pkg/999/deep/: a.go b.go\n", "more folders", "``````\n```\ntext of spec.md\n``````\n"} {
		if !strings.Contains(b.String(), want) {
			t.Errorf("it lacks %q", want)
		}
	}
	if b.Len() > 2*maxOutlineBytes || strings.Count(b.String(), "text of") != 1 {
		t.Errorf("it has %d bytes, and the text of %d files", b.Len(), strings.Count(b.String(), "text of"))
	}
}
