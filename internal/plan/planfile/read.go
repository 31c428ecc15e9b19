package planfile

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// ErrTeamFile says that the path is a team file or an Agent Teams folder, which this package does not read.
var ErrTeamFile = errors.New("it describes a team")

// Read reads the plan in a file or a folder, whose format it tells from what
// is in it. Its error is ErrTeamFile, Faults or the planner's.
func Read(path string, opts Options) (*Plan, error) {
	path = Locate(path)
	opts.Origin = cmp.Or(opts.Origin, path)
	d := &draft{Plan: Plan{Name: nameOf(path), Origin: opts.Origin}}
	var src *Source
	var err error
	switch {
	case isFolder(path):
		err = d.readBacklog(path)
	case strings.EqualFold(filepath.Ext(path), ".toml") && (opts.Planner == nil || mayDescribeTeam(path)):
		err = ErrTeamFile
	case path == "-" && opts.Stdin != nil:
		src, err = decode(standardInput, opts.Stdin)
	default:
		src, err = load(path)
	}
	if src != nil {
		err = d.readExport(src, opts)
	}
	isText := errors.Is(err, errOtherFormat)
	switch {
	case opts.Tag != "" && (isText || err == nil && d.Format != TaskMaster):
		return nil, faultf(Place{File: path}, "only Task Master's tasks.json has tags")
	case !isText:
	case len(src.Text) > maxTextBytes || strings.Count(src.Text, "\n") > maxTextLines:
		return nil, faultf(Place{File: src.Path}, "it is over the limit of 4 MiB and %d lines", maxTextLines)
	case opts.Planner != nil:
		return opts.Planner(src, opts)
	default:
		return src.ReadByRule(opts)
	}
	if err != nil {
		return nil, err
	}
	return d.finish(opts)
}

// ReadByRule reads a text as it is written, and refuses it if its meaning is in doubt.
func (s *Source) ReadByRule(opts Options) (*Plan, error) {
	if s.isJSON() {
		return nil, Faults{{Place{s.Path, 1}, "this JSON is in no known format: not Task Master's, Beads' or that of gh issue list", true}}
	}
	d := &draft{Plan: Plan{Name: nameOf(s.Path), Origin: opts.Origin}}
	if err := d.readMarkdown(s); err != nil {
		return nil, err
	}
	d.Brief = paragraphs(WhereIs(opts.Path), d.Brief)
	return d.finish(opts)
}

// WhereIs opens a brief with the plan's path in the repository, if it has one.
func WhereIs(path string) string {
	if path == "" {
		return ""
	}
	return "Your task and this brief have what you need of the plan, " + path + ". Leave its checkboxes as they are. " +
		"Files that it cites may be beside it."
}

// Locate returns the file or folder that Read reads for a path: of a tool's
// folder, the plan in it.
func Locate(path string) string {
	if !isFolder(path) {
		return path
	}
	names := []string{"tasks.md", "tasks.json", "tasks/tasks.json", "issues.jsonl", "backlog/tasks", ".backlog/tasks", "tasks"}
	for _, name := range names {
		if _, err := os.Stat(filepath.Join(path, name)); err == nil {
			return filepath.Join(path, name)
		}
	}
	return path
}

// mayDescribeTeam tells a team file, however faulty, from another tool's TOML.
func mayDescribeTeam(path string) bool {
	src, err := load(path)
	if err != nil {
		return true // its reader says what is wrong
	}
	text := strings.ToLower(src.Text)
	return strings.Contains(text, "task") || strings.Contains(text, "member")
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// nameOf names a plan for its file, or for the folder above if all such files have that name.
func nameOf(path string) string {
	if path == "-" || path == standardInput {
		return "plan"
	}
	path, _ = filepath.Abs(path)
	name := strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))
	for slices.Contains([]string{"tasks", "issues", ".taskmaster", ".beads", "backlog", ".backlog"}, name) {
		path = filepath.Dir(path)
		name = filepath.Base(path)
	}
	return name
}

// readExport reads the formats that state their own tasks and order. For any other text it returns errOtherFormat.
func (d *draft) readExport(src *Source, opts Options) error {
	ext, isEmpty := strings.ToLower(filepath.Ext(src.Path)), strings.TrimSpace(src.Text) == ""
	hasTable := func(table string) bool {
		return strings.HasPrefix(src.Text, table) || strings.Contains(src.Text, "\n"+table)
	}
	switch {
	case isEmpty && ext == ".jsonl": // as bd init leaves it
		d.readBeads(src, nil)
		return nil
	case isEmpty:
		return faultf(Place{File: src.Path}, "it is empty")
	case src.isJSON():
		return d.readJSON(src, opts)
	case ext != ".md" && slices.ContainsFunc([]string{"[[task]]", "[[tasks]]", "[[member]]", "[[members]]"}, hasTable):
		return ErrTeamFile
	}
	return errOtherFormat
}

func (s *Source) isJSON() bool {
	ext, text := strings.ToLower(filepath.Ext(s.Path)), strings.TrimSpace(s.Text)
	if ext == ".json" || ext == ".jsonl" || strings.HasPrefix(text, "{") && ext != ".md" {
		return true
	}
	// "[ ] Add it" is a checkbox.
	inside, isList := strings.CutPrefix(text, "[")
	return isList && (firstOf(inside) == "{" || strings.TrimSpace(inside) == "]")
}

func firstOf(text string) string {
	text = strings.TrimSpace(text)
	return text[:min(1, len(text))]
}

// A Source is a file's text, with Unix line ends.
type Source struct {
	Path   string
	Text   string
	breaks []int // where its lines end, once a place is asked for
}

func load(path string) (*Source, error) {
	file, err := os.Open(filepath.Clean(path))
	if err != nil {
		return nil, unreadable(path, err)
	}
	defer file.Close()
	return decode(path, file)
}

func unreadable(path string, err error) Faults {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return faultf(Place{File: path}, "%v", err)
}

func decode(path string, from io.Reader) (*Source, error) {
	text, err := ReadText(from, maxExportBytes)
	if err != nil {
		return nil, unreadable(path, err)
	}
	src := &Source{Path: path, Text: text}
	for i, r := range text {
		if r == 0 || r == utf8.RuneError && !strings.HasPrefix(text[i:], string(utf8.RuneError)) {
			return nil, faultf(src.at(i), "this is not UTF-8 text; save the file as UTF-8")
		}
	}
	return src, nil
}

// ReadText reads a user's file, in the encoding that its byte order mark gives, with Unix line ends.
func ReadText(from io.Reader, limit int) (string, error) {
	data, err := io.ReadAll(io.LimitReader(transform.NewReader(from, unicode.BOMOverride(transform.Nop)), int64(limit)+1))
	if len(data) > limit {
		return "", fmt.Errorf("it is larger than the limit of %d MiB", limit>>20)
	}
	return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(data)), err
}

// at returns the place of a byte.
func (s *Source) at(offset int) Place {
	if s.breaks == nil {
		for i := range len(s.Text) {
			if s.Text[i] == '\n' {
				s.breaks = append(s.breaks, i)
			}
		}
		s.breaks = append(s.breaks, len(s.Text))
	}
	line, _ := slices.BinarySearch(s.breaks, offset)
	return Place{s.Path, line + 1}
}
