package team

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"teamctl/internal/fail"
	"teamctl/internal/git"
	"teamctl/internal/words"
	"teamctl/ownership"
)

// ParsePatterns normalises patterns as a user typed them, and notes those that
// match no file. The HEAD of the session's checkout says which names are folders.
func (s *Session) ParsePatterns(ctx context.Context, specs []string) (ownership.Set, error) {
	r := s.patternReader(ctx)
	defer r.report()
	return r.parse(specs)
}

// PatternsAt returns what normalises patterns for the checkout that holds dir,
// which need have no team.
func PatternsAt(ctx context.Context, dir string) (func(specs []string) (ownership.Set, error), error) {
	here, err := git.Discover(dir)
	if err != nil {
		return nil, err
	}
	return (&Session{here: here}).bulkPatternReader(ctx).parse, nil
}

// A patternReader normalises the patterns of one command, and gathers what the user should hear of them.
type patternReader struct {
	s         *Session
	list      func(under []string) ([]string, error)
	unmatched ownership.Set
	notes     []string
}

func (s *Session) patternReader(ctx context.Context) *patternReader {
	return &patternReader{s: s, list: func(under []string) ([]string, error) { return s.here.Repo().FilesInHead(ctx, under) }}
}

// bulkPatternReader asks git once, however many tasks it reads.
func (s *Session) bulkPatternReader(ctx context.Context) *patternReader {
	all := sync.OnceValues(func() ([]string, error) { return s.here.Repo().FilesInHead(ctx, []string{""}) })
	return &patternReader{s: s, list: func([]string) ([]string, error) { return all() }}
}

func (r *patternReader) parse(specs []string) (ownership.Set, error) {
	var failed error
	set, unmatched, err := ownership.ParseAgainst(specs, func(under []string) (files []string, _ error) {
		files, failed = r.list(under)
		return files, failed
	})
	if failed != nil {
		return nil, failed
	}
	if err != nil {
		return nil, badPattern(err)
	}
	r.unmatched = append(r.unmatched, unmatched...)
	return set, nil
}

// read takes a task's specs from its description and from owns.
func (r *patternReader) read(description string, owns []string) ownership.Reading {
	reading := ownership.ReadDescription(description, owns)
	r.notes = append(r.notes, reading.Notes...)
	return reading
}

// report passes on the notes, and points out the patterns that match no file.
func (r *patternReader) report() {
	const shown = 8
	for _, note := range r.notes[:min(len(r.notes), shown)] {
		r.s.notef("%s", note)
	}
	if more := len(r.notes) - shown; more > 0 {
		r.s.notef("there are %s like these; `teamctl task list` shows the files of each task", words.Count(more, "more note"))
	}
	dir, _ := filepath.Abs(r.s.opts.Dir)
	folder, inside := r.s.here.Relative(dir)
	var absent []string
	for _, p := range slices.Compact(slices.Sorted(slices.Values(r.unmatched))) {
		name := strings.TrimSuffix(strings.TrimPrefix(string(p), "!"), "/**")
		_, err := os.Lstat(filepath.Join(dir, name))
		switch {
		case err == nil && inside && folder != ".":
			r.s.notef("patterns start at the repository's root, where there is no %s; the one in this folder is %s/%[1]s", name, folder)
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
		r.s.notef("no file matches %s yet; check the spelling, unless that is still to be written", strings.Join(absent, ", "))
	}
}

func badPattern(err error) error {
	return fail.BadPattern.Errorf("%v", err).Hintf("give patterns from the repository's root, such as 'src/api/*, !src/api/gen/*'")
}

// overlap finds a path in both regions. It fails only on patterns too complex to compare.
func overlap(a, b ownership.Region) (path string, found bool, err error) {
	if path, found, err = ownership.Overlap(a, b); err != nil {
		return "", false, badPattern(err)
	}
	return path, found, nil
}

// example finds a path in a region, if it has any.
func example(r ownership.Region) (path string, found bool, err error) {
	if path, found, err = r.Example(); err != nil {
		return "", false, badPattern(err)
	}
	return path, found, nil
}

// fold makes a region blind to letter case where the team or this checkout is.
func (v *view) fold(r ownership.Region) ownership.Region {
	if v.foldCase == nil {
		v.foldCase = new(v.charter.Policy.IgnoreCase || v.around.IgnoresCase())
	}
	if *v.foldCase {
		return r.Fold()
	}
	return r
}
