package branches

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"teamctl/internal/fail"
	"teamctl/internal/team/state"
	"teamctl/worktree"
)

var conventionalForm = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[A-Za-z]+(\([^()]+\))?!?: +\S`) })

// Conventional reports whether a subject is "type(scope)!: what", or one that
// git itself wrote.
func Conventional(subject string) bool {
	byGit := []string{"fixup! ", "squash! ", "amend! ", `Revert "`, `Reapply "`}
	return slices.ContainsFunc(byGit, func(prefix string) bool { return strings.HasPrefix(subject, prefix) }) ||
		conventionalForm().MatchString(subject)
}

// CheckSubjects applies the policy on commit subjects. Merges are exempt.
func CheckSubjects(s Session, v *state.View, changes []worktree.Change) error {
	at := slices.IndexFunc(changes, func(c worktree.Change) bool { return len(c.Parents) < 2 && !Conventional(c.Subject) })
	if at < 0 || v.Charter.Policy.ConventionalCommits == state.Off {
		return nil
	}
	fault := fail.CommitSubject.Errorf("the subject %.80q is not a conventional commit's", changes[at].Subject).
		Hintf(`write "TYPE: what changed" or "TYPE(scope): what changed", with a type such as feat, fix, refactor, test, docs or chore`)
	if v.Charter.Policy.ConventionalCommits == state.Require {
		return fault
	}
	if !statesOwnConvention(s.Here().Root) {
		s.Notef("%s; %s", fault.Message, fault.Hint)
	}
	return nil
}

// statesOwnConvention reports whether a checkout's guides say how to word a commit, and do not mean conventional commits.
func statesOwnConvention(root string) bool {
	var guides []byte
	for _, pattern := range []string{"CONTRIBUTING*", ".github/CONTRIBUTING*", "docs/CONTRIBUTING*", "AGENTS*.md", "CLAUDE*.md", "GEMINI.md"} {
		names, _ := fs.Glob(os.DirFS(root), pattern) // the patterns are valid
		for _, name := range names {
			text, _ := os.ReadFile(filepath.Join(root, name)) // what cannot be read states nothing
			guides = append(guides, text...)
		}
	}
	states := regexp.MustCompile(`(?i)commit('s)?[ -](message|subject|title|convention|format|style)|# commits\b`)
	return states.Match(guides) && !regexp.MustCompile(`(?i)conventional.?commit`).Match(guides)
}
