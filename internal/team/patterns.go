package team

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"teamctl/internal/git"
	"teamctl/internal/team/state"
	"teamctl/internal/words"
	"teamctl/ownership"
)

// ParsePatterns normalises patterns as a user typed them, and notes those that
// match no file. The HEAD of the session's checkout says which names are folders.
func (s *Session) ParsePatterns(ctx context.Context, specs []string) (ownership.Set, error) {
	r := s.PatternReader(ctx)
	defer r.Report()
	return r.Parse(specs)
}

// PatternsAt returns what normalises patterns for the checkout that holds dir,
// which need have no team.
func PatternsAt(ctx context.Context, dir string) (func(specs []string) (ownership.Set, error), error) {
	here, err := git.Discover(dir)
	if err != nil {
		return nil, err
	}
	return (&Session{here: here}).BulkPatternReader(ctx).Parse, nil
}

// A PatternReader normalises the patterns of one command, and gathers what the user should hear of them.
type PatternReader struct {
	s         *Session
	list      func(under []string) ([]string, error)
	unmatched ownership.Set
	notes     []string
}

// PatternReader starts reading patterns against the HEAD of the session's checkout.
func (s *Session) PatternReader(ctx context.Context) *PatternReader {
	return &PatternReader{s: s, list: func(under []string) ([]string, error) { return s.here.Repo().FilesInHead(ctx, under) }}
}

// BulkPatternReader asks git once, however many tasks it reads.
func (s *Session) BulkPatternReader(ctx context.Context) *PatternReader {
	all := sync.OnceValues(func() ([]string, error) { return s.here.Repo().FilesInHead(ctx, []string{""}) })
	return &PatternReader{s: s, list: func([]string) ([]string, error) { return all() }}
}

// Parse normalises patterns as typed.
func (r *PatternReader) Parse(specs []string) (ownership.Set, error) {
	var failed error
	set, unmatched, err := ownership.ParseAgainst(specs, func(under []string) (files []string, _ error) {
		files, failed = r.list(under)
		return files, failed
	})
	if failed != nil {
		return nil, failed
	}
	if err != nil {
		return nil, state.BadPattern(err)
	}
	r.unmatched = append(r.unmatched, unmatched...)
	return set, nil
}

// Read takes a task's specs from its description and from owns.
func (r *PatternReader) Read(description string, owns []string) ownership.Reading {
	reading := ownership.ReadDescription(description, owns)
	r.notes = append(r.notes, reading.Notes...)
	return reading
}

// Report passes on the notes, and points out the patterns that match no file.
func (r *PatternReader) Report() {
	const shown = 8
	for _, note := range r.notes[:min(len(r.notes), shown)] {
		r.s.Notef("%s", note)
	}
	if more := len(r.notes) - shown; more > 0 {
		r.s.Notef("there are %s like these; `teamctl task list` shows the files of each task", words.Count(more, "more note"))
	}
	dir, _ := filepath.Abs(r.s.opts.Dir)
	folder, inside := r.s.here.Relative(dir)
	var absent []string
	for _, p := range slices.Compact(slices.Sorted(slices.Values(r.unmatched))) {
		name := strings.TrimSuffix(strings.TrimPrefix(string(p), "!"), "/**")
		_, err := os.Lstat(filepath.Join(dir, name))
		switch {
		case err == nil && inside && folder != ".":
			r.s.Notef("patterns start at the repository's root, where there is no %s; the one in this folder is %s/%[1]s", name, folder)
		case err == nil && inside: // written, and not yet committed
		case name[0] == '*' && !strings.Contains(name, "/"):
			absent = append(absent, fmt.Sprintf("%s (**/%s looks in every folder)", p, name))
		default:
			absent = append(absent, string(p))
		}
	}
	if len(absent) > shown {
		absent = append(absent[:shown], "and "+words.Count(len(absent)-shown, "other"))
	}
	if len(absent) > 0 {
		r.s.Notef("no file matches %s yet; check the spelling, unless that is still to be written", strings.Join(absent, ", "))
	}
}
