package cli

import (
	"cmp"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"teamctl/internal/usage"
)

// Transcript follows the files in which a built-in CLI records a conversation.
// Unlike its output they are there in a terminal too, tell of each request as
// it is answered, and outlast a kill.
type Transcript struct {
	Total usage.Report // of the whole conversation
	Model string       // the last that answered
	// Setback is what ended the latest turn, or nil.
	Setback *Setback
	// OnStep, if set, is given what the agent says and does.
	OnStep func(Step)

	patterns []string
	files    map[string]*transcriptFile
	requests map[string]usage.Tokens // a request may be recorded several times
}

type transcriptFile struct {
	read  int64
	lines Lines
}

// Transcript finds a conversation under the user's home, or in the folder to
// which the CLI's own variable moves it.
func (a Agent) Transcript(session string) *Transcript {
	t := &Transcript{files: map[string]*transcriptFile{}, requests: map[string]usage.Tokens{}}
	home, _ := os.UserHomeDir() // without one, nothing is found
	if a.SpeaksACP() {
		a.Name = Name(filepath.Base(a.Program())) // it may be one of the three
	}
	switch {
	case a.Templated() || len(session) < 8 || strings.ContainsAny(session, `/\*?[`):
	case a.Name == Claude:
		dir := filepath.Join(cmp.Or(os.Getenv("CLAUDE_CONFIG_DIR"), filepath.Join(home, ".claude")), "projects", "*")
		t.patterns = []string{filepath.Join(dir, session+".jsonl"), filepath.Join(dir, session, "subagents", "*.jsonl")}
	case a.Name == Codex:
		t.patterns = []string{filepath.Join(cmp.Or(os.Getenv("CODEX_HOME"), filepath.Join(home, ".codex")), "sessions", "*", "*", "*", "rollout-*-"+session+".jsonl")}
	case a.Name == Gemini:
		t.patterns = []string{filepath.Join(cmp.Or(os.Getenv("GEMINI_CLI_HOME"), home), ".gemini", "tmp", "*", "chats", "session-*-"+session[:8]+".jsonl")}
	}
	return t
}

// Read takes in what has been recorded since the last time. A file that cannot
// be read tells nothing, which leaves the counting to the CLI's reports.
func (t *Transcript) Read() {
	for i, pattern := range t.patterns {
		paths, _ := filepath.Glob(pattern)
		if i == 0 && len(paths) > 0 {
			t.narrow(filepath.Dir(paths[0]))
		}
		for _, path := range paths {
			if t.files[path] == nil {
				t.files[path] = &transcriptFile{lines: Lines{To: EachLine(func(line []byte) { t.note(parseRecord(line), i == 0) })}}
			}
			t.files[path].catchUp(path)
		}
	}
}

// narrow spares later readings the search through all of the user's projects.
func (t *Transcript) narrow(dir string) {
	wide := filepath.Dir(t.patterns[0])
	for i := 0; i < len(t.patterns) && !strings.ContainsAny(dir, `*?[`); i++ {
		t.patterns[i] = dir + strings.TrimPrefix(t.patterns[i], wide)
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

// note reads one record, of the agent itself or of a helper of its.
func (t *Transcript) note(e gjson.Result, own bool) {
	model := ""
	switch e.Get("type").Str {
	case "assistant":
		t.request(e.Get("message.id").Str, claudeTokens(e.Get("message.usage")))
		model = strings.TrimPrefix(e.Get("message.model").Str, "<synthetic>")
	case "cost-state":
		t.Total.CostUSD = max(t.Total.CostUSD, e.Get("totalCostUSD").Num)
	case "event_msg":
		t.request("running total", codexTokens(e.Get("payload.info.total_token_usage")))
	case "turn_context":
		model = e.Get("payload.model").Str
	case "gemini":
		n := e.Get("tokens")
		t.request(e.Get("id").Str, geminiTokens(n.Get("input"), n.Get("cached"), n.Get("output"), n.Get("total")))
		model = e.Get("model").Str
	}
	if !own {
		return
	}
	t.Model = cmp.Or(model, t.Model)
	for _, step := range stepsOf(e) {
		switch step.Kind {
		case Failed:
			t.Setback = stopped(step.Text, claudeStatus(e), time.Now())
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

func (t *Transcript) request(id string, tokens usage.Tokens) {
	more := tokens.Beyond(t.requests[id])
	t.requests[id], t.Total.Tokens = t.requests[id].Plus(more), t.Total.Tokens.Plus(more)
}
