// Package teamfile reads the description of a whole team that `init` starts
// from: a user's team.toml, a preset, or a Claude Code Agent Teams folder. It
// checks the description whole and reports every fault at once, each with its
// place. It creates nothing, and knows a repository only through Patterns.
package teamfile

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"teamctl/internal/fail"
	"teamctl/internal/plan/planfile"
	"teamctl/internal/safetext"
	"teamctl/internal/team/lifecycle"
	"teamctl/internal/team/state"
	"teamctl/internal/words"
	"teamctl/ownership"
)

// The limits on what is read.
const (
	maxFileBytes = 4 << 20
	maxTasks     = 5000
	maxShown     = 50 // faults
)

// File is a checked description of a team.
type File struct {
	Spec   lifecycle.Spec
	Agents map[state.MemberName]string // the name of the agent that plays each member, where one is given
	Models map[state.MemberName]string // the model for that agent, where one is given
	Stated []string                    // the keys of the policy that it sets
	Notes  []string                    // what an import had to change
}

// Patterns normalises typed patterns against the repository that the team is for.
type Patterns func(specs []string) (ownership.Set, error)

// Read reads a team.toml, or an Agent Teams config.json or folder.
func Read(path string, patterns Patterns) (*File, error) {
	return (&reader{patterns: patterns}).read(path)
}

func (r *reader) read(path string) (*File, error) {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		r.readAgentTeamsFolder(path)
	} else if text, ok := r.load(path); ok && strings.HasPrefix(strings.TrimSpace(text), "{") {
		r.readAgentTeams(path, text)
	} else if ok {
		r.readTOML(path, text)
	}
	return r.finish(path)
}

// place is where something was written. Line 0 is the file as a whole.
type place struct {
	file string
	line int
}

func (p place) String() string {
	if p.line == 0 {
		return p.file
	}
	return fmt.Sprintf("%s:%d", p.file, p.line)
}

type fault struct {
	place
	text string
}

// A reader gathers a team and its faults. It never stops at one.
type reader struct {
	patterns Patterns
	file     File
	members  []*member
	tasks    []*task
	faults   []fault
}

func (r *reader) faultf(at place, format string, args ...any) {
	r.faults = append(r.faults, fault{at, fmt.Sprintf(format, args...)})
}

// check records err, if there is one, and reports whether all is well.
func (r *reader) check(at place, err error) bool {
	known, ok := errors.AsType[*fail.Error](err)
	switch {
	case ok && known.Code == fail.BadName.Code:
		r.faultf(at, "%s: %s", known.Message, known.Hint)
	case err != nil:
		r.faultf(at, "%v", err)
	}
	return err == nil
}

// load returns a file's text with Unix line ends, whatever its byte order mark.
func (r *reader) load(path string) (string, bool) {
	file, err := os.Open(filepath.Clean(path))
	var text string
	if err == nil {
		defer file.Close()
		text, err = planfile.ReadText(file, maxFileBytes)
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return text, r.check(place{file: path}, err)
}

func (r *reader) finish(source string) (*File, error) {
	r.checkMembers()
	r.checkTasks()
	if len(r.faults) == 0 {
		return &r.file, nil
	}
	slices.SortStableFunc(r.faults, func(a, b fault) int {
		return cmp.Or(cmp.Compare(a.file, b.file), cmp.Compare(a.line, b.line))
	})
	var list strings.Builder
	for _, f := range r.faults[:min(len(r.faults), maxShown)] {
		list.WriteString("\n  " + safetext.Excerpt(fmt.Sprintf("%s: %s", f.place, f.text), 600))
	}
	if more := len(r.faults) - maxShown; more > 0 {
		list.WriteString("\n  and " + words.Count(more, "other"))
	}
	return nil, fail.BadTeamFile.Errorf("%s has %s:%s", safetext.Line(source), words.Count(len(r.faults), "fault"), &list).
		Hintf("nothing was created; correct it and run this again (`teamctl presets NAME` prints a team file to start from)")
}
