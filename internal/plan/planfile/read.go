package planfile

import (
	"cmp"
	"errors"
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

const formats = `a Markdown checklist ("- [ ] item"), spec-kit's tasks.md, Task Master's tasks.json, Beads' issues.jsonl, a Backlog.md folder, the JSON of gh issue list, or a team file`

// Read reads the plan in a file or a folder, whose format it tells from what
// is in it. Its error is ErrTeamFile or Faults.
func Read(path string, opts Options) (*Plan, error) {
	path = Locate(path)
	d := &draft{Plan: Plan{Name: nameOf(path), Origin: cmp.Or(opts.Origin, path)}}
	var err error
	if isFolder(path) {
		err = d.readBacklog(path)
	} else {
		err = d.readFile(path, opts)
	}
	if err == nil && opts.Tag != "" && d.Format != TaskMaster {
		err = faultf(Place{File: path}, "only Task Master's tasks.json has tags")
	}
	if err != nil {
		return nil, err
	}
	return d.finish(opts)
}

// Locate returns the file or folder that Read reads for a path: of a tool's
// folder, the plan in it.
func Locate(path string) string {
	if !isFolder(path) {
		return path
	}
	for _, name := range []string{"tasks.md", "tasks.json", "tasks/tasks.json", "issues.jsonl", "backlog/tasks", ".backlog/tasks", "tasks"} {
		if _, err := os.Stat(filepath.Join(path, name)); err == nil {
			return filepath.Join(path, name)
		}
	}
	return path
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// nameOf names a plan for its file, or for the folder above if all such files have that name.
func nameOf(path string) string {
	path, _ = filepath.Abs(path)
	name := strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))
	for slices.Contains([]string{"tasks", "issues", ".taskmaster", ".beads", "backlog", ".backlog"}, name) {
		path = filepath.Dir(path)
		name = filepath.Base(path)
	}
	return name
}

func (d *draft) readFile(path string, opts Options) error {
	ext := strings.ToLower(filepath.Ext(path))
	if ext == ".toml" {
		return ErrTeamFile
	}
	var src *source
	var err error
	if path == "-" && opts.Stdin != nil {
		d.Name = "plan"
		src, err = decode("standard input", opts.Stdin)
	} else {
		src, err = load(path)
	}
	if err != nil {
		return err
	}
	return d.readText(src, ext, opts)
}

func (d *draft) readText(src *source, ext string, opts Options) error {
	text := strings.TrimSpace(src.text)
	switch {
	case text == "" && ext == ".jsonl": // as bd init leaves it
		d.readBeads(src, nil)
		return nil
	case text == "":
		return faultf(Place{File: src.path}, "it is empty")
	case ext == ".json", ext == ".jsonl", text[0] == '{', text[0] == '[' && strings.ContainsAny(firstOf(text[1:]), "{]") && !strings.HasPrefix(text, "[] "):
		return d.readJSON(src, opts)
	case slices.ContainsFunc([]string{"[[task]]", "[[tasks]]", "[[member]]", "[[members]]"}, func(table string) bool {
		return ext != ".md" && strings.Contains("\n"+text, "\n"+table)
	}):
		return ErrTeamFile
	}
	return d.readMarkdown(src)
}

func firstOf(text string) string {
	text = strings.TrimSpace(text)
	return text[:min(1, len(text))]
}

// A source is a file's text, with Unix line ends.
type source struct {
	path   string
	text   string
	breaks []int // where its lines end, once a place is asked for
}

func load(path string) (*source, error) {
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

func decode(path string, from io.Reader) (*source, error) {
	data, err := io.ReadAll(io.LimitReader(transform.NewReader(from, unicode.BOMOverride(transform.Nop)), maxBytes+1))
	if err != nil {
		return nil, unreadable(path, err)
	}
	if len(data) > maxBytes {
		return nil, faultf(Place{File: path}, "it is larger than the limit of 64 MiB")
	}
	src := &source{path: path, text: strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(data))}
	for i, r := range src.text {
		if r == 0 || r == utf8.RuneError && !strings.HasPrefix(src.text[i:], string(utf8.RuneError)) {
			return nil, faultf(src.at(i), "this is not UTF-8 text; save the file as UTF-8")
		}
	}
	return src, nil
}

// at returns the place of a byte.
func (s *source) at(offset int) Place {
	if s.breaks == nil {
		for i := range len(s.text) {
			if s.text[i] == '\n' {
				s.breaks = append(s.breaks, i)
			}
		}
		s.breaks = append(s.breaks, len(s.text))
	}
	line, _ := slices.BinarySearch(s.breaks, offset)
	return Place{s.path, line + 1}
}
