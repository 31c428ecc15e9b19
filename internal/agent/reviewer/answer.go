package reviewer

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"teamctl/internal/team/flow"
	"teamctl/internal/team/state"
)

const schema = `{"type":"object","additionalProperties":false,"required":["verdict","findings"],"properties":{` +
	`"verdict":{"type":"string","enum":["approve","changes"]},"findings":{"type":"array","items":{"type":"string"}}}}`

// The limits on an answer, which goes onto the team's branch and may become tasks.
const (
	mostFindings   = 30
	longestFinding = 4000
)

// answer is what the reviewer says.
type answer struct {
	Verdict  string   `json:"verdict"`
	Findings []string `json:"findings"`
}

// parseAnswer refuses all but a whole answer, so that nothing else can pass for an approval.
func parseAnswer(text string) (answer, error) {
	var a answer
	if err := json.Unmarshal([]byte(text), &a); err != nil {
		return a, fmt.Errorf("it is not one JSON object with a verdict and findings: %w", err)
	}
	if a.Findings == nil {
		return a, errors.New("it has no list of findings")
	}
	a.Findings = state.NonBlank(a.Findings...)
	unfit := func(finding string) bool { return len(finding) > longestFinding || strings.ContainsRune(finding, 0) }
	switch {
	case strings.Count(text, `"verdict"`) > 1:
		return a, errors.New("it has more than one verdict")
	case a.Verdict != state.VerdictApprove && a.Verdict != state.VerdictChanges:
		return a, fmt.Errorf("the verdict must be %q or %q", state.VerdictApprove, state.VerdictChanges)
	case a.Verdict == state.VerdictChanges && len(a.Findings) == 0:
		return a, errors.New("it asks for changes, and no finding says which")
	case len(a.Findings) > mostFindings || slices.ContainsFunc(a.Findings, unfit):
		return a, fmt.Errorf("there may be %d findings, each of %d bytes of text at most", mostFindings, longestFinding)
	}
	return a, nil
}

var taskPrefix = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)^\W*task\s*#?(\d+)\b`) })

// anotherTask matches what follows the first number in "task 2 and task 4: ...".
var anotherTask = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)^[\s,&/+-]*(?:and|or)?\s*(?:task\s*)?#?\d`) })

// verdictsOn deals the findings out to the reviews. Where changes are asked for,
// the work that no finding names is approved. It returns nil if a finding that
// asks for changes could be about any of several.
func (a answer) verdictsOn(reviews []*state.Request) []flow.ReviewerVerdict {
	verdicts := make([]flow.ReviewerVerdict, len(reviews))
	for i, r := range reviews {
		verdicts[i] = flow.ReviewerVerdict{Request: r.ID, Approve: true}
	}
	for _, finding := range a.Findings {
		named := -1
		if match := taskPrefix().FindStringSubmatch(finding); match != nil && !anotherTask().MatchString(finding[len(match[0]):]) {
			named = slices.IndexFunc(reviews, func(r *state.Request) bool { return strconv.Itoa(int(r.Task)) == match[1] })
			if rest, plain := strings.CutPrefix(finding[len(match[0]):], ": "); plain && named >= 0 {
				finding = rest
			}
		}
		if named < 0 && len(reviews) > 1 && a.Verdict == state.VerdictChanges {
			return nil
		}
		verdict := &verdicts[max(0, named)]
		verdict.Approve, verdict.Findings = a.Verdict == state.VerdictApprove, append(verdict.Findings, finding)
	}
	return verdicts
}
