package cli

import (
	"cmp"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"teamctl/internal/usage"
)

// Finder lists the files of one conversation as they are now: the agent's own, and
// those of its sub-agents. It is called twice a second, so it remembers where to look.
type Finder func() (own, helpers []string)

// Entry is what one record of a transcript tells, besides its steps.
type Entry struct {
	// Request names the request whose Tokens these are, since one may be recorded
	// several times. If it is empty they are the running total of the file.
	Request string
	Tokens  usage.Tokens
	Context int64   // the size of the request
	CostUSD float64 // of the whole conversation
	Model   string
	Setback *Setback // what a step that Failed calls for
}

// Transcript follows the files in which a CLI records a conversation. Unlike its
// output they are there in a terminal too, tell of each request as it is answered,
// take in sub-agents, and outlast a kill.
type Transcript struct {
	Total   usage.Report // of the whole conversation
	Model   string       // the last that answered
	Context int64        // the tokens of the agent's last request
	// Setback is what ended the latest turn, or nil.
	Setback *Setback
	// OnStep, if set, is given what the agent says and does.
	OnStep func(Step)

	cli      CLI
	find     Finder
	files    map[string]*transcriptFile
	requests map[string]usage.Tokens
}

type transcriptFile struct {
	read  int64
	lines Lines
}

// Transcript finds a conversation under the user's home, or in the folder to
// which the CLI's own variable moves it.
func (a Agent) Transcript(session string) *Transcript {
	t := &Transcript{cli: a.kind(), files: map[string]*transcriptFile{}, requests: map[string]usage.Tokens{}}
	home, _ := os.UserHomeDir() // without one, nothing is found
	if len(session) >= 8 && !strings.ContainsAny(session, `/\*?[`) {
		t.find = t.cli.Transcripts(home, session)
	}
	return t
}

// Read takes in what has been recorded since the last time. A file that cannot
// be read tells nothing, which leaves the counting to the CLI's reports.
func (t *Transcript) Read() {
	if t.find == nil {
		return
	}
	own, helpers := t.find()
	for i, path := range slices.Concat(own, helpers) {
		if t.files[path] == nil {
			note := func(line []byte) { t.note(parseRecord(line), path, i < len(own)) }
			t.files[path] = &transcriptFile{lines: Lines{To: EachLine(note)}}
		}
		t.files[path].catchUp(path)
	}
}

func (f *transcriptFile) catchUp(path string) {
	file, err := os.Open(path)
	if err != nil {
		return
	}
	defer file.Close()
	if info, err := file.Stat(); err == nil {
		if info.Size() < f.read {
			f.read = 0 // it was rewritten; requests are known by their IDs
		}
		n, _ := io.Copy(&f.lines, io.NewSectionReader(file, f.read, info.Size()-f.read))
		f.read += n
	}
}

// note reads one record, of the agent itself or of a sub-agent.
func (t *Transcript) note(record gjson.Result, path string, own bool) {
	entry := t.cli.Entry(record)
	request := cmp.Or(entry.Request, path)
	more := entry.Tokens.Beyond(t.requests[request])
	t.requests[request] = t.requests[request].Plus(more)
	t.Total.Tokens = t.Total.Tokens.Plus(more)
	t.Total.CostUSD = max(t.Total.CostUSD, entry.CostUSD)
	if !own {
		return
	}
	t.Model, t.Context = cmp.Or(entry.Model, t.Model), cmp.Or(entry.Context, t.Context)
	for _, step := range t.cli.Steps(record) {
		switch step.Kind {
		case Failed:
			t.Setback = cmp.Or(entry.Setback, &Setback{Cause: NewConversation, Words: step.Text})
		case Cancelled:
			t.Setback = &Setback{Cause: Interrupted, Words: step.Text}
		case Told, Said, Did:
			t.Setback = nil
		}
		if t.OnStep != nil {
			t.OnStep(step)
		}
	}
}

// inOneFolder finds the files that match a name in whichever of some folders has them,
// and the sub-agents' files by a pattern below that folder.
func inOneFolder(folders, name, helpers string) Finder {
	var folder string
	return func() ([]string, []string) {
		if folder == "" {
			found, _ := filepath.Glob(filepath.Join(folders, name))
			if len(found) == 0 {
				return nil, nil
			}
			folder = filepath.Dir(found[0])
		}
		return globIn(folder, name), globIn(folder, helpers)
	}
}

// globIn matches a pattern below a folder whose own name is no pattern.
func globIn(folder string, patterns ...string) (paths []string) {
	for _, pattern := range patterns {
		names, _ := fs.Glob(os.DirFS(folder), pattern)
		for _, name := range names {
			paths = append(paths, filepath.Join(folder, name))
		}
	}
	return paths
}

func count(n gjson.Result) int64 { return max(0, n.Int()) }
