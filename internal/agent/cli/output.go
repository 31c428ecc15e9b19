package cli

import (
	"slices"
	"strings"
	"time"
)

// A command's plain output mixes its own errors with those of the project's code,
// and a test of a login or a throttle fails in a provider's very words. To take one
// for the provider's stops the agent for the night, while to take a provider's for a
// crash costs a few restarts. So a doubtful line is a crash.
var (
	// A test runner's verdict, or an assertion.
	testWords = phrases(
		`(?-i:^\W*(FAIL|FAILED|FAILURES?|not ok|PASS|E {2,})\b)`, `(?-i:\b(FAIL|FAILED)\b)`, `^\s*[✗✕✖×●]`,
		`\b\d+ (tests? |examples?, \d+ )?(failed|failing|failures?)\b`, `\btests? (run|result|failed)\b`,
		`\bassert`, `\bexpected\b`, `\bwant(ed)?\b.*\bgot\b`, `\bgot\b.*\bwant(ed)?\b`,
		`(^|[\s/:])test_\w+`, `\w[._](test|spec)\.\w+`, `(?-i:\bTest[A-Z]\w+)`)
	// What only a model's provider, or a CLI that calls one, would say.
	providerWords = phrases(
		`^\W*api error`, `\b(anthropic|openai|litellm|openrouter|claude|codex|gemini|bedrock)\b`,
		`you(.ve| have) (hit|reached|exceeded|exhausted) your`, `credit balance`, `insufficient_quota`, `(rate_limit|overloaded)_error`,
		`run /login`, `no (conversation|rollout|previous sessions) found`, `invalid session identifier`)
	// The project's own server, or a tool of the agent's.
	projectWords = phrases(`\blocalhost\b`, `\b127\.0\.0\.1\b`, `::1\b`, `^error executing tool`, `\b(?-i:GET|PUT|PATCH|DELETE) /`)
	// How an error begins, unlike a sentence about one.
	openingWords = phrases(
		`^\W*(api error|[\w.]*error:)`, `^\W*you(.ve| have) (hit|reached|exceeded|exhausted) your`,
		`^\W*(http\S* )?429\W+too many requests\s*($|[^\w\s])`,
		`^\W*(claude (ai )?)?(usage|rate|[\w-]*hour|daily|weekly|session).limit (reached|exceeded)\s*($|[^\w\s])`)
)

// testContext is how many lines before an error may show that it is a test's.
const testContext = 60

// providerError finds a provider's error in the last n lines of a command's output.
func providerError(output string, n int, now time.Time) *Setback {
	lines := strings.Split(strings.TrimSpace(output[max(0, len(output)-longestTrace):]), "\n")
	for i := len(lines) - 1; i >= max(0, len(lines)-n); i-- {
		line := lines[i]
		if testWords().MatchString(line) {
			return nil // whatever came before it did not end the command
		}
		amongTests := slices.ContainsFunc(lines[max(0, i-testContext):i], testWords().MatchString)
		doubtful := amongTests || projectWords().MatchString(line)
		if doubtful && !providerWords().MatchString(line) {
			continue
		}
		if Diagnose(line, 0, now) != nil {
			// The time at which a limit ends may have a line of its own.
			words := strings.Join(lines[i:], "\n")
			if setback := Diagnose(words[:min(len(words), lastWords)], 0, now); setback != nil {
				return setback
			}
		}
	}
	return nil
}

// complaint finds a provider's error at the end of what a program printed as errors,
// also above the indented lines of a stack trace.
func complaint(text string, now time.Time) *Setback {
	const lines = 8
	if setback := providerError(text, lines, now); setback != nil {
		return setback
	}
	untraced := slices.DeleteFunc(strings.Split(text, "\n"), func(line string) bool {
		indented := strings.TrimLeft(line, " \t") != line
		return indented && !testWords().MatchString(line)
	})
	return providerError(strings.Join(untraced, "\n"), lines, now)
}

// quietFailure finds the provider's error at the end of the output of a command
// that exits 0 whatever happens, as a pipeline does. An agent may also just talk
// of such errors, so the line must open as one does.
func quietFailure(output string, now time.Time) error {
	last := output[strings.LastIndexByte(output, '\n')+1:]
	if !openingWords().MatchString(last[:min(len(last), lastWords)]) {
		return nil
	}
	if setback := providerError(output, 1, now); setback != nil {
		return setback
	}
	return nil
}
