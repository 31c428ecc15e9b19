package board

import (
	"context"
	"slices"
	"strings"
	"unicode"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"teamctl/internal/ui/editor"
	"teamctl/internal/ui/tint"
)

// prompt is text being typed. It is not the input of the Bubbles library, whose
// clipboard package searches PATH whenever the program starts.
type prompt struct {
	title, hint, verb string
	submit            func(ctx context.Context, text string) tea.Msg // nil for the filter

	text []rune
	at   int
	busy bool // submitted, and not answered yet
}

// edited is the editor's return.
type edited struct {
	draft editor.Draft
	err   error
}

func (p *prompt) insert(text string) {
	// A terminal pastes line ends as carriage returns.
	runes := []rune(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text))
	p.text, p.at = slices.Insert(p.text, p.at, runes...), p.at+len(runes)
}

func (p *prompt) erase(from, to int) {
	from, to = max(0, from), min(to, len(p.text))
	p.text, p.at = slices.Delete(p.text, from, to), from
}

func (p *prompt) wordStart() int {
	return len([]rune(strings.TrimRightFunc(strings.TrimRight(string(p.text[:p.at]), " \n"), func(c rune) bool {
		return !unicode.IsSpace(c)
	})))
}

func (p *prompt) edit(key tea.KeyPressMsg) {
	switch key.String() {
	case "left", "ctrl+b":
		p.at = max(0, p.at-1)
	case "right", "ctrl+f":
		p.at = min(len(p.text), p.at+1)
	case "home", "ctrl+a":
		p.at = 0
	case "end", "ctrl+e":
		p.at = len(p.text)
	case "backspace", "ctrl+h":
		p.erase(p.at-1, p.at)
	case "delete", "ctrl+d":
		p.erase(p.at, p.at+1)
	case "ctrl+w", "alt+backspace":
		p.erase(p.wordStart(), p.at)
	case "ctrl+u":
		p.erase(0, p.at)
	case "ctrl+k":
		p.erase(p.at, len(p.text))
	case "ctrl+j", "alt+enter", "shift+enter":
		p.insert("\n")
	default:
		p.insert(key.Text)
	}
}

func (m *model) pressInPrompt(key tea.KeyPressMsg) tea.Cmd {
	p := m.prompt
	switch name := key.String(); {
	case p.busy:
	case name == "esc":
		p.text = nil
		m.typed()
		m.prompt = nil
	case name == "enter" && p.submit == nil:
		m.prompt = nil
	case name == "enter":
		text := string(p.text)
		p.busy, m.notice = true, notice{"Working…", tint.Faint}
		return m.inBackground(func(ctx context.Context) tea.Msg { return p.submit(ctx, text) })
	case name == "ctrl+g" && p.editable():
		draft, err := editor.NewDraft(string(p.text))
		if err == nil {
			return tea.ExecProcess(draft.Command(), func(err error) tea.Msg { return edited{draft, err} })
		}
		m.notice = failure(err)
	default:
		p.edit(key)
		m.typed()
	}
	return nil
}

func (p *prompt) editable() bool { return p.submit != nil && editor.Chosen() != "" }

// typed narrows the panes as the filter is written.
func (m *model) typed() {
	if m.prompt.submit == nil {
		m.filter = string(m.prompt.text)
		m.fill()
	}
}

func (m *model) takeEdited(e edited) {
	defer e.draft.Discard()
	text, err := e.draft.Text()
	if err == nil {
		m.prompt.erase(0, len(m.prompt.text))
		m.prompt.insert(strings.TrimRight(text, "\r\n"))
	}
	if err != nil || e.err != nil {
		m.notice = notice{"The editor (" + editor.Chosen() + ") failed.", tint.Bad}
	}
}

// lines returns up to most lines around the cursor, and where in them that is.
func (p *prompt) lines(width, most int) (lines []string, x, y int) {
	if len(p.text) == 0 {
		return []string{tint.Faint.Paint(p.hint)}, 0, 0
	}
	// A column is left over, for the cursor at the end of a full line.
	wrap := func(text []rune) []string {
		return strings.Split(ansi.HardwrapWc(showBlock(string(text)), width-1, true), "\n")
	}
	lines, before := wrap(p.text), wrap(p.text[:p.at])
	y = min(len(before), len(lines)) - 1
	top := max(0, y+1-most)
	return lines[top:min(len(lines), top+most)], ansi.StringWidthWc(before[len(before)-1]), y - top
}
