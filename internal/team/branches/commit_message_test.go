package branches

import (
	"strings"
	"testing"
	"unicode/utf16"
)

func TestCommitHeadersAreConventional(t *testing.T) {
	for subject, want := range map[string]string{
		"Add login.": "feat: add login", "API client": "feat: work on API client", "iOS app": "feat: iOS app",
		"登录": "feat: 登录", "...": "feat: work",
		"Fix(api)!: Drop it": "fix(api)!: drop it", "Web: login": "feat: web: login", "fixup! x": "feat: fixup! x",
		strings.Repeat("word ", 40): "feat:" + strings.Repeat(" word", 18) + "…",
	} {
		if header, _, _ := strings.Cut(CommitMessage("feat", subject, "Why"), "\n"); header != want {
			t.Errorf("%q gives %q, want %q", subject, header, want)
		}
	}
}

func TestCommitMessagesAreWrappedAndLoseNothing(t *testing.T) {
	subject, body := strings.Repeat("😀", 200), strings.Repeat("x", 250)+"\r\n\n"+strings.Repeat("some words ", 40)
	message := CommitMessage("feat", subject, body)
	for line := range strings.SplitSeq(message, "\n") {
		if len(utf16.Encode([]rune(line))) > lineLimit {
			t.Errorf("too long: %q", line)
		}
	}
	if bare := func(text string) string { return strings.Join(strings.Fields(text), "") }; !strings.HasSuffix(bare(message),
		bare(subject+body)) {
		t.Errorf("text is missing from %q", message)
	}
}
