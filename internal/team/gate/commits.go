package gate

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"teamctl/internal/team/state"
)

// History flags what any commit of some work adds that should stay out of a
// repository. A later commit that removes it does not help, since the history
// is pushed too. The zero value has seen no commit.
type History struct {
	flags []state.Flag
}

// Add takes one commit's changes. A file that it only moves is not added.
func (h *History) Add(changes []Change) {
	moved, known := map[string]string{}, map[string]bool{}
	for _, c := range changes {
		if !c.After.Exists() {
			moved[c.Before.ID] = c.Path
		}
		for _, s := range secretsIn(c.Path, c.Before.Text) {
			known[s.value] = true
		}
	}
	for _, c := range changes {
		if !c.After.Exists() {
			continue
		}
		from, isMoved := moved[c.After.ID]
		if c.After.Size > LargeFile && c.Before.Size <= LargeFile && !isMoved {
			h.raise(state.FlagLarge, c.Path, fmt.Sprintf("adds a file of %.1f MB", float64(c.After.Size)/(1<<20)), "large")
		}
		if !c.Before.Exists() && holdsCredentials(c.Path) && !holdsCredentials(from) {
			h.raise(state.FlagSecret, c.Path, "adds a kind of file that holds credentials", digest(c.After.ID))
		}
		for _, s := range secretsIn(c.Path, c.After.Text) {
			if !known[s.value] {
				h.raise(state.FlagSecret, c.Path, fmt.Sprintf("adds %s, on line %d", s.what, s.line), digest(s.value))
			}
		}
	}
}

// AddMessage takes one commit's message.
func (h *History) AddMessage(text string) {
	for _, s := range secretsIn("", text) {
		h.raise(state.FlagSecret, "a commit's message", "has "+s.what, digest(s.value))
	}
}

// AddRepository takes a folder that is a repository of its own and no submodule. Git commits only its name.
func (h *History) AddRepository(path string) {
	h.raise(state.FlagIgnored, path, "adds a folder without its files, because it has a .git of its own", "repository")
}

// AddIgnored takes an added file that git ignores, or the ignored folder that it is in.
func (h *History) AddIgnored(path string) {
	detail := "adds an ignored file"
	if strings.HasSuffix(path, "/") {
		detail = "adds files in an ignored folder"
	}
	h.raise(state.FlagIgnored, path, detail, "ignored")
}

// AddFromSetup takes an added file that was left by the set-up of its author's worktree.
func (h *History) AddFromSetup(path string) {
	h.raise(state.FlagIgnored, path, "adds a file that the worktree's set-up made", "ignored")
}

// AddScanned takes what an installed scanner has found by one of its rules. The line that it is on serves as its mark.
func (h *History) AddScanned(path, scanner, rule string, line int, text string) {
	detail := fmt.Sprintf("adds what %s takes for a secret (%s), on line %d", scanner, rule, line)
	h.raise(state.FlagSecret, path, detail, digest(rule, text))
}

// Flags returns one flag for each file and kind.
func (h *History) Flags() []state.Flag { return h.flags }

func (h *History) raise(kind state.FlagKind, path, detail, mark string) {
	at := slices.IndexFunc(h.flags, func(f state.Flag) bool { return f.Kind == kind && f.Path == path })
	switch {
	case at < 0:
		h.flags = append(h.flags, state.Flag{Kind: kind, Path: path, Detail: detail, Marks: []string{mark}})
	case !slices.Contains(h.flags[at].Marks, mark):
		h.flags[at].Marks = append(h.flags[at].Marks, mark)
	}
}

// holdsCredentials reports whether a file's name says so, whatever is in it.
func holdsCredentials(file string) bool {
	file = strings.ToLower(file)
	name := path.Base(file)
	if strings.HasPrefix(name, ".env.") || strings.HasPrefix(name, ".env-") || strings.HasSuffix(name, ".env") {
		return !containsAny(name, "example sample template tmpl dist default schema .ts .js")
	}
	return isOneOf(name, ".netrc _netrc .pypirc .pgpass .htpasswd .git-credentials .dev.vars id_rsa id_dsa id_ecdsa id_ed25519") ||
		isOneOf(path.Ext(name), ".p12 .pfx .jks .keystore .ppk .kdbx .tfstate") ||
		strings.HasSuffix("/"+file, "/.aws/credentials")
}

// IsLockFile reports whether a package manager writes a file, to pin the versions of dependencies.
func IsLockFile(file string) bool {
	return isOneOf(path.Ext(file), ".lock .lockb .lockfile") ||
		isOneOf(path.Base(file), "go.sum go.work.sum package-lock.json npm-shrinkwrap.json pnpm-lock.yaml packages.lock.json Package.resolved")
}

// isOneOf reports whether a list, with spaces between its items, has the word.
func isOneOf(word, list string) bool { return slices.Contains(strings.Fields(list), word) }

// containsAny reports whether the text has any item of such a list in it.
func containsAny(text, list string) bool {
	return slices.ContainsFunc(strings.Fields(list), func(item string) bool { return strings.Contains(text, item) })
}
