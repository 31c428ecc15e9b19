package state

import (
	"fmt"
	"slices"
	"strings"

	"teamctl/internal/safetext"
	"teamctl/internal/words"
)

// FlagKind is the rule of the gate that some work has met.
type FlagKind string

// The kinds of flag.
const (
	FlagTests   FlagKind = "tests"   // tests of the base are deleted, skipped, crowded out or stripped of assertions
	FlagChecks  FlagKind = "checks"  // what judges the work is changed
	FlagSecret  FlagKind = "secret"  // a credential, or a file such as .env
	FlagIgnored FlagKind = "ignored" // a file that git ignores
	FlagLarge   FlagKind = "large"
	FlagPath    FlagKind = "path" // one of the policy's gate_paths
)

// Flag is something in finished work that must be looked at before it lands.
// It never holds a secret.
type Flag struct {
	Kind   FlagKind `toml:"kind"   json:"kind"`
	Path   string   `toml:"path"   json:"path"`
	Detail string   `toml:"detail" json:"detail"` // what the work does to the file, such as "deletes the test TestLogin"
	// Marks are digests of exactly what was found, so that passing a flag passes nothing else in its file.
	Marks []string `toml:"marks" json:"-"`
}

func (f Flag) String() string { return safetext.Line(f.Path + ": " + f.Detail) }

// NeedsPerson reports whether only a person can pass the flag. Until then the work stays in its clone.
func (f Flag) NeedsPerson() bool { return f.Kind != FlagTests && f.Kind != FlagChecks }

// Among reports whether other flags have all that this one has found.
func (f Flag) Among(others []Flag) bool {
	return len(f.Marks) > 0 && Every(f.Marks, func(mark string) bool {
		return slices.ContainsFunc(others, func(other Flag) bool {
			return other.Kind == f.Kind && other.Path == f.Path && slices.Contains(other.Marks, mark)
		})
	})
}

// FlagsBeyond returns the flags that are not among those known.
func FlagsBeyond(flags, known []Flag) []Flag {
	return slices.DeleteFunc(slices.Clone(flags), func(f Flag) bool { return f.Among(known) })
}

// ListFlags writes each of the first flags on a line of its own, which it begins.
func ListFlags(flags []Flag) string {
	const most = 30
	var list strings.Builder
	for _, f := range flags[:min(most, len(flags))] {
		fmt.Fprintf(&list, "\n  %s", f)
	}
	if len(flags) > most {
		fmt.Fprintf(&list, "\n  and %s", words.Count(len(flags)-most, "other"))
	}
	return list.String()
}
