package safetext

import "testing"

func TestTextForACommitCommandsNoHost(t *testing.T) {
	for text, want := range map[string]string{
		"@ann, ask (@org/all) and _@_@bob":        "＠ann, ask (＠org/all) and _＠_＠bob",
		"Quick [skip ci] [CI SKIP] [no ci]":       "Quick (skip ci) (CI SKIP) (no ci)",
		"[skip actions] [ci-skip] ***NO_CI***":    "(skip actions) (ci-skip) (no CI)",
		"Done\n\n\nskip-checks: true":             "Done\n\n\nskip checks: true",
		"fix: #12 crashes":                        "fix: (see #12) crashes",
		"Closes acme/app#3, resolved\nGH-4":       "Closes (see acme/app#3), resolved\n(see GH-4)",
		"Implements issue #5":                     "Implements issue (see #5)",
		"Fixes https://host.example/a/b/issues/6": "Fixes (see https://host.example/a/b/issues/6)",
	} {
		if got := ForCommit(text); got != want {
			t.Errorf("%q became %q", text, got)
		}
	}
	for _, text := range []string{"Co-authored-by: A <a@example.com>", "fix: skip empty items[0], as in #12", "prefixes #3", "a @ b"} {
		if got := ForCommit(text); got != text {
			t.Errorf("%q became %q", text, got)
		}
	}
}
