package gh

import (
	"bytes"
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"
)

// Check is a check run, which has the first five fields, or a commit status.
type Check struct {
	Name       string `json:"name"`
	Workflow   string `json:"workflowName"`
	Conclusion string `json:"conclusion"`
	DetailsURL string `json:"detailsUrl"`
	StartedAt  string `json:"startedAt"`
	Context    string `json:"context"`
	State      string `json:"state"`
	TargetURL  string `json:"targetUrl"`
}

// Title names a check as GitHub shows it.
func (c Check) Title() string {
	return strings.TrimPrefix(c.Workflow+" / "+cmp.Or(c.Name, c.Context), " / ")
}

// Outcome is the check's conclusion or state, in GitHub's word.
func (c Check) Outcome() string { return cmp.Or(c.Conclusion, c.State) }

// URL leads to the check's log.
func (c Check) URL() string { return cmp.Or(c.DetailsURL, c.TargetURL) }

// Failed lists the checks whose latest run has failed. One that was cancelled,
// or waits for approval, says nothing of the work.
func Failed(checks []Check) (failed []Check) {
	latest := map[string]Check{}
	for _, c := range checks {
		if c.StartedAt >= latest[c.Title()].StartedAt {
			latest[c.Title()] = c
		}
	}
	for _, c := range checks {
		switch c.Outcome() {
		case "FAILURE", "ERROR", "TIMED_OUT", "STARTUP_FAILURE":
			if latest[c.Title()] == c {
				failed = append(failed, c)
			}
		}
	}
	return failed
}

// LogEnd returns the last lines that a failed job of GitHub Actions printed. It is
// empty for any other check, and for a log that cannot be had.
func (c Client) LogEnd(ctx context.Context, pr *PullRequest, check Check) string {
	ids := regexp.MustCompile(`/actions/runs/(\d+)(?:/job/(\d+))?`).FindStringSubmatch(check.DetailsURL)
	if ids == nil {
		return ""
	}
	attempts := [][]string{{"run", "view", ids[1], "--log-failed"}}
	if job := ids[2]; job != "" {
		// The first waits for the run's other jobs. The flag of the last is unknown to an older gh.
		whole := api(pr, "repos/{owner}/{repo}/actions/jobs/"+job+"/logs")
		attempts = [][]string{{"run", "view", "--job", job, "--log-failed"}, whole, append(slices.Clip(whole), "--allow-escape-sequences")}
	}
	for _, args := range attempts {
		if log, err := c.run(ctx, "", args...); err == nil && len(bytes.TrimSpace(log)) > 0 {
			return endOf(string(log))
		}
	}
	return ""
}

// endOf keeps the lines up to a log's last error, since a clean-up follows that,
// and drops their colours and the job, step and time with which each begins.
func endOf(log string) string {
	const mostLines, mostBytes, errorMark = 100, 8 << 10, "##[error]"
	if at := strings.LastIndex(log, errorMark); at >= 0 {
		line, _, _ := strings.Cut(log[at:], "\n")
		log = log[:at] + line
	}
	noise := regexp.MustCompile(`^([^\t]*\t[^\t]*\t)?\x{FEFF}?\d{4}-\d\d-\d\dT[\d:.]+Z ?|(\x1b|\^\[)\[[\d;]*m|\r`)
	lines := strings.Split(strings.TrimSpace(log), "\n")
	lines = lines[max(0, len(lines)-mostLines):]
	for i, line := range lines {
		lines[i] = noise.ReplaceAllString(line, "")
	}
	end := strings.Join(lines, "\n")
	return strings.ToValidUTF8(end[max(0, len(end)-mostBytes):], "")
}
