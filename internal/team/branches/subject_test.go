package branches

import "testing"

func TestConventionalSubjects(t *testing.T) {
	for subject, want := range map[string]bool{
		"feat: add login": true, "fix(api/v2)!: drop the field": true, "Docs: é": true, "fixup! anything": true, `Revert "x"`: true,
		"": false, "add login": false, "feat:": false, "feat:add": false, "feat(): add": false, "feat (api): add": false, "see this: it": false,
	} {
		if Conventional(subject) != want {
			t.Errorf("conventional(%q) is not %t", subject, want)
		}
	}
}
